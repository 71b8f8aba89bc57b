"""Who reads each column, and when it was last written."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lakegraph.model.iris import column_of, hashed
from lakegraph.model.vocab import LG, Triple, literal
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.describe import age_in_days, instant
from lakegraph.sources.databricks.lineage.column_uses import column_use
from lakegraph.sources.databricks.lineage.lineage import COLUMN_LINEAGE_TABLE, Node, data_nodes, named_node
from lakegraph.sources.databricks.lineage.reads import nodes_in_graph, reader_of, reader_triples
from lakegraph.sources.databricks.lineage.use_sql import Events
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.system_tables import select_grant
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_MILLISECONDS_A_DAY = 86_400_000


def fetch(reading: WorkspaceReading) -> None:
    """One record for each table. A row is kept as a short list, as there are many."""
    with reading.part(grant=select_grant(reading, COLUMN_LINEAGE_TABLE)) as part:
        events = Events.probed(reading, COLUMN_LINEAGE_TABLE)
        in_graph = {node for node in nodes_in_graph(reading) if node[0] == "relation"}
        reads: dict[Node, dict[str, Record]] = defaultdict(dict)
        writes: dict[Node, dict[str, list[Any]]] = defaultdict(dict)
        for row in events.rows(reading, "column_reads", events.column_reads()):
            nodes = data_nodes(reading, row, "source")
            if row["may_be_ours"] or (row["written"] and named_node(reading, row["written"]) in nodes):
                continue
            for node in in_graph.intersection(nodes):
                reader = reader_of(row)
                entry = reads[node].setdefault(reader["reader"], {**reader, "columns": []})
                entry["columns"].append([*_column_row(row), row["is_direct"]])
        for row in events.rows(reading, "column_writes", events.column_writes()):
            for node in in_graph.intersection(data_nodes(reading, row, "target")):
                # A table may be written under several names and paths.
                name, last, count_7d, count_30d = _column_row(row)
                known = writes[node].get(name, [name, 0, 0, 0])
                writes[node][name] = [name, max(last, known[1]), count_7d + known[2], count_30d + known[3]]
        as_of, window = reading.plan.clock.isoformat(), reading.plan.settings.window_days
        for node in reads.keys() | writes.keys():
            readers = [reader for _, reader in sorted(reads.pop(node, {}).items())]
            part.add(
                {
                    "key": node[1:],
                    "as_of": as_of,
                    "window": window,
                    "readers": readers,
                    "writes": list(writes.pop(node, {}).values()),
                }
            )


def _column_row(row: Json) -> list[Any]:
    return [row["column_name"], row["last_seen"], row["count_7d"], row["count_30d"]]


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    table = context.iris.of("relation", *record["key"])
    is_fresh = record["as_of"] == context.clock.isoformat()
    window_start = context.clock.timestamp() * 1000 - record["window"] * _MILLISECONDS_A_DAY
    reads: dict[str, list[tuple[int, int, int, str]]] = defaultdict(list)
    for reader in record["readers"]:
        for name, last, count_7d, count_30d, _ in reader["columns"]:
            reads[name].append((last, count_7d, count_30d, reader["reader"]))
        if direct := [(name, last) for name, last, *_, is_direct in reader["columns"] if is_direct]:
            # What it read in the window, or else on its last occasion.
            latest = max(last for _, last in direct)
            since = min(window_start, latest - _MILLISECONDS_A_DAY)
            use = hashed("column-use", table, reader["reader"])
            yield from column_use(use, table, record["key"], [name for name, last in direct if last >= since])
            yield from reader_triples(use, reader, context)
            yield use, LG.ageDays, literal(age_in_days(latest, context))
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


COLUMN_USE = WorkspaceSource("column_use", fetch, to_triples, annotates=True)
