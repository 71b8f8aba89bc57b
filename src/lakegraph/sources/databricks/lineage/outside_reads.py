"""Reads by outside engines, with credentials from Unity Catalog."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from lakegraph.model.vocab import LG, TRUE, Triple
from lakegraph.sources.databricks.billing.usage import is_of_this_scan, stamped
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.describe import instant, moment, properties
from lakegraph.sources.databricks.lineage import outside_reads_sql as sql
from lakegraph.sources.databricks.lineage.holes import has_stopped
from lakegraph.sources.databricks.lineage.lineage import TABLE_LINEAGE_TABLE, Node, data_node
from lakegraph.sources.databricks.lineage.outside_reads_sql import EXPLAINED, TOO_RECENT
from lakegraph.sources.databricks.lineage.reads import (
    Doubt,
    nodes_in_graph,
    read_record,
    read_triples,
    reader_of,
)
from lakegraph.sources.databricks.lineage.use_sql import Events
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.folding import merged
from lakegraph.sources.databricks.system.incremental import incremental_rows
from lakegraph.sources.databricks.system.system_tables import (
    AUDIT_TABLE,
    HISTORY_TABLE,
    metastore_id,
    metastore_summary,
    millis_back,
    moments_of,
    select_grant,
)
from lakegraph.sources.databricks.system.tallies import span_of
from lakegraph.sources.failure import Failure
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

SOURCE = "outside_reads"
ACCESS = ["access"]
_MAY_ONLY_WRITE = Doubt(
    "an outside engine is given credentials both to read and to write it",
    "Ask whoever runs the outside engine whether it reads the table, or only writes it.",
)
_DOUBTS = {
    sql.MAY_BE_UPKEEP: Doubt(
        "credentials for it were given out during upkeep whose table is not known",
        "Ask those who were given credentials for it whether an outside engine reads it.",
    ),
    sql.MAY_BE_OURS: Doubt(
        "the scanning identity was given credentials for it, which may be for lakegraph's own statements",
        f"Let the scanning identity read {HISTORY_TABLE}, and scan again.",
    ),
    sql.OURS_TOO_RECENT: Doubt(
        "the scanning identity was given credentials for it in the last few hours",
        "Scan again in a few hours, once query history has caught up.",
    ),
}


def _allows_external_access(reading: WorkspaceReading) -> bool | None:
    try:
        allows = metastore_summary(reading).get("external_access_enabled")
    except Failure:
        return None
    return allows if isinstance(allows, bool) else None


def _unexplained(rows: list[Json]) -> list[Json]:
    """A credential that may be ahead of its lineage goes by the identity's earlier ones for that table."""
    explained = {(row["source_table"], row["reader_login"]) for row in rows if row["standing"] == EXPLAINED}
    return [
        row
        for row in rows
        if row["standing"] != EXPLAINED
        and not (row["standing"] == TOO_RECENT and (row["source_table"], row["reader_login"]) in explained)
    ]


def _just_described(reading: WorkspaceReading) -> set[Node]:
    """By a scan so recent that query history may still lack its statements."""
    lag_start = moment(moments_of(reading)["lag_start"])
    return {
        ("relation", *record["key"])
        for record, _ in reading.plan.readings["delta"].ledger.earlier_records()
        if lag_start and (tried := moment(record.get("tried_at"))) and tried >= lag_start
    }


def _read_the_log(reading: WorkspaceReading, part: Part) -> Record:
    """Returns the span of the log."""
    events = Events.probed(reading, TABLE_LINEAGE_TABLE)
    span = span_of(reading, AUDIT_TABLE)
    statement, parameters = sql.credentials(events), events.parameters | sql.PATTERNS
    rows = _unexplained(
        list(incremental_rows(reading, "credentials", statement, parameters, AUDIT_TABLE, *events.tables))
    )
    in_graph = nodes_in_graph(reading)
    by_id = {table.get("id"): ("relation", *table["key"]) for table in reading.after("tables").records()}
    described = _just_described(reading) if any(r["standing"] == sql.OURS_TOO_RECENT for r in rows) else set()
    reads = []
    for row in rows:
        node = by_id.get(row["table_id"] or "") or (row["source_table"] and data_node(reading, row, "source"))
        if row["standing"] == sql.OURS_TOO_RECENT and (
            node in described or row["first_seen"] >= millis_back(reading, 0)  # While this scan ran.
        ):
            continue
        if node in in_graph:
            doubt = _DOUBTS.get(row["standing"], _MAY_ONLY_WRITE if row["may_write"] else None)
            read = read_record(reading, row, node, reader_of(row), doubt)
            reads.append(
                read | {"key": [*read["key"], SOURCE, row["source_table"] or "", row["table_id"] or ""]}
            )
        elif not (row["source_table"] or row["table_id"]):
            part.cut_short(
                f"some credentials in {AUDIT_TABLE} name no table, so their reads cannot be placed"
            )
    for read in merged(reads):
        part.add(read)
    return span


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, AUDIT_TABLE, TABLE_LINEAGE_TABLE)) as part:
        metastore_id(reading)
        allows = _allows_external_access(reading)
        if allows is not None:
            part.add(stamped(reading, key=ACCESS, allows=allows))
        if allows is not False:
            part.add(stamped(reading, key=ACCESS, allows=allows, **_read_the_log(reading, part)))


def access_of_all(scans: list[tuple[Record, datetime]]) -> Record:
    """Of several workspaces: off only if it is off in all, and the span that all the other logs share."""
    open_ones = [record for record, _ in scans if record.get("allows") is not False]
    shared: Record = {}
    if not open_ones or any(record.get("allows") for record in open_ones):
        shared["allows"] = bool(open_ones)
    # The graph has the oldest clock, by which a newer scan's log may not seem to have stopped.
    if any("last" in record and has_stopped(record["last"], clock) for record, clock in scans):
        return shared
    with suppress(KeyError, ValueError):
        shared |= {"first": max(r["first"] for r in open_ones), "last": min(r["last"] for r in open_ones)}
    return shared


def access_triples(record: Record, context: Context) -> Iterator[Triple]:
    coverage = context.iris.of("coverage", SOURCE)
    yield from properties(coverage, record, allows=LG.allowsExternalAccess)
    if "first" in record:
        yield coverage, LG.auditFrom, instant(record["first"])
        yield coverage, LG.auditUntil, instant(record["last"])
        if not has_stopped(record["last"], context.clock):
            yield coverage, LG.isStillRecorded, TRUE


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if record["key"] != ACCESS:
        yield from read_triples(record, context, LG.OutsideEngine)
    elif is_of_this_scan(record, context):  # Access may have been turned on since an earlier scan.
        yield from access_triples(record, context)


OUTSIDE_READS = WorkspaceSource(SOURCE, fetch, to_triples, annotates=True)
