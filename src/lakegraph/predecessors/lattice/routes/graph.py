"""Lattice's graph, search, impact, health, cost and export."""

from contextlib import suppress
from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from lakegraph.answers.canvas.asset_map import AssetMap, Edge, Stats, annotation_fields
from lakegraph.answers.canvas.nodes import Node
from lakegraph.exports.asset_json import asset_json
from lakegraph.exports.formats import ExportFormat
from lakegraph.model.errors import NoSnapshot
from lakegraph.predecessors.lattice.answers import (
    ColumnSource,
    Health,
    NodeImpact,
    column_sources,
    node_impact,
)
from lakegraph.predecessors.lattice.cost import DbuOverlay
from lakegraph.predecessors.lattice.routes.estate import LatestAnswers
from lakegraph.predecessors.lattice.routes.routing import lattice_routes
from lakegraph.server.routes.export import download
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.exporting import encoded


@dataclass(frozen=True)
class NodesAndEdges:
    nodes: list[Node]
    edges: list[Edge]
    stats: Stats
    incomplete_sources: list[str]


@dataclass(frozen=True)
class NodeDetail:
    node: Node
    edges: list[Edge]
    column_lineage: list[ColumnSource]


@dataclass(frozen=True)
class Descendants:
    descendants: list[str]


@dataclass(frozen=True)
class NodesFound:
    results: list[Node]
    count: int


def router(latest: LatestAnswers) -> APIRouter:
    routes = lattice_routes()

    @routes.get("/graph", summary="All nodes and edges", response_model=NodesAndEdges)
    @queued("answer")
    def get_graph() -> Response:
        """Empty until the first scan."""
        with suppress(NoSnapshot):
            return Response(latest.now()[0].document, media_type="application/json")
        return Response("".join(asset_json(AssetMap({}, [], []))), media_type="application/json")

    @routes.get("/export", summary="All nodes and edges with annotations", response_model=NodesAndEdges)
    @queued("report")
    def export_graph() -> Response:
        estate, store = latest.now()
        return download(
            encoded(asset_json(estate.graph.map.annotated(store))), "lattice_graph", ExportFormat.JSON
        )

    @routes.get("/nodes/{id:path}/descendants", summary="The fqns of all that a node contains")
    @queued("answer")
    def get_descendants(id: str) -> Descendants:
        graph = latest.now()[0].graph
        return Descendants(list(graph.descendants(graph.by_iri[graph.iri_of(id)]["id"])))

    @routes.get("/nodes/{id:path}", summary="A node with its edges and column lineage")
    @queued("answer")
    def get_node(id: str) -> NodeDetail:
        estate, store = latest.now()
        graph = estate.graph
        node = graph.by_iri[iri := graph.iri_of(id)]
        said = dict(annotation_fields(store)).get(iri, {})
        return NodeDetail(node | said, graph.edges_of(node["id"]), column_sources(store, iri))

    @routes.get("/impact", summary="What a node contains, and what needs it")
    @queued("answer")
    def get_node_impact(node_id: str) -> NodeImpact:
        with suppress(NoSnapshot):
            estate, store = latest.now()
            return node_impact(store, estate.graph, estate.blind_spots, node_id)
        return NodeImpact()

    @routes.get(
        "/search", summary="Nodes whose name, fqn, comment or owner holds a text", response_model=NodesFound
    )
    @queued("answer")
    def search_nodes(q: str = "", type: str | None = None) -> Response:
        found = []
        with suppress(NoSnapshot):
            found = latest.now()[0].graph.search(q, type)
        return JSONResponse({"results": found, "count": len(found)})

    @routes.get("/health", summary="Orphaned and unowned tables and views")
    @queued("answer")
    def get_health() -> Health:
        with suppress(NoSnapshot):
            return latest.now()[0].health
        return Health()

    @routes.get("/cost", summary="DBUs by node")
    @queued("answer")
    def get_dbus() -> DbuOverlay:
        with suppress(NoSnapshot):
            return latest.now()[0].cost
        return DbuOverlay()

    return routes
