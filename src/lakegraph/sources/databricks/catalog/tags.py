"""Unity Catalog tags on catalogs, schemas, tables and columns."""

from collections import defaultdict
from collections.abc import Iterator

from lakegraph.model.iris import column_of
from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.catalog.namespace import catalog_grant
from lakegraph.sources.databricks.catalog.per_table import TablesRead, read_each_table
from lakegraph.sources.databricks.client.rest import UC, segment
from lakegraph.sources.databricks.describe import cost_tags, tag_triples
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.system_tables import in_catalogs, name_in, select_grant
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_TABLE = ("catalog_name", "schema_name", "table_name")
_CONTAINER_VIEWS = ("system.information_schema.catalog_tags", "system.information_schema.schema_tags")
_CONTAINER_TAGS = """
SELECT catalog_name, CAST(NULL AS STRING) AS schema_name, tag_name, tag_value FROM {} WHERE {condition}
UNION ALL
SELECT catalog_name, schema_name, tag_name, tag_value FROM {} WHERE {condition}"""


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


def fetch_container_tags(reading: WorkspaceReading) -> None:
    """Only the division of the bill reads these, and that needs a warehouse anyway."""
    known = {
        key_of(record) for source in ("catalogs", "schemas") for record in reading.after(source).records()
    }
    with reading.part(grant=select_grant(reading, *_CONTAINER_VIEWS)) as part:
        condition, parameters = in_catalogs(known, "catalog_name")
        tags: dict[Key, dict[str, str]] = defaultdict(dict)
        for row in reading.rows(_CONTAINER_TAGS.format(*_CONTAINER_VIEWS, condition=condition), parameters):
            tags[name_in(row, *_TABLE[: 2 if row["schema_name"] else 1])][row["tag_name"]] = (
                row["tag_value"] or ""
            )
        for key in tags.keys() & known:
            part.add({"key": key, "tags": tags[key]})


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
    return tag_triples(subject, LG.hasTag, record, context)


def _container_triples(record: Record, context: Context) -> Iterator[Triple]:
    key = record["key"]
    return cost_tags(context.iris.of("catalog" if len(key) == 1 else "schema", *key), record, context)


CONTAINER_TAGS = WorkspaceSource("container_tags", fetch_container_tags, _container_triples)
TABLE_TAGS = WorkspaceSource("table_tags", fetch_table_tags, to_triples, kind="Table", annotates=True)
COLUMN_TAGS = WorkspaceSource("column_tags", fetch_column_tags, to_triples, annotates=True)
