"""Impact, health and column lineage in Lattice's shapes, with our verdicts in them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pyoxigraph import Store

from lakegraph.answers.blind_spots import BlindSpots
from lakegraph.answers.canvas.nodes import fqn_of
from lakegraph.answers.impact.impact import impact
from lakegraph.model.iris import parse
from lakegraph.predecessors.lattice.graph import LatticeGraph
from lakegraph.sparql.catalogue import ask, load_query, rows

_HEALTH_TYPES = ("Table", "View")


@dataclass(frozen=True)
class NodeRef:
    id: str
    name: str
    type: str
    fqn: str


@dataclass(frozen=True)
class Consumer(NodeRef):
    certainty: str


@dataclass(frozen=True)
class NodeImpact:
    """No consumers does not mean unused: a person may read it, or lineage be hidden. `verdict` tells."""

    contains: list[NodeRef] = field(default_factory=list)
    consumers: list[Consumer] = field(default_factory=list)
    total: int = 0
    graph_available: bool = False
    verdict: str = "unknown"
    reason: str = "There is no scan yet."


@dataclass(frozen=True)
class Health:
    """`unknown_count` is of the tables and views whose use cannot be judged."""

    orphaned_count: int = 0
    unowned_count: int = 0
    orphaned: list[NodeRef] = field(default_factory=list)
    unowned: list[NodeRef] = field(default_factory=list)
    enrichment_available: bool = False
    unknown_count: int | None = None


@dataclass(frozen=True)
class ColumnSource:
    target_col: str
    source_table: str
    source_col: str


def node_impact(store: Store, graph: LatticeGraph, blind_spots: BlindSpots, id_: str) -> NodeImpact:
    found = impact(store, graph.iri_of(id_), blind_spots)
    certainty = {graph.by_iri[a.iri]["id"]: a.certainty for a in found.affected if a.iri in graph.by_iri}
    affected = _refs(graph, (each.iri for each in found.affected))
    consumers = [Consumer(**vars(ref), certainty=certainty[ref.id]) for ref in affected]
    contains = _refs(graph, (each.iri for each in found.contains))
    return NodeImpact(contains, consumers, len(contains) + len(consumers), True, found.verdict, found.reason)


def health(store: Store, graph: LatticeGraph, blind_spots: BlindSpots) -> Health:
    orphaned, unowned = (
        _refs(graph, {row["iri"] for row in ask(store, query) if row["type"] in _HEALTH_TYPES})
        for query in ("orphans", "unowned-assets")
    )
    unknown = sum(row["type"] in _HEALTH_TYPES for row in ask(store, "unjudged-tables"))
    return Health(len(orphaned), len(unowned), orphaned, unowned, blind_spots.sees_all_reads, unknown)


def column_sources(store: Store, iri: str) -> list[ColumnSource]:
    found = rows(store, load_query(Path(__file__).with_name("column-sources.rq")), table=iri)
    sources = ((row, parse(f"<{row['source']}>")) for row in found)
    return [
        ColumnSource(row["name"], fqn_of(ref._replace(key=ref.key[:3])), row["source_name"])
        for row, ref in sources
    ]


def _refs(graph: LatticeGraph, iris: Iterable[str]) -> list[NodeRef]:
    nodes = (graph.by_iri[iri] for iri in iris if iri in graph.by_iri)
    refs = (NodeRef(node["id"], node["name"], node["type"], node["fqn"]) for node in nodes)
    return sorted(refs, key=lambda ref: (ref.type, ref.id))
