"""Tables that had another name, in an earlier scan or by query history. Lineage knows their past by it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from lakegraph.model.names import split_name, without_temporary_suffix
from lakegraph.model.vocab import LG, Triple, literal, text
from lakegraph.sources.databricks.catalog.object_facts import tables_before
from lakegraph.sources.databricks.catalog.recorded_renames import Rename, recorded_renames
from lakegraph.sources.databricks.catalog.successions import (
    is_succession,
    succession_records,
    succession_triples,
)
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.system_tables import millis_back
from lakegraph.sources.failure import Failure
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

# A table may be listed under neither name for a while: out of scope, hidden, or moved during a scan.
# Such a record has this and the id as its key, and is kept for the length of the window.
_MISSING = "missing"
# With a table's full name, the key of the renames that query history has for it.
_RECORDED = "recorded"


def _last_names(reading: WorkspaceReading) -> dict[str, list[Key]]:
    """For each id, its names in the latest scan that saw it. Older ones may have been carried forward."""
    sightings = defaultdict(list)
    for key, (id_, at) in tables_before(reading, with_backfilled=True).items():
        if id_:
            sightings[id_].append((at, key))
    return {id_: sorted(key for at, key in seen if at == max(seen)[0]) for id_, seen in sightings.items()}


def _renames_of(record: Record, key: Key) -> list[Rename]:
    """Those that an earlier scan noticed, as leading to the table's present name."""
    if "renames" in record:
        return [Rename(tuple(old), key, *more) for old, _, *more in record["renames"] if tuple(old) != key]
    if "former" not in record:
        return []
    at = int(datetime.fromisoformat(record["at"]).timestamp() * 1000)
    return [Rename(split_name(record["former"]), key, at, at, 1)]


def _add_those_seen(reading: WorkspaceReading, part: Part, tables: Mapping[Key, Record]) -> None:
    """A table keeps its id when it is renamed."""
    clock, window = reading.plan.clock, timedelta(days=reading.plan.settings.window_days)
    names, noticed, missed_at = _last_names(reading), {}, {}
    for record, _ in reading.ledger.earlier_records():
        rename = record
        if "last_name" in record:
            if record["id"] not in names:
                names[record["id"]], missed_at[record["id"]] = (
                    [tuple(record["last_name"])],
                    record["missed_at"],
                )
            rename = record["rename"]
        if "former" in rename:
            noticed[key_of(rename), rename["id"]] = rename
    fresh, now = reading.after("tables").fresh_keys, millis_back(reading, 0)
    for key, table in tables.items():
        id_ = table.get("id")
        if key in fresh and id_ in names and key not in names[id_]:
            former = names[id_][0]
            renames = [*_renames_of(noticed.get((former, id_), {}), key), Rename(former, key, now, now, 1)]
            part.add(
                {
                    "key": key,
                    "id": id_,
                    "former": ".".join(former),
                    "at": clock.isoformat(),
                    "renames": renames,
                }
            )
        elif (key, id_) in noticed:
            part.add(noticed[key, id_] | {"renames": _renames_of(noticed[key, id_], key)})
    for id_ in names.keys() - {table.get("id") for table in tables.values()}:
        name, since = names[id_][0], missed_at.get(id_, clock.isoformat())
        if clock - datetime.fromisoformat(since) <= window:
            missing = {"key": [_MISSING, id_], "id": id_, "last_name": name, "missed_at": since}
            part.add({**missing, "rename": noticed.get((name, id_), {})})


def _add_those_recorded(reading: WorkspaceReading, part: Part, tables: Mapping[Key, Record]) -> None:
    """Query history is not needed for safety: a name that is gone and was read raises its own doubt."""
    renames = list(_recorded_before(reading, tables))
    try:
        renames += recorded_renames(reading, tables)
    except Failure as failure:
        if failure.state != "skipped":
            part.remark = "query history could not be searched for renames"
    by_table: dict[Key, dict[Key, Rename]] = defaultdict(dict)
    for rename in renames:
        by_table[rename.new][rename.old] = rename
    for key, by_old in by_table.items():
        part.add(
            {
                "key": [_RECORDED, ".".join(key)],
                "id": tables[key].get("id"),
                "renames": sorted(by_old.values()),
            }
        )


def _recorded_before(reading: WorkspaceReading, tables: Mapping[Key, Record]) -> Iterator[Rename]:
    """They stay with a table's name, or follow its id if that name is gone."""
    since = millis_back(reading, reading.plan.settings.lookback_days)
    by_id = {table["id"]: key for key, table in tables.items() if "id" in table}
    for record, _ in reading.ledger.earlier_records():
        if record["key"][:-1] == [_RECORDED]:
            name = split_name(record["key"][1])
            key = name if name in tables else by_id.get(record["id"])
            yield from (
                rename for rename in (_renames_of(record, key) if key else ()) if rename.last >= since
            )


def fetch(reading: WorkspaceReading) -> None:
    tables = {key_of(table): table for table in reading.after("tables").records()}
    with reading.part() as part:
        _add_those_seen(reading, part, tables)
        for record in succession_records(reading):
            part.add(record)
        _add_those_recorded(reading, part, tables)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if is_succession(record):
        yield from succession_triples(record, context)
    elif "former" in record:
        table, former = context.iris.of("relation", *record["key"]), split_name(record["former"])
        if without_temporary_suffix(former) != key_of(record):
            yield table, LG.formerName, text(record["former"])
            yield table, LG.renameSeenAt, literal(datetime.fromisoformat(record["at"]))
    elif "renames" in record:
        # A swap gives a table no former name.
        for old, new, _, _, times in record["renames"]:
            if times == 1 and without_temporary_suffix(old) != tuple(new):
                yield context.iris.of("relation", *new), LG.formerName, text(".".join(old))


RENAMES = WorkspaceSource("renames", fetch, to_triples, annotates=True)
