"""Data and its consumers as a graph with its cycles condensed: where cost flows, and what goes with what."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from pyoxigraph import Store

from lakegraph.sparql.catalogue import ask


class CostFlow:
    def __init__(self, edges: Iterable[tuple[str, str]]) -> None:
        """Each edge leads from a source to its consumer."""
        import networkx as nx  # It is slow to import, and most commands follow no cost.

        self._consumers: dict[str, set[str]] = defaultdict(set)
        self._sources: dict[str, set[str]] = defaultdict(set)
        for source, consumer in edges:
            if source != consumer:
                self._consumers[source].add(consumer)
                self._sources[consumer].add(source)
        cycles = nx.condensation(
            nx.DiGraph(sorted((s, c) for s, some in self._consumers.items() for c in some))
        )
        # Each comes after all that feed it.
        self._components = [frozenset(cycles.nodes[each]["members"]) for each in nx.topological_sort(cycles)]
        self._component_of = {asset: component for component in self._components for asset in component}

    @classmethod
    def of(cls, store: Store) -> "CostFlow":
        return cls((row["source"], row["consumer"]) for row in ask(store, "cost/flows"))

    def propagate(self, own: Mapping[str, float]) -> dict[str, float]:
        """Each asset's own cost plus its part of all that is upstream. A cycle's members share evenly."""
        carried = defaultdict(float, own)
        for component in self._components:
            pool = sum(carried[asset] for asset in sorted(component))
            for asset in component:
                carried[asset] = pool / len(component)
            consumers = self._leaving(component)
            for consumer in consumers:
                carried[consumer] += pool / len(consumers)
        return dict(carried)

    def ends(self, assets: Iterable[str]) -> list[str]:
        """Those that pass nothing on. What they carry adds up to all own cost."""
        passing = {asset for component in self._components if self._leaving(component) for asset in component}
        return [asset for asset in assets if asset not in passing]

    def retired_with(self, asset: str, retirable: Collection[str]) -> set[str]:
        """The asset, and each retirable one that feeds nothing but what is retired."""
        retired, pending = {asset}, [asset]
        while pending:
            sources = self._sources[pending.pop()]
            for component in {self._component_of[s] for s in sources if s in retirable and s not in retired}:
                freed = self._freed(component - retired, retired, retirable)
                retired |= freed
                pending += freed
        return retired

    def _freed(self, members: frozenset[str], retired: set[str], retirable: Collection[str]) -> set[str]:
        """The members of a cycle hold each other, so start from all and drop those that something needs."""
        needed = [
            asset
            for asset in members
            if asset not in retirable
            or any(c not in retired and c not in members for c in self._consumers[asset])
        ]
        freed = set(members).difference(needed)
        while needed and freed:
            kept = self._sources[needed.pop()] & freed
            freed -= kept
            needed += kept
        return freed

    def _leaving(self, component: frozenset[str]) -> set[str]:
        return {consumer for asset in component for consumer in self._consumers[asset]} - component
