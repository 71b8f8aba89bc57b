"""Tables whose id had another name in an earlier scan. Lineage goes on knowing their past by that name."""

from collections.abc import Iterator
from datetime import datetime

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.reading import Reading
from lakegraph.graph.vocab import LG, Triple, literal, text
from lakegraph.store.records import Record, key_of


def fetch(reading: Reading) -> None:
    tables = reading.after("tables")
    with reading.part() as part:
        noticed = {(key_of(record), record["id"]): record for record, _ in reading.ledger.earlier_records()}
        before = {(key, id_) for key, (id_, _) in tables.earlier_ids().items() if id_}
        former_names = {id_: key for key, id_ in sorted(before)}
        for table in tables.records():
            key, id_ = key_of(table), table.get("id")
            if (key, id_) in noticed:
                part.add(noticed[key, id_])
            elif id_ in former_names and (key, id_) not in before:
                at = reading.plan.clock.isoformat()
                part.add({"key": key, "id": id_, "former": ".".join(former_names[id_]), "at": at})


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    table = context.iris.of("relation", *record["key"])
    yield table, LG.formerName, text(record["former"])
    yield table, LG.renameSeenAt, literal(datetime.fromisoformat(record["at"]))


RENAMES = Connector("renames", fetch, to_triples, annotates=True)
