"""Saved queries and what they select from. Neither their SQL nor their parameters are kept."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.client.rest import Json, segment
from lakegraph.sources.databricks.definitions import in_default_catalog, query_fields, query_triples
from lakegraph.sources.databricks.describe import console, describe, edges_to, properties
from lakegraph.sources.databricks.listing import Listing, dig, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.sql.references import references
from lakegraph.sources.databricks.workspace.trash import outside_trash, refuse_trashed
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

_PATH = "/api/2.0/sql/queries"


def sql_object(item: Json) -> Record:
    """The fields that saved queries and alerts share."""
    schedule = item.get("schedule")
    return fields(
        key=[str(item["id"])],
        id=item["id"],
        name=item.get("display_name"),
        owner=item.get("owner_user_name"),
        created=item.get("create_time"),
        updated=item.get("update_time"),
        workspace_path=item.get("parent_path"),
        compute=[["warehouse", item["warehouse_id"]]] if item.get("warehouse_id") else None,
        schedule=dig(schedule, "quartz_cron_schedule"),
        paused=dig(schedule, "pause_status") == "PAUSED" if schedule else None,
    )


def sql_fields(reading: WorkspaceReading, item: Json) -> Record:
    parameters = item.get("parameters") or ()
    defaults = {each["name"]: value for each in parameters if (value := _default(each)) is not None}
    sql = item.get("query_text") or ""
    found = in_default_catalog(
        reading, lambda catalog: references(sql, item.get("catalog") or catalog, item.get("schema"), defaults)
    )
    if found.doubtful_texts:
        choices = [dig(each, "enum_value", "enum_options") for each in parameters]
        found = replace(
            found, doubtful_texts=(*found.doubtful_texts, json.dumps(list(filter(None, choices))))
        )
    return query_fields(reading, found)


def _default(parameter: Json) -> str | None:
    chosen = dig(parameter, "enum_value", "values") or dig(parameter, "query_backed_value", "values") or []
    value = chosen[0] if len(chosen) == 1 else dig(parameter, "text_value", "value") or parameter.get("value")
    return value if isinstance(value, str) else None


def _record(reading: WorkspaceReading, item: Json) -> Record:
    # A drop-down list may take its choices from another query.
    others = (dig(each, "query_backed_value", "query_id") for each in item.get("parameters") or ())
    return fields(
        **sql_object(item),
        comment=item.get("description"),
        uses=[["query", str(other)] for other in others if other] or None,
        **sql_fields(reading, item),
    )


def by_name(reading: WorkspaceReading, key: Key) -> Record:
    return _record(reading, refuse_trashed(reading.rest.get(f"{_PATH}/{segment(*key)}")))


def fetch(reading: WorkspaceReading) -> None:
    listing = Listing(
        _PATH, "results", partial(_record, reading), "Give {who} CAN VIEW on the saved queries."
    )
    with reading.part(grant=listing.grant.format(who=reading.grantee)) as part:
        listing.read(reading, part, outside_trash(reading.rest.items(_PATH, "results", page_size=100)))


def sql_object_triples(kind: str, cls: str, page: str, record: Record, context: Context) -> Iterator[Triple]:
    asset = context.iris.of(kind, *record["key"])
    yield from describe(asset, cls, record, context, console(context, page, *record["key"]))
    yield from properties(asset, record, schedule=LG.schedule, paused=LG.isPaused)
    yield from edges_to(asset, LG.uses, record.get("uses", ()), context)
    yield from query_triples(asset, record, context)


SAVED_QUERIES = WorkspaceSource(
    "saved_queries",
    fetch,
    partial(sql_object_triples, "query", "SavedQuery", "sql/editor"),
    "SavedQuery",
    by_name,
)
