"""Databricks SQL to DuckDB SQL, refusing what DuckDB would take and Databricks would not."""

import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError

from lakegraph.simulator.datatypes import arrow_schema
from lakegraph.simulator.system_tables import DATE_COLUMNS, EVENT_TABLES, INFORMATION_SCHEMA
from lakegraph.simulator.wire import SqlError, table_not_found

MACROS = (
    "CREATE MACRO timestamp_millis(ms) AS CAST(epoch_ms(CAST(ms AS BIGINT)) AS TIMESTAMPTZ)",
    "CREATE MACRO timestamp_seconds(s) AS to_timestamp(s)",
    "CREATE MACRO unix_timestamp(t) AS CAST(floor(epoch(CAST(t AS TIMESTAMPTZ))) AS BIGINT)",
    "CREATE MACRO pmod(a, b) AS ((a % b) + b) % b",
)
"""Databricks functions that sqlglot passes through and DuckDB lacks."""

_BLANK = f"{uuid.uuid4().hex}_"
_DUCKDB_ONLY = re.compile(
    r"arg_?m(ax|in)|list(_\w+)?|str[fp]time|epoch(_\w+)?|unnest|struct_(pack|extract)|string_split|today"
    r"|generate_series|regexp_matches|map_(extract|contains)|group_concat|quantile(_\w+)?|read_(csv|json|parquet)"
    r"|array_length|array_to_string|time_bucket|countif|logical_(or|and)|strpos|starts_with|ends_with|duckdb_\w+"
)


@dataclass(frozen=True)
class Parameter:
    type_name: str
    text: str | None = None
    items: tuple["Parameter", ...] = ()


@dataclass(frozen=True)
class Translation:
    sql: str
    tables: dict[str, str]
    """The full name of each system table read, by the name that `sql` calls it."""
    spans: list[tuple[str, str]]
    """For each read of a table of events, its full name and a query for the days and rows that it reads."""


def resolve_identifiers(sql: str, parameters: Mapping[str, Parameter]) -> str:
    """Replace `IDENTIFIER(:name)` by the name that it stands for."""

    def name_of(found: re.Match[str]) -> str:
        parameter = parameters.get(found[1])
        return parameter.text if parameter and parameter.text else found[0]

    return re.sub(r"\bIDENTIFIER\(\s*:(\w+)\s*\)", name_of, sql, flags=re.I)


def translate(
    sql: str,
    parameters: Mapping[str, Parameter],
    now: datetime,
    user: str,
    metastore_id: str,
    stored: Mapping[str, list[str]],
) -> Translation:
    """`stored` has the column names of the tables that have rows, besides the system tables."""
    # Scans repeat their statements with other times, so those are filled in after the slow part.
    varying = {name: p for name, p in parameters.items() if p.type_name in ("TIMESTAMP", "BIGINT")}
    times = {name: p.text for name, p in varying.items() if p.text}
    blanked = {**parameters, **{name: Parameter(varying[name].type_name, _BLANK + name) for name in times}}
    columns = tuple((fqn, tuple(names)) for fqn, names in stored.items())
    form = _translated(sql, tuple(blanked.items()), now.date(), user, metastore_id, columns)
    times[""] = now.isoformat()

    def filled(text: str) -> str:
        return re.sub(rf"{_BLANK}(\w*)", lambda blank: times[blank[1]].replace("'", "''"), text)

    return Translation(filled(form.sql), form.tables, [(fqn, filled(span)) for fqn, span in form.spans])


