"""What a piece of Databricks SQL refers to. What cannot be resolved is a gap, never a guess."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from lakegraph.model.names import quoted
from lakegraph.sources.databricks.sql.flows import ColumnsOf, Flows, column_flows
from lakegraph.sources.databricks.sql.joins import Join, joined_columns
from lakegraph.sources.databricks.sql.needs import Need, needed_columns
from lakegraph.sources.databricks.sql.statements import (
    MAX_CHARACTERS,
    Marks,
    Statement,
    identifiers_and_literals,
    split_name,
    statements,
)

Name = tuple[str, str, str]
PartialName = tuple[str | None, str | None, str]
ALL_COLUMNS = "*"
COLUMN_COUNT = "*#"

_FILE_FORMATS = {"avro", "binaryfile", "csv", "delta", "iceberg", "json", "orc", "parquet", "text", "xml"}
_BUILT_IN_SCHEMAS = {("builtin",), ("session",), ("system", "builtin"), ("system", "session")}
# Built-in table functions whose rows come from their arguments alone.
_GENERATORS = {
    *("ai_forecast", "collations", "explode", "explode_outer", "inline", "inline_outer", "json_tuple"),
    *("posexplode", "posexplode_outer", "range", "sql_keywords", "stack", "event_log"),
    *("variant_explode", "variant_explode_outer"),
}


@dataclass(frozen=True)
class References:
    """Names are in lower case. Gaps give positions and identifiers, never SQL or its literals.

    `columns` has every table, with each name that *may* be one of its columns, so match them against
    the real ones. It holds `"*"` where any column may be used, and `"*#"` beside that where their number may
    matter too. The names in `joins` need matching as well.
    `needs` has the names that *must* be columns, and is None unless asked for and worked out.
    So is `flows`, which is for a single query.

    The last three fields are for the tables that the gaps may hide: `partial` has the names that lack a
    default, `identifiers` those of SQL that did not parse, and `doubtful_texts` any other text that may
    name one. That text may hold secrets, and must never be stored.
    """

    tables: frozenset[Name] = frozenset()
    functions: frozenset[Name] = frozenset()
    columns: Mapping[Name, frozenset[str]] = field(default_factory=dict)
    paths: frozenset[str] = frozenset()
    gaps: tuple[str, ...] = ()
    joins: frozenset[Join] = frozenset()
    needs: frozenset[Need] | None = None
    flows: Flows | None = None
    partial: frozenset[PartialName] = frozenset()
    identifiers: frozenset[str] = frozenset()
    doubtful_texts: tuple[str, ...] = field(default=(), repr=False)


def unreadable(gap: str, text: str) -> References:
    return References(gaps=(gap,), doubtful_texts=(text,))


def named_table(name: str, catalog: str | None = None, schema: str | None = None) -> References:
    """For a field that holds a table's name, in full or not."""
    if not (parts := split_name(name)):
        return unreadable("the asset it names is not a valid name", name)
    return references(f"SELECT * FROM {quoted(*parts)}", catalog, schema)


def union(parts: Iterable[References]) -> References:
    """Everything that any of them refers to."""
    parts = list(parts)
    columns: dict[Name, frozenset[str]] = {}
    for part in parts:
        for table, names in part.columns.items():
            columns[table] = columns.get(table, frozenset()) | names
    return References(
        tables=frozenset(table for part in parts for table in part.tables),
        functions=frozenset(function for part in parts for function in part.functions),
        columns=columns,
        paths=frozenset(path for part in parts for path in part.paths),
        gaps=tuple(dict.fromkeys(gap for part in parts for gap in part.gaps)),
        joins=frozenset(join for part in parts for join in part.joins),
        partial=frozenset(name for part in parts for name in part.partial),
        identifiers=frozenset(name for part in parts for name in part.identifiers),
        doubtful_texts=tuple(text for part in parts for text in part.doubtful_texts),
    )


def references(
    sql: str,
    catalog: str | None = None,
    schema: str | None = None,
    parameters: Mapping[str, str] | None = None,
    *,
    with_needs: bool = False,
    columns_of: ColumnsOf | None = None,
    dialect: str = "databricks",
) -> References:
    """Read one or more statements. `parameters` holds the default value of each parameter that has one.

    With `columns_of`, the flows of its columns are worked out too.
    """
    if len(sql) > MAX_CHARACTERS:
        return unreadable(f"the SQL is longer than {MAX_CHARACTERS:,} characters and was not read", sql)
    session = _Session(catalog, schema, Marks(parameters or {}))
    session.needs = frozenset() if with_needs else None
    found = list(statements(sql, session.marks, dialect))
    session.columns_of = columns_of if len(found) == 1 else None
    for statement in found:
        session.read(statement)
    identifiers: frozenset[str] = frozenset()
    doubtful = session.doubtful_names
    if doubtful or session.has_unparsed:
        identifiers, literals = identifiers_and_literals(sql)
        doubtful += [sql] if session.has_unparsed else literals
        doubtful += (parameters or {}).values()
    return References(
        tables=frozenset(session.columns),
        functions=frozenset(session.functions),
        columns={table: frozenset(names) for table, names in session.columns.items()},
        paths=frozenset(session.paths),
        gaps=tuple(dict.fromkeys(session.gaps)),
        joins=frozenset(session.joins),
        needs=session.needs,
        flows=session.flows,
        partial=frozenset(session.partial),
        identifiers=identifiers if session.has_unparsed else frozenset(),
        doubtful_texts=tuple(doubtful),
    )


