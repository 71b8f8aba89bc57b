"""Model Serving endpoints and the models behind them."""

from collections.abc import Iterator

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.describe import describe, edges_to
from lakegraph.connectors.listing import Listing, dig, fields
from lakegraph.databricks.rest import Json
from lakegraph.graph.vocab import LG, Triple, text
from lakegraph.names import split_name
from lakegraph.store.records import Record


def _record(item: Json) -> Record:
    config = item.get("config") or {}
    registered, outside = [], []
    for served in config.get("served_entities") or config.get("served_models") or ():
        hosted = dig(served, "foundation_model", "name") or dig(served, "external_model", "name")
        name = hosted or served.get("entity_name") or served.get("model_name")
        if name and not hosted and len(key := split_name(name)) == 3:
            registered.append(["model", *key])
        elif name:
            outside.append(name)
    return fields(
        key=[item["name"]],
        id=item.get("id"),
        name=item["name"],
        comment=item.get("description"),
        creator=item.get("creator"),
        created=item.get("creation_timestamp"),
        updated=item.get("last_updated_timestamp"),
        state=dig(item, "state", "ready"),
        subtype=item.get("task"),
        models=registered,
        outside_models=outside,
    )


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    endpoint = context.iris.of("endpoint", *record["key"])
    link = context.console("ml/endpoints", *record["key"])
    yield from describe(endpoint, "ServingEndpoint", record, context, link)
    yield from edges_to(endpoint, LG.serves, record["models"], context)
    for name in record["outside_models"]:
        yield endpoint, LG.outsideModel, text(name)


SERVING_ENDPOINTS = Connector(
    "serving_endpoints",
    Listing(
        "/api/2.0/serving-endpoints", "endpoints", _record, "Give {who} CAN VIEW on the serving endpoints."
    ).fetch,
    to_triples,
    kind="endpoint",
)
