"""What a query gives and what it needs, in the catalog as it is when its statement runs."""

from collections.abc import Callable
from contextlib import suppress

from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import traverse_scope
from sqlglot.schema import MappingSchema

from lakegraph.actions.check.columns import ROUGHLY, UNKNOWN, Columns, flattened, parsed_type, type_text
from lakegraph.actions.check.draft import CatalogDraft, Slot, ViewText
from lakegraph.actions.check.places import CannotRead, Place
from lakegraph.actions.check.words import DIALECT
from lakegraph.model.names import Name
from lakegraph.sources.databricks.sql.references import ALL_COLUMNS, references
from lakegraph.sources.databricks.sql.statements import Marks, statements


def output_of(sql: str, columns_of: Callable[[Name], Columns | None]) -> Columns | None:
    """None if the names are not known, as with `*` over a table that was not scanned."""
    trees = [each.tree for each in statements(sql, Marks({}))]
    # sqlglot's optimizer raises what it likes on odd queries.
    with suppress(Exception):
        [query] = trees
        return _output(query, columns_of) if isinstance(query, exp.Query) else None
    return None


def _output(query: exp.Query, columns_of: Callable[[Name], Columns | None]) -> Columns | None:
    schema, plain = MappingSchema(dialect=DIALECT), set[str]()
    tables = (source for scope in traverse_scope(query) for source in scope.sources.values())
    for table in {id(each): each for each in tables if isinstance(each, exp.Table)}.values():
        name = tuple(part.name.lower() for part in table.parts)
        columns = columns_of(name) if isinstance(table.this, exp.Identifier) else None
        for part, filler in (("db", "_"), ("catalog", "_")):
            table.set(part, table.args.get(part) or exp.to_identifier(filler))
        if columns:
            types = {path[0]: parsed_type(type_text(columns, path)) for path in columns if not path[1:]}
            quoted = {f"`{key}`": kind or exp.DataType.build(UNKNOWN) for key, kind in types.items()}
            schema.add_table(table.copy(), quoted, dialect=DIALECT)
            plain |= types.keys()
    # Those of an alias of a computed value are not exact, even under the name of a real column.
    plain -= {
        each.alias.lower()
        for each in query.find_all(exp.Alias)
        if not isinstance(each.this, exp.Column | exp.Cast)
    }
    if is_combined := not isinstance(query, exp.Select):
        query = exp.select("*").from_(query.subquery("_"))
    query = qualify(query, dialect=DIALECT, schema=schema, validate_qualify_columns=False)
    output: Columns = {}
    for selected in annotate_types(query, schema=schema, dialect=DIALECT).selects:
        value, name = selected.unalias(), (selected.alias_or_name.lower(),)
        if selected.is_star or name in output:
            return None
        is_exact = isinstance(value, exp.Cast) or (isinstance(value, exp.Column) and value.name in plain)
        prefix = "" if is_exact and not is_combined else ROUGHLY
        for path, kind in flattened(name, selected.type).items():
            output[path] = kind if kind == UNKNOWN else prefix + kind
    return output


def definition_of(
    sql: str, catalog: str | None, schema: str | None, draft: CatalogDraft, place: Place
) -> ViewText:
    """A view keeps the columns that `*` stood for when it was made."""
    found = references(sql, catalog, schema, with_needs=True)
    if found.gaps:
        gap = found.gaps[0].partition(": ")[2] or found.gaps[0]
        raise CannotRead(f"What the view needs is not known: {gap}.")
    uses: dict[Name, frozenset[str]] = {}
    saw: dict[Name, Columns] = {}
    for table, names in found.columns.items():
        slot = Slot("relation", table)
        occupant = draft.get(slot) if draft.is_known_absent(slot) else draft.find(slot)
        if columns := occupant and draft.columns(occupant):
            saw[table] = columns
            names |= {path[0] for path in columns if ALL_COLUMNS in names}
        uses[table] = names
    for need in sorted(found.needs or ()):
        if all(
            each in saw and saw[each].keys().isdisjoint([(need.column,), (need.qualifier,)])
            for each in need.tables
        ):
            raise CannotRead(
                f"{'.'.join(need.tables[0])} has no column {need.column}, so the view would fail."
            )
    return ViewText(place, uses, saw, sql.lower())
