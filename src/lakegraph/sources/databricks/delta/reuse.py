"""Which tables a scan describes, and for which an earlier description stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import ceil

from lakegraph.model.iris import hashed
from lakegraph.settings import Settings
from lakegraph.sources.databricks.delta.signs import ChangeSigns
from lakegraph.store.records import Key, Record

# How far apart the lineage event of a write and its commit may be.
_LONGEST_WRITE = timedelta(hours=6)
_RECENTLY = timedelta(days=7)
_NEVER = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Choice:
    queue: list[Key]
    reused: dict[Key, Record]
    remark: str | None


def choose(
    tables: Mapping[Key, Record],
    earlier: Mapping[Key, Record],
    interrupted: Mapping[Key, Record],
    signs: ChangeSigns,
    settings: Settings,
    clock: datetime,
) -> Choice:
    def turn(key: Key) -> tuple[str, str]:
        # Each scan shuffles ties anew, so that the same few denials do not close a schema for ever.
        return earlier.get(key, {}).get("tried_at", ""), hashed("turn", clock.isoformat(), *key)

    resumed: dict[Key, Record] = {}
    changed: list[Key] = []
    unchanged: list[Key] = []
    longest, expired = timedelta(days=settings.reuse_days), 0
    for key in sorted(tables, key=turn):
        table, before, unfinished = tables[key], earlier.get(key, {}), interrupted.get(key, {})
        # Without an id, a table cannot be told from an earlier one of its name.
        now = signs.of(table) if "id" in table and not table.get("browse_only") else {}
        if unfinished.get("signs") == now and _read_at(unfinished) > _read_at(before):
            resumed[key] = unfinished
        elif (
            not (settings.full or signs.doubt)
            and before.get("signs") == now
            and timedelta() <= clock - _read_at(before) < longest
            and not _is_written_unseen(before)
            and not _was_being_written(before, clock)
        ):
            unchanged.append(key)
        else:
            changed.append(key)
            expired += before.get("signs") == now and clock - _read_at(before) >= longest
    # Upkeep leaves no sign, so those that were described longest ago take turns. To expire is to have one.
    time_left = [_read_at(earlier[key]) + longest - clock for key in unchanged]
    turns = max(0, settings.rotation_tables - len(resumed) - expired, _due(time_left, len(tables), longest))
    reused = resumed | {key: earlier[key] for key in unchanged[turns:]}
    remark = None
    if reused:
        origin = f", {len(resumed):,} of them from an interrupted scan" if resumed else ""
        remark = (
            f"{len(reused):,} of {len(tables):,} descriptions were reused{origin}; the oldest is of "
            f"{min(map(_read_at, reused.values())):%Y-%m-%d %H:%M} UTC. --full reads all again"
        )
    elif signs.doubt and earlier and not settings.full:
        remark = f"changes cannot be found, as {signs.doubt}, so every table was described"
    return Choice(changed + unchanged[:turns], reused, remark)


def _due(time_left: Sequence[timedelta], total: int, longest: timedelta) -> int:
    """How many of the oldest must go now, for the rest to be in time at a pace of `total` in `longest`."""
    return max((place - ceil(total * left / longest) for place, left in enumerate(time_left, 1)), default=0)


def _is_written_unseen(record: Record) -> bool:
    """It was written lately, and lineage did not tell. So it will not tell of the next write either."""
    # Without a history, any change may have been a write.
    history = record.get("history") or {"last_unknown": record.get("detail", {}).get("modified")}
    written = max(_time(history.get("last_write")), _time(history.get("last_unknown")))
    return written > max(_last_event(record) + _LONGEST_WRITE, _read_at(record) - _RECENTLY)


def _was_being_written(record: Record, clock: datetime) -> bool:
    """Lineage told of a write whose commit was not there yet. It is looked for once, when it must be."""
    event = _last_event(record)
    is_committed = _time(record.get("history", {}).get("last_write")) >= event
    return not is_committed and _read_at(record) < event + _LONGEST_WRITE <= clock


def _last_event(record: Record) -> datetime:
    return _NEVER + timedelta(milliseconds=record["signs"]["writes"][0])


def _read_at(record: Record) -> datetime:
    return _time(record.get("tried_at"))


def _time(text: str | None) -> datetime:
    return datetime.fromisoformat(text) if text else _NEVER
