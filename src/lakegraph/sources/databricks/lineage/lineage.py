"""Table and column lineage.

The edges of the whole metastore are read, as there are only as many as its assets have. Those within reach
of the scope are kept, and an asset whose lineage goes on beyond them gets a gap that says so.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product
from sys import intern

from lakegraph.memory import with_shared_strings
from lakegraph.model.iris import METASTORE_KINDS, column_of, hashed
from lakegraph.model.names import parse_name, split_name
from lakegraph.model.storage_paths import normal_path
from lakegraph.model.vocab import LG, TRUE, Term, Triple, literal
from lakegraph.sources.databricks.catalog.locations import locations
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.describe import (
    age_in_days,
    console,
    describe,
    instant,
    properties,
    storage_path,
)
from lakegraph.sources.databricks.lineage.holes import is_steady
from lakegraph.sources.databricks.lineage.identities import identities
from lakegraph.sources.databricks.lineage.lineage_sql import SOURCE, TARGET, LineageTable, end
from lakegraph.sources.databricks.lineage.rebuilds import is_of_earlier_table, rebuilt_since
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.folding import merged
from lakegraph.sources.databricks.system.incremental import incremental_rows
from lakegraph.sources.databricks.system.system_tables import select_grant
from lakegraph.sources.describe import evidenced, gap_triples
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

TABLE_LINEAGE_TABLE = "system.access.table_lineage"
COLUMN_LINEAGE_TABLE = "system.access.column_lineage"
# Legacy dashboards and BI tools read too, but are no assets.
ENTITY_KINDS = {
    "JOB": "job",
    "PIPELINE": "pipeline",
    "NOTEBOOK": "notebook",
    "DASHBOARD_V3": "dashboard",
    "GENIE_SPACE": "genie",
    "ALERT": "alert",
    "DBSQL_QUERY": "query",
}
_NEVER_WRITE = ("dashboard", "genie")
_ASKERS = (*_NEVER_WRITE, "alert", "query")
# Stands for the writer of what no asset wrote. It shows whether a table is rebuilt, and gives no edge.
_PERSON = "person"
PAUSE_PROPERTIES = {
    "pauses": LG.pauseCount,
    "mean_pause": LG.meanPauseDays,
    "longest_pause": LG.longestPauseDays,
}
_CUT = "what it feeds goes on outside the graph: widen the scope, or raise LAKEGRAPH_LINEAGE_DEPTH"

# A node is a kind and then a name. For work the name is a workspace id and then its own id.
Node = tuple[str, ...]


def named_node(reading: WorkspaceReading, name: str) -> Node:
    parts = (parse_name if "`" in name else split_name)(name)
    return ("relation", *map(intern, identities(reading).table_of(parts)))


def data_nodes(reading: WorkspaceReading, row: Json, side: str) -> list[Node]:
    """A path can be in several tables, of which the innermost comes first."""
    if name := row[f"{side}_table"]:
        return [named_node(reading, name)]
    return [tuple(owner) for owner in locations(reading).owners_of(row[f"{side}_location"])]


def data_node(reading: WorkspaceReading, row: Json, side: str) -> Node:
    return data_nodes(reading, row, side)[0]


def _flows(reading: WorkspaceReading, row: Json) -> Iterator[tuple[Node, Node]]:
    sources, targets = data_nodes(reading, row, "source"), data_nodes(reading, row, "target")
    return (flow for flow in product(sources, targets) if flow[0] not in targets)


def node_iri(node: Node | list[str], context: Context) -> Term:
    kind, *name = node
    if kind in METASTORE_KINDS:
        return context.iris.of(kind, *name)
    return context.iris.of(kind, name[1], workspace_id=name[0])


def pauses(row: Json) -> Record:
    return fields(
        pauses=row.get("pause_count") or None,
        mean_pause=row.get("mean_pause"),
        longest_pause=row.get("longest_pause"),
    )


def _edge(row: Json, variety: str, start: Node, finish: Node, **more: object) -> Record:
    # Several paths can lead to one table, and each has its own dates.
    paths = [normal_path(path) for path in (row.get("source_location"), row.get("target_location")) if path]
    return fields(
        key=[variety, "/".join(start), "/".join(finish), *paths, *map(str, more.values())],
        start=start,
        end=finish,
        first=row["first_seen"],
        last=row["last_seen"],
        events=row["event_count"],
        days=row["day_count"] if variety == "write" else None,
        resumed=row["resumed"],
        to_path=bool(row.get("target_location")) or None,
        **pauses(row),
        **more,
    )


def _table_edges(reading: WorkspaceReading) -> Iterator[Record]:
    table = LineageTable.probed(reading, TABLE_LINEAGE_TABLE)
    entity = table.entity()
    by_asset = f"{entity['entity_kind']} IN ({', '.join(repr(kind) for kind in ENTITY_KINDS)})"
    by_hand = f"{entity['entity_key']} IS NULL AND {SOURCE} IS NULL"
    writer = entity | {"writer_login": f"CASE WHEN {by_hand} THEN created_by END"}
    # A stream or a MERGE lists its own target as a source, which is no dependency.
    statements = {
        "flow": table.edges(end("source") | end("target"), f"{SOURCE} <> {TARGET}"),
        "read": table.edges(entity | end("source"), f"{by_asset} AND {SOURCE} <> coalesce({TARGET}, '')"),
        "write": table.edges(writer | end("target"), f"({by_asset} OR {by_hand}) AND {TARGET} IS NOT NULL"),
    }
    # All rows come first, so that no session is held while a path waits for the tables to be listed.
    results = {
        variety: [
            *map(
                with_shared_strings,
                incremental_rows(reading, f"{variety}_edges", sql, table.parameters, table.name),
            )
        ]
        for variety, sql in statements.items()
    }
    for row in results.pop("flow"):
        for source, target in _flows(reading, row):
            yield _edge(row, "flow", source, target)
    for variety, rows in results.items():
        for row in rows:
            work: Node = (
                ENTITY_KINDS.get(row["entity_kind"], ""),
                row["entity_workspace"],
                row["entity_key"],
            )
            if row.get("writer_login"):
                work = (_PERSON, row["writer_login"])
            if all(work) and not (variety == "write" and work[0] in _NEVER_WRITE):
                for node in data_nodes(reading, row, "source" if variety == "read" else "target"):
                    yield _edge(row, variety, work, node)


def _dated(reading: WorkspaceReading, edge: Record, since: Mapping[Key, int]) -> Record:
    return edge | {"is_past": True} if is_of_earlier_table(edge, identities(reading).tables, since) else edge


def _within_reach(reading: WorkspaceReading, edges: list[Record]) -> set[Node]:
    scope = reading.plan.all_scopes
    nodes = {node for edge in edges for node in (edge["start"], edge["end"]) if node[0] in METASTORE_KINDS}
    seeds = {node for node in nodes if scope.covers(() if node[0] == "path" else node[1:])}
    if outside := nodes - seeds:
        # What only this one scan excludes stays in the graph, and so must its lineage.
        for source, kind in (("tables", "relation"), ("volumes", "volume")):
            seeds |= outside & {(kind, *record["key"]) for record in reading.after(source).records()}
    reached = set(seeds)
    for here, there in (("start", "end"), ("end", "start")):
        neighbours = defaultdict(set)
        for edge in edges:
            if edge["key"][0] == "flow":
                neighbours[edge[here]].add(edge[there])
        seen, frontier = set(seeds), seeds
        for _ in range(reading.plan.settings.lineage_depth):
            frontier = {neighbour for node in frontier for neighbour in neighbours[node]} - seen
            if not frontier:
                break
            seen |= frontier
        reached |= seen
    return reached


def _add_up_to_cap(reading: WorkspaceReading, part: Part, records: Iterable[Record]) -> None:
    remaining = iter(records)
    cap = reading.plan.settings.lineage_query_limit
    for record in islice(remaining, cap):
        part.add(record)
    if cap is not None and next(remaining, None):
        part.capped(cap, "lineage_query_limit")


def fetch_table_lineage(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, TABLE_LINEAGE_TABLE)) as part:
        edges = merged(_table_edges(reading))
        since = rebuilt_since(edges, identities(reading).tables)
        for key, first in since.items():
            part.add({"key": ["since", "/".join(key)], "table": key, "since": first})
        edges = [_dated(reading, edge, since) for edge in edges if edge["start"][0] != _PERSON]
        reached = _within_reach(reading, edges)
        kept, cut = [], set()
        for edge in edges:
            start, finish = edge["start"], edge["end"]
            if finish in reached and (start in reached or edge["key"][0] != "flow"):
                kept.append(edge)
            elif edge["key"][0] != "read":
                cut.add(start)
        in_graph = reached | {edge["start"] for edge in kept}
        for node in cut & in_graph:
            part.add({"key": ["cut", "/".join(node)], "node": node})
        _add_up_to_cap(reading, part, sorted(kept, key=lambda edge: -edge["last"]))


def fetch_column_lineage(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, COLUMN_LINEAGE_TABLE)) as part:
        table = LineageTable.probed(reading, COLUMN_LINEAGE_TABLE)
        columns = {f"{side}_column": f"lower({side}_column_name)" for side in ("source", "target")}
        present = " AND ".join(f"{expression} IS NOT NULL" for expression in columns.values())
        statement = table.edges(
            end("source") | end("target") | columns, f"{present} AND {SOURCE} <> {TARGET}"
        )
        of_tables = reading.after("table_lineage").records()
        walked = {(tuple(r["start"]), tuple(r["end"])) for r in of_tables if "end" in r}
        since = {tuple(r["table"]): r["since"] for r in of_tables if "since" in r}
        has_other_names = {(tuple(r["start"]), tuple(r["end"])) for r in of_tables if "is_merged" in r}
        covers = reading.plan.all_scopes.covers
        identities(reading)  # Waited for before a session is held.

        def edges() -> Iterator[Record]:
            deferred = []  # Only these can have a second row, and there may be too many to hold them all.
            for row in incremental_rows(reading, "column_edges", statement, table.parameters, table.name):
                names = {"start_column": row["source_column"], "end_column": row["target_column"]}
                for source, target in _flows(reading, row):
                    is_near = (source, target) in walked or covers(source[1:]) or covers(target[1:])
                    if is_near and source[0] == target[0] == "relation":
                        edge = _edge(row, "flow", source, target, **names)
                        if (source, target) in has_other_names:
                            deferred.append(edge)
                        else:
                            yield _dated(reading, edge, since)
            yield from (_dated(reading, edge, since) for edge in merged(deferred))

        _add_up_to_cap(reading, part, edges())


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    variety = record["key"][0]
    if variety == "cut":
        yield from gap_triples(node_iri(record["node"], context), "table_lineage", "lineage-cut", _CUT)
        return
    if variety == "since":
        yield context.iris.of("relation", *record["table"]), LG.existsSince, instant(record["since"])
        return
    start, finish = node_iri(record["start"], context), node_iri(record["end"], context)
    if "start_column" in record:
        start, finish = column_of(start, record["start_column"]), column_of(finish, record["end_column"])
    for asset, node in ((start, record["start"]), (finish, record["end"])):
        yield from known_only_from_lineage(asset, node, context)
    if variety == "flow":
        predicate = LG.feedsInto
    elif variety == "write":
        predicate = LG.writesTo
    else:
        predicate = LG.queries if record["start"][0] in _ASKERS else LG.readsFrom
    evidence = hashed("evidence", context.iris.metastore_id, *record["key"])
    yield from evidenced(evidence, start, predicate, finish, "observed")
    yield from properties(evidence, record, events=LG.eventCount, days=LG.dayCount, **PAUSE_PROPERTIES)
    if is_steady(record):
        yield evidence, LG.isSteady, TRUE
    if "is_past" in record:
        yield evidence, LG.isOfEarlierTable, TRUE
    yield evidence, LG.firstSeen, instant(record["first"])
    yield evidence, LG.lastSeen, instant(record["last"])
    yield evidence, LG.ageDays, literal(age_in_days(record["last"], context))


def known_only_from_lineage(asset: Term, node: list[str], context: Context) -> Iterator[Triple]:
    """No API lists paths, or finds a notebook by its id."""
    if node[0] == "path":
        yield from storage_path(asset, node[1])
    elif node[0] == "notebook" and node[1] == context.identity.workspace_id:
        notebook = {"key": node[2:], "id": node[2], "name": context.names.get(asset, f"notebook {node[2]}")}
        yield from describe(
            asset, "Notebook", notebook, context, console(context, "editor/notebooks", node[2])
        )


TABLE_LINEAGE = WorkspaceSource("table_lineage", fetch_table_lineage, to_triples, sees=(LG.ReadOnCompute,))
COLUMN_LINEAGE = WorkspaceSource("column_lineage", fetch_column_lineage, to_triples, annotates=True)
