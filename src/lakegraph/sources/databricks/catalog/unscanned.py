"""What the metastore holds outside a scan's scope, in bulk. Nothing of it is stored."""

from collections import defaultdict
from collections.abc import Iterator

from lakegraph.model.names import parse_name
from lakegraph.sources.databricks.catalog.catalogs import LISTING as CATALOGS
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.system_tables import name_in
from lakegraph.store.records import Key, Record, key_of
from lakegraph.store.scope import Scope

_WORKSPACE = Scope.parse([])
_TABLE = ("table_catalog", "table_schema", "table_name")
_TABLES = """
SELECT table_catalog, table_schema, table_name, table_type, data_source_format,
       unix_millis(created) AS created_at, unix_millis(last_altered) AS updated_at
FROM system.information_schema.tables"""
_FOREIGN_KEYS = """
SELECT c.table_catalog, c.table_schema, c.table_name,
       p.table_catalog AS parent_catalog, p.table_schema AS parent_schema, p.table_name AS parent_name
FROM system.information_schema.table_constraints AS c
LEFT JOIN system.information_schema.referential_constraints AS r
  ON r.constraint_catalog = c.constraint_catalog AND r.constraint_schema = c.constraint_schema
 AND r.constraint_name = c.constraint_name
LEFT JOIN system.information_schema.table_constraints AS p
  ON p.constraint_catalog = r.unique_constraint_catalog AND p.constraint_schema = r.unique_constraint_schema
 AND p.constraint_name = r.unique_constraint_name
WHERE c.constraint_type = 'FOREIGN KEY'"""
_CLONE_COLUMNS = """
SELECT t.table_catalog, t.table_schema, t.table_name, c.column_name
FROM system.information_schema.tables AS t
JOIN system.information_schema.columns AS c
  ON c.table_catalog = t.table_catalog AND c.table_schema = t.table_schema AND c.table_name = t.table_name
WHERE t.table_type IN ('MANAGED_SHALLOW_CLONE', 'EXTERNAL_SHALLOW_CLONE')"""
# The documentation and live workspaces name these views' columns differently, so all are asked for.
_GUARDS = {
    "filter": "system.information_schema.row_filters",
    "mask": "system.information_schema.column_masks",
}


class Unscanned:
    """What an earlier scan read counts too, as it may have changed since."""

    def __init__(self, reading: WorkspaceReading) -> None:
        self._reading = reading
        listed = map(CATALOGS.record, reading.rest.items(CATALOGS.path, CATALOGS.list_key, **CATALOGS.query))
        self.catalogs = {key_of(catalog): catalog for catalog in listed}
        self.tables = {
            key: fields(
                key=key,
                table_type=row["table_type"],
                format=row["data_source_format"],
                created=row["created_at"],
                updated=row["updated_at"],
            )
            for key, row in self._rows(_TABLES)
        }

    def holds(self, key: Key) -> bool:
        """Whether a scan of the whole workspace would read it, and this one does not."""
        is_built_in = "built_in" in self.catalogs.get(key[:1], {})
        return _WORKSPACE.covers(key) and not is_built_in and not self._reading.plan.scope.covers(key)

    def closed_catalogs(self) -> list[Key]:
        """The information schema leaves their tables out, without an error."""
        return sorted(key for key, c in self.catalogs.items() if c.get("browse_only") and self.holds(key))

    def foreign_keys(self) -> set[tuple[Key, Key | None]]:
        """Each table and its parent, which the information schema may hide."""
        parent = ("parent_catalog", "parent_schema", "parent_name")
        return {
            (key, name_in(row, *parent) if row["parent_name"] else None)
            for key, row in self._rows(_FOREIGN_KEYS)
        }

    def guards(self) -> set[tuple[Key, Key]]:
        """Each table and the function of its row filter or of a mask."""
        return {
            (key, _function(row, variety))
            for variety, view in _GUARDS.items()
            for key, row in self._rows(f"SELECT * FROM {view}")
        }

    def clone_columns(self) -> dict[Key, set[str]]:
        names: dict[Key, set[str]] = defaultdict(set)
        for key, row in self._rows(_CLONE_COLUMNS):
            names[key].add(row["column_name"].lower())
        return names

    def _rows(self, statement: str) -> Iterator[tuple[Key, Json]]:
        for row in self._reading.rows(statement):
            columns = _TABLE if _TABLE[0] in row else ("catalog_name", "schema_name", "table_name")
            if self.holds(key := name_in(row, *columns)):
                yield key, row


def _function(row: Record, variety: str) -> Key:
    if f"{variety}_catalog" in row:
        return name_in(row, f"{variety}_catalog", f"{variety}_schema", f"{variety}_name")
    return parse_name(row[f"{variety}_name"])