@dataclass
class _Scope:
    """One SELECT: what it selects from, and the SELECT it may be correlated with."""

    outer: "_Scope | None" = None
    # By alias; None for a source that is no real table.
    sources: list[tuple[str, Name | None]] = field(default_factory=list)

    def tables(self) -> list[Name]:
        return [table for _, table in self.sources if table]

    def and_outer(self) -> Iterator["_Scope"]:
        scope: _Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


class _Session:
    """Follows the statements in order, as USE and temporary views change what a short name means."""

    def __init__(self, catalog: str | None, schema: str | None, marks: Marks) -> None:
        self.catalog = catalog.lower() if catalog else None
        self.schema = schema.lower() if schema else None
        self.marks = marks
        self.temporary: set[str] = set()
        self.columns: dict[Name, set[str]] = defaultdict(set)
        self.functions: set[Name] = set()
        self.paths: set[str] = set()
        self.gaps: list[str] = []
        self.joins: set[Join] = set()
        self.needs: frozenset[Need] | None = None
        self.columns_of: ColumnsOf | None = None
        self.flows: Flows | None = None
        self.partial: set[PartialName] = set()
        self.doubtful_names: list[str] = []
        self.has_unparsed = False
        self.line = 1

    def read(self, statement: Statement) -> None:
        self.line, tree = statement.line, statement.tree
        defined = _temporary_name(statement.words)
        if tree is None:
            self.gaps.append(statement.gap)
            self.has_unparsed = True
            if statement.words[:1] == ("use",) or statement.words[:2] == ("set", "catalog"):
                self.catalog = self.schema = None
        elif isinstance(tree, exp.Use):
            self._use(tree)
        elif isinstance(tree, exp.Drop):
            self.temporary -= {table.name.lower() for table in tree.find_all(exp.Table) if not table.db}
        elif isinstance(tree, exp.Create | exp.Cache) and tree.expression:
            self._query(tree.expression)
            if isinstance(tree, exp.Cache) or (defined and isinstance(tree.this, exp.Table)):
                defined = tree.this.name.lower()
        elif isinstance(tree, exp.Create):
            self._gap(tree, "what this CREATE statement reads is not known")
            self.has_unparsed = True
        else:
            self._query(tree)
        if defined:
            self.temporary.add(defined)

    def _gap(self, node: exp.Expr, text: str) -> None:
        """Where the node may stand for a table of a name that is not known."""
        if isinstance(node, exp.Table) and not isinstance(node.this, exp.Func):
            spelt = ".".join(part.name for part in node.parts)
        else:
            spelt = " ".join(part.name for part in node.find_all(exp.Identifier))
        self.doubtful_names.append(self.marks.with_braces(spelt))
        self._note(node, text)

    def _note(self, node: exp.Expr, text: str) -> None:
        placed = next((n.meta for n in node.walk() if n.meta.get("line")), None)
        self.gaps.append(f"line {placed['line'] if placed else self.line}: {text}")

    def _use(self, use: exp.Use) -> None:
        parts = self._spell(use.this.parts, use) if isinstance(use.this, exp.Table) else None
        parts = [part.lower() for part in parts or ()]
        if use.text("kind").upper() == "CATALOG":
            self.catalog, self.schema = (parts[0], "default") if len(parts) == 1 else (None, None)
        elif len(parts) == 1:
            self.schema = parts[0]
        else:
            self.catalog, self.schema = parts if len(parts) == 2 else (None, None)

    def _query(self, root: exp.Expr) -> None:
        uses: list[tuple[exp.Expr, _Scope]] = []
        tables: dict[int, Name] = {}
        # A loop, as a thousand UNIONs or ORs make a tree too deep to recurse over.
        stack: list[tuple[exp.Expr, _Scope, frozenset[str]]] = [(root, _Scope(), frozenset())]
        while stack:
            node, scope, ctes = stack.pop()
            if isinstance(node, exp.Hint):
                continue
            if with_ := node.args.get("with_"):
                for cte in with_.expressions:
                    with_it = ctes | {cte.alias.lower()}
                    stack.append((cte.this, _Scope(scope.outer), with_it if with_.recursive else ctes))
                    ctes = with_it
            if isinstance(node, exp.Select):
                scope = _Scope(scope.outer if _is_derived_table(node) else scope)
            elif isinstance(node, exp.Table):
                scope.sources.append((node.alias_or_name.lower(), table := self._source(node, ctes)))
                if table:
                    tables[id(node)] = table
                    self.columns[table] |= {ALL_COLUMNS} if _uses_every_column(node) else set()
            elif isinstance(node, exp.Subquery | exp.UDTF) and node.alias and not _wraps_tables(node):
                scope.sources.append((node.alias.lower(), None))
            elif isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):
                self._function([*_flatten(node.this), node.expression], node)
            elif isinstance(node, exp.Anonymous) and self.marks.occur_in(node.name):
                if not isinstance(node.parent, exp.Dot | exp.Table):
                    self._function([node], node)
            elif isinstance(node, exp.Column | exp.Star | exp.Join):
                uses.append((node, scope))
            children = [child for child in node.iter_expressions() if child is not with_]
            stack += [(child, scope, ctes) for child in reversed(children)]
        for node, scope in uses:
            for table, column in _columns_used(node, scope):
                # A viewer can put any column in a parameter's place.
                self.columns[table].add(ALL_COLUMNS if self.marks.occur_in(column) else column)
        if any(isinstance(node, exp.Star) and _is_matched_by_position(node) for node, _ in uses):
            for table in set(tables.values()):
                self.columns[table] |= {COLUMN_COUNT} if ALL_COLUMNS in self.columns[table] else set()
        for left, right in joined_columns(root, tables):
            if not self.marks.occur_in(left[-1] + right[-1]):
                self.joins.add((left, right))
        if self.columns_of:
            self.flows = column_flows(root, tables, self.columns_of)
        if self.needs is not None:
            more = needed_columns(root, tables)
            self.needs = None if more is None else self.needs | more

    def _source(self, table: exp.Table, ctes: frozenset[str]) -> Name | None:
        """The real table that an item of a FROM clause reads, if any."""
        if isinstance(table.this, exp.Func):
            return self._table_function(table, table.this)
        parts = self._spell(table.parts, table)
        if not parts:
            return None
        if len(parts) == 2 and parts[0].lower() in _FILE_FORMATS and "/" in parts[1]:
            self.paths.add(parts[1])
            return None
        if len(parts) == 1 and parts[0].lower() in ctes:
            return None
        return self._table(parts, table)

    def _table(self, parts: list[str], at: exp.Expr) -> Name | None:
        *qualifier, name = (part.lower() for part in parts)
        if qualifier in ([], ["global_temp"], ["session"]) and name in self.temporary:
            return None
        table = self._qualify(parts, at)
        if not table and len(parts) < 3 and all(parts):
            self.partial.add((self.catalog, qualifier[0] if qualifier else self.schema, name))
        return table

    def _table_function(self, table: exp.Table, call: exp.Func) -> Name | None:
        spelt = call.name if isinstance(call, exp.Anonymous) else call.sql_name()
        name, parameters = self.marks.fill(spelt.lower())
        if table.args.get("db") or name is None or parameters:
            self._function(table.parts, table)
        elif name == "read_files":
            if path := self._first_argument(call):
                self.paths.add(path)
        elif name == "table_changes":
            if text := self._first_argument(call):
                if parts := split_name(text):
                    return self._table(parts, table)
                self._gap(table, "the argument of table_changes is not a name")
        elif name not in _GENERATORS and not isinstance(call, exp.Explode | exp.Inline):
            self._gap(table, f"what the table function {name} reads is not known")
        return None

    def _first_argument(self, call: exp.Func) -> str | None:
        argument = call.expressions[0] if call.expressions else None
        if isinstance(argument, exp.Placeholder):
            return self._fill(self.marks.parameter(argument.name), call)
        if isinstance(argument, exp.Literal | exp.RawString):
            return self._fill(argument.name, call)
        self._gap(call, f"the argument of {call.name.lower()} is computed when the query runs")
        return None

    def _function(self, nodes: list[exp.Expr], at: exp.Expr) -> None:
        parts = self._spell(nodes, at)
        if not parts or len(parts) == 1 or tuple(p.lower() for p in parts[:-1]) in _BUILT_IN_SCHEMAS:
            return
        if name := self._qualify(parts, at):
            self.functions.add(name)

    def _spell(self, nodes: Iterable[exp.Expr], at: exp.Expr) -> list[str] | None:
        """The parts of a name, with the defaults of its parameters put in."""
        parts: list[str] = []
        for node in nodes:
            if not isinstance(node, exp.Identifier | exp.Anonymous):
                self._gap(at, "a name is computed when the query runs")
                return None
            if not self.marks.occur_in(node.name):
                parts.append(node.name)
                continue
            text = self._fill(node.name, at)
            if text is None:
                return None
            more = [text] if _is_quoted(node) else split_name(text)
            if not more:
                self._gap(at, "the text given for a name is not a name")
                return None
            parts += more
        return parts

    def _fill(self, text: str, at: exp.Expr) -> str | None:
        value, parameters = self.marks.fill(text)
        named = f"parameter {', '.join(parameters)}"
        if value is None:
            self._gap(
                at, "a name is computed when the query runs" + (f", from {named}" if parameters else "")
            )
        elif parameters:
            self._gap(at, f"a name was resolved with the default of {named}; viewers can pick another")
        return value

    def _qualify(self, parts: list[str], at: exp.Expr) -> Name | None:
        if len(parts) > 3 or not all(parts):
            self._gap(at, "a name does not have the form catalog.schema.name")
            return None
        defaults = [self.catalog, self.schema][: 3 - len(parts)]
        catalog, schema, name = defaults + [part.lower() for part in parts]
        if catalog and schema and name:
            return catalog, schema, name
        # What is quoted and odd may be a literal, such as a URL with a key in it.
        shown = (
            ".".join(parts).lower() if all(p.replace("-", "_").isidentifier() for p in parts) else "a name"
        )
        self._note(
            at, f"{shown} cannot be resolved, as no default {'schema' if catalog else 'catalog'} is known"
        )
        return None


