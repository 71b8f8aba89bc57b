"""Statements over a range of dates. One that is refused for reading too much is split."""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from itertools import chain
from typing import cast

from lakegraph.sources.databricks.client.failures import TooMuchData
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.folding import folded
from lakegraph.sources.databricks.system.system_tables import days_back, named_in
from lakegraph.sources.failure import Failure

# Warehouses end a statement after two days by default, and forget a cached result after one.
NEAR_DAYS = 2
# The last part stays open, so that a slow clock of ours hides no event.
NEVER = date(2999, 1, 1)


def within(column: str) -> str:
    """The condition for the rows that are counted. Each is in one part of a split."""
    return f"{column} >= :since AND {column} < :until"


def around(column: str, days: int = NEAR_DAYS) -> str:
    """The condition for the rows that are joined to those, and may lie across the edge of a part."""
    return f"{column} >= date_sub(:since, {days}) AND {column} < date_add(:until, {days})"


def are_near(day: str, time: str) -> str:
    """With this in a join, a part matches all that the whole would."""
    return f"abs(datediff({day}, to_date({time}))) <= {NEAR_DAYS}"


def dated_rows(
    reading: WorkspaceReading, statement: str, parameters: Mapping[str, object], end: date = NEVER
) -> Iterator[Json]:
    """The rows for the dates from the parameter `since`. `folding` says how those of parts are joined."""
    last_day = days_back(reading, 0)

    def rows(since: date, until: date) -> Iterator[Json]:
        return reading.rows(statement, named_in(statement, {**parameters, "since": since, "until": until}))

    def halves(since: date, until: date) -> Iterator[list[Json]]:
        days = (min(until, last_day + timedelta(days=1)) - since).days
        if days < 2:
            raise Failure("failed", f"a system table has too much data to return, even for {since} alone")
        middle = since + timedelta(days=days // 2)
        for dates in ((since, middle), (middle, until)):
            try:
                part = list(rows(*dates))
            except TooMuchData:
                yield from halves(*dates)
            else:
                yield part

    since, has_begun = cast(date, parameters["since"]), False
    try:
        for row in rows(since, end):
            has_begun = True
            yield row
    except TooMuchData:
        if has_begun:
            raise
        # Nothing is given until every part has come, as some of the dates would pass for all.
        yield from folded(chain.from_iterable(halves(since, end)))
