"""Where each column of a query comes from, and every column that it needs, through CTEs that select `*`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope

Name = tuple[str, str, str]
# All the columns of a table in their order, or None if they are not known.
ColumnsOf = Callable[[Name], Sequence[str] | None]
Origins = frozenset[tuple[Name, str]]

_ALL = "*"
# Starts the name of an expression without one, which still holds a place in a UNION.
_NO_NAME = "\0"


@dataclass(frozen=True)
class Flows:
    """Where the columns of the tables are not known, a name stands for each table that may have it.

    `needs` holds `"*"` for a table all of whose columns count. Unless it `is_listed`, the result has
    more columns than `outputs` names, and `unplaced` has the tables that those are made from.
    """

    outputs: dict[str, Origins]
    needs: dict[Name, set[str]]
    is_listed: bool
    unplaced: frozenset[Name]


@dataclass
class _Rows:
    """What a table or a query gives."""

    columns: dict[str, Origins] = field(default_factory=dict)
    # The tables whose every column is passed on, and those of them whose columns are not known.
    starred: set[Name] = field(default_factory=set)
    unlisted: set[Name] = field(default_factory=set)
    # What the columns without a known name are made from, as the fields of `s.*` are. None if all have one.
    unnamed: Origins | None = None

    def everything(self) -> Origins:
        return frozenset().union(*self.columns.values(), self.unnamed or ())

    def guess(self, name: str) -> Origins:
        return frozenset((table, name) for table in self.unlisted) | (self.unnamed or frozenset())

    def add(self, name: str, origins: Origins) -> None:
        if name:
            self.columns[name] = self.columns.get(name, frozenset()) | origins
        else:
            self.unnamed = (self.unnamed or frozenset()) | origins

    def take(self, other: "_Rows", leaving_out: Sequence[str] = ()) -> None:
        for name, origins in other.columns.items():
            if name not in leaving_out:
                self.add(name, origins)
        self.starred |= other.starred
        self.unlisted |= other.unlisted
        if other.unnamed is not None:
            self.add("", other.unnamed)

    @property
    def is_listed(self) -> bool:
        return not self.unlisted and self.unnamed is None


class _Unfollowed(Exception):
    """The query uses columns in a way that is not traced."""


def column_flows(query: exp.Expr, tables: Mapping[int, Name], columns_of: ColumnsOf) -> Flows | None:
    """`tables` names each node that is a real table, by its `id`. None if the query cannot be followed."""
    if not isinstance(query, exp.Query) or query.find(exp.Pivot, exp.Columns, exp.PositionalColumn):
        return None
    if any(each.recursive for each in query.find_all(exp.With)):
        return None
    for identifier in query.find_all(exp.Identifier):
        identifier.set("this", identifier.name.lower())
    tracer = _FlowTracer(tables, columns_of)
    try:
        scopes = traverse_scope(query)
        # Inner scopes come first, so a long chain of CTEs needs no deep recursion.
        for scope in scopes:
            tracer.rows(scope)
        for scope in scopes:
            tracer.note_needs(scope)
        tracer.need_all(result := tracer.rows(scopes[-1]))
    except (_Unfollowed, SqlglotError, RecursionError, IndexError):
        return None
    if len(tracer.seen) < len(tables):
        return None
    outputs = {name: origins for name, origins in result.columns.items() if not name.startswith(_NO_NAME)}
    nameless = [result.unnamed or (), *(result.columns[name] for name in result.columns.keys() - outputs)]
    unplaced = frozenset(table for origins in nameless for table, _ in origins) | result.unlisted
    return Flows(outputs, tracer.needs, result.is_listed and len(outputs) == len(result.columns), unplaced)


class _FlowTracer:
    def __init__(self, tables: Mapping[int, Name], columns_of: ColumnsOf) -> None:
        self._tables, self._columns_of = tables, columns_of
        self._rows: dict[int, _Rows | None] = {}
        self._sources: dict[int, dict[str, exp.Table | Scope]] = {}
        self.needs: dict[Name, set[str]] = {table: set() for table in tables.values()}
        self.seen: set[int] = set()

    def rows(self, source: exp.Table | Scope) -> _Rows:
        if id(source) not in self._rows:
            self._rows[id(source)] = None
            self._rows[id(source)] = (
                self._of_scope(source) if isinstance(source, Scope) else self._of_table(source)
            )
        if (rows := self._rows[id(source)]) is None:
            raise _Unfollowed  # It is recursive.
        return rows

    def need_all(self, rows: _Rows) -> None:
        for table in rows.starred:
            self.needs[table].add(_ALL)
        self._need(rows.everything())

    def note_needs(self, scope: Scope) -> None:
        """Whatever is named anywhere must exist, whether or not it reaches the result."""
        select, sources = scope.expression, self._visible(scope)
        for source in sources.values():
            self.rows(source)
        if isinstance(select, exp.SetOperation):
            return
        for node in scope.find_all(exp.Column, exp.Star, exp.Join):
            if isinstance(node, exp.Join):
                self._join(node, scope)
            elif isinstance(node, exp.Star) or node.is_star:
                is_selected = node.parent is select and node.arg_key == "expressions"
                is_compared = not is_selected or select.args.get("distinct") or select.args.get("group")
                if is_compared and not isinstance(node.parent, exp.Count | exp.Column | exp.Dot):
                    self.need_all(self._star(node, scope))
            elif isinstance(node, exp.Column):
                self._need(self._column(node, scope))
        order = select.args.get("order")
        is_by_position = order and any(
            not each.this.find(exp.Identifier) or each.name.lower() == "all" for each in order.expressions
        )
        if scope.is_subquery or is_by_position:
            self.need_all(self.rows(scope))

    def _need(self, origins: Origins) -> None:
        for table, name in origins:
            self.needs[table].add(name)

    def _join(self, join: exp.Join, scope: Scope) -> None:
        for rows in map(self.rows, self._visible(scope).values()):
            if join.method == "NATURAL":
                self.need_all(rows)
            for name in (each.name for each in join.args.get("using") or ()):
                self._need(rows.columns[name] if name in rows.columns else rows.guess(name))

    def _visible(self, scope: Scope) -> dict[str, exp.Table | Scope]:
        """With the right side of a semi or anti join, which sqlglot leaves out."""
        if id(scope) not in self._sources:
            found = {alias: source for alias, (_, source) in scope.selected_sources.items()}
            for node in (*scope.tables, *scope.derived_tables):
                if (alias := node.alias_or_name) in scope.sources:
                    found.setdefault(alias, scope.sources[alias])
            if any(
                each.alias_column_names and isinstance(each.this, exp.Identifier) for each in scope.tables
            ):
                raise _Unfollowed  # `t(a, b)` renames by position.
            self._sources[id(scope)] = found
        return self._sources[id(scope)]

    def _of_table(self, node: exp.Table) -> _Rows:
        if not (table := self._tables.get(id(node))):
            if node.find(exp.Column):
                raise _Unfollowed
            return _Rows(unnamed=frozenset())
        self.seen.add(id(node))
        if (names := self._columns_of(table)) is None:
            return _Rows({}, {table}, {table})
        return _Rows({name: frozenset([(table, name)]) for name in names}, {table})

    def _of_scope(self, scope: Scope) -> _Rows:
        query, rows = scope.expression, _Rows()
        if isinstance(query, exp.SetOperation):
            rows = self._combined(scope)
        elif isinstance(query, exp.Select):
            for selected in query.selects:
                self._select(selected, scope, rows)
        elif isinstance(query, exp.UDTF) and scope.parent:
            # Each column of `explode(a)` is made from `a`.
            made_from = self._origins(query, scope, rows)
            for name in scope.outer_columns or [""]:
                rows.add(name, made_from)
            return rows
        elif isinstance(query, exp.Subquery) and len(scope.table_scopes) == 1 and not query.args.get("order"):
            rows = self.rows(scope.table_scopes[0])
        else:
            raise _Unfollowed
        if not scope.outer_columns:
            return rows
        if not rows.is_listed or len(rows.columns) != len(scope.outer_columns):
            raise _Unfollowed
        self.need_all(rows)
        return _Rows(dict(zip(scope.outer_columns, rows.columns.values(), strict=True)))

    def _combined(self, scope: Scope) -> _Rows:
        """The sides are matched by position, so each needs all that it gives."""
        first, second = map(self.rows, scope.set_operation_scopes)
        self.need_all(first)
        self.need_all(second)
        rows = _Rows()
        rows.take(first)
        if scope.expression.args.get("by_name"):
            rows.take(second)
        elif isinstance(scope.expression, exp.Union):
            if first.is_listed and second.is_listed and len(first.columns) == len(second.columns):
                for name, origins in zip(first.columns, second.columns.values(), strict=True):
                    rows.add(name, origins)
            else:
                rows.unlisted |= second.unlisted
                for name in (*first.columns, ""):
                    rows.add(name, second.everything())
        return rows

    def _select(self, selected: exp.Expr, scope: Scope, rows: _Rows) -> None:
        if selected.is_star and isinstance(selected, exp.Star | exp.Column):
            star = selected if isinstance(selected, exp.Star) else selected.this
            if any(star.args.get(part) for part in ("replace", "rename", "ilike")):
                raise _Unfollowed
            left_out = [each.name for each in star.args.get("except_") or () if not each.text("table")]
            rows.take(self._star(selected, scope), left_out)
            return
        origins = self._origins(selected, scope, rows)
        if isinstance(selected, exp.Aliases):
            names = [alias.name for alias in selected.aliases]
        elif isinstance(plain := _uncast(selected), exp.Alias | exp.Column | exp.Dot) and not plain.is_star:
            names = [plain.output_name]
        elif isinstance(plain, exp.Explode | exp.Inline | exp.Anonymous | exp.Dot):
            names = [""]  # A generator names its own columns.
        else:
            names = [f"{_NO_NAME}{len(rows.columns)}"]
        for name in names:
            rows.add(name, origins)

    def _origins(self, value: exp.Expr, scope: Scope, earlier: _Rows) -> Origins:
        found: set[tuple[Name, str]] = set()
        inner = {id(each.expression): each for each in scope.subquery_scopes}
        for node in value.walk(prune=lambda node: id(node) in inner):
            if id(node) in inner:
                found |= self.rows(inner[id(node)]).everything()
            elif isinstance(node, exp.Star | exp.Column) and node.is_star:
                if not isinstance(node.parent, exp.Count | exp.Column | exp.Dot):
                    found |= self._star(node, scope).everything()
            elif isinstance(node, exp.Column):
                found |= self._column(node, scope, earlier)
        return frozenset(found)

    def _star(self, star: exp.Expr, scope: Scope) -> _Rows:
        rows, alias, sources = _Rows(), star.text("table"), self._visible(scope)
        if alias and alias not in sources:
            # The fields of a struct.
            struct = exp.column(alias, table=star.text("db") or None)
            self._need(origins := self._column(struct, scope))
            return _Rows(unnamed=origins)
        for name in [alias] if alias else scope.selected_sources:
            rows.take(self.rows(sources[name]))
        return rows

    def _column(self, column: exp.Column, scope: Scope, earlier: _Rows | None = None) -> Origins:
        """A column that a source is known to have stands. Any other name may be each source's."""
        parts, guesses = [part.name for part in column.parts], set[tuple[Name, str]]()
        levels = list(self._in_sight(scope))
        for length in range(min(len(parts) - 1, 3), 0, -1):
            for alias, source in (pair for level in levels for pair in level.items()):
                spelt = (alias,) if length == 1 else self._tables.get(id(source), ())[-length:]
                if list(spelt) == parts[:length]:
                    rows, name = self.rows(source), parts[length]
                    return rows.columns[name] if name in rows.columns else self._unknown([rows], name)
        name = parts[0]
        for level in levels:
            seen = [self.rows(source) for source in level.values()]
            if known := [rows.columns[name] for rows in seen if name in rows.columns]:
                return frozenset(guesses).union(*known)
            guesses.update(*(rows.guess(name) for rows in seen))
        if earlier and name in earlier.columns:
            return earlier.columns[name] | guesses
        for level in levels:
            if name in level:
                self.need_all(rows := self.rows(level[name]))  # The whole row.
                return rows.everything() | guesses
        if earlier is None and name in {each.alias for each in getattr(scope.expression, "selects", ())}:
            return frozenset(guesses)
        return self._unknown([self.rows(source) for level in levels for source in level.values()], name)

    def _unknown(self, sources: list[_Rows], name: str) -> Origins:
        """A list of columns may be older than the query, so the name is needed of its table all the same."""
        self._need(frozenset((table, name) for rows in sources for table in rows.starred))
        return frozenset().union(*(rows.guess(name) for rows in sources))

    def _in_sight(self, scope: Scope) -> Iterator[dict[str, exp.Table | Scope]]:
        """The nearest first. A lateral view sees only what stands before it."""
        visible: Scope | None = scope
        while visible:
            sources = dict(self._visible(visible))
            if visible is not scope and scope.is_udtf and scope in sources.values():
                sources = dict(list(sources.items())[: list(sources.values()).index(scope)])
            yield sources
            visible = visible.parent if visible.can_be_correlated else None


def _uncast(value: exp.Expr) -> exp.Expr:
    while isinstance(value, exp.Paren | exp.Cast):
        value = value.this
    return value
