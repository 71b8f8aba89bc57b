"""Declarative pipelines. Their output tables point back at them; their configuration is never kept."""

from collections.abc import Iterator

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.compute import runs_on_serverless
from lakegraph.connectors.describe import describe, edges_to
from lakegraph.connectors.listing import Listing, dig, fields
from lakegraph.connectors.reading import Reading
from lakegraph.databricks.rest import Json, segment
from lakegraph.graph.vocab import LG, Triple
from lakegraph.store.records import Key, Record, key_of


def _record(item: Json) -> Record:
    return fields(
        key=[str(item["pipeline_id"])],
        id=item["pipeline_id"],
        name=item.get("name") or dig(item, "spec", "name"),
        creator=item.get("creator_user_name"),
        run_as=item.get("run_as_user_name"),
        updated=item.get("last_modified"),
        state=item.get("state"),
    )


def by_name(reading: Reading, key: Key) -> Record:
    item = reading.rest.get(f"/api/2.0/pipelines/{segment(*key)}")
    connections = (
        dig(item, "spec", part, "connection_name") for part in ("ingestion_definition", "gateway_definition")
    )
    return {
        **_record(item),
        "serverless": bool(dig(item, "spec", "serverless")),
        "reads": [["connection", name] for name in connections if name],
    }


LISTING = Listing(
    "/api/2.0/pipelines",
    "statuses",
    _record,
    "Give {who} CAN VIEW on the pipelines.",
    {"max_results": 100},
    details=lambda reading, record: by_name(reading, key_of(record)),
    details_name="its specification",
    cap_setting="pipeline_limit",
)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    pipeline = context.iris.of("pipeline", *record["key"])
    yield from describe(pipeline, "Pipeline", record, context, context.console("pipelines", *record["key"]))
    yield from edges_to(pipeline, LG.readsFrom, record.get("reads", ()), context)
    if record.get("serverless"):
        yield from runs_on_serverless(pipeline, context)


PIPELINES = Connector("pipelines", LISTING.fetch, to_triples, kind="pipeline", by_name=by_name)
