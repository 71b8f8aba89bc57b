"""Who reads each table, and when it was last written."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.describe import age_in_days, instant, properties
from lakegraph.connectors.lineage import (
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
from lakegraph.connectors.locations import locations, normal_path
from lakegraph.connectors.reading import Reading
from lakegraph.connectors.renames import former_names
from lakegraph.connectors.system_tables import select_grant
from lakegraph.connectors.use_sql import Events
from lakegraph.databricks.rest import Json
from lakegraph.graph.iris import hashed
from lakegraph.graph.vocab import LG, TYPE, Term, Triple, literal, text
from lakegraph.memory import with_shared_strings
from lakegraph.store.records import Record, key_of

_OTHER_READERS = {"DBSQL_QUERY": "saved query", "DBSQL_DASHBOARD": "legacy dashboard", "ALERT": "alert"}
_MAY_BE_OURS = "its only reads may be lakegraph's own, and query history is needed to tell"


def reader_of(row: Json) -> Record:
    """`reader` tells readers apart; `asset` is there if the reader is one."""
    kind, id_, workspace = row["entity_kind"], row["entity_key"], row["entity_workspace"]
    if id_ and workspace and kind in ENTITY_KINDS:
        asset = [ENTITY_KINDS[kind], workspace, id_]
        return {"reader": "/".join(asset), "asset": asset}
    if id_:
        name = f"{_OTHER_READERS.get(kind, str(kind).lower())} {id_}"
    else:
        name = " with ".join(filter(None, [row["reader_login"] or "an unnamed reader", row["reader_client"]]))
    return fields(reader=name, workspace=workspace)


def _counts(reading: Reading, row: Json) -> Record:
    # Counts hold for the clock that they were made at, and are left out of any later graph.
    as_of = reading.plan.clock.isoformat()
    return {
        "last": row["last_seen"],
        "count_7d": row["count_7d"],
        "count_30d": row["count_30d"],
        "as_of": as_of,
    }


def nodes_in_graph(reading: Reading) -> set[Node]:
    nodes = {key_of(record) for record in reading.after("backfill").records()}
    for source, kind in (("tables", "relation"), ("vector_indexes", "relation"), ("volumes", "volume")):
        nodes |= {(kind, *record["key"]) for record in reading.after(source).records()}
    return nodes | {
        tuple(r[end]) for r in reading.after("table_lineage").records() for end in r.keys() & {"start", "end"}
    }


def fetch(reading: Reading) -> None:
    with reading.part(grant=select_grant(reading, TABLE_LINEAGE_TABLE)) as part:
        events = Events.probed(reading, TABLE_LINEAGE_TABLE)
        # All rows come first, so that no session is held while other sources are waited for.
        reads, by_anyone, writes, span = (
            [*map(with_shared_strings, events.rows(reading, statement))]
            for statement in (
                events.table_reads(),
                events.reads_by_anyone(),
                events.table_writes(),
                events.span(),
            )
        )
        if span and span[0]["first_seen"]:
            part.add({"key": ["span"], "first": span[0]["first_seen"], "last": span[0]["last_seen"]})
        in_graph = nodes_in_graph(reading)
        for record in _reads(reading, reads, by_anyone, in_graph):
            part.add(record)
        written: dict[Node, list[Record]] = defaultdict(list)
        for row in writes:
            written[data_node(reading, row, "target")].append(_counts(reading, row))
        for node in written.keys() & in_graph:
            part.add({"key": ["write", "/".join(node)], "node": node, **_added_up(written[node])})


def _reads(
    reading: Reading, reads: list[Json], by_anyone: list[Json], in_graph: set[Node]
) -> Iterator[Record]:
    window_start = (reading.plan.clock - timedelta(days=reading.plan.settings.window_days)).timestamp() * 1000
    tables, schemas = reading.after("tables"), reading.after("schemas")

    def is_unlisted(node: Node) -> bool:
        return node[0] == "relation" and node[1:3] in schemas.fresh_keys and tables.replaces(node[1:])

    renamed = {("relation", *name) for name in former_names(reading)}

    def still_counts(node: Node, row: Json) -> bool:
        """A steady reader of a table's old name may not have come to the new one yet."""
        return bool(row["last_seen"] >= window_start or (node in renamed and row["pause_count"] >= 2))

    for row in reads:
        node, reader = data_node(reading, row, "source"), reader_of(row)
        if ".".join(node[1:]) == row["written"]:
            continue
        if node in in_graph:
            yield _read(reading, row, node, reader, _MAY_BE_OURS if row["may_be_ours"] else None)
        elif is_unlisted(node) and still_counts(node, row) and not row["may_be_ours"]:
            yield _read(reading, row, node, reader) | {"is_unlisted": True}
        for below in locations(reading).under(node[1]) if node[0] == "path" else ():
            yield _read(
                reading, row, tuple(below), reader, f"the folder {node[1]}, which holds its files, is read"
            )
    # Only what no single reader accounts for: one that recurs on its own has been seen already.
    recurring = {(row["source_table"], row["source_location"]) for row in reads if row["pause_count"] >= 2}
    for row in by_anyone:
        is_news = row["pause_count"] >= 2 and (row["source_table"], row["source_location"]) not in recurring
        if not is_news or row["last_seen"] >= window_start:
            continue
        node = data_node(reading, row, "source")
        read = _read(reading, row | {"count_7d": 0, "count_30d": 0}, node, {"reader": "a changing reader"})
        if node in in_graph:
            yield read
        elif node in renamed and is_unlisted(node):
            yield read | {"is_unlisted": True}


def _read(reading: Reading, row: Json, node: Node, reader: Record, doubt: str | None = None) -> Record:
    path = normal_path(row["source_location"] or "")
    told_apart = filter(None, [path, row.get("entity_workspace"), row.get("written"), doubt])
    return fields(
        key=["read", "/".join(node), reader["reader"], *told_apart],
        node=node,
        doubt=doubt,
        by_path=bool(path) or None,
        **reader,
        **_counts(reading, row),
        **{name: row[name] for name in ("last_final", "last_direct", "last_indirect")},
        **pauses(row),
    )


def _added_up(counts: list[Record]) -> Record:
    totals = {name: sum(count[name] for count in counts) for name in ("count_7d", "count_30d")}
    return {**counts[0], **totals, "last": max(count["last"] for count in counts)}


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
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
    yield asset, LG.hasDoubtfulReader if "doubt" in record else LG.hasReader, read
    yield from properties(read, record, doubt=LG.doubt, by_path=LG.isByPath)
    if is_fresh and record.get("is_unlisted"):
        yield asset, LG.stub, text("not-visible")
    yield read, TYPE, LG.Read
    yield read, LG.readOf, asset
    yield from reader_triples(read, record, context)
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


def reader_triples(subject: Term, reader: Record, context: Context) -> Iterator[Triple]:
    yield subject, LG.readerName, text(reader["reader"])
    yield from properties(subject, reader, workspace=LG.workspaceId)
    if "asset" in reader:
        asset = node_iri(reader["asset"], context)
        yield subject, LG.readBy, asset
        yield from known_only_from_lineage(asset, reader["asset"], context)


TABLE_USE = Connector("table_use", fetch, to_triples, annotates=True)
