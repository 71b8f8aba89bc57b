"""The pairs of columns that a query joins on, traced through aliases, subqueries and CTEs."""

from collections.abc import Iterator, Mapping
from itertools import product

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope

# Catalog, schema, table and column.
ColumnName = tuple[str, str, str, str]
Join = tuple[ColumnName, ColumnName]
WorkspaceSource = exp.Table | Scope

_DEEPEST_TRACE = 30
# A bare name may belong to any table in sight, so the pairs grow with the square of their number.
_MOST_PAIRS = 5_000


def joined_columns(query: exp.Expr, tables: Mapping[int, tuple[str, str, str]]) -> set[Join]:
    """`tables` names each node that is a real table, by its `id`. This puts the query's names in lower case.

    A bare name is paired for each table that may hold it, so match the pairs against the real columns.
    """
    if len(tables) < 2:
        return set()
    for identifier in query.find_all(exp.Identifier):
        identifier.set("this", identifier.name.lower())
    tracer, found = _JoinTracer(tables), set()
    try:
        for scope in traverse_scope(query):
            for left, right in tracer.pairs(scope):
                if left != right:
                    found.add((min(left, right), max(left, right)))
                if len(found) >= _MOST_PAIRS:
                    return found
    except (SqlglotError, RecursionError):
        pass  # Joins are hints: no answer rests on having them all.
    return found


class _JoinTracer:
    def __init__(self, tables: Mapping[int, tuple[str, str, str]]) -> None:
        self._tables = tables
        self._traced: dict[tuple[int, str], frozenset[ColumnName]] = {}

    def pairs(self, scope: Scope) -> Iterator[Join]:
        select = scope.expression
        if not isinstance(select, exp.Select):
            return
        joins = list(scope.find_all(exp.Join))
        sources = _sources(scope)
        for join in joins:
            if (right := sources.get(join.this.alias_or_name)) is not None:
                aliases = list(sources)
                earlier = aliases[: aliases.index(join.this.alias_or_name)]
                for name, alias in product(join.args.get("using") or (), earlier):
                    yield from product(self._trace(sources[alias], name.name), self._trace(right, name.name))
        where = select.args.get("where")
        for condition in [*(join.args.get("on") for join in joins), where and where.this]:
            for one, other in _equalities(condition):
                for (a, left), (b, right) in product(_owners(one, scope), _owners(other, scope)):
                    if a != b:
                        yield from product(self._trace(left, one.name), self._trace(right, other.name))

    def _trace(self, source: WorkspaceSource, name: str, depth: int = 0) -> frozenset[ColumnName]:
        """The real columns that a source may pass on unchanged under this name."""
        if isinstance(source, exp.Table):
            table = self._tables.get(id(source))
            is_reshaped = source.alias_column_names or source.args.get("pivots")
            return frozenset([(*table, name)] if table and not is_reshaped else ())
        if (id(source), name) not in self._traced:
            inputs = _inputs(source, name) if depth < _DEEPEST_TRACE else ()
            self._traced[id(source), name] = frozenset(
                column for inner, spelt in inputs for column in self._trace(inner, spelt, depth + 1)
            )
        return self._traced[id(source), name]


def _sources(scope: Scope) -> dict[str, WorkspaceSource]:
    return {alias: source for alias, (_, source) in scope.selected_sources.items()}


def _equalities(condition: exp.Expr | None) -> Iterator[tuple[exp.Column, exp.Column]]:
    pending = [condition]
    while pending:
        node = pending.pop()
        if isinstance(node, exp.And | exp.Paren):
            pending += node.iter_expressions()
        elif isinstance(node, exp.EQ | exp.NullSafeEQ):
            left, right = _plain(node.left), _plain(node.right)
            if left and right:
                yield left, right


def _plain(node: exp.Expr) -> exp.Column | None:
    while isinstance(node, exp.Alias | exp.Paren | exp.Cast):
        node = node.this
    return node if isinstance(node, exp.Column) else None


def _owners(column: exp.Column, scope: Scope) -> list[tuple[tuple[int, str], WorkspaceSource]]:
    """The sources that may hold it. Each has an identity, as one CTE can be joined to itself."""
    visible: Scope | None = scope
    while visible:
        owners = [
            ((id(visible), alias), source)
            for alias, source in _sources(visible).items()
            if column.table in ("", alias) and (not column.db or _is_in_schema(source, column.db))
        ]
        if owners:
            return owners
        visible = visible.parent if visible.can_be_correlated else None
    return []


def _is_in_schema(source: WorkspaceSource, schema: str) -> bool:
    """Otherwise `a.b.c` is a field of a struct."""
    return isinstance(source, exp.Table) and source.db == schema


def _inputs(scope: Scope, name: str) -> list[tuple[WorkspaceSource, str]]:
    select = scope.expression
    if not isinstance(select, exp.Select) or scope.outer_columns:
        return []
    for selected in select.selects:
        if selected.alias_or_name == name:
            column = _plain(selected)
            return [(source, column.name) for _, source in _owners(column, scope)] if column else []
    inputs: list[tuple[WorkspaceSource, str]] = []
    for selected in select.selects:
        if selected.is_star and name not in {each.name for each in selected.find_all(exp.Identifier)}:
            qualifier = selected.text("table")
            inputs += [
                (source, name) for alias, source in _sources(scope).items() if qualifier in ("", alias)
            ]
    return inputs
