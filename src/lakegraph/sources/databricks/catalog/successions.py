"""Where each securable is now, after all the renames and re-creations that the scans have seen.

A succession goes with an id while that lasts, and then passes to whatever has the name that the id had last.
It is known by the first id, so its record does not grow however often a table is rebuilt.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from lakegraph.model.kinds import iri_word, listings_of
from lakegraph.model.names import without_temporary_suffix
from lakegraph.model.ontology import stated
from lakegraph.model.vocab import LG, TYPE, Triple, text
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

# With the kind and the first id, the key of a record.
SUCCESSION = "succession"
_LISTED_BY = {iri_word(kind): listings_of(kind)[0] for kind in ("Catalog", *stated("isHeldBy"))}


def succession_records(reading: WorkspaceReading) -> Iterator[Record]:
    """A securable that has had only its present id and name needs no record."""
    plan = reading.plan
    earlier = [record for record, _ in reading.ledger.earlier_records() if is_succession(record)]
    for kind, source in _LISTED_BY.items():
        listed = reading.after(source)
        # What was carried forward may since have moved to where this scan saw it, so the fresh come last.
        records = sorted(
            ((key_of(record), record.get("id")) for record in listed.records()),
            key=lambda pair: pair[0] in listed.fresh_keys,
        )
        ids, names = dict(records), {id_: name for name, id_ in records if id_}
        known = [record for record in earlier if record["key"][1] == kind]
        before = {name: id_ for name, (id_, _) in listed.earlier_ids().items() if id_}
        moved = [_moved(each, ids, names, plan.clock) for each in (*known, *_begun(kind, known, before))]
        moved += _begun(kind, moved, {name: id_ for id_, name in names.items()})
        eventful = {each["id"] for each in moved if _is_eventful(each)}
        for each in moved:
            if each["id"] in eventful and not _is_forgotten(each, reading):
                yield each


def is_succession(record: Record) -> bool:
    return len(record["key"]) == 3 and record["key"][0] == SUCCESSION and "name" in record


def without_names(record: Record) -> Record | None:
    """For what is excluded. Its ids alone lead a note back to a renamed table once that is read again."""
    if "was_renamed" not in record:
        return None
    return {"key": record["key"], "id": record["id"], "name": [], "was_renamed": True}


def _begun(kind: str, known: list[Record], ids: Mapping[Key, str]) -> list[Record]:
    """One for each id that none has yet."""
    followed = {each["id"] for each in known}
    first_ids = {each["key"][2] for each in known}
    first_names = {tuple(each["first_name"]) for each in known if "first_name" in each}
    begun = []
    for name, id_ in ids.items():
        if id_ in followed:
            continue
        # Its own id may have been left to a successor, as a backup's is in a swap.
        first_id = id_
        while first_id in first_ids:
            first_id += "+"
        first_ids.add(first_id)
        first_name = None if name in first_names else name
        begun.append(fields(key=[SUCCESSION, kind, first_id], id=id_, name=name, first_name=first_name))
    return begun


def _moved(
    record: Record, ids: Mapping[Key, str | None], names: Mapping[str, Key], clock: datetime
) -> Record:
    last = tuple(record["name"])
    now = names.get(record["id"])
    present = {field: value for field, value in record.items() if field != "missed_at"}
    is_swapped_out = now is not None and now != last and without_temporary_suffix(now) == last
    if last in ids and (now is None or is_swapped_out):
        return present | {"id": ids[last] or record["id"]}
    if now is None:
        return {"missed_at": clock.isoformat()} | record
    return present if now == last else present | {"name": now, "was_renamed": True}


def _is_eventful(record: Record) -> bool:
    return record["id"] != record["key"][2] or "was_renamed" in record or "missed_at" in record


def _is_forgotten(record: Record, reading: WorkspaceReading) -> bool:
    """One that was never renamed is still found by its name."""
    plan = reading.plan
    if "missed_at" not in record or "was_renamed" in record:
        return False
    gone_for = plan.clock - datetime.fromisoformat(record["missed_at"])
    return gone_for > timedelta(days=plan.settings.lookback_days)


def succession_triples(record: Record, context: Context) -> Iterator[Triple]:
    node = context.iris.of(*record["key"])
    yield node, TYPE, LG.Succession
    yield node, LG.firstId, text(record["key"][2])
    # Without a name, its notes would fall back to one that it has left.
    yield node, LG.latestName, text(".".join(record["name"]) or f"(excluded {record['key'][2]})")
    if "first_name" in record and "was_renamed" in record:
        yield node, LG.firstName, text(".".join(record["first_name"]))
