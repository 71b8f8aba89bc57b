"""Assets of every kind and the edges among them, as the flat objects of the JSON export."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from pyoxigraph import Store

from lakegraph.answers.basis import incomplete_sources
from lakegraph.answers.canvas.asset_table import AssetEdge, AssetTable
from lakegraph.answers.canvas.nodes import Node, NodeIdentity, Nodes, identities
from lakegraph.answers.selection import Selection
from lakegraph.sparql.catalogue import ask

_LINEAGE = ("feedsInto", "writesTo", "readsFrom")
_ASSETS_IN_A_BATCH = 1_000


@dataclass(frozen=True)
class Edge:
    id: str
    source: str
    target: str
    relationship: str
    label: str
    lineage: bool
    # False for lineage that was last seen before the window and is not due again.
    current: bool


@dataclass(frozen=True)
class Stats:
    node_count: int
    edge_count: int
    node_types: dict[str, int]


@dataclass(frozen=True)
class AssetMap:
    by_iri: dict[str, Node]
    edges: list[Edge]
    incomplete_sources: list[str]

    @property
    def nodes(self) -> Collection[Node]:
        return self.by_iri.values()

    def annotated(self, store: Store) -> "AssetMap":
        said = {
            iri: self.by_iri[iri] | field for iri, field in annotation_fields(store) if iri in self.by_iri
        }
        return replace(self, by_iri=self.by_iri | said)

    def stats(self) -> Stats:
        return Stats(len(self.nodes), len(self.edges), dict(Counter(node["type"] for node in self.nodes)))


@dataclass(frozen=True)
class AssetStream:
    nodes: Iterator[Node]
    edges: Iterator[Edge]
    incomplete_sources: list[str]


def asset_map(store: Store, table: AssetTable) -> AssetMap:
    """It holds nothing that people type, so it lasts for a whole scan."""
    edges, named = table.edges(leaving=True), identities(table)
    maker = Nodes(store, table, edges)
    nodes = {iri: maker.node(iri, identity) for iri, identity in named.items()}
    return AssetMap(nodes, list(_edges(edges, named)), incomplete_sources(store))


def streamed(store: Store, table: AssetTable) -> AssetStream:
    """The nodes and edges of `asset_map`, annotated, a batch at a time. Only names stay in memory."""
    named, said = identities(table), dict(annotation_fields(store))

    def batches() -> Iterator[AssetTable]:
        iris = iter(named)
        while batch := tuple(islice(iris, _ASSETS_IN_A_BATCH)):
            yield AssetTable(store, Selection(batch))

    def nodes() -> Iterator[Node]:
        for batch in batches():
            maker = Nodes(store, batch, batch.edges(leaving=True))
            yield from (maker.node(iri, named[iri]) | said.get(iri, {}) for iri in batch.iris)

    edges = (edge for batch in batches() for edge in _edges(batch.edges(leaving=True), named))
    return AssetStream(nodes(), edges, incomplete_sources(store))


def annotation_fields(store: Store) -> Iterator[tuple[str, Node]]:
    """By IRI, the field that an annotated node gains."""
    for row in ask(store, "annotations"):
        tags = sorted(row["tags"].replace(",", " ").split())
        yield row["iri"], {"annotations": {"tags": tags, "note": row["note"] or ""}}


def _edges(edges: Iterable[AssetEdge], named: Mapping[str, NodeIdentity]) -> Iterator[Edge]:
    taken = set()
    for edge in edges:
        if edge.target in named:
            source, target, name = named[edge.source].id, named[edge.target].id, edge.edge
            # A job that reads and writes one table has two edges to it.
            id_ = f"{source}--{target}" + f"--{name}" * ((source, target) in taken)
            taken.add((source, target))
            yield Edge(id_, source, target, name, _words(name), name in _LINEAGE, edge.current)


@cache
def _words(camel_case: str) -> str:
    return re.sub(r"(?=[A-Z])", " ", camel_case).lower()
