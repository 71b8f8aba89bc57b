"""Catalogs, with the connection or Lakebase database behind them."""

from collections.abc import Iterator

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.describe import describe, edge
from lakegraph.connectors.listing import Listing, dig
from lakegraph.connectors.namespace import (
    BROWSE_GRANT,
    PAGED_WITH_BROWSE,
    get_securable,
    list_children,
    securable,
)
from lakegraph.connectors.reading import Reading
from lakegraph.databricks.failures import Failure
from lakegraph.databricks.rest import UC, Json, segment
from lakegraph.graph.vocab import LG, Triple
from lakegraph.store.records import Record


def _record(item: Json) -> Record:
    return securable(item, subtype=item.get("catalog_type"), connection=item.get("connection_name"))


def _database(reading: Reading, record: Record) -> Record:
    """Lakebase has two APIs, one for instances and one for projects."""
    name = segment(record["name"])
    try:
        return {"database": reading.rest.get(f"/api/2.0/database/catalogs/{name}")["database_instance_name"]}
    except Failure as failure:
        if failure.state != "unavailable":
            raise
    project = dig(reading.rest.get(f"/api/2.0/postgres/catalogs/{name}"), "status", "project")
    return {"database": project} if project else {}


LISTING = Listing(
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
    yield from describe(catalog, kind, record, context, context.console("explore/data", *record["key"]))
    for source in ("connection", "database"):
        if source in record:
            yield from edge(context.iris.of(source, record[source]), LG.exposes, catalog)


CATALOGS = Connector(
    "catalogs",
    lambda reading: list_children(reading, LISTING, ()),
    to_triples,
    kind="catalog",
    by_name=lambda reading, key: _record(get_securable(reading, "catalogs", key)),
)
