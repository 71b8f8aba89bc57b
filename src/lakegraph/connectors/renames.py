"""Tables whose id had another name in an earlier scan. Lineage goes on knowing their past by that name."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.held import held, tables_before
from lakegraph.connectors.reading import Reading
from lakegraph.graph.vocab import LG, Triple, literal, text
from lakegraph.names import split_name
from lakegraph.store.records import Key, Record, key_of

# A table may be listed under neither name for a while: out of scope, hidden, or moved during a scan.
# Such a record has this and the id as its key, and is kept for the length of the window.
_MISSING = "missing"


def _last_names(reading: Reading) -> dict[str, list[Key]]:
    """For each id, its names in the latest scan that saw it. Older ones may have been carried forward."""
    sightings = defaultdict(list)
    for key, (id_, at) in tables_before(reading, with_backfilled=True).items():
        if id_:
            sightings[id_].append((at, key))
    return {id_: sorted(key for at, key in seen if at == max(seen)[0]) for id_, seen in sightings.items()}


def fetch(reading: Reading) -> None:
    tables = held(reading, relation="tables")["relation"]
    clock, window = reading.plan.clock, timedelta(days=reading.plan.settings.window_days)
    with reading.part() as part:
        names, noticed, missed_at = _last_names(reading), {}, {}
        for record, _ in reading.ledger.earlier_records():
            rename = record
            if "last_name" in record:
                names.setdefault(record["id"], [tuple(record["last_name"])])
                missed_at[record["id"]] = record["missed_at"]
                rename = record["rename"]
            if rename:
                noticed[key_of(rename), rename["id"]] = rename
        for key, (table, is_fresh) in tables.items():
            id_ = table.get("id")
            if is_fresh and id_ in names and key not in names[id_]:
                part.add({"key": key, "id": id_, "former": ".".join(names[id_][0]), "at": clock.isoformat()})
            elif (key, id_) in noticed:
                part.add(noticed[key, id_])
        for id_ in names.keys() - {table.record.get("id") for table in tables.values()}:
            name, since = names[id_][0], missed_at.get(id_, clock.isoformat())
            if clock - datetime.fromisoformat(since) <= window:
                missing = {"key": [_MISSING, id_], "id": id_, "last_name": name, "missed_at": since}
                part.add({**missing, "rename": noticed.get((name, id_), {})})


def former_names(reading: Reading) -> set[Key]:
    return {split_name(r["former"]) for r in reading.after(RENAMES.source).records() if "former" in r}


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if "former" not in record:
        return
    table = context.iris.of("relation", *record["key"])
    yield table, LG.formerName, text(record["former"])
    yield table, LG.renameSeenAt, literal(datetime.fromisoformat(record["at"]))


RENAMES = Connector("renames", fetch, to_triples, annotates=True)
