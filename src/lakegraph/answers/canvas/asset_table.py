"""The selected assets, read a property at a time, and the edges among them. Stubs are assets here too."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pyoxigraph import NamedNode, Store

from lakegraph.answers.selection import Selection
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.values import plain_value

_LG = PREFIXES["lg"]
# Columns have these too, and outnumber assets by far, so looking each asset up beats reading them all.
_OF_COLUMNS_TOO = {"name", "fqn", "comment", "lastReadAt", "readCount7d", "readCount30d", "readerCount"}
_OF_COLUMNS_TOO |= {"lastWriteEventAt", "writeCount7d", "writeCount30d", "dependsOn", "feedsInto", "hasTag"}
_FEW = 1_000


@dataclass(frozen=True)
class AssetEdge:
    """`edge` is the local name of its term. Where several kinds of evidence show it, they are merged."""

    source: str
    edge: str
    target: str
    current: bool
    last_seen: str | None
    origins: list[str]


class AssetTable:
    def __init__(self, store: Store, selection: Selection | None = None) -> None:
        self._store = store
        chosen = selection.assets if selection else None
        if chosen is None:
            chosen = tuple(sorted(row["asset"] for row in ask(store, "map/values", property=_LG + "kind")))
        self._nodes = {iri: NamedNode(iri) for iri in chosen}
        self.iris = chosen

    def value(self, name: str) -> dict[str, Any]:
        """By IRI, each asset's value of an `lg:` property. An asset that has none is left out."""
        return dict(self._pairs(name))

    def values(self, name: str) -> defaultdict[str, list[Any]]:
        found = defaultdict(list)
        for iri, value in sorted(self._pairs(name)):
            found[iri].append(value)
        return found

    def edges(self, *, leaving: bool = False) -> list[AssetEdge]:
        """Those with both ends selected, and if asked those that leave too. Containment comes first."""
        evidence = defaultdict(list)
        for row in ask(self._store, "map/edges", source=list(self._nodes.values())) if self._nodes else ():
            if leaving or row["target"] in self._nodes:
                evidence[row["source"], row["edge"].removeprefix(_LG), row["target"]].append(row)
        contained = sorted(pair for pair in self._pairs("contains") if leaving or pair[1] in self._nodes)
        return [
            AssetEdge(parent, "contains", child, True, None, ["declared"]) for parent, child in contained
        ] + [
            AssetEdge(
                *ends,
                current=any(row["current"] for row in rows),
                last_seen=max((row["last_seen"] for row in rows if row["last_seen"]), default=None),
                origins=sorted({row["origin"] for row in rows}),
            )
            for ends, rows in sorted(evidence.items())
        ]

    def _pairs(self, name: str) -> Iterator[tuple[str, Any]]:
        if not isinstance(self._store, Store):
            # Each look-up would be a request.
            yield from self._external_pairs(name)
        elif name in _OF_COLUMNS_TOO or len(self._nodes) <= _FEW:
            predicate = NamedNode(_LG + name)
            for iri, node in self._nodes.items():
                for quad in self._store.quads_for_pattern(node, predicate, None):
                    yield iri, plain_value(quad.object)
        else:
            rows = ask(self._store, "map/values", property=_LG + name)
            yield from ((row["asset"], row["value"]) for row in rows if row["asset"] in self._nodes)

    def _external_pairs(self, name: str) -> Iterator[tuple[str, Any]]:
        for at in range(0, len(self.iris), _FEW):
            some = list(self.iris[at : at + _FEW])
            rows = ask(self._store, "map/values-of", asset=some, property=_LG + name)
            yield from ((row["asset"], row["value"]) for row in rows)
