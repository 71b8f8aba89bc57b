"""One record for the events that lineage has under several names or spellings of the same thing."""

from collections.abc import Iterable

from lakegraph.sources.databricks.system.folding import (
    LONGEST_BREAK_DAYS,
    Pauses,
    days_between,
    joined_pauses,
)
from lakegraph.store.records import Key, Record, key_of

_LATEST = ("last", "last_final", "last_direct", "last_indirect", "resumed")
_ADDED_UP = ("events", "count_7d", "count_30d")
_PAUSES = ("pauses", "mean_pause", "longest_pause")


def merged(records: Iterable[Record]) -> list[Record]:
    """Records of edges or reads, with one for each key."""
    by_key: dict[Key, Record] = {}
    for record in sorted(records, key=lambda record: record["first"]):
        key = key_of(record)
        by_key[key] = _joined(by_key[key], record) if key in by_key else record
    return list(by_key.values())


def _joined(earlier: Record, later: Record) -> Record:
    both = (earlier, later)
    joined = later | earlier | {"is_merged": True}
    joined |= {name: max(each.get(name, 0) for each in both) for name in _LATEST if name in joined}
    joined |= {name: sum(each[name] for each in both) for name in _ADDED_UP if name in joined}
    between = days_between(earlier["last"], later["first"])
    if "days" in earlier and "days" in later:
        joined["days"] = (max if between < 0 else sum)([earlier["days"], later["days"]])
    if between > LONGEST_BREAK_DAYS:
        joined["resumed"] = later.get("resumed", later["first"])
    # Where the two overlap, the dates are not there to interleave, and the longer rhythm stands.
    rhythms = [Pauses(*(each[name] for name in _PAUSES)) for each in both if "pauses" in each]
    if pauses := joined_pauses(sorted(rhythms)[-1:] if between < 0 else rhythms, between):
        joined.update(zip(_PAUSES, pauses, strict=True))
    return joined
