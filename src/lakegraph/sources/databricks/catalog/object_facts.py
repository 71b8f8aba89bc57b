"""For sources whose facts belong to one object, and must not outlive it or pass to its namesake."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.store.records import Key, Record, key_of

_BULKY = ("columns", "tasks", "used_columns")


class KnownAsset(NamedTuple):
    """An asset in the graph. It is fresh if this scan saw it."""

    record: Record
    is_fresh: bool


def known_assets(reading: WorkspaceReading, **sources: str) -> dict[str, dict[Key, KnownAsset]]:
    """For each kind of asset, those that its source listed or that were fetched by name."""
    found: dict[str, dict[Key, KnownAsset]] = {kind: {} for kind in sources}

    def take(kind: str, record: Record, is_fresh: bool) -> None:
        light = {name: value for name, value in record.items() if name not in _BULKY}
        found[kind].setdefault(key_of(record), KnownAsset(light, is_fresh))

    for kind, source in sources.items():
        listed = reading.after(source)
        for record in listed.records():
            take(kind, record, key_of(record) in listed.fresh_keys)
    backfill = reading.after("backfill")
    for record in backfill.records():
        if record["key"][0] in found and "found" in record:
            take(record["key"][0], record["found"], key_of(record) in backfill.fresh_keys)
    return found


def tables_before(
    reading: WorkspaceReading, *, with_backfilled: bool
) -> dict[Key, tuple[str | None, datetime]]:
    """The tables in the last scan's graph, each with its id and the time when it was seen."""
    backfilled = reading.plan.readings["backfill"].ledger.earlier_records() if with_backfilled else ()
    return {
        key_of(record["found"]): (record["found"].get("id"), at)
        for record, at in backfilled
        if record["key"][0] == "relation" and "found" in record
    } | reading.after("tables").earlier_ids()


@contextmanager
def keeping_facts_of(
    reading: WorkspaceReading, assets: Mapping[Key, KnownAsset]
) -> Iterator[dict[Key, Record]]:
    """However the reading inside ends, only the earlier records of these very assets carry forward.

    Yields those records.
    """
    earlier = {}
    for key, asset in assets.items():
        record = reading.ledger.filled_from_before(fields(key=key, id=asset.record.get("id")))
        reading.mark(key, replaces="carried_from" not in record)
        if "carried_from" in record:
            earlier[key] = record
    reading.ledger.keeps_only_marked = True
    yield earlier
