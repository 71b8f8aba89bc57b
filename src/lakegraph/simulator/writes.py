"""The statements that change something, and the rows of the tables that have any."""

import json
import re
import threading
from collections.abc import Mapping

import pyarrow as pa

from lakegraph.simulator.alterations import alter, comment_on, find
from lakegraph.simulator.datatypes import arrow_type
from lakegraph.simulator.dialect import Parameter, bound
from lakegraph.simulator.dropping import create_view, drop, grant, undrop
from lakegraph.simulator.estate import Estate
from lakegraph.simulator.privileges import require
from lakegraph.simulator.tokens import Tokens
from lakegraph.simulator.wire import SqlError, millis

_VERB = re.compile(
    r"\s*(COMMENT|ALTER|INSERT|UNDROP|GRANT|USE|CREATE(?=\s+(?:(?:OR\s+REPLACE\s+)?TABLE|VIEW))"
    r"|DROP(?=\s+(?:TABLE|VIEW|MATERIALIZED)))\b",
    re.I,
)
# Each with the JSON values that `from_json` takes for it.
_TYPES: dict[str, tuple[type, ...]] = {
    "STRING": (str,),
    "INT": (int,),
    "BIGINT": (int,),
    "DOUBLE": (int, float),
    "BOOLEAN": (bool,),
    "TIMESTAMP": (str,),
    "DATE": (str,),
}
_ONE_AT_A_TIME = threading.Lock()


def verb_of(sql: str) -> str | None:
    found = _VERB.match(sql)
    return found[1].upper() if found else None


def run_write(estate: Estate, sql: str, parameters: Mapping[str, Parameter]) -> pa.Table:
    with _ONE_AT_A_TIME:
        # A view's query is not for our lexer.
        if re.match(r"\s*CREATE\s+VIEW", sql, re.I):
            create_view(estate, sql)
        else:
            _run(estate, Tokens(sql), parameters)
    return pa.table({"Result": pa.array([], pa.string())})


def _run(estate: Estate, tokens: Tokens, parameters: Mapping[str, Parameter]) -> None:
    simple = {"COMMENT ON": comment_on, "ALTER": alter, "DROP": drop, "UNDROP": undrop, "GRANT": grant}
    match verb := tokens.need(*simple, "CREATE TABLE", "CREATE OR REPLACE TABLE", "INSERT INTO", "USE"):
        case "CREATE TABLE" | "CREATE OR REPLACE TABLE":
            _create(estate, tokens, may_replace="REPLACE" in verb)
        case "INSERT INTO":
            _insert(estate, tokens, parameters)
        case "USE":
            tokens.need("CATALOG", "SCHEMA")
            tokens.name()
            tokens.end()
        case _:
            simple[verb](estate, tokens)


def stored_rows(estate: Estate, fqn: str) -> pa.Table:
    """Newest first, since a Delta table promises no order."""
    require(estate, fqn, "SELECT")
    schema = pa.schema([(c["name"], arrow_type(c["type_text"])) for c in estate.tables[fqn]["columns"]])
    return pa.Table.from_pylist(estate.rows[fqn][::-1], schema)


