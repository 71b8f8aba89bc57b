"""The information schema, worked out from the estate at each query and cut to what the caller may see."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from lakegraph.simulator.datatypes import arrow_schema
from lakegraph.simulator.estate import Estate
from lakegraph.simulator.system_tables import INFORMATION_SCHEMA
from lakegraph.simulator.wire import Json

Row = tuple[Any, ...]
"""The values of a view's columns, in the order that `INFORMATION_SCHEMA` declares them."""

RowsOf = Callable[[Estate, list[str], Json], Iterator[Row]]


def read_view(estate: Estate, catalog: str, view: str) -> pa.Table:
    """The view in `system` covers every catalog; the others cover their own."""
    register, rows_of = _VIEWS[view]
    rows = [
        row
        for fqn, item in list(getattr(estate, register).items())
        if catalog in ("system", fqn.partition(".")[0])
        and not (estate.is_hidden(fqn) or estate.is_browse_only(fqn))
        for row in rows_of(estate, fqn.split("."), item)
    ]
    schema = arrow_schema(INFORMATION_SCHEMA[view])
    if not rows:
        return schema.empty_table()
    return pa.table([[row[index] for row in rows] for index in range(len(schema))], schema=schema)


def _audit(item: Json) -> Row:
    created, altered = (item[key] * 1000 if key in item else None for key in ("created_at", "updated_at"))
    return (
        item.get("owner"),
        item.get("comment"),
        created,
        item.get("created_by"),
        altered,
        item.get("updated_by"),
    )


def _container(estate: Estate, name: list[str], item: Json) -> Iterator[Row]:
    yield *name, *_audit(item)


def _table(estate: Estate, name: list[str], table: Json) -> Iterator[Row]:
    storage = (
        table.get("data_source_format", "UNKNOWN_DATA_SOURCE_FORMAT"),
        table.get("storage_location"),
        None,
    )
    is_insertable = "YES" if "storage_location" in table else "NO"
    yield *name, table.get("table_type"), *_audit(table), *storage, is_insertable, "PRESERVE"


def _columns(estate: Estate, name: list[str], table: Json) -> Iterator[Row]:
    for column in table.get("columns", ()):
        nullable = "YES" if column.get("nullable", True) else "NO"
        types = (column.get(key) for key in ("type_text", "type_name", "type_precision", "type_scale"))
        rest = column.get("partition_index"), column.get("comment")
        yield *name, column["name"], column.get("position"), None, nullable, *types, *rest


def _tags(estate: Estate, name: list[str], item: Json) -> Iterator[Row]:
    for key, value in estate.tags.get(item["full_name"], {}).items():
        yield *name, key, value or ""


def _column_tags(estate: Estate, name: list[str], table: Json) -> Iterator[Row]:
    for column, tags in estate.column_tags.get(table["full_name"], {}).items():
        for key, value in tags.items():
            yield *name, column, key, value or ""


def _privileges(kind: str, estate: Estate, name: list[str], item: Json) -> Iterator[Row]:
    for principal, privilege, holder in estate.grants_on(kind, item):
        yield item.get("owner"), principal, *name, privilege, "NO", holder or "NONE"


def _keys(table: Json, kind: str) -> list[Json]:
    field = f"{kind}_key_constraint"
    return [constraint[field] for constraint in table.get("table_constraints", ()) if field in constraint]


def _constraints(estate: Estate, name: list[str], table: Json) -> Iterator[Row]:
    for kind in ("primary", "foreign"):
        for key in _keys(table, kind):
            yield *name[:2], key["name"], *name, f"{kind.upper()} KEY", "YES", "NO"


def _parent_key(estate: Estate, foreign_key: Json) -> Json:
    return next(iter(_keys(estate.tables.get(foreign_key["parent_table"], {}), "primary")), {})


def _key_columns(estate: Estate, name: list[str], table: Json) -> Iterator[Row]:
    for key in _keys(table, "primary"):
        for position, column in enumerate(key["child_columns"], 1):
            yield *name[:2], key["name"], *name, column, position, None
    for key in _keys(table, "foreign"):
        referenced = _parent_key(estate, key).get("child_columns", [])
        for position, (column, parent) in enumerate(
            zip(key["child_columns"], key["parent_columns"], strict=True), 1
        ):
            in_parent = referenced.index(parent) + 1 if parent in referenced else position
            yield *name[:2], key["name"], *name, column, position, in_parent


def _references(estate: Estate, name: list[str], table: Json) -> Iterator[Row]:
    for key in _keys(table, "foreign"):
        if parent_key := _parent_key(estate, key):
            parent = *key["parent_table"].split(".")[:2], parent_key["name"]
            yield *name[:2], key["name"], *parent, "FULL", "NO ACTION", "NO ACTION"


def _row_filters(estate: Estate, name: list[str], table: Json) -> Iterator[Row]:
    if guard := table.get("row_filter"):
        yield *name, guard["function_name"], ", ".join(guard.get("input_column_names", ()))


def _column_masks(estate: Estate, name: list[str], table: Json) -> Iterator[Row]:
    for column in table.get("columns", ()):
        if guard := column.get("mask"):
            yield (
                *name,
                column["name"],
                guard["function_name"],
                ", ".join(guard.get("using_column_names", ())),
            )


_VIEWS: dict[str, tuple[str, RowsOf]] = {
    "catalogs": ("catalogs", _container),
    "schemata": ("schemas", _container),
    "tables": ("tables", _table),
    "columns": ("tables", _columns),
    "column_tags": ("tables", _column_tags),
    "table_constraints": ("tables", _constraints),
    "key_column_usage": ("tables", _key_columns),
    "referential_constraints": ("tables", _references),
    "row_filters": ("tables", _row_filters),
    "column_masks": ("tables", _column_masks),
}
for _kind in ("catalog", "schema", "table", "volume"):
    _VIEWS[f"{_kind}_tags"] = (f"{_kind}s", _tags)
    _VIEWS[f"{_kind}_privileges"] = (f"{_kind}s", partial(_privileges, _kind))
