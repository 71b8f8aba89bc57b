"""Who reads each table, and when it was last written."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from lakegraph.memory import with_shared_strings
from lakegraph.model.storage_paths import normal_path
from lakegraph.model.vocab import LG, TRUE, Triple, text
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.describe import instant, properties
from lakegraph.sources.databricks.lineage import doubtful_reads
from lakegraph.sources.databricks.lineage.holes import Stretch, has_stopped, latest_hole
from lakegraph.sources.databricks.lineage.identities import identities
from lakegraph.sources.databricks.lineage.lineage import (
    TABLE_LINEAGE_TABLE,
    Node,
    data_nodes,
    named_node,
    node_iri,
)
from lakegraph.sources.databricks.lineage.reads import (
    Doubt,
    counts,
    nodes_in_graph,
    read_record,
    read_triples,
    reader_of,
)
from lakegraph.sources.databricks.lineage.use_sql import Events
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.folding import merged
from lakegraph.sources.databricks.system.system_tables import days_back, millis_back, select_grant
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

SPAN = ["span"]
_SPAN_PROPERTIES = {
    "first": LG.eventsFrom,
    "last": LG.eventsUntil,
    "hole_first": LG.holeFrom,
    "hole_last": LG.holeUntil,
}


_MAY_BE_OURS = Doubt(
    "its only reads may be lakegraph's own, and query history is needed to tell",
    "Let the scanning identity read system.query.history, and scan again in a few hours.",
)


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, TABLE_LINEAGE_TABLE)) as part:
        events = Events.probed(reading, TABLE_LINEAGE_TABLE)
        # All rows come first, so that no session is held while other sources are waited for.
        settings = reading.plan.settings
        window = days_back(reading, min(settings.window_days, settings.lookback_days))
        reads, by_anyone, runners, writes, days = (
            [*map(with_shared_strings, rows)]
            for rows in (
                events.rows(reading, "table_reads", events.table_reads()),
                events.rows(reading, "reads_by_anyone", events.reads_by_anyone()),
                events.rows(reading, "runners", events.runners(), since=window),
                events.rows(reading, "table_writes", events.table_writes()),
                events.rows(reading, "days", events.days()),
            )
        )
        if days:
            part.add(_span(reading, [Stretch(day["first_seen"], day["last_seen"]) for day in days]))
        in_graph = nodes_in_graph(reading)
        for record in (*_reads(reading, reads, by_anyone, in_graph), *_runners(reading, runners, in_graph)):
            part.add(record)
        written: dict[Node, list[Record]] = defaultdict(list)
        for row in writes:
            for node in data_nodes(reading, row, "target"):
                written[node].append(counts(reading, row))
        for node in written.keys() & in_graph:
            part.add({"key": ["write", "/".join(node)], "node": node, **_added_up(written[node])})


def _span(reading: WorkspaceReading, days: list[Stretch]) -> Record:
    window = Stretch(millis_back(reading, reading.plan.settings.window_days), millis_back(reading, 0))
    span = {"key": SPAN, "first": min(day.first for day in days), "last": max(day.last for day in days)}
    hole = latest_hole(days, window)
    return span | {"hole_first": hole.first, "hole_last": hole.last} if hole else span


def span_of_all(scans: list[tuple[Record, datetime]]) -> Record:
    """Of several workspaces, each with its clock: the span that all share, and the latest hole in any.

    The graph has the oldest clock, by which a newer scan's lineage may not seem to have stopped.
    """
    spans = [
        span | {"hole_first": span["last"], "hole_last": int(clock.timestamp() * 1000)}
        if has_stopped(span["last"], clock)
        else span
        for span, clock in scans
    ]
    with_latest_hole = max(spans, key=lambda span: span.get("hole_last", 0))
    return with_latest_hole | {"first": max(s["first"] for s in spans), "last": min(s["last"] for s in spans)}


def _reads(
    reading: WorkspaceReading, rows: list[Json], by_anyone: list[Json], in_graph: set[Node]
) -> Iterator[Record]:
    window_start = millis_back(reading, reading.plan.settings.window_days)
    known, schemas = identities(reading), reading.after("schemas")
    reads, doubts = _by_each_reader(reading, rows)
    reads += _by_changing_readers(reading, by_anyone, reads, window_start)
    doubts += [doubt for read in reads for doubt in doubtful_reads.of_names_handed_on(reading, read)]
    doubts += doubtful_reads.of_vanished_names(reading, (read for read in reads if "doubt" not in read))
    doubts += doubtful_reads.of_earlier_tables(reading)
    unlisted: dict[str, set[str]] = defaultdict(set)
    for read in (*reads, *merged(doubts)):
        kind, name = read["node"][0], read["node"][1:]
        is_use = read["last"] >= window_start and "doubt" not in read
        if read["node"] in in_graph:
            # A scan that lists the table knows its other names and its files, and speaks before this one.
            yield read if kind != "relation" or name in known.tables else read | {"is_second_hand": True}
        elif kind == "relation" and known.has_vanished(name) and is_use:
            if name[:2] in schemas.fresh_keys:
                yield read | {"is_unlisted": True}
            elif name[0] != "hive_metastore":
                unlisted[name[0]].add(".".join(name))
    yield from ({"key": ["unlisted", catalog], "example": min(names)} for catalog, names in unlisted.items())


def _by_each_reader(reading: WorkspaceReading, rows: list[Json]) -> tuple[list[Record], list[Record]]:
    """The reads, and the doubts that they cast on tables whose files lie in the same place."""
    reads: list[Record] = []
    doubts: list[Record] = []
    for row in rows:
        nodes = data_nodes(reading, row, "source")
        if row["written"]:
            if (written := named_node(reading, row["written"])) in nodes:
                continue
            row = row | {"written": ".".join(written[1:])}
        doubt = _MAY_BE_OURS if row["may_be_ours"] else None
        reads += [read_record(reading, row, node, reader_of(row), doubt) for node in nodes]
        if not doubt:
            path = row["source_location"] and normal_path(row["source_location"])
            doubts += doubtful_reads.of_shared_files(reading, reads[-1], path)
    return merged(reads), doubts


def _by_changing_readers(
    reading: WorkspaceReading, rows: list[Json], reads: list[Record], window_start: int
) -> list[Record]:
    """Only what no single reader accounts for: one that recurs on its own has been seen already."""
    recurring = {(read["node"], "by_path" in read) for read in reads if read.get("pauses", 0) >= 2}
    together = merged(
        read_record(reading, row | {"count_7d": 0, "count_30d": 0}, node, {"reader": "a changing reader"})
        for row in rows
        for node in data_nodes(reading, row, "source")
    )
    steady = (read for read in together if read.get("pauses", 0) >= 2 and read["last"] < window_start)
    return [read for read in steady if (read["node"], "by_path" in read) not in recurring]


def _runners(reading: WorkspaceReading, rows: list[Json], in_graph: set[Node]) -> Iterator[Record]:
    window_start = millis_back(reading, reading.plan.settings.window_days)
    logins: dict[Node, set[str]] = defaultdict(set)
    for row in rows:
        for node in data_nodes(reading, row, "source") if row["last_seen"] >= window_start else ():
            logins[node].add(row["runner"])
    for node in logins.keys() & in_graph:
        yield {"key": ["runners", "/".join(node)], "node": node, "logins": sorted(logins[node])}


def _added_up(parts: list[Record]) -> Record:
    totals = {name: sum(count[name] for count in parts) for name in ("count_7d", "count_30d")}
    return {**parts[0], **totals, "last": max(count["last"] for count in parts)}


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if record["key"] == SPAN:
        coverage = context.iris.of("coverage", TABLE_USE.name)
        for name in record.keys() & _SPAN_PROPERTIES.keys():
            yield coverage, _SPAN_PROPERTIES[name], instant(record[name])
        if "last" in record and not has_stopped(record["last"], context.clock):
            yield coverage, LG.isStillRecorded, TRUE
    elif record["key"][0] == "write":
        asset = node_iri(record["node"], context)
        yield asset, LG.lastWriteEventAt, instant(record["last"])
        if record["as_of"] == context.clock.isoformat():
            yield from properties(asset, record, count_7d=LG.writeCount7d, count_30d=LG.writeCount30d)
    elif record["key"][0] == "unlisted":
        yield context.iris.of("coverage", TABLE_USE.name), LG.showsUnlistedTable, text(record["example"])
    elif record["key"][0] == "runners":
        for login in record["logins"]:
            yield node_iri(record["node"], context), LG.readerLogin, text(login)
    else:
        yield from read_triples(record, context)


TABLE_USE = WorkspaceSource("table_use", fetch, to_triples, annotates=True, sees=(LG.ReadOnCompute,))
