"""Lakeview dashboards and what their datasets select from. The SQL is not kept: it may hold secrets."""

from collections.abc import Iterator

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.column_uses import defined_column_uses
from lakegraph.connectors.dashboard_definition import read_dashboard
from lakegraph.connectors.describe import describe, edges_to
from lakegraph.connectors.joins import join_field, join_triples
from lakegraph.connectors.listing import Listing, fields
from lakegraph.connectors.locations import locations
from lakegraph.connectors.reading import Reading
from lakegraph.databricks.failures import Failure, Missing
from lakegraph.databricks.rest import Json, segment
from lakegraph.graph.vocab import LG, Triple
from lakegraph.store.records import Key, Record, key_of

_PATH = "/api/2.0/lakeview/dashboards"


def _record(item: Json) -> Record:
    return fields(
        key=[str(item["dashboard_id"])],
        id=item["dashboard_id"],
        name=item.get("display_name"),
        created=item.get("create_time"),
        updated=item.get("update_time"),
        state=item.get("lifecycle_state"),
        workspace_path=item.get("path") or item.get("parent_path"),
        compute=[["warehouse", item["warehouse_id"]]] if item.get("warehouse_id") else None,
    )


def by_name(reading: Reading, key: Key) -> Record:
    item = reading.rest.get(f"{_PATH}/{segment(*key)}")
    if item.get("lifecycle_state") == "TRASHED":
        raise Missing("unavailable", "it is in the trash")
    if not item.get("serialized_dashboard"):
        raise Failure("unavailable", "the reply had no definition")
    found = read_dashboard(item["serialized_dashboard"], reading.plan.client.default_catalog)
    return {
        **_record(item),
        "sources": [["relation", *table] for table in sorted(found.tables)]
        + [["function", *function] for function in sorted(found.functions)]
        + [locations(reading).owner_of(path) for path in sorted(found.paths)],
        "used_columns": {".".join(table): sorted(names) for table, names in found.columns.items()},
        "gaps": [{"kind": "unparsed", "reason": gap} for gap in found.gaps],
        **join_field(found),
    }


LISTING = Listing(
    _PATH,
    "dashboards",
    _record,
    "Give {who} CAN VIEW on the dashboards.",
    {"page_size": 100},
    details=lambda reading, record: by_name(reading, key_of(record)),
    details_name="its definition",
)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    dashboard = context.iris.of("dashboard", *record["key"])
    link = context.console("sql/dashboardsv3", *record["key"])
    yield from describe(dashboard, "Dashboard", record, context, link)
    yield from edges_to(dashboard, LG.runsOn, record.get("compute", ()), context)
    yield from edges_to(dashboard, LG.queries, record.get("sources", ()), context, "parsed")
    yield from defined_column_uses(dashboard, record, context)
    yield from join_triples(record)


DASHBOARDS = Connector("dashboards", LISTING.fetch, to_triples, kind="dashboard", by_name=by_name)
