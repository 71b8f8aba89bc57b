"""An ERD in Forge's shape."""

import math
from collections.abc import Collection

from lakegraph.answers.estate.diagram import Diagram, EdgeKind, ErdEdge, ErdTable
from lakegraph.answers.estate.report import EstateReport
from lakegraph.predecessors.forge.records import confidence_word
from lakegraph.predecessors.forge.shapes import (
    EdgeCounts,
    ErdGraph,
    ForgeEdge,
    ForgeNode,
    NodeColumn,
    Relationships,
)

_EDGE_TYPES = {EdgeKind.DECLARED: "fk", EdgeKind.IMPLICIT: "implicit", EdgeKind.LINEAGE: "lineage"}
_MOST_RELATIONSHIPS = 1_000
_CELL_WIDTH, _CELL_HEIGHT = 320, 280


def part_of(whole: Diagram, view: EstateReport, domain: str | None, kinds: Collection[EdgeKind]) -> Diagram:
    """Both ends of an edge must be in the view and in the domain."""
    wanted = (domain or "").strip().casefold()
    tables = {
        table.fqn: table
        for table in whole.tables
        if table.fqn in view.tables and wanted in ("", (table.domain or "").casefold())
    }
    flows = {(flow.source, flow.target) for flow in view.flows}
    edges = [
        edge
        for edge in whole.edges
        if edge.kind in kinds and edge.source in tables and edge.target in tables
        if edge.kind is not EdgeKind.LINEAGE or (edge.source, edge.target) in flows
    ]
    return Diagram(list(tables.values()), edges)


def erd_graph(diagram: Diagram, view: EstateReport, unread: list[str]) -> ErdGraph:
    across = math.isqrt(len(diagram.tables)) + 1
    movers = {(flow.source, flow.target): flow.entity_type for flow in view.flows}
    edges = [
        _edge(n, edge, movers.get((edge.source, edge.target))) for n, edge in enumerate(diagram.edges, 1)
    ]
    declared, implicit, lineage = (sum(edge.kind is kind for edge in diagram.edges) for kind in _EDGE_TYPES)
    return ErdGraph(
        nodes=[_node(table, *divmod(n, across)) for n, table in enumerate(diagram.tables)],
        edges=edges,
        domains=sorted(view.domains()),
        stats=EdgeCounts(fkCount=declared, implicitCount=implicit, lineageCount=lineage),
        metadataCoverage={"incompleteSources": unread},
    )


def relationships(graph: ErdGraph) -> Relationships:
    edges = graph["edges"]
    return Relationships(
        summary=graph["stats"],
        edges=edges[:_MOST_RELATIONSHIPS],
        truncated=len(edges) > _MOST_RELATIONSHIPS,
        metadataCoverage=graph["metadataCoverage"],
    )


def _node(table: ErdTable, row: int, place: int) -> ForgeNode:
    return ForgeNode(
        tableFqn=table.fqn,
        displayName=table.name,
        description=table.description,
        domain=table.domain,
        tier=table.tier,
        hasPII=table.has_pii,
        size=table.size_bytes,
        rowCount=table.rows,
        x=place * _CELL_WIDTH,
        y=row * _CELL_HEIGHT,
        columns=[
            NodeColumn(
                name=c.name,
                type=c.type,
                description=c.description,
                isPK=c.is_primary_key,
                isFK=c.is_foreign_key,
            )
            for c in table.columns
        ],
    )


def _edge(number: int, edge: ErdEdge, entity_type: str | None) -> ForgeEdge:
    kind = _EDGE_TYPES[edge.kind]
    made = ForgeEdge(id=f"{kind}-{number}", source=edge.source, target=edge.target, edgeType=kind, label=kind)
    if edge.kind is not EdgeKind.LINEAGE:
        own, referenced = ", ".join(edge.source_columns), ", ".join(edge.target_columns)
        made.update({"label": f"{own} → {referenced}", "sourceColumn": own, "targetColumn": referenced})
    elif entity_type:
        made.update({"label": entity_type, "entityType": entity_type})
    if edge.kind is EdgeKind.IMPLICIT:
        made["confidence"] = confidence_word(edge.confidence)
    return made
