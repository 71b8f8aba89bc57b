"""Lakeview dashboards and what their datasets select from. The SQL is not kept: it may hold secrets."""

from collections.abc import Iterator
from functools import partial

from lakegraph.model.vocab import Triple
from lakegraph.sources.databricks.client.rest import Json, segment
from lakegraph.sources.databricks.definitions import in_default_catalog, query_fields, query_triples
from lakegraph.sources.databricks.describe import console, describe
from lakegraph.sources.databricks.listing import Listing, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.workspace.dashboard_definition import read_dashboard
from lakegraph.sources.databricks.workspace.trash import refuse_trashed
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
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


def by_name(reading: WorkspaceReading, key: Key) -> Record:
    item = refuse_trashed(reading.rest.get(f"{_PATH}/{segment(*key)}"))
    if not item.get("serialized_dashboard"):
        raise Failure("unavailable", "the reply had no definition")
    found = in_default_catalog(reading, partial(read_dashboard, item["serialized_dashboard"]))
    return {**_record(item), **query_fields(reading, found)}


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
    link = console(context, "sql/dashboardsv3", *record["key"])
    yield from describe(dashboard, "Dashboard", record, context, link)
    yield from query_triples(dashboard, record, context)


DASHBOARDS = WorkspaceSource("dashboards", LISTING.fetch, to_triples, kind="Dashboard", by_name=by_name)
