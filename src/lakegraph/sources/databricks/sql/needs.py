"""The columns without which a query fails. A name that may be anything else is left out."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope

Name = tuple[str, str, str]
WorkspaceSource = exp.Table | Scope

_DEEPEST_TRACE = 30
# Spark resolves these without a column: hidden ones, and functions that need no parentheses.
_BUILT_IN = {
    *("_metadata", "grouping__id", "window", "session_window"),
    *("user", "session_user", "current_user", "current_date"),
    *("current_time", "current_timestamp", "current_catalog", "current_schema", "current_database"),
}
_UNITS = {"year", "quarter", "month", "week", "day", "dayofyear", "hour", "minute", "second"}
_UNITS |= {"millisecond", "microsecond"}


class Need(NamedTuple):
    """One of the tables must have the column, or else one named as the qualifier, which is then a struct."""

    tables: tuple[Name, ...]
    qualifier: str
    column: str


def needed_columns(query: exp.Expr, tables: Mapping[int, Name]) -> set[Need] | None:
    """`tables` names each node that is a real table, by its `id`. None if the query cannot be followed."""
    for identifier in query.find_all(exp.Identifier):
        identifier.set("this", identifier.name.lower())
    for number, node in enumerate(list(query.find_all(exp.From, exp.Join))):
        source = node.this
        if isinstance(source, exp.Subquery) and isinstance(source.unnest(), exp.Table):
            if source.alias:
                return None  # `(a JOIN b) j` hides whose column is whose.
        # sqlglot refuses two sources without a name.
        elif not (source.alias or isinstance(source.this, exp.Identifier)):
            source.set("alias", exp.TableAlias(this=exp.to_identifier(f"unnamed {number}")))
    finder = _Finder(tables)
    try:
        return {need for scope in traverse_scope(query) for need in finder.needs(scope)}
    except (SqlglotError, RecursionError):
        return None


class _Finder:
    def __init__(self, tables: Mapping[int, Name]) -> None:
        self._tables = tables
        self._traced: dict[tuple[int, str], frozenset[Name] | None] = {}

    def needs(self, scope: Scope) -> Iterator[Need]:
        if not isinstance(scope.expression, exp.Select | exp.Lateral):
            return
        for column in scope.find_all(exp.Column):
            if not (column.is_star or column.find_ancestor(exp.Hint, exp.Pivot)):
                yield from self._need_of(column, scope)
        for join in scope.find_all(exp.Join):
            sources = _sources(scope)
            if (alias := join.this.alias_or_name) in sources:
                left = list(sources.values())[: list(sources).index(alias)]
                for name in join.args.get("using") or ():
                    yield from self._need(left, "", name.name)
                    yield from self._need([sources[alias]], "", name.name)

    def _need_of(self, column: exp.Column, scope: Scope) -> Iterator[Need]:
        parts = [part.name for part in column.parts]
        scopes = list(_in_sight(scope))
        lateral = column.find_ancestor(exp.Lateral)
        # A lateral view does not see its own output.
        sources = [
            (alias, source)
            for each in scopes
            for alias, source in _sources(each).items()
            if not (isinstance(source, Scope) and source.expression is lateral)
        ]
        # `catalog.schema.t.c`, `schema.t.c` or `t.c`, each perhaps followed by the fields of a struct.
        for length in range(min(len(parts) - 1, 3), 0, -1):
            for alias, source in sources:
                spelt = (alias,) if length == 1 else self._tables.get(id(source), ())[-length:]
                if list(spelt) == parts[:length]:
                    yield from self._need([source], parts[0], parts[length])
                    return
        name = parts[0]
        is_unit = name in _UNITS and isinstance(column.parent, exp.Func)
        if not (is_unit or name in dict(sources) or any(_defines(each, name, column) for each in scopes)):
            yield from self._need([source for _, source in sources], "", name)

    def _need(self, sources: list[WorkspaceSource], qualifier: str, name: str) -> Iterator[Need]:
        if name not in _BUILT_IN and (tables := self._holders(sources, name, 0)):
            yield Need(tuple(sorted(tables)), qualifier, name)

    def _holders(self, sources: list[WorkspaceSource], name: str, depth: int) -> frozenset[Name] | None:
        """The tables from which the sources could have the name. None if they may have it otherwise."""
        found: frozenset[Name] = frozenset()
        for source in sources:
            if (id(source), name) not in self._traced:
                self._traced[id(source), name] = self._trace(source, name, depth)
            if (more := self._traced[id(source), name]) is None:
                return None
            found |= more
        return found

    def _trace(self, source: WorkspaceSource, name: str, depth: int) -> frozenset[Name] | None:
        if isinstance(source, exp.Table):
            table = self._tables.get(id(source))
            is_reshaped = source.alias_column_names or isinstance(source.this, exp.Func)
            return frozenset([table]) if table and not is_reshaped else None
        if source.outer_columns:
            return None if name in source.outer_columns else frozenset()
        select = source.expression
        if not isinstance(select, exp.Select) or depth > _DEEPEST_TRACE:
            return None
        starred: list[WorkspaceSource] = []
        for selected in select.selects:
            if not selected.is_star:
                if _may_be_called(selected, name):
                    return None
            elif isinstance(selected, exp.Star):
                starred += _sources(source).values()
            elif isinstance(selected, exp.Column) and not selected.db and selected.table in _sources(source):
                starred.append(_sources(source)[selected.table])
            else:
                return None  # The fields of a struct.
        return self._holders(starred, name, depth + 1)


def _sources(scope: Scope) -> dict[str, WorkspaceSource]:
    """None that can be traced where PIVOT reshapes the rows."""
    is_pivoted = scope.find(exp.Pivot) is not None
    selected = {alias: source for alias, (_, source) in scope.selected_sources.items()}
    # sqlglot leaves out the right side of a semi or anti join, which its condition does see.
    for table in scope.tables:
        selected.setdefault(table.alias_or_name, scope.sources.get(table.alias_or_name, table))
    for derived in scope.derived_tables:
        selected.setdefault(derived.alias, scope.sources.get(derived.alias, exp.Table()))
    return {alias: exp.Table() if is_pivoted else source for alias, source in selected.items()}


def _in_sight(scope: Scope) -> Iterator[Scope]:
    visible: Scope | None = scope
    while visible:
        yield visible
        visible = visible.parent if visible.can_be_correlated else None


def _may_be_called(selected: exp.Expr, name: str) -> bool:
    """A generator such as `inline(a)` names its own columns."""
    while isinstance(selected, exp.Paren | exp.Cast):
        selected = selected.this
    return selected.alias_or_name == name or not isinstance(selected, exp.Alias | exp.Column)


def _defines(scope: Scope, name: str, use: exp.Column) -> bool:
    """Whether the name may be one that the query itself gives."""
    select = scope.expression
    ancestors = list(_ancestors(use))
    for function in (node for node in ancestors if isinstance(node, exp.Lambda)):
        if any(parameter.name == name for parameter in function.expressions):
            return True
    if not isinstance(select, exp.Select):
        return False
    others = [each for each in select.selects if not any(each is node for node in ancestors)]
    # These clauses see every output, such as the `city` of `address.city`.
    if any(isinstance(node, exp.Order | exp.Having | exp.Qualify) for node in ancestors):
        return any(not each.is_star and _may_be_called(each, name) and not _is_bare(each) for each in others)
    given = [each.aliases if isinstance(each, exp.Aliases) else [each.args.get("alias")] for each in others]
    return any(alias and alias.name == name for aliases in given for alias in aliases)


def _is_bare(selected: exp.Expr) -> bool:
    return isinstance(selected, exp.Column) and not selected.table


def _ancestors(node: exp.Expr) -> Iterator[exp.Expr]:
    while node.parent:
        yield (node := node.parent)
