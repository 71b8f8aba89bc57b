"""Stretches in which lineage was not recorded, told from a metastore that is merely quiet."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from lakegraph.sources.databricks.system.system_tables import DAY_IN_MILLIS
from lakegraph.store.records import Record

LONG_WEEKEND = 3


class Stretch(NamedTuple):
    """In epoch milliseconds."""

    first: int
    last: int


def has_stopped(last_event: int, clock: datetime) -> bool:
    return clock.timestamp() * 1000 - last_event >= LONG_WEEKEND * DAY_IN_MILLIS


def is_steady(edge: Record) -> bool:
    """Three or more occurrences, about evenly spaced."""
    return bool(edge.get("pauses", 0) >= 2 and edge["longest_pause"] <= 1.4 * edge["mean_pause"])


def latest_hole(days: Sequence[Stretch], window: Stretch) -> Stretch | None:
    """`days` has the first and last event of each day that has any. A hole runs from event to event."""
    if not days:
        return None
    active = {time // DAY_IN_MILLIS for day in days for time in day}
    start, end = window.first // DAY_IN_MILLIS, max(active)
    # The day before the window stands in for all earlier ones, so that a hole can begin with the window.
    bounds = [
        Stretch(0, start * DAY_IN_MILLIS - 1),
        *sorted(d for d in days if d.last >= start * DAY_IN_MILLIS),
    ]
    silences = [Stretch(before.last, after.first) for before, after in pairwise(bounds)]
    holes = [silence for silence in silences if len(_days_within(silence)) > LONG_WEEKEND]

    def is_busy(period: set[int]) -> bool:
        return len(period & active) > max(len(period) / 2, LONG_WEEKEND)

    def stands_out(hole: Stretch) -> bool:
        """A hole that fills the window stands out only against the time before it."""
        silent = _days_within(hole)
        last_before = max((day for day in active if day < silent.start), default=start)
        length = (window.last - window.first) // DAY_IN_MILLIS
        before = range(max(last_before - length, min(active)), last_before + 1)
        return is_busy(set(range(start, end + 1)).difference(silent)) or is_busy(set(before))

    if not any(map(stands_out, holes)):
        return None
    return Stretch(max(holes[-1].first, window.first), holes[-1].last)


def _days_within(silence: Stretch) -> range:
    return range(silence.first // DAY_IN_MILLIS + 1, silence.last // DAY_IN_MILLIS)
