"""What Lattice's routes answer from. It is worked out once for each scan, when it is first asked for."""

from functools import cached_property
from threading import Lock

from pyoxigraph import Store

from lakegraph.answers.blind_spots import blind_spots_of
from lakegraph.answers.canvas.asset_map import asset_map
from lakegraph.answers.canvas.asset_table import AssetTable
from lakegraph.exports.asset_json import asset_json
from lakegraph.predecessors.lattice.answers import Health, health
from lakegraph.predecessors.lattice.cost import DbuOverlay, dbu_overlay
from lakegraph.predecessors.lattice.graph import LatticeGraph
from lakegraph.server.state.service import Service
from lakegraph.store.snapshot import Snapshot


class ScanAnswers:
    def __init__(self, origin: Snapshot) -> None:
        self.origin, self._store = origin, origin.open()
        self.graph = LatticeGraph(asset_map(self._store, AssetTable(self._store)))
        self.blind_spots = blind_spots_of(self._store)

    @cached_property
    def document(self) -> bytes:
        return "".join(asset_json(self.graph.map)).encode()

    @cached_property
    def health(self) -> Health:
        return health(self._store, self.graph, self.blind_spots)

    @cached_property
    def cost(self) -> DbuOverlay:
        return dbu_overlay(self._store, self.graph)


class LatestAnswers:
    def __init__(self, service: Service) -> None:
        self._service, self._lock = service, Lock()
        self._latest: ScanAnswers | None = None

    def now(self) -> tuple[ScanAnswers, Store]:
        """The store has what people typed laid over it."""
        snapshot = self._service.snapshot()
        store = self._service.open(snapshot)
        with self._lock:
            if self._latest is None or self._latest.origin != snapshot.origin:
                self._latest = ScanAnswers(snapshot.origin)
            return self._latest, store
