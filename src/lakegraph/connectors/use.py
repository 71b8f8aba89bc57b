"""Who reads each table and column, and when each was last written."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.column_uses import column_use
from lakegraph.connectors.describe import age_in_days, instant, properties
from lakegraph.connectors.lineage import (
    COLUMN_LINEAGE_TABLE,
    ENTITY_KINDS,
    PAUSE_PROPERTIES,
    TABLE_LINEAGE_TABLE,
    Node,
    data_node,
    known_only_from_lineage,
    node_iri,
    pauses,
)
from lakegraph.connectors.listing import fields
from lakegraph.connectors.locations import normal_path
from lakegraph.connectors.reading import Reading
from lakegraph.connectors.system_tables import select_grant
from lakegraph.connectors.use_sql import Events
from lakegraph.databricks.rest import Json
from lakegraph.graph.iris import column_of, hashed
from lakegraph.graph.vocab import LG, TYPE, Term, Triple, literal, text
from lakegraph.store.records import Record, key_of

_OTHER_READERS = {"DBSQL_QUERY": "saved query", "DBSQL_DASHBOARD": "legacy dashboard", "ALERT": "alert"}
_MILLISECONDS_A_DAY = 86_400_000


def _reader(row: Json) -> Record:
    """`reader` tells readers apart; `asset` is there if the reader is one."""
    kind, id_, workspace = row["entity_kind"], row["entity_key"], row["entity_workspace"]
    if id_ and workspace and kind in ENTITY_KINDS:
        asset = [ENTITY_KINDS[kind], workspace, id_]
        return {"reader": "/".join(asset), "asset": asset}
    if id_:
        name = f"{_OTHER_READERS.get(kind, str(kind).lower())} {id_}"
    else:
        name = " with ".join(filter(None, [row["reader_login"] or "an unnamed reader", row["reader_client"]]))
    return fields(reader=name, workspace=workspace, may_be_ours=row["may_be_ours"] or None)


def _counts(reading: Reading, row: Json) -> Record:
    # Counts hold for the clock that they were made at, and are left out of any later graph.
    as_of = reading.plan.clock.isoformat()
    return {
        "last": row["last_seen"],
        "count_7d": row["count_7d"],
        "count_30d": row["count_30d"],
        "as_of": as_of,
    }


def _in_graph(reading: Reading) -> set[Node]:
    nodes = {key_of(record) for record in reading.after("backfill").records()}
    for source, kind in (("tables", "relation"), ("vector_indexes", "relation"), ("volumes", "volume")):
        nodes |= {(kind, *record["key"]) for record in reading.after(source).records()}
    return nodes | {
        tuple(r[end]) for r in reading.after("table_lineage").records() for end in r.keys() & {"start", "end"}
    }


def _run(reading: Reading, events: Events, statement: str) -> Iterator[Json]:
    return reading.rows(statement, events.parameters_of(statement))


def fetch_table_use(reading: Reading) -> None:
    with reading.part(grant=select_grant(reading, TABLE_LINEAGE_TABLE)) as part:
        events = Events.probed(reading, TABLE_LINEAGE_TABLE)
        reads = list(_run(reading, events, events.table_reads()))
        writes = list(_run(reading, events, events.table_writes()))
        for row in _run(reading, events, events.span()):
            if row["first_seen"]:
                part.add({"key": ["span"], "first": row["first_seen"], "last": row["last_seen"]})
        in_graph = _in_graph(reading)
        for row in reads:
            node = data_node(reading, row, "source")
            if node in in_graph and ".".join(node[1:]) != row["written"]:
                reader = _reader(row)
                told_apart = [row["entity_workspace"], row["written"], row["may_be_ours"] and "may be ours"]
                path = normal_path(row["source_location"] or "")
                key = ["read", "/".join(node), reader["reader"], path, *filter(None, told_apart)]
                times = {name: row[name] for name in ("last_final", "last_direct", "last_indirect")}
                part.add(
                    fields(key=key, node=node, **reader, **_counts(reading, row), **times, **pauses(row))
                )
        written: dict[Node, list[Record]] = defaultdict(list)
        for row in writes:
            written[data_node(reading, row, "target")].append(_counts(reading, row))
        for node in written.keys() & in_graph:
            part.add({"key": ["write", "/".join(node)], "node": node, **_added_up(written[node])})


def fetch_column_use(reading: Reading) -> None:
    """One record for each table. A row is kept as a short list, as there are many."""
    with reading.part(grant=select_grant(reading, COLUMN_LINEAGE_TABLE)) as part:
        events = Events.probed(reading, COLUMN_LINEAGE_TABLE)
        in_graph = _in_graph(reading)
        reads: dict[Node, dict[str, Record]] = defaultdict(dict)
        writes: dict[Node, list[list[Any]]] = defaultdict(list)
        for row in _run(reading, events, events.column_reads()):
            if (node := data_node(reading, row, "source")) in in_graph and not row["may_be_ours"]:
                reader = _reader(row)
                entry = reads[node].setdefault(reader["reader"], {**reader, "columns": []})
                entry["columns"].append([*_column_row(row), row["is_direct"]])
        for row in _run(reading, events, events.column_writes()):
            if (node := data_node(reading, row, "target")) in in_graph:
                writes[node].append(_column_row(row))
        as_of, window = reading.plan.clock.isoformat(), reading.plan.settings.window_days
        for node in reads.keys() | writes.keys():
            readers = [reader for _, reader in sorted(reads.pop(node, {}).items())]
            part.add(
                {
                    "key": node[1:],
                    "as_of": as_of,
                    "window": window,
                    "readers": readers,
                    "writes": writes.pop(node, []),
                }
            )


def _column_row(row: Json) -> list[Any]:
    return [row["column_name"], row["last_seen"], row["count_7d"], row["count_30d"]]


def _added_up(counts: list[Record]) -> Record:
    totals = {name: sum(count[name] for count in counts) for name in ("count_7d", "count_30d")}
    return {**counts[0], **totals, "last": max(count["last"] for count in counts)}


def table_use_triples(record: Record, context: Context) -> Iterator[Triple]:
    if record["key"] == ["span"]:
        coverage = context.iris.of("coverage", TABLE_USE.source)
        yield coverage, LG.eventsFrom, instant(record["first"])
        yield coverage, LG.eventsUntil, instant(record["last"])
        return
    asset = node_iri(record["node"], context)
    is_fresh = record["as_of"] == context.clock.isoformat()
    if record["key"][0] == "write":
        yield asset, LG.lastWriteEventAt, instant(record["last"])
        if is_fresh:
            yield from properties(asset, record, count_7d=LG.writeCount7d, count_30d=LG.writeCount30d)
        return
    read = hashed("read", context.iris.metastore_id, *record["key"])
    yield asset, LG.hasDoubtfulReader if record.get("may_be_ours") else LG.hasReader, read
    yield read, TYPE, LG.Read
    yield read, LG.readOf, asset
    yield from _who(read, record, context)
    yield read, LG.lastSeen, instant(record["last"])
    ages = {
        "last": LG.ageDays,
        "last_final": LG.finalReadAgeDays,
        "last_direct": LG.directReadAgeDays,
        "last_indirect": LG.indirectReadAgeDays,
    }
    for name, predicate in ages.items():
        if name in record:
            yield read, predicate, literal(age_in_days(record[name], context))
    yield from properties(read, record, **PAUSE_PROPERTIES)
    if is_fresh:
        yield from properties(read, record, count_7d=LG.readCount7d, count_30d=LG.readCount30d)


def column_use_triples(record: Record, context: Context) -> Iterator[Triple]:
    table = context.iris.of("relation", *record["key"])
    is_fresh = record["as_of"] == context.clock.isoformat()
    window_start = context.clock.timestamp() * 1000 - record["window"] * _MILLISECONDS_A_DAY
    reads: dict[str, list[tuple[int, int, int, str]]] = defaultdict(list)
    for reader in record["readers"]:
        for name, last, count_7d, count_30d, _ in reader["columns"]:
            reads[name].append((last, count_7d, count_30d, reader["reader"]))
        if direct := [(name, last) for name, last, *_, is_direct in reader["columns"] if is_direct]:
            # What it read in the window, or else on its last occasion.
            since = min(window_start, max(last for _, last in direct) - _MILLISECONDS_A_DAY)
            use = hashed("column-use", table, reader["reader"])
            yield from column_use(use, table, record["key"], [name for name, last in direct if last >= since])
            yield from _who(use, reader, context)
    for name, rows in reads.items():
        column = column_of(table, name)
        yield column, LG.lastReadAt, instant(max(row[0] for row in rows))
        if is_fresh:
            yield column, LG.readCount7d, literal(sum(row[1] for row in rows))
            yield column, LG.readCount30d, literal(sum(row[2] for row in rows))
            yield column, LG.readerCount, literal(len({row[3] for row in rows if row[2]}))
    for name, last, count_7d, count_30d in record["writes"]:
        column = column_of(table, name)
        yield column, LG.lastWriteEventAt, instant(last)
        if is_fresh:
            yield column, LG.writeCount7d, literal(count_7d)
            yield column, LG.writeCount30d, literal(count_30d)


def _who(subject: Term, reader: Record, context: Context) -> Iterator[Triple]:
    yield subject, LG.readerName, text(reader["reader"])
    yield from properties(subject, reader, workspace=LG.workspaceId)
    if "asset" in reader:
        asset = node_iri(reader["asset"], context)
        yield subject, LG.readBy, asset
        yield from known_only_from_lineage(asset, reader["asset"], context)


TABLE_USE = Connector("table_use", fetch_table_use, table_use_triples, annotates=True)
COLUMN_USE = Connector("column_use", fetch_column_use, column_use_triples, annotates=True)
