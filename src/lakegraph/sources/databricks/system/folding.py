"""The rows that one statement gave for several ranges of dates, as it would have given them for all."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from operator import add
from typing import Any, NamedTuple

from lakegraph.memory import with_shared_strings
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.system.system_tables import DAY_IN_MILLIS

# Events within a week of each other are one occurrence, such as a quarterly run and its repair.
SHORTEST_PAUSE_DAYS = 7
# After a longer silence, a writer starts afresh.
LONGEST_BREAK_DAYS = 31

# Every other column tells rows apart. An event has one date, so counts of distinct events add up.
_FIGURES: dict[str, Callable[[Any, Any], Any]] = {
    "first_seen": min,
    **dict.fromkeys(("last_seen", "last_final", "last_direct", "last_indirect", "resumed", "job_name"), max),
    **dict.fromkeys(("event_count", "day_count", "count_7d", "count_30d", "cost"), add),
    **dict.fromkeys(("quantity_text", "cost_text"), lambda a, b: str(Decimal(a) + Decimal(b))),
    "is_triggered": max,
    "last_outcome": lambda _, later: later,
}
_PAUSES = ("pause_count", "mean_pause", "longest_pause")


class Pauses(NamedTuple):
    """In whole days."""

    number: int
    mean: float
    longest: int


def days_between(earlier: int, later: int) -> int:
    return later // DAY_IN_MILLIS - earlier // DAY_IN_MILLIS


def joined_pauses(stretches: list[Pauses], between: int) -> Pauses | None:
    """Those of two stretches of events, and the days between them if that is a pause too."""
    if between > SHORTEST_PAUSE_DAYS:
        stretches = [*stretches, Pauses(1, between, between)]
    if not (number := sum(each.number for each in stretches)):
        return None
    days = sum(round(each.number * each.mean) for each in stretches)
    return Pauses(number, days / number, max(each.longest for each in stretches))


def folded(rows: Iterable[Json]) -> Iterable[Json]:
    """The rows of earlier dates must come first."""
    groups: dict[tuple[object, ...], Json] = {}
    for row in map(with_shared_strings, rows):
        key = tuple(value for name, value in row.items() if name not in _FIGURES and name not in _PAUSES)
        groups[key] = _joined(groups[key], row) if key in groups else row
    return groups.values()


def _joined(earlier: Json, later: Json) -> Json:
    joined = {name: earlier[name] if value is None else value for name, value in later.items()}
    for name in _FIGURES.keys() & joined.keys():
        if earlier[name] is not None and later[name] is not None:
            joined[name] = _FIGURES[name](earlier[name], later[name])
    if "pause_count" in joined:
        between = days_between(earlier["last_seen"], later["first_seen"])
        stretches = [
            Pauses(*(row[name] for name in _PAUSES)) for row in (earlier, later) if row["pause_count"]
        ]
        joined.update(zip(_PAUSES, joined_pauses(stretches, between) or (0, None, None), strict=True))
        if "resumed" in joined and between > LONGEST_BREAK_DAYS:
            joined["resumed"] = later["resumed"] or later["first_seen"]
    return joined
