"""Unity Catalog tags on tables and on columns."""

from collections import defaultdict
from collections.abc import Iterator

from lakegraph.model.iris import column_of
from lakegraph.model.vocab import LG, TYPE, Triple, text
from lakegraph.sources.databricks.catalog.namespace import catalog_grant
from lakegraph.sources.databricks.catalog.per_table import TablesRead, read_each_table
from lakegraph.sources.databricks.client.rest import UC, segment
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.system_tables import in_catalogs, name_in, select_grant
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

_TABLE = ("catalog_name", "schema_name", "table_name")


def fetch_table_tags(reading: WorkspaceReading) -> None:
    tables = TablesRead(reading, with_backfilled=True)
    view = "system.information_schema.table_tags"
    if reading.client.warehouse.id:
        with reading.part(grant=select_grant(reading, view)) as part:
            _read_in_bulk(reading, part, tables, view, _TABLE)
    else:
        with reading.part(grant=catalog_grant(reading, ())) as part:
            read_each_table(
                reading, part, list(tables.fresh), "tags", lambda key: _tags_by_rest(reading, key)
            )


def fetch_column_tags(reading: WorkspaceReading) -> None:
    """Without a warehouse this would take a call for each column, so it is skipped."""
    tables = TablesRead(reading, with_backfilled=True)
    view = "system.information_schema.column_tags"
    with reading.part(grant=select_grant(reading, view)) as part:
        _read_in_bulk(reading, part, tables, view, (*_TABLE, "column_name"))


def _read_in_bulk(
    reading: WorkspaceReading, part: Part, tables: TablesRead, view: str, name: tuple[str, ...]
) -> None:
    condition, parameters = in_catalogs(tables.known, "catalog_name")
    tags: dict[Key, dict[str, str]] = defaultdict(dict)
    statement = f"SELECT {', '.join(name)}, tag_name, tag_value FROM {view} WHERE {condition}"
    for row in reading.rows(statement, parameters):
        if (key := name_in(row, *name))[:3] in tables.known:
            tags[key][row["tag_name"]] = row["tag_value"] or ""
    for key, values in tags.items():
        part.add({"key": key, "tags": values})


def _tags_by_rest(reading: WorkspaceReading, table: Key) -> dict[str, str]:
    assignments = reading.rest.items(
        f"{UC}/entity-tag-assignments/tables/{segment(*table)}/tags", "tag_assignments"
    )
    return {tag["tag_key"]: tag.get("tag_value") or "" for tag in assignments}


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    key = record["key"]
    subject = context.iris.of("relation", *key[:3])
    if len(key) > 3:
        subject = column_of(subject, key[3])
    for name, value in record.get("tags", {}).items():
        tag = context.iris.of("tag", name, value)
        yield subject, LG.hasTag, tag
        yield tag, TYPE, LG.Tag
        yield tag, LG.tagKey, text(name)
        if value:
            yield tag, LG.tagValue, text(value)


TABLE_TAGS = WorkspaceSource("table_tags", fetch_table_tags, to_triples, kind="Table", annotates=True)
COLUMN_TAGS = WorkspaceSource("column_tags", fetch_column_tags, to_triples, annotates=True)
