"""The map of assets, looked up by node id and searched as Lattice does."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lakegraph.answers.canvas.asset_map import AssetMap, Edge
from lakegraph.answers.canvas.nodes import Node
from lakegraph.model.errors import UnknownName

_SEARCHED = ("name", "fqn", "comment", "owner")


class LatticeGraph:
    def __init__(self, assets: AssetMap) -> None:
        self.map, self.by_iri = assets, assets.by_iri
        self._iris: dict[str, str] = {node["id"]: iri for iri, node in self.by_iri.items()}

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
        return {node["fqn"]: iri for iri, node in reversed(self.by_iri.items())}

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
