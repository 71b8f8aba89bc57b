"""DESCRIBE DETAIL, DESCRIBE HISTORY and SHOW TBLPROPERTIES, which sqlglot does not parse."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

import pyarrow as pa

from lakegraph.simulator.datatypes import arrow_schema
from lakegraph.simulator.estate import Estate
from lakegraph.simulator.metastore import DeltaLog
from lakegraph.simulator.wire import Json, SqlError, quoted, table_not_found

_HISTORY_DAYS = 30
_PART = r"(?:`(?:[^`]|``)+`|[A-Za-z0-9_]+)"
_COMMENTS = r"(?:\s|/\*.*?\*/|--[^\n]*\n)*"
_VERB = re.compile(rf"{_COMMENTS}(?:DESC(?:RIBE)?\s+(DETAIL|HISTORY)|SHOW\s+(TBLPROPERTIES))\s+", re.I | re.S)
_OBJECT = re.compile(rf"({_PART}(?:\.{_PART})*)(?:\s+LIMIT\s+(\d+))?{_COMMENTS};?\s*", re.I | re.S)

_DETAIL = """format, id, name, description, location, createdAt:timestamp, lastModified:timestamp,
    partitionColumns:array<string>, clusteringColumns:array<string>, numFiles:bigint, sizeInBytes:bigint,
    properties:map<string,string>, minReaderVersion:int, minWriterVersion:int, tableFeatures:array<string>,
    statistics:map<string,bigint>, clusterByAuto:boolean"""
_HISTORY = """version:bigint, timestamp:timestamp, userId, userName, operation,
    operationParameters:map<string,string>,
    job:struct<jobId,jobName,jobRunId,runId,jobOwnerId,triggerType>, notebook:struct<notebookId>, clusterId,
    readVersion:bigint, isolationLevel, isBlindAppend:boolean, operationMetrics:map<string,string>,
    userMetadata, engineInfo"""


@dataclass(frozen=True)
class TableCommand:
    verb: str
    fqn: str
    limit: int | None


def parse_table_command(sql: str) -> TableCommand | None:
    if not (opening := _VERB.match(sql)):
        return None
    verb = (opening[1] or opening[2]).upper()
    rest = _OBJECT.fullmatch(sql, opening.end())
    if not rest or (rest[2] and verb != "HISTORY"):
        raise SqlError("PARSE_SYNTAX_ERROR", f"Syntax error at or near '{sql[opening.end() :]}'.", "42601")
    parts = [part[1:-1].replace("``", "`") if part[0] == "`" else part for part in re.findall(_PART, rest[1])]
    if any("." in part for part in parts):
        raise table_not_found(rest[1])
    return TableCommand(verb, ".".join(parts).lower(), int(rest[2]) if rest[2] else None)


def run_table_command(estate: Estate, command: TableCommand) -> pa.Table:
    table = estate.tables.get(command.fqn)
    if table is None or estate.is_hidden(command.fqn):
        raise table_not_found(quoted(command.fqn))
    if estate.is_browse_only(command.fqn):
        message = f"Insufficient privileges:\nUser does not have SELECT on Table '{command.fqn}'."
        raise SqlError("INSUFFICIENT_PERMISSIONS", message, "42501")
    if command.verb == "TBLPROPERTIES":
        return _result("key, value", [{"key": k, "value": v} for k, v in table.get("properties", {}).items()])
    _check_describable(table, command.verb)
    log = estate.delta.get(command.fqn) or DeltaLog()
    if command.verb == "DETAIL":
        return _result(_DETAIL, [_detail(table, log)])
    return _result(_HISTORY, _history(table, log)[: command.limit])


def _result(declaration: str, rows: list[Json]) -> pa.Table:
    return pa.Table.from_struct_array(pa.array(rows, pa.struct(arrow_schema(declaration))))


def _check_describable(table: Json, verb: str) -> None:
    kind, name, storage = (
        table.get("table_type", ""),
        quoted(table["full_name"]),
        table.get("data_source_format"),
    )
    if kind.endswith("VIEW") or (kind == "STREAMING_TABLE" and verb == "DETAIL"):
        message = f"'DESCRIBE {verb}' expects a table but {name} is a view."
        raise SqlError("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", message, "42809")
    is_remote = kind == "FOREIGN" or storage == "DELTASHARING"
    if is_remote or (verb == "HISTORY" and storage not in ("DELTA", "ICEBERG")):
        raise SqlError(
            "DELTA_ONLY_OPERATION", f"DESCRIBE {verb} is only supported for Delta tables.", "0AKDD"
        )


def _commits(table: Json, log: DeltaLog) -> list[Json]:
    """Oldest first, starting with the table's creation."""
    created = {"timestamp": datetime.fromtimestamp(table.get("created_at", 0) / 1000, UTC)}
    commits = sorted(log.commits, key=lambda commit: commit["timestamp"])
    if commits and commits[0]["timestamp"] <= created["timestamp"]:
        return commits
    return [created | {"operation": "CREATE TABLE", "operationMetrics": {}}, *commits]


def _detail(table: Json, log: DeltaLog) -> Json:
    partitions = {c["partition_index"]: c["name"] for c in table.get("columns", ()) if "partition_index" in c}
    commits = _commits(table, log)
    row = {
        "format": table.get("data_source_format", "unknown").lower(),
        "name": table["full_name"],
        "description": table.get("comment"),
        "location": table.get("storage_location"),
        "createdAt": commits[0]["timestamp"],
        "partitionColumns": [partitions[index] for index in sorted(partitions)],
        "properties": table.get("properties", {}),
    }
    if row["format"] == "delta":
        row |= {
            "id": table.get("table_id"),
            "lastModified": commits[-1]["timestamp"],
            "clusteringColumns": [],
            "numFiles": log.files,
            "sizeInBytes": log.size_bytes,
            "minReaderVersion": 1,
            "minWriterVersion": 2,
            "tableFeatures": ["appendOnly", "invariants"],
            "statistics": {},
            "clusterByAuto": False,
        }
    return row | log.detail


def _history(table: Json, log: DeltaLog) -> list[Json]:
    common: Json = {
        "userName": table.get("owner"),
        "operationParameters": {},
        "isolationLevel": "WriteSerializable",
        "isBlindAppend": False,
        "engineInfo": "Databricks-Runtime/16.4.x-scala2.12",
    }
    rows: list[Json] = [
        common | {"version": version, "readVersion": version - 1 if version else None} | commit
        for version, commit in enumerate(_commits(table, log))
    ]
    # The log is trimmed when it is written to, so it reaches back from the last commit, not from today.
    newest = rows[-1]["timestamp"]
    return [row for row in reversed(rows) if (newest - row["timestamp"]).days <= _HISTORY_DAYS]
