"""Catalogs, with the connection or Lakebase database behind them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.catalog.namespace import (
    BROWSE_GRANT,
    PAGED_WITH_BROWSE,
    get_securable,
    list_children,
    securable,
)
from lakegraph.sources.databricks.client.rest import UC, Json, segment
from lakegraph.sources.databricks.describe import console, describe
from lakegraph.sources.databricks.listing import Listing, dig
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.describe import edge
from lakegraph.sources.failure import Failure
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record
from lakegraph.store.scope import BUILT_IN_CATALOGS

_BUILT_IN_TYPES = ("SYSTEM_CATALOG", "INTERNAL_CATALOG")
_LEGACY_ACCESS = "/api/2.0/settings/types/disable_legacy_access/names/default"
_MOST_NAMED = 10


def _is_built_in(item: Json) -> bool:
    return dig(item, "name") in BUILT_IN_CATALOGS or dig(item, "catalog_type") in _BUILT_IN_TYPES


def _record(item: Json) -> Record:
    return securable(
        item,
        subtype=item.get("catalog_type"),
        connection=item.get("connection_name"),
        built_in=_is_built_in(item) or None,
    )


def _database(reading: WorkspaceReading, record: Record) -> Record:
    """Lakebase has two APIs, one for instances and one for projects."""
    name = segment(record["name"])
    try:
        return {"database": reading.rest.get(f"/api/2.0/database/catalogs/{name}")["database_instance_name"]}
    except Failure as failure:
        if failure.state != "unavailable":
            raise
    project = dig(reading.rest.get(f"/api/2.0/postgres/catalogs/{name}"), "status", "project")
    return {"database": project} if project else {}


class _Catalogs(Listing):
    """Leaves out Databricks' own catalogs, and says which others this listing cannot reach."""

    def read(
        self,
        reading: WorkspaceReading,
        part: Part,
        items: Iterable[Json],
        admits: Callable[[Key], bool] = lambda key: True,
    ) -> None:
        listed: set[str] = set()
        # What is held of a built-in catalog is kept only if it was asked for by name.
        taken_for_ordinary = {
            old["key"][0] for old, _ in reading.ledger.earlier_records() if "built_in" not in old
        }

        def wanted() -> Iterator[Json]:
            for item in items:
                listed.add(name := str(dig(item, "name")).lower())
                if not _is_built_in(item) or reading.plan.scope.names(name):
                    yield item
                elif name not in taken_for_ordinary:
                    reading.mark((name,), replaces=False)

        super().read(reading, part, wanted(), admits)
        if not part.scope and not part.failure:
            part.remark = "; ".join([*_hive_metastore(reading), *_unbound(reading, listed)]) or None


def _hive_metastore(reading: WorkspaceReading) -> Iterator[str]:
    with suppress(Failure):
        if dig(reading.rest.get(_LEGACY_ACCESS), "disable_legacy_access", "value") is True:
            return
    yield "any tables in hive_metastore are not scanned, as Unity Catalog does not list them"


def _unbound(reading: WorkspaceReading, listed: set[str]) -> Iterator[str]:
    """Only those who may change a catalog's bindings are told of it."""
    everywhere = reading.rest.items(f"{UC}/catalogs", "catalogs", **PAGED_WITH_BROWSE, include_unbound=True)
    try:
        bound = {str(dig(c, "name")).lower() for c in everywhere if dig(c, "isolation_mode") == "ISOLATED"}
    except Failure as failure:
        yield f"catalogs that are bound only to other workspaces could not be listed: {failure.reason}"
        return
    if names := sorted(name for name in bound - listed if reading.plan.scope.covers((name,))):
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        shown = ", ".join(names[:_MOST_NAMED]) + more
        yield f"catalogs that are bound only to other workspaces must be scanned from there: {shown}"


LISTING = _Catalogs(
    f"{UC}/catalogs",
    "catalogs",
    _record,
    BROWSE_GRANT,
    PAGED_WITH_BROWSE,
    details=_database,
    needs_details=lambda item: item.get("catalog_type") == "MANAGED_ONLINE_CATALOG",
    details_name="its Lakebase database",
    cap_setting="catalog_limit",
)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    catalog = context.iris.of("catalog", *record["key"])
    kind = "ForeignCatalog" if record.get("subtype") == "FOREIGN_CATALOG" else "Catalog"
    yield from describe(catalog, kind, record, context, console(context, "explore/data", *record["key"]))
    for source in ("connection", "database"):
        if source in record:
            yield from edge(context.iris.of(source, record[source]), LG.exposes, catalog)


CATALOGS = WorkspaceSource(
    "catalogs",
    lambda reading: list_children(reading, LISTING, ()),
    to_triples,
    kind="Catalog",
    by_name=lambda reading, key: _record(get_securable(reading, "catalogs", key)),
)