def _create(estate: Estate, tokens: Tokens, *, may_replace: bool) -> None:
    """With its columns, or as a copy of another table. A replaced table keeps its owner and grants."""
    may_exist, name = not may_replace and tokens.take("IF NOT EXISTS"), tokens.name()
    columns = None
    if not tokens.take("USING DELTA"):
        columns = tokens.listed(lambda: (tokens.identifier(), tokens.need(*_TYPES), tokens.take("NOT NULL")))
        tokens.take("USING DELTA")
    comment = tokens.text() if tokens.take("COMMENT") else None
    pairs = (
        tokens.listed(lambda: (tokens.text(), tokens.need("="), tokens.text()))
        if tokens.take("TBLPROPERTIES")
        else []
    )
    rows = []
    if columns is None:
        tokens.need("AS SELECT * FROM")
        source = find(estate, "TABLE", tokens.name())
        require(estate, source["full_name"], "SELECT")
        columns = [(column["name"], column["type_text"], None) for column in source["columns"]]
        rows = list(estate.rows.get(source["full_name"], ()))
    tokens.end()
    require(estate, find(estate, "SCHEMA", name[:-1])["full_name"], "CREATE_TABLE")
    if existing := estate.tables.get(fqn := ".".join(name).lower()):
        if may_exist:
            return
        if not may_replace:
            raise SqlError("TABLE_OR_VIEW_ALREADY_EXISTS", f"The table {fqn} already exists.", "42P07")
        require(estate, fqn, "MANAGE")
    specs = [(column, kind.lower()) for column, kind, _ in columns]
    table = estate.table(
        fqn,
        specs,
        owner=existing["owner"] if existing else estate.me,
        comment=comment,
        created_at=millis(estate.clock()),
    )
    if pairs:
        table["properties"] = {key: value for key, _, value in pairs}
    for column, (_, _, is_required) in zip(table["columns"], columns, strict=True):
        column["nullable"] = not is_required
    estate.rows[fqn] = rows


def _insert(estate: Estate, tokens: Tokens, parameters: Mapping[str, Parameter]) -> None:
    """One row of parameters, or the rows of a parameter in JSON. All of them or none."""
    table, names = find(estate, "TABLE", tokens.name()), tokens.listed(tokens.identifier)
    if tokens.need("VALUES", "SELECT INLINE ( FROM_JSON (") == "VALUES":
        rows = [tokens.listed(lambda: bound(tokens.marker(), parameters).text)]
    else:
        rows = _from_json(tokens, parameters)
    tokens.end()
    require(estate, table["full_name"], "MODIFY")
    if any(len(names) != len(values) for values in rows):
        raise SqlError("INSERT_COLUMN_ARITY_MISMATCH", "The columns and values differ in number.", "21S01")
    if unknown := set(names) - {column["name"] for column in table["columns"]}:
        raise SqlError("UNRESOLVED_COLUMN.WITH_SUGGESTION", f"There is no column {min(unknown)}.", "42703")
    cast = {}
    for column in table["columns"]:
        name = column["name"]
        values = [row[names.index(name)] for row in rows] if name in names else [None] * len(rows)
        if None in values and not column.get("nullable", True):
            raise SqlError("DELTA_NOT_NULL_CONSTRAINT_VIOLATED", f"{name} is null.", "23502")
        cast[name] = pa.array(values, pa.string()).cast(arrow_type(column["type_text"]))
    estate.rows.setdefault(table["full_name"], []).extend(pa.table(cast).to_pylist())
    estate.commit(table["full_name"], timestamp=estate.clock())


def _from_json(tokens: Tokens, parameters: Mapping[str, Parameter]) -> list[list[str | None]]:
    """`:rows, 'ARRAY<STRUCT<…>>'`, and perhaps a mode. Unless that is FAILFAST, what does not fit is NULL."""
    text = bound(tokens.marker(), parameters).text
    tokens.need(",")
    schema = Tokens(tokens.text())
    schema.need("ARRAY < STRUCT <")
    fields = [(schema.identifier(), schema.need(*_TYPES))]
    while schema.need(",", "> >") == ",":
        fields.append((schema.identifier(), schema.need(*_TYPES)))
    is_strict = bool(tokens.take(", MAP")) and tokens.listed(tokens.text) == ["mode", "FAILFAST"]
    tokens.need(") )")

    def cell(value: object, kind: str) -> str | None:
        if type(value) in _TYPES[kind] or (kind == "STRING" and value is not None):
            return value if isinstance(value, str) else json.dumps(value)
        if is_strict and value is not None:
            raise SqlError(
                "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", f"A value is no {kind}.", "22023"
            )
        return None

    return [[cell(row.get(name), kind) for name, kind in fields] for row in json.loads(text or "[]")]