def _temporary_name(words: tuple[str, ...]) -> str | None:
    """Taken from the opening words, so that a view which does not parse is still not taken for a table."""
    rest = [word for word in words if word not in {"or", "replace", "global", "if", "not", "exists"}]
    match rest:
        case ["create", "temp" | "temporary", "view" | "table", name, *_]:
            return name
    return None


def _is_quoted(node: exp.Expr) -> bool:
    name = node.this if isinstance(node, exp.Anonymous) else node
    return isinstance(name, exp.Identifier) and name.quoted


def _flatten(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Dot):
        return list(node.flatten())
    return list(node.parts) if isinstance(node, exp.Column) else [node]


def _is_derived_table(select: exp.Select) -> bool:
    """A subquery in FROM cannot see its neighbours; one in an expression or after LATERAL can."""
    node: exp.Expr = select
    while isinstance(node.parent, exp.Subquery | exp.SetOperation):
        node = node.parent
    return isinstance(node.parent, exp.From | exp.Join) and node.arg_key == "this"


def _wraps_tables(node: exp.Expr) -> bool:
    return isinstance(node, exp.Subquery) and isinstance(node.unnest(), exp.Table)


def _is_matched_by_position(star: exp.Star) -> bool:
    """Both sides of a UNION, INTERSECT or EXCEPT must have as many columns."""
    return not isinstance(star.parent, exp.Count) and star.find_ancestor(exp.SetOperation) is not None