@lru_cache(maxsize=512)
def _translated(
    sql: str,
    values: tuple[tuple[str, Parameter], ...],
    today: date,
    user: str,
    metastore_id: str,
    columns: tuple[tuple[str, tuple[str, ...]], ...],
) -> Translation:
    parameters, stored = dict(values), dict(columns)
    try:
        _refuse_foreign_functions(sql)
        statements = [tree for tree in sqlglot.parse(sql, read="databricks") if tree]
        if len(statements) != 1:
            raise _syntax_error("Exactly one statement is expected.")
        tree = statements[0]
        if not isinstance(tree, exp.Query):
            raise SqlError("UNSUPPORTED_FEATURE", "The simulator does not run this statement.", "0A000")
        tables = _rename_tables(tree)
        _refuse_foreign_syntax(
            tree, {name for fqn in tables.values() for name in stored.get(fqn) or _column_names(fqn)}
        )
        session = {"current_user": user, "current_metastore": f"aws:us-east-1:{metastore_id}"}
        # Children first, so that a replacement never hides a node that is yet to be rewritten.
        for node in reversed(list(tree.walk())):
            if replacement := _rewritten(node, parameters, today, session):
                node.replace(replacement)
        return Translation(tree.sql("duckdb", identify=True), tables, list(_spans(tree, tables)))
    except SqlglotError as error:
        raise _syntax_error(str(error).partition("\n")[0]) from error


