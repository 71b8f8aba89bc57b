"""Model Serving endpoints and the models behind them."""

from collections.abc import Iterator

from lakegraph.model.names import parse_name, split_name
from lakegraph.model.vocab import LG, Triple, text
from lakegraph.sources.databricks.client.rest import Json, segment
from lakegraph.sources.databricks.describe import console, describe, edges_to
from lakegraph.sources.databricks.listing import Listing, dig, fields
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

_PATH = "/api/2.0/serving-endpoints"


def _served(item: Json) -> Iterator[Json]:
    for config in (item.get("config") or {}, item.get("pending_config") or {}):
        yield from config.get("served_entities") or config.get("served_models") or ()


def _inference_tables(item: Json) -> Iterator[Key]:
    for config in (
        dig(item, "ai_gateway", "inference_table_config"),
        dig(item, "config", "auto_capture_config"),
    ):
        if (
            config
            and config.get("enabled", True)
            and config.get("catalog_name")
            and config.get("schema_name")
        ):
            usual = f"{config.get('table_name_prefix') or item['name']}_payload"
            name = parse_name(dig(config, "state", "payload_table", "name") or usual)[-1]
            yield config["catalog_name"].lower(), config["schema_name"].lower(), name
    if len(key := parse_name(dig(item, "telemetry_config", "inference_table_config", "name") or "")) == 3:
        yield key


def _record(item: Json) -> Record:
    registered, versions, outside = [], [], []
    for served in _served(item):
        hosted = dig(served, "foundation_model", "name") or dig(served, "external_model", "name")
        name = hosted or served.get("entity_name") or served.get("model_name")
        if name and not hosted and len(key := split_name(name)) == 3:
            # A feature specification is a function, and has no versions.
            version = served.get("entity_version") or served.get("model_version")
            registered.append(["model" if version else "function", *key])
            versions += [[*key, str(version)]] if version else []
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
        versions=versions,
        inference_tables=sorted(set(_inference_tables(item))) or None,
    )


LISTING = Listing(
    _PATH,
    "endpoints",
    _record,
    "Give {who} CAN VIEW on the serving endpoints.",
    # The listing's summary leaves out the older kind of inference table, which hosted models never have.
    details=lambda reading, record: _record(reading.rest.get(f"{_PATH}/{segment(record['name'])}")),
    needs_details=lambda item: not any("foundation_model" in served for served in _served(item)),
    details_name="its configuration",
)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    endpoint = context.iris.of("endpoint", *record["key"])
    link = console(context, "ml/endpoints", *record["key"])
    yield from describe(endpoint, "ServingEndpoint", record, context, link)
    yield from edges_to(endpoint, LG.serves, record["models"], context)
    for name in record["outside_models"]:
        yield endpoint, LG.outsideModel, text(name)
    for table in record.get("inference_tables", ()):
        yield context.iris.of("relation", *table), LG.belongsTo, endpoint


SERVING_ENDPOINTS = WorkspaceSource(
    "serving_endpoints", LISTING.fetch, to_triples, kind="ServingEndpoint", sees=(LG.UnseenDefinition,)
)