def _uses_every_column(table: exp.Table) -> bool:
    """PIVOT groups by all other columns, `t(a, b)` renames by position, `(a JOIN b) j` hides the owner."""
    hidden = isinstance(table.parent, exp.Subquery) or isinstance(
        table.parent and table.parent.parent, exp.Table
    )
    renamed = table.find_ancestor(exp.Subquery, exp.Stream, exp.Select) if hidden else None
    return bool(table.args.get("pivots") or table.alias_column_names or (renamed and renamed.alias))


def _columns_used(node: exp.Expr, scope: _Scope) -> list[tuple[Name, str]]:
    if isinstance(node, exp.Join):
        names = [name.name.lower() for name in node.args.get("using") or ()]
        names += [ALL_COLUMNS] if node.method == "NATURAL" or node.args.get("pivots") else []
        return [(table, name) for table in scope.tables() for name in names]
    if not isinstance(node, exp.Column):
        selects_all = not isinstance(node.parent, exp.Column | exp.Count | exp.Dot)
        return [(table, ALL_COLUMNS) for table in scope.tables() if selects_all]
    parts = [part.name.lower() for part in node.parts]
    for visible in scope.and_outer():
        # `t.c`, `schema.t.c` or `catalog.schema.t.c`, each perhaps followed by the fields of a struct.
        for length in (3, 2, 1):
            matches = [
                table
                for alias, table in visible.sources
                if len(parts) > length
                and (alias == parts[0] if length == 1 else table and list(table[-length:]) == parts[:length])
            ]
            if matches:
                return [(table, parts[length]) for table in matches if table]
    return [(table, parts[0]) for visible in scope.and_outer() for table in visible.tables()]
