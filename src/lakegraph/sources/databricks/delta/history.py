"""A summary of DESCRIBE HISTORY. Who committed, `userMetadata` and operation parameters are never kept.

The one exception is the name of the table that was cloned.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from lakegraph.model.storage_paths import normal_path
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.delta.properties import nested
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.sql.statements import split_name
from lakegraph.store.records import Record

HISTORY_LIMIT = 100

_WRITES = frozenset(
    {
        *("WRITE", "STREAMING UPDATE", "MERGE", "UPDATE", "DELETE", "COPY INTO"),
        *("TRUNCATE", "RESTORE", "CLONE", "CONVERT", "CREATE TABLE AS SELECT"),
        *("REPLACE TABLE", "REPLACE TABLE AS SELECT"),
        *("CREATE OR REPLACE TABLE", "CREATE OR REPLACE TABLE AS SELECT"),
    }
)
_NO_WRITES = frozenset(
    {
        *("OPTIMIZE", "REORG", "VACUUM START", "VACUUM END", "COMPUTE STATS", "CLUSTER BY"),
        *("CREATE TABLE", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "UPGRADE PROTOCOL", "DROP FEATURE"),
        *("ADD COLUMNS", "DROP COLUMNS", "CHANGE COLUMN", "CHANGE COLUMNS", "RENAME COLUMN"),
        *("REPLACE COLUMNS", "ADD CONSTRAINT", "DROP CONSTRAINT"),
    }
)
# These operations' numOutputRows also counts the rows that were only copied into rewritten files.
_ROWS_AFFECTED = {
    "MERGE": ("numTargetRowsInserted", "numTargetRowsUpdated", "numTargetRowsDeleted"),
    "UPDATE": ("numUpdatedRows",),
    "DELETE": ("numDeletedRows",),
}
_BYTES_WRITTEN = ("numOutputBytes", "numTargetBytesAdded", "numAddedBytes")


def summarise(rows: Sequence[Json]) -> Record:
    commits = sorted(rows, key=lambda commit: commit["version"], reverse=True)
    writes = [commit for commit in commits if commit["operation"] in _WRITES]
    unknown = [commit for commit in commits if commit["operation"] not in _WRITES | _NO_WRITES]
    optimizes = [commit for commit in commits if commit["operation"] == "OPTIMIZE"]
    # One VACUUM leaves a START and an END.
    vacuums = [commit for commit in commits if commit["operation"] == "VACUUM END" and not _failed(commit)]
    counts = Counter(commit["operation"] for commit in writes)
    others = Counter(commit["operation"] for commit in commits if commit["operation"] in _NO_WRITES)
    del others["VACUUM START"], others["VACUUM END"]
    operations = counts + others + Counter({"VACUUM": len(vacuums), "unknown": len(unknown)})
    return fields(
        version=commits[0]["version"],
        extent=_extent(commits),
        since=as_text(commits[-1]["timestamp"]),
        days=(commits[0]["timestamp"] - commits[-1]["timestamp"]).days,
        operations=", ".join(f"{name} {count}" for name, count in operations.most_common()),
        writes=len(writes),
        streaming_writes=counts["STREAMING UPDATE"],
        merges=counts["MERGE"],
        optimizes=len(optimizes),
        vacuums=len(vacuums),
        unknown=len(unknown),
        last_write=_latest(writes),
        last_optimize=_latest(optimizes),
        last_vacuum=_latest(vacuums),
        last_unknown=_latest(unknown),
        cloned_from=_cloned_from(commits),
        **(_size_of(writes[0]) if writes else {}),
    )


def as_text(when: datetime | None) -> str | None:
    return when.replace(tzinfo=when.tzinfo or UTC).isoformat() if when else None


def _latest(commits: Sequence[Json]) -> str | None:
    return as_text(commits[0]["timestamp"]) if commits else None


def _extent(commits: Sequence[Json]) -> str:
    if commits[-1]["version"] == 0:
        return "whole"
    return "cut" if len(commits) >= HISTORY_LIMIT else "expired"


def _failed(commit: Json) -> bool:
    return dict(nested(commit.get("operationParameters")) or ()).get("status") == "FAILED"


def _cloned_from(commits: Sequence[Json]) -> list[str] | None:
    clone = next((commit for commit in commits if commit["operation"] == "CLONE"), {})
    parameters = dict(nested(clone.get("operationParameters")) or ())
    if str(parameters.get("isShallow")).lower() == "false":
        return None
    source = str(parameters.get("source") or "")
    match split_name(source):
        case [_, path] if "/" in path:
            return ["path", normal_path(path)]
        case [_, _, _] as name if "/" not in source:
            return ["relation", *map(str.lower, name)]
    return ["path", normal_path(source)] if "://" in source and "`" not in source else None


def _size_of(write: Json) -> Record:
    given = dict(nested(write.get("operationMetrics")) or ())
    metrics = {name: int(value) for name, value in given.items() if str(value).isdecimal()}
    row_metrics = _ROWS_AFFECTED.get(write["operation"], ("numOutputRows",))
    is_counted = all(name in metrics for name in row_metrics)
    return {
        "last_write_operation": write["operation"],
        "last_write_rows": sum(metrics[name] for name in row_metrics) if is_counted else None,
        "last_write_bytes": next((metrics[name] for name in _BYTES_WRITTEN if name in metrics), None),
    }
