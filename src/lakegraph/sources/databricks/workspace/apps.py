"""Databricks Apps and the resources that they declare."""

from collections.abc import Iterator

from lakegraph.model.names import split_name
from lakegraph.model.vocab import LG, Triple, url
from lakegraph.sources.databricks.client.rest import Json, segment
from lakegraph.sources.databricks.describe import console, describe, edges_to
from lakegraph.sources.databricks.listing import Listing, dig, fields
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_RESOURCES = (
    ("warehouse", "sql_warehouse", "id"),
    ("endpoint", "serving_endpoint", "name"),
    ("job", "job", "id"),
    ("genie", "genie_space", "space_id"),
    ("database", "database", "instance_name"),
    ("app", "app", "name"),
)
_SECURABLES = {"TABLE": "relation", "VOLUME": "volume", "FUNCTION": "function", "CONNECTION": "connection"}


def _used(resource: Json) -> Iterator[list[str]]:
    for kind, *path in _RESOURCES:
        if name := dig(resource, *path):
            yield [kind, str(name)]
    if branch := dig(resource, "postgres", "branch"):
        yield ["database", str(branch).partition("/branches/")[0]]
    securable = resource.get("uc_securable") or {}
    if securable.get("securable_type") in _SECURABLES:
        yield [_SECURABLES[securable["securable_type"]], *split_name(securable["securable_full_name"])]


def _record(item: Json) -> Record:
    resources = item.get("resources")
    return fields(
        key=[item["name"]],
        id=item.get("id"),
        name=item["name"],
        comment=item.get("description"),
        creator=item.get("creator"),
        run_as=item.get("service_principal_client_id"),
        created=item.get("create_time"),
        updated=item.get("update_time"),
        state=dig(item, "app_status", "state") or dig(item, "compute_status", "state"),
        url=item.get("url"),
        uses=[used for resource in resources for used in _used(resource)] if resources else None,
    )


LISTING = Listing(
    "/api/2.0/apps",
    "apps",
    _record,
    "Give {who} CAN USE on the apps.",
    details=lambda reading, record: _record(reading.rest.get(f"/api/2.0/apps/{segment(record['name'])}")),
    needs_details=lambda item: not item.get("resources"),
    details_name="its resources",
)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    app = context.iris.of("app", *record["key"])
    yield from describe(app, "App", record, context, console(context, "apps", *record["key"]))
    if record.get("url", "").startswith("https://"):
        yield app, LG.url, url(record["url"])
    yield from edges_to(app, LG.uses, record.get("uses", ()), context)


APPS = WorkspaceSource("apps", LISTING.fetch, to_triples, kind="App", sees=(LG.UnseenDefinition,))
