"""The renames that query history has on record, which may be older than the first scan."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lakegraph.model.names import Name, endings, parse_name
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.dated import within
from lakegraph.sources.databricks.system.history_sql import CODE, CODE_PATTERNS, NAME
from lakegraph.sources.databricks.system.incremental import incremental_rows, piece
from lakegraph.sources.databricks.system.system_tables import DAY_IN_MILLIS, HISTORY_TABLE, days_back
from lakegraph.store.records import Key, Record

_PATTERNS = CODE_PATTERNS | {
    "rename": rf"\balter\s+(?:table|view)\s+(?:if\s+exists\s+)?({NAME})\s+rename\s+to\s+({NAME})"
}
_RENAMES = f"""
WITH renames AS (
  SELECT regexp_extract(code, :rename, 1) AS old_name, regexp_extract(code, :rename, 2) AS new_name,
         start_time, {piece("to_date(start_time)")["piece"]} AS piece
  FROM (
    SELECT {CODE} AS code, start_time
    FROM {HISTORY_TABLE}
    WHERE {within("start_time")}
      AND execution_status = 'FINISHED' AND lower(statement_text) LIKE '%rename%'
  ) AS statements
)
SELECT old_name, new_name, piece, count(*) AS event_count,
       unix_millis(min(start_time)) AS first_seen, unix_millis(max(start_time)) AS last_seen
FROM renames
WHERE old_name <> ''
GROUP BY old_name, new_name, piece"""


class Rename(NamedTuple):
    """`first` and `last` are epoch milliseconds. A swap repeats the same rename each night."""

    old: Name
    new: Name
    first: int
    last: int
    times: int


def recorded_renames(reading: WorkspaceReading, tables: Mapping[Key, Record]) -> list[Rename]:
    """Each from a full name to one of these tables, by way of any names that are gone again."""
    since = days_back(reading, reading.plan.settings.lookback_days)
    stated = [
        Rename(
            _name(row["old_name"]),
            _name(row["new_name"]),
            row["first_seen"],
            row["last_seen"],
            row["event_count"],
        )
        for row in incremental_rows(reading, "renames", _RENAMES, _PATTERNS | {"since": since}, HISTORY_TABLE)
    ]
    by_old = defaultdict(list)
    for rename in _in_full(stated, tables):
        by_old[rename.old].append(rename)

    def ends(rename: Rename, passed: frozenset[Name]) -> set[Name]:
        if rename.new in tables:
            return {rename.new}
        later = (r for r in by_old.get(rename.new, ()) if r.last >= rename.first and r.new not in passed)
        return {end for onward in later for end in ends(onward, passed | {onward.new})}

    return [
        rename._replace(new=end)
        for renames in by_old.values()
        for rename in renames
        for end in ends(rename, frozenset({rename.new})) - {rename.old}
    ]


def _name(written: str) -> Name:
    return parse_name("".join(written.split()))


def _in_full(renames: list[Rename], tables: Mapping[Key, Record]) -> Iterator[Rename]:
    """History lacks the session's catalog and schema. The other name gives them, or a table changed since."""
    wanted = {r.old[: -len(r.new)] + r.new for r in renames}
    by_ending = defaultdict(list)
    for key in tables:
        for ending in wanted.intersection(endings(key)):
            by_ending[ending].append(key)
    for rename in renames:
        new = rename.old[: -len(rename.new)] + rename.new
        changed = (
            key
            for key in by_ending[new]
            if tables[key].get("updated", rename.last) >= rename.first - DAY_IN_MILLIS
        )
        for full in [new] if len(new) == 3 else changed:
            yield rename._replace(old=full[: -len(rename.old)] + rename.old, new=full)
