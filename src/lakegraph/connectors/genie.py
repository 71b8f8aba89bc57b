"""Genie spaces. Their tables are in the serialized space, which only an editor may read."""

import json
from collections.abc import Iterator

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.describe import describe, edges_to
from lakegraph.connectors.listing import Listing, fields
from lakegraph.connectors.reading import Reading
from lakegraph.databricks.failures import Failure
from lakegraph.databricks.rest import Json, segment
from lakegraph.graph.vocab import LG, Triple
from lakegraph.names import parse_name
from lakegraph.store.records import Record

_PATH = "/api/2.0/genie/spaces"


def _record(item: Json) -> Record:
    return fields(
        key=[str(item["space_id"])],
        id=item["space_id"],
        name=item.get("title"),
        comment=item.get("description"),
        created=item.get("create_time"),
        updated=item.get("update_time"),
        workspace_path=item.get("parent_path"),
        compute=[["warehouse", item["warehouse_id"]]] if item.get("warehouse_id") else None,
    )


def _details(reading: Reading, record: Record) -> Record:
    item = reading.rest.get(f"{_PATH}/{segment(record['id'])}", include_serialized_space=True)
    if not item.get("serialized_space"):
        raise Failure("denied", "the reply left them out")
    sources = json.loads(item["serialized_space"]).get("data_sources") or {}
    names = [
        entry["identifier"] for group in ("tables", "metric_views") for entry in sources.get(group) or ()
    ]
    parsed = {name: parse_name(name) for name in names}
    return {
        **_record(item),
        "sources": [["relation", *key] for key in parsed.values() if len(key) == 3],
        "gaps": [
            {"kind": "unparsed", "reason": f"{name} is not a three-part table name"}
            for name, key in parsed.items()
            if len(key) != 3
        ],
    }


LISTING = Listing(
    _PATH,
    "spaces",
    _record,
    "Give {who} CAN EDIT on the Genie spaces; with less, Databricks does not name their tables.",
    details=_details,
    details_name="its tables",
)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    space = context.iris.of("genie", *record["key"])
    yield from describe(space, "GenieSpace", record, context, context.console("genie/rooms", *record["key"]))
    yield from edges_to(space, LG.runsOn, record.get("compute", ()), context)
    yield from edges_to(space, LG.queries, record.get("sources", ()), context)


GENIE_SPACES = Connector("genie_spaces", LISTING.fetch, to_triples, kind="genie")
