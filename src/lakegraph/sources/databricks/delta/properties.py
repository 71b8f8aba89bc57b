"""Table properties, by allow-list: they are free text, and people keep secrets in them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from lakegraph.model.vocab import LG, Term, Triple, literal, text
from lakegraph.sources.databricks.describe import properties
from lakegraph.store.records import Record

_ROW_COUNT = "spark.sql.statistics.numRows"
_ALLOWED = {
    name.lower(): name
    for name in (
        _ROW_COUNT,
        "delta.appendOnly",
        "delta.autoOptimize.autoCompact",
        "delta.autoOptimize.optimizeWrite",
        "delta.checkpointPolicy",
        "delta.columnMapping.mode",
        "delta.dataSkippingNumIndexedCols",
        "delta.deletedFileRetentionDuration",
        "delta.enableChangeDataFeed",
        "delta.enableDeletionVectors",
        "delta.enableRowTracking",
        "delta.enableTypeWidening",
        "delta.isolationLevel",
        "delta.logRetentionDuration",
        "delta.targetFileSize",
        "delta.tuneFileSizesForRewrites",
        "delta.universalFormat.enabledFormats",
        "pipelines.autoOptimize.managed",
    )
}
# A table that is not Delta does not check the values of these keys.
_SETTING = re.compile(
    r"true|false|auto|legacy|none|name|id|classic|v2|(write)?serializable|((iceberg|hudi),? ?)+"
    r"|-?[0-9]{1,18} ?([kmg]b?)?|(interval )?([0-9]{1,6} (second|minute|hour|day|week)s? ?)+"
)


def nested(value: Any) -> Any:
    """A warehouse may send a map or an array as JSON text."""
    return json.loads(value) if isinstance(value, str) else value


def allowed_properties(given: Any) -> dict[str, str]:
    return {
        _ALLOWED[key.lower()]: setting
        for key, value in dict(nested(given) or ()).items()
        if key.lower() in _ALLOWED and _SETTING.fullmatch(setting := str(value).strip().lower())
    }


def property_triples(relation: Term, record: Record) -> Iterator[Triple]:
    """From a record of the table listing."""
    yield from properties(relation, record, predictive_optimization=LG.isPredictivelyOptimized)
    for key, value in record.get("properties", {}).items():
        if key != _ROW_COUNT:
            yield relation, LG.tableProperty, text(f"{key}={value}")
        elif value.isdecimal():
            yield relation, LG.rowCount, literal(int(value))
