"""How many rows a system table has on each day. Rows are only added or expire, so a change shows here.

Rows arrive within hours, but nothing promises that. So a rescan counts the whole window again, and older days
in turn. Anything unexpected that it finds makes it count them all.
"""

from collections.abc import Iterable
from datetime import date, timedelta
from hashlib import blake2b
from math import ceil
from typing import NamedTuple

from lakegraph.sources.databricks.client.failures import TooMuchData
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.dated import NEAR_DAYS, NEVER, dated_rows, within
from lakegraph.sources.databricks.system.history_sql import IS_REDACTED
from lakegraph.sources.databricks.system.system_tables import (
    AUDIT_TABLE,
    HISTORY_TABLE,
    TIMELINE_TABLE,
    days_back,
    named_in,
    shared_answer,
)
from lakegraph.store.kept_days import DayRange, PackedRows

# Every day is counted again within this many.
RECOUNT_DAYS = 30
_USUAL_DELAY_DAYS = 7
_RETENTION_DAYS = 365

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
_OF_RUNS = _OF_EVENTS | {
    "day": "to_date(period_end_time)",
    "time": "period_end_time",
    "condition": within("period_end_time"),
}
_OF_TABLES = {HISTORY_TABLE: _OF_HISTORY, AUDIT_TABLE: _OF_EVENTS, TIMELINE_TABLE: _OF_RUNS}


class DayTally(NamedTuple):
    """The times are those of the day's first and last row, in epoch milliseconds."""

    rows: int
    first: int
    last: int
    hidden: int


_Tallies = dict[date, DayTally]


def tallies(reading: WorkspaceReading, table: str) -> _Tallies:
    """From `first_tallied_day`. The sources of a scan share them."""
    return shared_answer(reading, f"tallies of {table}", lambda: _Tallier(reading, table).tallies())


def first_tallied_day(reading: WorkspaceReading) -> date:
    """A join reaches a little before the look-back."""
    return days_back(reading, reading.plan.settings.lookback_days + NEAR_DAYS)


class _Tallier:
    def __init__(self, reading: WorkspaceReading, table: str) -> None:
        self._reading, self._name = reading, f"tallies_{table.rpartition('.')[2]}"
        self._statement = _TALLIES.format(table=table, **_OF_TABLES.get(table, _OF_LINEAGE))
        self._parameters = {"metastore": reading.plan.identity.metastore_id}
        asked = repr([self._statement, reading.plan.identity.model_dump(exclude={"profile"})]).encode()
        fingerprint = blake2b(asked, digest_size=16).hexdigest()
        self._days = DayRange(first_tallied_day(reading), days_back(reading, 0), fingerprint)

    def tallies(self) -> _Tallies:
        if (found := self._renewed()) is None:
            parameters = self._parameters | {"since": self._days.since}
            found = _by_day(dated_rows(self._reading, self._statement, parameters))
        if kept := self._reading.plan.kept_days:
            rows = PackedRows({"day": day.isoformat(), **tally._asdict()} for day, tally in found.items())
            kept.replace(self._name, (), {self._days: rows})
        return found

    def _renewed(self) -> _Tallies | None:
        """The last scan's, with some days counted again. None if all must be."""
        kept, now = self._reading.plan.kept_days, self._days
        last = next(iter(kept.ranges(self._name)), None) if kept else None
        is_fit = last and last.fingerprint == now.fingerprint and last.since <= now.since
        if not (
            kept and last and is_fit and last.until <= now.until and (rows := kept.read(self._name, last))
        ):
            return None
        before = {date.fromisoformat(row.pop("day")): DayTally(**row) for row in rows.rows()}
        expired = min(before, default=now.since) + (now.until - last.until)
        # Rows that are past their retention may go many days at a time.
        expired = max(expired, now.until - timedelta(days=_RETENTION_DAYS))
        due = self._due(last.until, expired)
        try:
            fresh = self._count(due)
        except TooMuchData:
            return None
        # Rows that came this late, or went this early, may have done so on any day.
        settled = last.until - timedelta(days=_USUAL_DELAY_DAYS)
        if any(fresh.get(day) != before.get(day) for day in due if expired < day < settled):
            return None
        old = {day: tally for day, tally in before.items() if now.since <= day and day not in due}
        # The reader may have gained the right to see their text.
        if any(tally.hidden for tally in old.values()) and not any(tally.hidden for tally in fresh.values()):
            return None
        return {day: tally for day, tally in old.items() if day < now.until} | fresh

    def _due(self, last_scan: date, expired: date) -> set[date]:
        """The last scan's window and all since, days that may have expired, and those whose turn it is."""
        since, today, settings = self._days.since, self._days.until, self._reading.plan.settings
        recent = last_scan - timedelta(days=max(settings.window_days, RECOUNT_DAYS) + NEAR_DAYS)
        turns = {n % RECOUNT_DAYS for n in range(last_scan.toordinal() + 1, today.toordinal() + 1)}
        days_a_turn = ceil(settings.lookback_days / RECOUNT_DAYS)
        return {
            day
            for day in (since + timedelta(days=n) for n in range((today - since).days + 1))
            if day >= recent
            or day <= expired + timedelta(days=1)
            or day.toordinal() // days_a_turn % RECOUNT_DAYS in turns
        }

    def _count(self, days: set[date]) -> _Tallies:
        """In one statement, with a part for each stretch so that each reads its own dates alone."""
        one_day = timedelta(days=1)
        starts = sorted(day for day in days if day - one_day not in days)
        ends = [*sorted(day + one_day for day in days if day + one_day not in days)[:-1], NEVER]
        parts, parameters = [], dict[str, object](self._parameters)
        for number, (since, until) in enumerate(zip(starts, ends, strict=True)):
            parts.append(
                self._statement.replace(":since", f":since{number}").replace(":until", f":until{number}")
            )
            parameters |= {f"since{number}": since, f"until{number}": until}
        statement = "\nUNION ALL".join(parts)
        return _by_day(self._reading.rows(statement, named_in(statement, parameters)))


def _by_day(rows: Iterable[Json]) -> _Tallies:
    return {
        row["day"]: DayTally(row["event_count"], row["first_seen"], row["last_seen"], row["hidden_count"])
        for row in rows
    }


def span_of(reading: WorkspaceReading, table: str) -> dict[str, int]:
    """The times of the `first` and `last` row in the look-back, if it has any."""
    since = days_back(reading, reading.plan.settings.lookback_days)
    days = [tally for day, tally in tallies(reading, table).items() if day >= since]
    return {"first": min(d.first for d in days), "last": max(d.last for d in days)} if days else {}
