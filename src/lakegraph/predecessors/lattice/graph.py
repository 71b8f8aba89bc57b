"""The graph as Lattice's nodes and edges. It holds nothing that people type, so it lasts for a whole scan."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice

from pyoxigraph import Store

from lakegraph.answers.basis import coverage_gaps
from lakegraph.answers.canvas.asset_map import AssetMap, AssetStream, Edge, Node
from lakegraph.answers.canvas.asset_table import AssetEdge, AssetTable
from lakegraph.answers.selection import Selection
from lakegraph.model.errors import UnknownName
from lakegraph.predecessors.lattice.nodes import NodeIdentity, Nodes, identities
from lakegraph.sparql.catalogue import ask

_LINEAGE = ("feedsInto", "writesTo", "readsFrom")
_SEARCHED = ("name", "fqn", "comment", "owner")
_ASSETS_IN_A_BATCH = 1_000


class LatticeGraph:
    def __init__(self, store: Store, table: AssetTable) -> None:
        edges = table.edges(leaving=True)
        maker = Nodes(store, table, edges)
        named = identities(table)
        self.by_iri = {iri: maker.node(iri, identity) for iri, identity in named.items()}
        self._iris = {identity.id: iri for iri, identity in named.items()}
        self.map = AssetMap(list(self.by_iri.values()), list(_edges(edges, named)), _incomplete(store))

    def iri_of(self, id_: str) -> str:
        """Names in Unity Catalog are found in any letter case."""
        if iri := self._iris.get(id_) or self._iris.get(id_.lower()):
            return iri
        raise UnknownName(f"There is no node {id_[:300]!r}. /api/search gives ids, such as table:c.s.t.")

    def edges_of(self, id_: str) -> list[Edge]:
        return self._touching.get(id_, [])

    def descendants(self, id_: str) -> Iterator[str]:
        for edge in self.edges_of(id_):
            if edge.relationship == "contains" and edge.source == id_:
                yield self.by_iri[self._iris[edge.target]]["fqn"]
                yield from self.descendants(edge.target)

    def search(self, text: str, type_: str | None) -> list[Node]:
        text = text.lower()
        return [
            node
            for node, joined, fields in self._searchable
            if text in joined and (not type_ or node["type"] == type_) and any(text in f for f in fields)
        ]

    @cached_property
    def iri_by_fqn(self) -> dict[str, str]:
        """Of namesakes, the one whose type comes first: a table before a function."""
        return {node["fqn"]: self._iris[node["id"]] for node in reversed(self.map.nodes)}

    def annotated(self, store: Store) -> AssetMap:
        said = self.annotations(store)
        nodes = [node | said[node["id"]] if node["id"] in said else node for node in self.map.nodes]
        return replace(self.map, nodes=nodes)

    def annotations(self, store: Store) -> dict[str, Node]:
        """By id, the field that an annotated node gains."""
        return {self.by_iri[iri]["id"]: said for iri, said in _annotations(store) if iri in self.by_iri}

    @cached_property
    def _touching(self) -> dict[str, list[Edge]]:
        touching = defaultdict(list)
        for edge in self.map.edges:
            for end in {edge.source, edge.target}:
                touching[end].append(edge)
        return touching

    @cached_property
    def _searchable(self) -> list[tuple[Node, str, list[str]]]:
        texts = ((node, [node.get(field, "").lower() for field in _SEARCHED]) for node in self.map.nodes)
        return [(node, "\n".join(fields), fields) for node, fields in texts]


def streamed(store: Store, table: AssetTable) -> AssetStream:
    """The same nodes and edges, with annotations, made a batch at a time. Only their names are held."""
    named, said = identities(table), dict(_annotations(store))

    def batches() -> Iterator[AssetTable]:
        iris = iter(named)
        while batch := tuple(islice(iris, _ASSETS_IN_A_BATCH)):
            yield AssetTable(store, Selection(batch))

    def nodes() -> Iterator[Node]:
        for batch in batches():
            maker = Nodes(store, batch, batch.edges(leaving=True))
            yield from (maker.node(iri, named[iri]) | said.get(iri, {}) for iri in batch.iris)

    edges = (edge for batch in batches() for edge in _edges(batch.edges(leaving=True), named))
    return AssetStream(nodes(), edges, _incomplete(store))


def _incomplete(store: Store) -> list[str]:
    return sorted({gap.source for gap in coverage_gaps(store)})


def _annotations(store: Store) -> Iterator[tuple[str, Node]]:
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
