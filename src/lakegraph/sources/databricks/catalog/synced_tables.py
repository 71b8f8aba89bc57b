"""Synced and online tables, and the tables that they copy. Three APIs hold them, and none lists them."""

from collections.abc import Iterable, Iterator

from lakegraph.model.names import parse_name
from lakegraph.model.vocab import LG, TRUE, Triple
from lakegraph.sources.databricks.alternatives import get_from_any
from lakegraph.sources.databricks.catalog.tables import kind_of
from lakegraph.sources.databricks.client.rest import segment
from lakegraph.sources.databricks.describe import edges_to
from lakegraph.sources.databricks.listing import fields, not_understood
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.failure import ODD_REPLY, Failure, Missing
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_APIS = ("/api/2.0/database/synced_tables", "/api/2.0/postgres/synced_tables", "/api/2.0/online-tables")
_MIRRORS = ("FOREIGN_CATALOG", "DELTASHARING_CATALOG")
_GRANT = "Give {who} USE CATALOG, USE SCHEMA and SELECT on the synced and online tables."


def maybe_synced(tables: Iterable[Record], catalogs: Iterable[Record]) -> list[Record]:
    """They are listed as foreign tables, in catalogs that mirror no other system."""
    mirrors = {key_of(catalog) for catalog in catalogs if catalog.get("subtype") in _MIRRORS}
    return [
        table
        for table in tables
        if table.get("table_type") == "FOREIGN"
        and kind_of(table) == "Table"
        and key_of(table)[:1] not in mirrors
    ]


def source_of(reading: WorkspaceReading, table: Key) -> list[str]:
    item = get_from_any(reading, (f"{api}/{segment(*table)}" for api in _APIS))
    catalog, schema, name = parse_name(item["spec"]["source_table_full_name"])
    return ["relation", catalog, schema, name]


def _read(reading: WorkspaceReading, part: Part, table: Record) -> None:
    record = fields(key=table["key"], id=table.get("id"))
    try:
        part.add({**record, "sources": [source_of(reading, key_of(table))]})
    except Missing:
        pass
    except (Failure, *ODD_REPLY) as error:
        # Its source could be any table, so the doubt is not this table's alone.
        part.failure = error if isinstance(error, Failure) else not_understood(error)


def fetch(reading: WorkspaceReading) -> None:
    listed = reading.after("tables")
    tables = maybe_synced(listed.records(), reading.after("catalogs").records())
    if reading.plan.is_probe:
        # Any table will do, to learn whether the APIs answer.
        tables = (tables or [table for table in listed.records() if not table.get("browse_only")])[:1]
    for key in reading.ledger.earlier_ids().keys() - set(map(key_of, tables)):
        reading.mark(key, replaces=True)
    with reading.part(grant=_GRANT.format(who=reading.grantee)) as part:
        reading.each(tables, lambda table: _read(reading, part, table))


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    table = context.iris.of("relation", *record["key"])
    yield table, LG.isSynced, TRUE
    yield from edges_to(table, LG.derivedFrom, record["sources"], context)


SYNCED_TABLES = WorkspaceSource(
    "synced_tables", fetch, to_triples, kind="Table", annotates=True, sees=(LG.UnseenDefinition,)
)
