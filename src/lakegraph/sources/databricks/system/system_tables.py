"""What the sources that read system tables share."""

import re
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from lakegraph.sources.databricks.client.rest import UC, Json
from lakegraph.sources.databricks.client.warehouse import Warehouse
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.failure import Failure
from lakegraph.store.records import Key

T = TypeVar("T")

HISTORY_TABLE = "system.query.history"
AUDIT_TABLE = "system.access.audit"
TIMELINE_TABLE = "system.lakeflow.job_run_timeline"
DAY_IN_MILLIS = 86_400_000
_LONGEST_IN_LIST = 100
# How long a statement may take to reach query history, and its events to reach lineage.
_LAG_DAYS = 3 / 24


@dataclass
class _Probe:
    lock: threading.Lock = field(default_factory=threading.Lock)
    answer: Any = None


_PROBES: WeakKeyDictionary[Warehouse, dict[str, _Probe]] = WeakKeyDictionary()


def columns_of(reading: WorkspaceReading, query: str, parameters: Mapping[str, object]) -> dict[str, str]:
    """The names and types of a query's columns."""
    return shared_answer(
        reading, query, lambda: reading.client.warehouse.columns(f"{query} LIMIT 0", parameters)
    )


def shared_answer(reading: WorkspaceReading, query: str, ask: Callable[[], T]) -> T:
    """The sources of a scan share the first answer."""
    probe = _PROBES.setdefault(reading.client.warehouse, {}).setdefault(query, _Probe())
    # A probe that stalls must not hold up the others for longer than asking for themselves would.
    has_turn = probe.lock.acquire(timeout=reading.plan.settings.retry_timeout)
    try:
        if probe.answer is None:
            probe.answer = ask()
        return cast(T, probe.answer)
    finally:
        if has_turn:
            probe.lock.release()


def named_in(statement: str, parameters: Mapping[str, object]) -> dict[str, object]:
    markers = set(re.findall(r":(\w+)", statement))
    return {name: value for name, value in parameters.items() if name in markers}


def select_grant(reading: WorkspaceReading, *tables: str) -> str:
    who = reading.grantee
    schemas = dict.fromkeys(table.rpartition(".")[0] for table in tables)
    return "\n".join(
        [
            f"GRANT USE CATALOG ON CATALOG system TO {who};",
            *(f"GRANT USE SCHEMA ON SCHEMA {schema} TO {who};" for schema in schemas),
            *(f"GRANT SELECT ON TABLE {table} TO {who};" for table in tables),
        ]
    )


def metastore_id(reading: WorkspaceReading) -> str:
    if not reading.plan.identity.metastore_id:
        raise Failure("unavailable", "the workspace has no Unity Catalog metastore")
    return reading.plan.identity.metastore_id


def metastore_summary(reading: WorkspaceReading) -> Json:
    return shared_answer(reading, "the metastore", lambda: reading.rest.get(f"{UC}/metastore_summary"))


def days_back(reading: WorkspaceReading, days: int) -> date:
    return (reading.plan.clock - timedelta(days=days)).date()


def millis_back(reading: WorkspaceReading, days: float) -> int:
    return int((reading.plan.clock - timedelta(days=days)).timestamp() * 1000)


def moments_of(reading: WorkspaceReading) -> dict[str, object]:
    """The parameters that say which events are recent."""
    window = reading.plan.settings.window_days
    days = {"lag_start": _LAG_DAYS, "week_ago": 7, "month_ago": 30, "window_start": window}
    return {
        "window_date": days_back(reading, window),
        "to_millis": millis_back(reading, 0),
        **{n: millis_back(reading, d) for n, d in days.items()},
    }


def in_catalogs(keys: Collection[Key], *columns: str) -> tuple[str, dict[str, object]]:
    """A condition, and its parameters, that saves reading about other catalogs."""
    catalogs = sorted({key[0] if key else None for key in keys}, key=str)
    if not catalogs or None in catalogs or len(catalogs) > _LONGEST_IN_LIST:
        return "TRUE", {}
    parameters: dict[str, object] = {f"catalog{number}": name for number, name in enumerate(catalogs)}
    markers = ", ".join(f":{name}" for name in parameters)
    return f"({' OR '.join(f'lower({column}) IN ({markers})' for column in columns)})", parameters


def name_in(row: dict[str, str], *columns: str) -> Key:
    return tuple(row[column].lower() for column in columns)
