"""Runs one statement, and leaves its traces in query history and lineage as a warehouse does."""

import contextlib
import re
import threading
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import duckdb
import pyarrow as pa

from lakegraph.simulator.describe import parse_table_command, run_table_command
from lakegraph.simulator.dialect import MACROS, Parameter, translate
from lakegraph.simulator.estate import Estate
from lakegraph.simulator.faults import Faults
from lakegraph.simulator.information_schema import read_view
from lakegraph.simulator.system_tables import NEWER_COLUMNS
from lakegraph.simulator.wire import SqlError, table_not_found
from lakegraph.simulator.writes import run_write, stored_rows, verb_of

_LEADING_COMMENTS = re.compile(r"\A(?:\s|/\*.*?\*/|--[^\n]*\n)+", re.S)
# The words are the service's. Its error class for them is not known.
_TOO_MUCH = "System Table query returned too much data. Please repeat query with more selective predicates."
_DUCKDB_ERRORS = (
    (r"Could not find key|does not have a key", "FIELD_NOT_FOUND", "42704"),
    (r"Referenced (column|table)|does not have a column", "UNRESOLVED_COLUMN.WITH_SUGGESTION", "42703"),
    (r"Function with name", "UNRESOLVED_ROUTINE", "42883"),
    (r"GROUP BY clause", "MISSING_AGGREGATION", "42803"),
    (r"Ambiguous", "AMBIGUOUS_REFERENCE", "42704"),
    (r"Division by zero", "DIVIDE_BY_ZERO", "22012"),
    (r"Conversion Error", "CAST_INVALID_INPUT", "22018"),
    (r"Parser Error", "PARSE_SYNTAX_ERROR", "42601"),
    (r"Binder Error", "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "42K09"),
    (r"", "INTERNAL_ERROR", "XX000"),
)


@dataclass
class Statement:
    sql: str
    parameters: Mapping[str, Parameter]
    tags: Mapping[str, str | None]
    warehouse_id: str
    id: uuid.UUID = field(default_factory=uuid.uuid4)
    cancelled: threading.Event = field(default_factory=threading.Event)
    cursor: duckdb.DuckDBPyConnection | None = None

    def cancel(self) -> None:
        self.cancelled.set()
        if cursor := self.cursor:
            with contextlib.suppress(duckdb.Error):  # It may have just finished.
                cursor.interrupt()


class RowsRead(NamedTuple):
    """The rows of a table of events that a statement's date filter let through, for one mention of it."""

    sql: str
    table: str
    rows: int


class Warehouse:
    def __init__(self, estate: Estate, faults: Faults) -> None:
        self._estate = estate
        self._faults = faults
        self._database: duckdb.DuckDBPyConnection | None = None
        self._lock = threading.Lock()
        self.rows_read: list[RowsRead] | None = None

    def run(self, statement: Statement) -> pa.Table:
        start, timer = self._estate.clock(), time.monotonic()
        status, kind, reads = "FAILED", "SELECT", []
        sql = _LEADING_COMMENTS.sub("", statement.sql)
        try:
            if command := parse_table_command(sql):
                kind = "SHOW" if command.verb == "TBLPROPERTIES" else "DESCRIBE"
                result, reads = run_table_command(self._estate, command), [command.fqn]
            elif verb := verb_of(sql):
                kind = verb
                result = run_write(self._estate, sql, statement.parameters)
            else:
                result, reads = self._query(statement)
            status = "FINISHED"
            return result
        finally:
            self._estate.statement(
                reads,
                warehouse_id=statement.warehouse_id,
                duration_ms=int((time.monotonic() - timer) * 1000) + 1,
                start_time=start,
                statement_id=str(statement.id),
                statement_text=statement.sql,
                statement_type=kind,
                execution_status="CANCELED" if statement.cancelled.is_set() else status,
                executed_by=self._estate.me,
                client_application="Databricks SQL Connector for Python",
                query_tags=dict(statement.tags) or None,
            )

    def _query(self, statement: Statement) -> tuple[pa.Table, list[str]]:
        estate = self._estate
        stored = {fqn: [c["name"] for c in estate.tables[fqn]["columns"]] for fqn in list(estate.rows)}
        query = translate(
            statement.sql, statement.parameters, estate.clock(), estate.me, estate.metastore_id, stored
        )
        with self._cursor() as cursor:
            for name, fqn in query.tables.items():
                cursor.register(name, self._read(fqn))
            statement.cursor = cursor
            try:
                self._refuse_too_much(cursor, query.spans)
                if self.rows_read is not None:
                    self.rows_read += [
                        RowsRead(statement.sql, fqn, cursor.sql(span).fetchall()[0][1])
                        for fqn, span in query.spans
                    ]
                result: pa.Table = cursor.sql(query.sql).to_arrow_table()
            except duckdb.Error as error:
                raise _as_databricks_error(str(error)) from error
        schema = pa.schema([field.with_type(_spark_type(field.type)) for field in result.schema])
        return result.cast(schema), [
            fqn for fqn in query.tables.values() if ".information_schema." not in fqn
        ]

    def _refuse_too_much(self, cursor: duckdb.DuckDBPyConnection, spans: list[tuple[str, str]]) -> None:
        for match, most in self._faults.most_days.items():
            if any(match in fqn and (cursor.sql(span).fetchall()[0][0] or 0) > most for fqn, span in spans):
                raise SqlError("INTERNAL_ERROR", _TOO_MUCH, "XX000")

    def _read(self, fqn: str) -> pa.Table:
        catalog, schema, name = fqn.split(".")
        if fqn not in self._estate.tables or self._estate.is_hidden(fqn):
            raise table_not_found(fqn)
        if fqn in self._estate.rows:
            return stored_rows(self._estate, fqn)
        if schema == "information_schema":
            return read_view(self._estate, catalog, name)
        table = self._estate.system[f"{schema}.{name}"].read()
        if self._faults.has_old_system_tables:
            return table.drop_columns(list(NEWER_COLUMNS.get(f"{schema}.{name}", ())))
        return table

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        with self._lock:
            if self._database is None:  # Opened late: many tests never send SQL.
                self._database = duckdb.connect(config={"autoinstall_known_extensions": False})
                settings = (
                    "TimeZone = 'UTC'",
                    "ieee_floating_point_ops = false",
                    "enable_external_access = false",
                )
                self._database.execute(
                    ";".join([*(f"SET GLOBAL {setting}" for setting in settings), *MACROS])
                )
            return self._database.cursor()


def _spark_type(arrow_type: pa.DataType) -> pa.DataType:
    if arrow_type == pa.decimal128(38, 0):  # DuckDB's sum of integers
        return pa.int64()
    return pa.timestamp("us", "Etc/UTC") if pa.types.is_timestamp(arrow_type) else arrow_type


def _as_databricks_error(message: str) -> SqlError:
    error_class, state = next(found for pattern, *found in _DUCKDB_ERRORS if re.search(pattern, message))
    return SqlError(error_class, re.split(r"\n| Use TRY", message)[0], state)