def _spans(tree: exp.Query, tables: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Only a comparison of the bare date column with a constant, beside its table, saves reading rows."""
    if (limit := tree.args.get("limit")) and limit.expression.name == "0":
        return
    for table in tree.find_all(exp.Table):
        fqn = tables.get(table.name, "")
        source = table.sql("duckdb", identify=True)
        if (column := DATE_COLUMNS.get(fqn.removeprefix("system."))) and table.parent_select:
            where = table.parent_select.args.get("where")
            conditions = (
                where.this.flatten() if where and isinstance(where.this, exp.And) else [where and where.this]
            )
            bounds = [
                condition.sql("duckdb", identify=True)
                for condition in conditions
                if isinstance(condition, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.EQ | exp.Between)
                and list(condition.find_all(exp.Column)) == [condition.this]
                and condition.this.name == column
            ]
            span = f"date_diff('day', min({column}), max({column})) + 1"
            yield fqn, f"SELECT {span}, count(*) FROM {source} WHERE {' AND '.join(bounds) or 'TRUE'}"
        elif fqn.removeprefix("system.") in EVENT_TABLES:
            yield fqn, f"SELECT 0, count(*) FROM {source}"


def _syntax_error(message: str) -> SqlError:
    return SqlError("PARSE_SYNTAX_ERROR", f"Syntax error: {message}", "42601")


def bound(name: str, parameters: Mapping[str, Parameter]) -> Parameter:
    if name not in parameters:
        raise SqlError("UNBOUND_SQL_PARAMETER", f"Found the unbound parameter: {name}.", "42P02")
    return parameters[name]


def _column_names(fqn: str) -> list[str]:
    _, schema, name = fqn.split(".")
    declarations = INFORMATION_SCHEMA.get(name) if schema == "information_schema" else None
    declaration = declarations or EVENT_TABLES.get(fqn.removeprefix("system."))
    if declaration is None:
        raise table_not_found(fqn)
    return list(arrow_schema(declaration).names)


def _rename_tables(tree: exp.Query) -> dict[str, str]:
    """DuckDB reserves the names `system` and `information_schema`."""
    local_names = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    renamed: dict[str, str] = {}
    for table in list(tree.find_all(exp.Table)):
        if not isinstance(table.this, exp.Identifier) or (not table.db and table.name.lower() in local_names):
            continue
        fqn = ".".join(part.name for part in table.parts).lower()
        if fqn.count(".") != 2:
            raise table_not_found(fqn)
        name = renamed.setdefault(fqn, f"source_table_{len(renamed)}")
        table.set("alias", table.args.get("alias") or exp.TableAlias(this=exp.to_identifier(table.name)))
        table.set("this", exp.to_identifier(name))
        table.set("db", None)
        table.set("catalog", None)
    return {name: fqn for fqn, name in renamed.items()}


def _refuse_foreign_functions(sql: str) -> None:
    tokens = sqlglot.tokenize(sql, read="databricks")
    for index, token in enumerate(tokens[:-1]):
        is_call = tokens[index + 1].token_type == TokenType.L_PAREN and token.token_type != TokenType.STRING
        if is_call and _DUCKDB_ONLY.fullmatch(token.text.lower()):
            raise SqlError("UNRESOLVED_ROUTINE", f"Cannot resolve routine `{token.text}`.", "42883")


def _refuse_foreign_syntax(tree: exp.Query, table_columns: set[str]) -> None:
    for distinct in tree.find_all(exp.Distinct):
        if distinct.args.get("on"):
            raise _syntax_error("DISTINCT ON is not supported.")
    for window in tree.find_all(exp.Window):
        if isinstance(window.this.this, exp.Distinct):
            message = "Distinct window functions are not supported."
            raise SqlError("DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", message, "0A000")
    aliases = [(alias.alias.lower(), alias.parent) for alias in tree.find_all(exp.Alias)]
    listed = {name.name.lower() for alias in tree.find_all(exp.TableAlias) for name in alias.columns}
    for where in tree.find_all(exp.Where):
        own = {name for name, select in aliases if select is where.parent}
        own -= {name for name, select in aliases if select is not where.parent} | table_columns | listed
        for column in where.find_all(exp.Column):
            if not column.table and column.name.lower() in own:
                message = f"A column with name `{column.name}` cannot be resolved: WHERE cannot use an alias."
                raise SqlError("UNRESOLVED_COLUMN.WITH_SUGGESTION", message, "42703")


def _literal(parameter: Parameter) -> exp.Expr:
    items = [_literal(item) for item in parameter.items]
    if parameter.type_name.startswith("ARRAY"):
        return exp.Array(expressions=items)
    if parameter.type_name.startswith("MAP"):
        return exp.VarMap(keys=exp.Array(expressions=items[::2]), values=exp.Array(expressions=items[1::2]))
    if parameter.text is None:
        return exp.Null()
    text = exp.Literal.string(parameter.text)
    if parameter.type_name == "STRING":
        return text
    return exp.Cast(this=text, to=exp.DataType.build(parameter.type_name, dialect="databricks"))


def _rewritten(
    node: exp.Expr, parameters: Mapping[str, Parameter], today: date, session: dict[str, str]
) -> exp.Expr | None:
    """A replacement where sqlglot's own translation would change the meaning."""
    if isinstance(node, exp.Placeholder):
        return _literal(bound(node.name, parameters))
    if isinstance(node, exp.CurrentDate):
        return _literal(Parameter("DATE", today.isoformat()))
    if isinstance(node, exp.CurrentTimestamp):
        return _literal(Parameter("TIMESTAMP", _BLANK))
    if isinstance(node, exp.CurrentUser):
        return exp.Literal.string(session["current_user"])
    if isinstance(node, exp.Anonymous) and node.name.lower() in session:
        return exp.Literal.string(session[node.name.lower()])
    if isinstance(node, exp.MapContainsKey):
        return exp.Anonymous(this="map_contains", expressions=[node.this, node.args["key"]])
    if isinstance(node, exp.RegexpReplace) and (replacement := node.args["replacement"]).is_string:
        replacement.set("this", re.sub(r"\$(\d)", r"\\\1", replacement.name))
    if isinstance(node, exp.TsOrDsAdd):
        return exp.Cast(this=node.copy(), to=exp.DataType.build("date"))
    if isinstance(node, exp.StrToUnix):
        return exp.Anonymous(this="unix_timestamp", expressions=[node.this])
    if isinstance(node, exp.Bracket) and "safe" not in node.args and node.expressions[0].is_int:
        node.set("expressions", [exp.Literal.number(int(node.expressions[0].name) + 1)])
        node.set("source_offset", 1)
    if isinstance(node, exp.TimeToStr) and (pattern := node.args["format"]).is_string:
        # Quotes mark literal text in a date pattern; sqlglot keeps them and translates what they hold.
        pattern.set("this", re.sub(r"'([^']*)'", lambda text: text[1].replace("%z", "Z"), pattern.name))
    return None
