"""Assets of every kind and the edges among them, as flat objects under Lattice's field names."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Node = dict[str, Any]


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
    nodes: list[Node]
    edges: list[Edge]
    incomplete_sources: list[str]

    def stats(self) -> Stats:
        return Stats(len(self.nodes), len(self.edges), dict(Counter(node["type"] for node in self.nodes)))


@dataclass(frozen=True)
class AssetStream:
    nodes: Iterator[Node]
    edges: Iterator[Edge]
    incomplete_sources: list[str]
