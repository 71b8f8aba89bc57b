"""The statements that change something, and the rows of the tables that have any."""

import re
import threading
from collections.abc import Mapping

import pyarrow as pa

from lakegraph.simulator.alterations import alter, comment_on, find
from lakegraph.simulator.datatypes import arrow_type
from lakegraph.simulator.dialect import Parameter, bound
from lakegraph.simulator.estate import Estate
from lakegraph.simulator.privileges import require
from lakegraph.simulator.tokens import Tokens
from lakegraph.simulator.wire import SqlError, millis

_VERB = re.compile(r"\s*(COMMENT|ALTER|CREATE(?=\s+TABLE)|INSERT)\b", re.I)
_ONE_AT_A_TIME = threading.Lock()


def verb_of(sql: str) -> str | None:
    found = _VERB.match(sql)
    return found[1].upper() if found else None


def run_write(estate: Estate, sql: str, parameters: Mapping[str, Parameter]) -> pa.Table:
    tokens = Tokens(sql)
    with _ONE_AT_A_TIME:
        match tokens.need("COMMENT ON", "ALTER", "CREATE TABLE", "INSERT INTO"):
            case "COMMENT ON":
                comment_on(estate, tokens)
            case "ALTER":
                alter(estate, tokens)
            case "CREATE TABLE":
                _create(estate, tokens)
            case _:
                _insert(estate, tokens, parameters)
    return pa.table({"Result": pa.array([], pa.string())})


def stored_rows(estate: Estate, fqn: str) -> pa.Table:
    """Newest first, since a Delta table promises no order."""
    require(estate, fqn, "SELECT")
    schema = pa.schema([(c["name"], arrow_type(c["type_text"])) for c in estate.tables[fqn]["columns"]])
    return pa.Table.from_pylist(estate.rows[fqn][::-1], schema)


def _create(estate: Estate, tokens: Tokens) -> None:
    may_exist, name = tokens.take("IF NOT EXISTS"), tokens.name()
    columns = tokens.listed(
        lambda: (tokens.identifier(), tokens.need("STRING", "INT", "BIGINT"), tokens.take("NOT NULL"))
    )
    tokens.take("USING DELTA")
    comment = tokens.text() if tokens.take("COMMENT") else None
    tokens.end()
    require(estate, find(estate, "SCHEMA", name[:-1])["full_name"], "CREATE_TABLE")
    if (fqn := ".".join(name).lower()) in estate.tables:
        if not may_exist:
            raise SqlError("TABLE_OR_VIEW_ALREADY_EXISTS", f"The table {fqn} already exists.", "42P07")
        return
    specs = [(column, kind.lower()) for column, kind, _ in columns]
    table = estate.table(fqn, specs, owner=estate.me, comment=comment, created_at=millis(estate.clock()))
    for column, (_, _, is_required) in zip(table["columns"], columns, strict=True):
        column["nullable"] = not is_required
    estate.rows[fqn] = []


def _insert(estate: Estate, tokens: Tokens, parameters: Mapping[str, Parameter]) -> None:
    """One row, of parameters."""
    table, names = find(estate, "TABLE", tokens.name()), tokens.listed(tokens.identifier)
    tokens.need("VALUES")
    values = tokens.listed(lambda: bound(tokens.marker(), parameters).text)
    tokens.end()
    require(estate, table["full_name"], "MODIFY")
    if len(names) != len(values):
        raise SqlError("INSERT_COLUMN_ARITY_MISMATCH", "The columns and values differ in number.", "21S01")
    given, row = dict(zip(names, values, strict=True)), {}
    for column in table["columns"]:
        value = given.pop(column["name"], None)
        if value is None and not column.get("nullable", True):
            raise SqlError("DELTA_NOT_NULL_CONSTRAINT_VIOLATED", f"{column['name']} is null.", "23502")
        row[column["name"]] = pa.scalar(value, pa.string()).cast(arrow_type(column["type_text"])).as_py()
    if given:
        raise SqlError("UNRESOLVED_COLUMN.WITH_SUGGESTION", f"There is no column {min(given)}.", "42703")
    estate.rows.setdefault(table["full_name"], []).append(row)
    estate.commit(table["full_name"], timestamp=estate.clock())
