"""Queries that name a table and left no lineage: evidence of use beside lineage."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lakegraph.model.names import Name, endings, parse_name, split_name
from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.lineage.identities import identities
from lakegraph.sources.databricks.lineage.lineage import TABLE_LINEAGE_TABLE, Node
from lakegraph.sources.databricks.lineage.lineage_sql import LineageTable
from lakegraph.sources.databricks.lineage.reads import (
    Doubt,
    nodes_in_graph,
    read_record,
    read_triples,
    reader_of,
)
from lakegraph.sources.databricks.lineage.unlinked_reads_sql import (
    PATTERNS,
    REDACTED,
    names_read_by_work,
    unlinked_names,
)
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.dated import dated_rows
from lakegraph.sources.databricks.system.folding import folded
from lakegraph.sources.databricks.system.history_sql import History
from lakegraph.sources.databricks.system.system_tables import HISTORY_TABLE, moments_of, select_grant
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

SOURCE = "unlinked_reads"
_STEP = "Find the statements that name it in query history, and ask those who ran them."
_AWAITS_LINEAGE = Doubt(
    "a query of the last few hours may have read it, and its lineage has not arrived",
    "Scan again in a few hours, once lineage has caught up.",
)


def _doubt(row: Json, name: Name) -> Doubt:
    if row["is_fresh"]:
        return _AWAITS_LINEAGE
    if len(name) == 3:
        return Doubt("a query that left no lineage names it", _STEP)
    return Doubt(f"a query that left no lineage names {'.'.join(name)}, which may be this table", _STEP)


def _tables_by_name(reading: WorkspaceReading) -> dict[Name, set[Node]]:
    """By each name, full or partial, present or former, that can stand for them."""
    tables = defaultdict(set)
    former_names = identities(reading).former_names
    names = {node[1:]: node[1:] for node in nodes_in_graph(reading) if node[0] == "relation"}
    for name, table in (names | former_names).items():
        for ending in endings(name):
            tables[ending].add(("relation", *table))
    return tables


def _unlinked(reading: WorkspaceReading, lineage: LineageTable, history: History) -> Iterable[Json]:
    """Lineage has no statement ids from notebooks, jobs and pipelines on compute of their own.

    There a name is linked if the same one is known to have read a table whose name ends in it.
    """
    parameters = lineage.parameters | history.parameters | moments_of(reading) | PATTERNS
    parameters["since"] = parameters["window_date"]
    rows = list(dated_rows(reading, unlinked_names(lineage, history), parameters))
    known = set()
    if any(row["work"] for row in rows):
        known = {
            (read["work"], ending)
            for read in dated_rows(reading, names_read_by_work(lineage), parameters)
            for ending in endings(split_name(read["source_table"]))
        }
    return folded(row for row in rows if (row.pop("work"), parse_name(row["name"])) not in known)


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, HISTORY_TABLE, TABLE_LINEAGE_TABLE)) as part:
        history, lineage = History.probed(reading), LineageTable.probed(reading, TABLE_LINEAGE_TABLE)
        if "statement_id" not in lineage.columns:
            raise Failure("unavailable", f"{TABLE_LINEAGE_TABLE} has no statement_id")
        rows = _unlinked(reading, lineage, history)
        tables = _tables_by_name(reading)
        for row in rows:
            if row["name"] == REDACTED:
                part.limited(f"{HISTORY_TABLE} withholds the text of some statements that left no lineage")
                part.grant = None
            name = parse_name(row["name"])
            for node in tables.get(name, ()):
                read = read_record(reading, row, node, reader_of(row), _doubt(row, name))
                part.add(read | {"key": [*read["key"], SOURCE, row["name"]]})


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    return read_triples(record, context, LG.ReadWithoutLineage)


UNLINKED_READS = WorkspaceSource(SOURCE, fetch, to_triples, annotates=True)
