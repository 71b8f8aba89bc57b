"""How many rows a system table has on each day. Rows are only added or expire, so a change shows here."""

from datetime import date, timedelta
from typing import NamedTuple

from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.dated import NEAR_DAYS, dated_rows, within
from lakegraph.sources.databricks.system.history_sql import IS_REDACTED
from lakegraph.sources.databricks.system.system_tables import (
    AUDIT_TABLE,
    HISTORY_TABLE,
    days_back,
    shared_answer,
)

_TALLIES = """
SELECT {day} AS day, count(*) AS event_count,
       unix_millis(min({time})) AS first_seen, unix_millis(max({time})) AS last_seen, {hidden} AS hidden_count
FROM {table}
WHERE {condition}
GROUP BY {day}"""
_OF_EVENTS = {"day": "event_date", "time": "event_time", "hidden": "0", "condition": within("event_date")}
_OF_LINEAGE = _OF_EVENTS | {"condition": f"metastore_id = :metastore AND {within('event_date')}"}
# Whether the text of a statement shows depends on the reader's rights of today.
_OF_HISTORY = {
    "day": "to_date(start_time)",
    "time": "start_time",
    "hidden": f"count(CASE WHEN {IS_REDACTED} THEN 1 END)",
    "condition": within("start_time"),
}


class DayTally(NamedTuple):
    """The times are those of the day's first and last row, in epoch milliseconds."""

    rows: int
    first: int
    last: int
    hidden: int


def tallies(reading: WorkspaceReading, table: str) -> dict[date, DayTally]:
    """For the look-back, and the days before it that a join reaches. The sources of a scan share them."""
    parts = {HISTORY_TABLE: _OF_HISTORY, AUDIT_TABLE: _OF_EVENTS}.get(table, _OF_LINEAGE)
    statement = _TALLIES.format(table=table, **parts)
    since = days_back(reading, reading.plan.settings.lookback_days) - timedelta(days=NEAR_DAYS)

    def ask() -> dict[date, DayTally]:
        rows = dated_rows(
            reading, statement, {"since": since, "metastore": reading.plan.identity.metastore_id}
        )
        return {
            row["day"]: DayTally(row["event_count"], row["first_seen"], row["last_seen"], row["hidden_count"])
            for row in rows
        }

    return shared_answer(reading, statement, ask)


def span_of(reading: WorkspaceReading, table: str) -> dict[str, int]:
    """The times of the `first` and `last` row in the look-back, if it has any."""
    since = days_back(reading, reading.plan.settings.lookback_days)
    days = [tally for day, tally in tallies(reading, table).items() if day >= since]
    return {"first": min(d.first for d in days), "last": max(d.last for d in days)} if days else {}
