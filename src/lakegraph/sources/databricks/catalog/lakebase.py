"""Lakebase databases, which come as instances or as projects, each with an API of its own."""

from collections.abc import Iterator

from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.describe import console, describe, properties
from lakegraph.sources.databricks.listing import Listing, dig, fields
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_GRANT = "Give {who} CAN USE on the Lakebase databases."


def _instance(item: Json) -> Record:
    return fields(
        key=[item["name"]],
        id=item.get("uid"),
        name=item["name"],
        creator=item.get("creator"),
        created=item.get("creation_time"),
        state=item.get("state"),
        size=item.get("effective_capacity") or item.get("capacity"),
        subtype="INSTANCE",
    )


def _project(item: Json) -> Record:
    return fields(
        key=[item["name"]],  # Such as projects/shop, so it cannot meet an instance's name.
        id=item.get("uid"),
        name=dig(item, "status", "display_name") or item["name"].removeprefix("projects/"),
        owner=dig(item, "status", "owner"),
        created=item.get("create_time"),
        updated=item.get("update_time"),
        subtype="PROJECT",
    )


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    database = context.iris.of("database", *record["key"])
    if record["subtype"] == "PROJECT":
        link = console(context, "lakebase/projects", record.get("id") or record["name"])
    else:
        link = console(context, "compute/database-instances", record["name"])
    yield from describe(database, "Database", record, context, link)
    yield from properties(database, record, size=LG.size)


LAKEBASE_INSTANCES = WorkspaceSource(
    "lakebase_instances",
    Listing("/api/2.0/database/instances", "database_instances", _instance, _GRANT).fetch,
    to_triples,
    kind="Database",
)
LAKEBASE_PROJECTS = WorkspaceSource(
    "lakebase_projects",
    Listing("/api/2.0/postgres/projects", "projects", _project, _GRANT).fetch,
    to_triples,
    kind="Database",
)
