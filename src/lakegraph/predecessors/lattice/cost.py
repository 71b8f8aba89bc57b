"""Lattice's cost overlay, in DBUs. A resource's DBUs are split as its bill is, and never multiplied."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pyoxigraph import Store

from lakegraph.answers.basis import coverage_gaps
from lakegraph.answers.canvas.node_types import TABLE_TYPES
from lakegraph.model.vocab import PREFIXES
from lakegraph.predecessors.lattice.graph import LatticeGraph
from lakegraph.sparql.catalogue import ask, load_query, rows

_MOST_TOP, _MOST_CONSUMERS = 10, 5


@dataclass(frozen=True)
class TopSpender:
    id: str
    name: str
    fqn: str
    total_dbu: float


@dataclass(frozen=True)
class DbuSummary:
    total_workspace_dbu_30d: float | None = None
    top_catalogs: list[TopSpender] = field(default_factory=list)
    top_schemas: list[TopSpender] = field(default_factory=list)
    top_tables: list[TopSpender] = field(default_factory=list)


@dataclass(frozen=True)
class DbuSource:
    id: str
    name: str
    dbu: float


@dataclass(frozen=True)
class NodeDbus:
    direct_dbu: float
    attributed_dbu: float
    total_dbu: float
    cost_rank_pct: float
    top_consumers: list[DbuSource]


@dataclass(frozen=True)
class DbuOverlay:
    """`nodes` has those with a known amount. `caveats` say why less is attributed than could be."""

    available: bool = False
    reason: str | None = "no_enrichment"
    summary: DbuSummary = field(default_factory=DbuSummary)
    nodes: dict[str, NodeDbus] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)


def dbu_overlay(store: Store, graph: LatticeGraph) -> DbuOverlay:
    caveats = sorted(row["value"] for row in ask(store, "map/values", property=PREFIXES["lg"] + "costCaveat"))
    if not ask(store, "cost/bill"):
        was_tried = any(gap.state != "skipped" for gap in coverage_gaps(store, "billing_usage"))
        return DbuOverlay(reason="no_billing_data" if was_tried else "no_enrichment", caveats=caveats)
    direct, allocated = (
        _dbus(store, "billedDbus"),
        _dbus(store, "allocatedDbus") | _dbus(store, "containedDbus"),
    )
    borne: dict[str, dict[str, float]] = defaultdict(dict)
    for row in rows(store, load_query(Path(__file__).with_name("dbu-shares.rq"))):
        borne[row["bearer"]][row["resource"]] = row["dbus"]
    # What is billed to a table itself is also its own share.
    totals = {
        iri: round(direct.get(iri, 0.0) + allocated.get(iri, 0.0) - borne.get(iri, {}).get(iri, 0.0), 4)
        for iri in direct.keys() | borne.keys()
        if iri in graph.by_iri
    }
    by_type = defaultdict(list)
    for iri in sorted(totals, key=lambda iri: (totals[iri], iri)):
        by_type[graph.by_iri[iri]["type"]].append(iri)
    nodes = {
        graph.by_iri[iri]["id"]: NodeDbus(
            direct_dbu=round(direct.get(iri, 0.0), 4),
            attributed_dbu=round(totals[iri] - round(direct.get(iri, 0.0), 4), 4),
            total_dbu=totals[iri],
            cost_rank_pct=round(place / (len(peers) - 1), 4) if len(peers) > 1 else 1.0,
            top_consumers=_largest(graph, borne.get(iri, {})),
        )
        for peers in by_type.values()
        for place, iri in enumerate(peers)
    }

    def top(*types: str) -> list[TopSpender]:
        iris = sorted((iri for type_ in types for iri in by_type[type_]), key=lambda iri: (-totals[iri], iri))
        found = ((graph.by_iri[iri], totals[iri]) for iri in iris[:_MOST_TOP])
        return [TopSpender(node["id"], node["name"], node["fqn"], total) for node, total in found]

    total = round(sum(direct.values(), 0.0), 4)
    summary = DbuSummary(total, top("Catalog", "ForeignCatalog"), top("Schema"), top(*TABLE_TYPES))
    return DbuOverlay(True, None, summary, nodes, caveats)


def _dbus(store: Store, name: str) -> dict[str, float]:
    return {
        row["asset"]: float(row["value"]) for row in ask(store, "map/values", property=PREFIXES["lg"] + name)
    }


def _largest(graph: LatticeGraph, sources: Mapping[str, float]) -> list[DbuSource]:
    iris = sorted(sources.keys() & graph.by_iri.keys(), key=lambda iri: (-sources[iri], iri))
    return [
        DbuSource(graph.by_iri[iri]["id"], graph.by_iri[iri]["name"], round(sources[iri], 4))
        for iri in iris[:_MOST_CONSUMERS]
    ]
