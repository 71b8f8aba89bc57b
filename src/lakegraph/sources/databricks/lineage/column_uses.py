"""Which columns of a table an asset or a reader is known to use."""

from collections.abc import Iterable, Iterator, Sequence

from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TRUE, TYPE, Term, Triple, text
from lakegraph.sources.databricks.sql.references import ALL_COLUMNS, COLUMN_COUNT
from lakegraph.sources.source import Context
from lakegraph.store.records import Record


def column_use(use: Term, table: Term, table_name: Sequence[str], columns: Iterable[str]) -> Iterator[Triple]:
    """Columns go by name, since a name in SQL may turn out to be another table's column, or an alias."""
    yield use, TYPE, LG.ColumnUse
    yield use, LG.columnsOf, table
    for name in columns:
        if name == ALL_COLUMNS:
            yield use, LG.usesAllColumns, TRUE
        elif name == COLUMN_COUNT:
            yield use, LG.countsColumns, TRUE
        else:
            yield use, LG.columnFqn, text(".".join([*table_name, name.lower()]))


def defined_column_uses(asset: Term, record: Record, context: Context) -> Iterator[Triple]:
    """Those that the definition of a view, dashboard or index names."""
    for kind, *name in record.get("sources", ()):
        columns = record.get("used_columns", {}).get(".".join(name))
        if kind == "relation" and columns is not None:
            yield from _defined(asset, context.iris.of(kind, *name), name, columns)
    # A table cannot be read once a column that its filter or masks take is gone.
    masks = (column.get("mask_inputs", ()) for column in record.get("columns", ()))
    if inputs := [*record.get("row_filter_inputs", ()), *(name for names in masks for name in names)]:
        yield from _defined(asset, asset, record["key"], inputs)


def column_needs(view: Term, record: Record, context: Context) -> Iterator[Triple]:
    if "needs" in record:
        yield view, LG.listsColumnNeeds, TRUE
    for number, need in enumerate(record.get("needs", ())):
        node = hashed("column-need", view, str(number))
        yield view, LG.hasColumnNeed, node
        yield node, TYPE, LG.ColumnNeed
        yield from ((node, LG.isMetBy, context.iris.of("relation", *table)) for table in need["tables"])
        yield from ((node, LG.neededName, text(name)) for name in need["names"])
        if "qualifier" in need:
            yield node, LG.qualifier, text(need["qualifier"])


def _defined(asset: Term, table: Term, table_name: Sequence[str], columns: Iterable[str]) -> Iterator[Triple]:
    use = hashed("column-use", table, asset)
    yield from column_use(use, table, table_name, columns)
    yield use, LG.readBy, asset
