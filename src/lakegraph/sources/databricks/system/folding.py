"""Joining counts of events: those of several ranges of dates, or of several names for the same thing."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from operator import add
from typing import Any

from lakegraph.memory import with_shared_strings
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.system.system_tables import DAY_IN_MILLIS
from lakegraph.store.records import Key, Record, key_of

# Events within a week of each other are one occurrence, such as a quarterly run and its repair.
SHORTEST_PAUSE_DAYS = 7
# After a longer silence, a writer starts afresh.
LONGEST_BREAK_DAYS = 31

_Figures = dict[str, Callable[[Any, Any], Any]]
# Every other column tells rows apart. An event has one date, so counts of distinct events add up.
_OF_ROWS: _Figures = {
    "first_seen": min,
    **dict.fromkeys(
        ("last_seen", "last_final", "last_direct", "last_indirect", "resumed", "billed_name"), max
    ),
    **dict.fromkeys(("event_count", "day_count", "count_7d", "count_30d", "cost"), add),
    **dict.fromkeys(("quantity_text", "cost_text"), lambda a, b: str(Decimal(a) + Decimal(b))),
    "days_text": lambda earlier, later: f"{earlier},{later}",
    "is_triggered": max,
    "last_outcome": lambda _, later: later,
}
_OF_RECORDS: _Figures = {
    **dict.fromkeys(("last", "last_final", "last_direct", "last_indirect", "resumed"), max),
    **dict.fromkeys(("events", "count_7d", "count_30d"), add),
}
# How many pauses, and their mean and longest in whole days.
_ROW_PAUSES = ("pause_count", "mean_pause", "longest_pause")
_ROW_FIGURES = frozenset([*_OF_ROWS, *_ROW_PAUSES])
_RECORD_PAUSES = ("pauses", "mean_pause", "longest_pause")


def folded(rows: Iterable[Json], *, are_shared: bool = False) -> Iterable[Json]:
    """As one statement would have given them for all dates. The rows of earlier dates must come first."""
    groups: dict[tuple[object, ...], Json] = {}
    for row in rows if are_shared else map(with_shared_strings, rows):
        key = tuple([value for name, value in row.items() if name not in _ROW_FIGURES])
        if (earlier := groups.get(key)) is None:
            groups[key] = row
            continue
        groups[key] = joined = _joined(earlier, row, _OF_ROWS)
        if "pause_count" in joined:
            between = _days_between(earlier["last_seen"], row["first_seen"])
            joined |= _pauses(earlier, row, between, _ROW_PAUSES)
            if "resumed" in joined and between > LONGEST_BREAK_DAYS:
                joined["resumed"] = row["resumed"] or row["first_seen"]
    return groups.values()


def merged(records: Iterable[Record]) -> list[Record]:
    """Records of edges or reads, with one for each key. Their dates may overlap."""
    by_key: dict[Key, Record] = {}
    for record in sorted(records, key=lambda record: record["first"]):
        if (earlier := by_key.get(key := key_of(record))) is None:
            by_key[key] = record
            continue
        by_key[key] = joined = _joined(earlier, record, _OF_RECORDS) | {"is_merged": True}
        between = _days_between(earlier["last"], record["first"])
        joined |= _pauses(earlier, record, between, _RECORD_PAUSES)
        if "days" in earlier and "days" in record:
            joined["days"] = (max if between < 0 else add)(earlier["days"], record["days"])
        if between > LONGEST_BREAK_DAYS:
            joined["resumed"] = record.get("resumed", record["first"])
    return list(by_key.values())


def _joined(earlier: Json, later: Json, figures: _Figures) -> Json:
    joined = later | {name: value for name, value in earlier.items() if value is not None}
    for name in figures.keys() & earlier.keys() & later.keys():
        if earlier[name] is not None and later[name] is not None:
            joined[name] = figures[name](earlier[name], later[name])
    return joined


def _days_between(earlier: int, later: int) -> int:
    return later // DAY_IN_MILLIS - earlier // DAY_IN_MILLIS


def _pauses(earlier: Json, later: Json, between: int, names: tuple[str, str, str]) -> Json:
    """Those of two stretches of events, and the days between them if that is a pause too."""
    stretches = [tuple(each[name] for name in names) for each in (earlier, later) if each.get(names[0])]
    if between < 0:  # The dates are not there to interleave, so the longer rhythm stands.
        stretches = sorted(stretches)[-1:]
    if between > SHORTEST_PAUSE_DAYS:
        stretches.append((1, between, between))
    if not stretches:
        return {}
    number, days = sum(n for n, _, _ in stretches), sum(round(n * mean) for n, mean, _ in stretches)
    return dict(zip(names, (number, days / number, max(most for _, _, most in stretches)), strict=True))
