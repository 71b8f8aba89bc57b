"""Primary and foreign keys: in bulk from the information schema, or else one call for each table."""

from collections import defaultdict
from collections.abc import Iterator

from lakegraph.model.iris import column_of
from lakegraph.model.vocab import LG, TYPE, Triple, text
from lakegraph.sources.databricks.catalog.namespace import catalog_grant, get_securable
from lakegraph.sources.databricks.catalog.per_table import TablesRead, read_each_table
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.system_tables import name_in
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

# A constraint's name is unique only within its schema.
_KEY_COLUMNS = """
SELECT k.constraint_catalog, k.constraint_schema, k.constraint_name, c.constraint_type,
       k.table_catalog, k.table_schema, k.table_name,
       k.column_name, k.ordinal_position, k.position_in_unique_constraint,
       r.unique_constraint_catalog, r.unique_constraint_schema, r.unique_constraint_name
FROM system.information_schema.key_column_usage AS k
JOIN system.information_schema.table_constraints AS c
  ON c.constraint_catalog = k.constraint_catalog AND c.constraint_schema = k.constraint_schema
 AND c.constraint_name = k.constraint_name
LEFT JOIN system.information_schema.referential_constraints AS r
  ON r.constraint_catalog = k.constraint_catalog AND r.constraint_schema = k.constraint_schema
 AND r.constraint_name = k.constraint_name
WHERE c.constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')"""
_CONSTRAINT = ("constraint_catalog", "constraint_schema", "constraint_name")
_TABLE = ("table_catalog", "table_schema", "table_name")


def declared_keys(table: Json) -> list[Record]:
    """From the reply to a call for one table."""
    return [
        fields(
            name=key.get("name") or variety,
            columns=key["child_columns"],
            parent=key.get("parent_table", "").lower(),
            parent_columns=key.get("parent_columns"),
        )
        for constraint in table.get("table_constraints") or ()
        for variety in ("primary_key_constraint", "foreign_key_constraint")
        if (key := constraint.get(variety))
    ]


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=catalog_grant(reading, ())) as part:
        try:
            in_bulk: dict[Key, list[Record] | None] | None = _keys_by_table(reading)
        except Failure:
            in_bulk = None
        tables = TablesRead(reading, with_backfilled=False)
        if in_bulk is None:
            to_ask = [key for key, table in tables.fresh.items() if table.get("table_type") != "VIEW"]
        else:
            to_ask = [key for key, keys in in_bulk.items() if keys is None and key in tables.fresh]
            for key, keys in in_bulk.items():
                if keys and key in tables.known:
                    part.add({"key": key, "keys": keys})
        read_each_table(
            reading, part, to_ask, "keys", lambda key: declared_keys(get_securable(reading, "tables", key))
        )


def _keys_by_table(reading: WorkspaceReading) -> dict[Key, list[Record] | None]:
    """None stands for a table with a foreign key whose parent the information schema hides."""
    constraints: dict[Key, dict[int, Json]] = defaultdict(dict)
    for row in reading.rows(_KEY_COLUMNS):
        constraints[name_in(row, *_CONSTRAINT)][row["ordinal_position"]] = row
    by_table: dict[Key, list[Record] | None] = {}
    for _, by_position in sorted(constraints.items()):
        rows = [row for _, row in sorted(by_position.items())]
        table = name_in(rows[0], *_TABLE)
        key = {"name": rows[0]["constraint_name"], "columns": [row["column_name"] for row in rows]}
        if rows[0]["constraint_type"] == "FOREIGN KEY":
            try:
                parent = constraints.get(name_in(rows[0], *(f"unique_{name}" for name in _CONSTRAINT)), {})
                matched = [parent[row["position_in_unique_constraint"]] for row in rows]
            except (KeyError, AttributeError):
                by_table[table] = None
                continue
            key["parent"] = ".".join(name_in(matched[0], *_TABLE))
            key["parent_columns"] = [row["column_name"] for row in matched]
        if (keys := by_table.setdefault(table, [])) is not None:
            keys.append(key)
    return by_table


def key_triples(record: Record, context: Context) -> Iterator[Triple]:
    table = context.iris.of("relation", *record["key"])
    for key in record.get("keys", ()):
        node = context.iris.of("key", *record["key"], key["name"].lower())
        columns = [column_of(table, name) for name in key["columns"]]
        yield table, LG.hasKey, node
        yield node, TYPE, LG.ForeignKey if "parent" in key else LG.PrimaryKey
        yield node, LG.name, text(key["name"])
        yield node, LG.columnList, text(", ".join(key["columns"]))
        for column in columns:
            yield node, LG.hasKeyColumn, column
        if "parent" in key:
            parent = context.iris.named("relation", key["parent"])
            yield node, LG.referencesTable, parent
            for column, name in zip(columns, key.get("parent_columns", ()), strict=False):
                yield column, LG.references, column_of(parent, name)


KEYS = WorkspaceSource("keys", fetch, key_triples, kind="Table", annotates=True, sees=(LG.UnseenDefinition,))
