"""The base of each shallow clone, whose files it reads for as long as it exists."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta

from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.catalog.known_tables import list_again
from lakegraph.sources.databricks.catalog.locations import locations
from lakegraph.sources.databricks.catalog.namespace import dependencies, get_securable
from lakegraph.sources.databricks.catalog.object_facts import known_assets
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.definitions import may_name_triples
from lakegraph.sources.databricks.describe import edges_to, moment
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.describe import gap_triples
from lakegraph.sources.failure import ODD_REPLY, Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

SOURCE = "shallow_clones"

# Unity Catalog clones only like to like, and never a shallow clone.
_BASE_TYPES = {"MANAGED_SHALLOW_CLONE": "MANAGED", "EXTERNAL_SHALLOW_CLONE": "EXTERNAL"}
_BASE_FORMATS = ("DELTA", "PARQUET", "ICEBERG")
_LONGEST_CLONING = timedelta(hours=1)
_UNKNOWN = "it is a shallow clone, and neither its Delta history nor lineage shows for certain of which table"


def is_clone(table: Record) -> bool:
    return table.get("table_type") in _BASE_TYPES


def flows_into(reading: WorkspaceReading, clones: Iterable[Key]) -> dict[Key, list[Record]]:
    flows: dict[Key, list[Record]] = {key: [] for key in clones}
    for record in reading.after("table_lineage").records():
        if record["key"][0] == "flow" and (target := tuple(record["end"][1:])) in flows:
            flows[target].append(record)
    return flows


def _from_history(reading: WorkspaceReading, history: Record) -> list[list[str]]:
    match history.get("cloned_from"):
        case ["path", path]:
            return [locations(reading).owner_of(path)]
        case ["relation", _, _, _] as table:
            return [table]
    return []


def _from_catalog(reading: WorkspaceReading, clone: Record) -> list[list[str]]:
    with suppress(Failure, *ODD_REPLY):
        return dependencies(get_securable(reading, "tables", key_of(clone)).get("view_dependencies") or {})
    return []


def _from_lineage(history: Record, flows: Sequence[Record]) -> list[list[str]]:
    """Only the cloning flows into a clone that was never written."""
    is_unwritten = history.get("extent") == "whole" and not (history.get("writes") or history.get("unknown"))
    return [flow["start"] for flow in flows if is_unwritten]


def likely_bases(clone: Record, flows: Sequence[Record]) -> list[list[str]]:
    """What flowed in as the clone was made. It may have been a first insert, and so rules nothing out."""
    created = moment(clone.get("created"))
    return [
        flow["start"]
        for flow in flows
        if created and (at := moment(flow["first"])) and abs(at - created) <= _LONGEST_CLONING
    ]


def could_be_base(table: Record, clone: Record, columns: Mapping[Key, set[str]]) -> bool:
    base_type = _BASE_TYPES[clone["table_type"]]
    if table.get("table_type", base_type) != base_type or not table.get("format", "DELTA").startswith(
        _BASE_FORMATS
    ):
        return False
    # Cloning again, with OR REPLACE, changes only the second of these.
    cloned = max(filter(None, (moment(clone.get("created")), moment(clone.get("updated")))), default=None)
    if cloned and (created := moment(table.get("created"))) and created > cloned:
        return False
    # Either may have gained, lost or renamed some columns since.
    ours, theirs = columns.get(key_of(clone), set()), columns.get(key_of(table), set())
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def column_names(reading: WorkspaceReading) -> dict[Key, set[str]]:
    names: dict[Key, set[str]] = {}

    def take(key: Key, item: Json) -> None:
        names[key] = {column["name"].lower() for column in item.get("columns") or ()}

    # A table whose columns are not known could be any clone's base.
    with suppress(Failure, *ODD_REPLY):
        list_again(reading, take, with_columns=True)
    return names


def fetch(reading: WorkspaceReading) -> None:
    tables = [table.record for table in known_assets(reading, relation="tables")["relation"].values()]
    clones = {key_of(table): table for table in tables if is_clone(table)}
    if not clones or reading.plan.is_probe:
        with reading.part():
            return
    histories = {
        key_of(r): r.get("history", {}) for r in reading.after("delta").records() if key_of(r) in clones
    }
    flows = flows_into(reading, clones)
    earlier = {key_of(record): record for record, _ in reading.ledger.earlier_records()}
    unknown: list[Record] = []
    with reading.part() as part:

        def find_base(clone: Record) -> None:
            key, history = key_of(clone), histories.get(key_of(clone), {})
            # The history forgets. What it once said holds until the clone is redefined.
            identity = fields(key=key, id=clone.get("id"), updated=clone.get("updated"))
            before = earlier.get(key, {})
            is_same = "id" in identity and all(before.get(n) == identity.get(n) for n in ("id", "updated"))
            bases = (
                _from_history(reading, history)
                or (before.get("bases") if is_same else None)
                or _from_catalog(reading, clone)
                or _from_lineage(history, flows[key])
            )
            if bases:
                part.add({**identity, "bases": bases})
            else:
                unknown.append(clone)

        reading.each(clones.values(), find_base)
        columns = column_names(reading) if unknown else {}
        for clone in unknown:
            likely = likely_bases(clone, flows[key_of(clone)])
            fitting = {key_of(table) for table in tables if could_be_base(table, clone, columns)}
            others = sorted(map(".".join, fitting - {tuple(base[1:]) for base in likely}))
            part.add(fields(key=clone["key"], bases=likely or None, may_name=others))


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    clone = context.iris.of("relation", *record["key"])
    yield from edges_to(clone, LG.derivedFrom, record.get("bases", ()), context)
    if record.get("may_name") or "bases" not in record:
        yield from gap_triples(clone, SOURCE, "unread", _UNKNOWN)
        yield from may_name_triples(clone, record)


SHALLOW_CLONES = WorkspaceSource(SOURCE, fetch, to_triples, kind="Table", annotates=True)
