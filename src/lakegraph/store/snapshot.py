"""A finished graph. It is never written to again, so any number of processes may read it."""

from dataclasses import dataclass
from pathlib import Path

from pyoxigraph import Store

# The folders in which a snapshot keeps its clones.
JUDGED, OVERLAID = "judged", "overlaid"


@dataclass(frozen=True)
class Snapshot:
    directory: Path

    @property
    def graph_dir(self) -> Path:
        return self.directory / "graph"

    @property
    def origin(self) -> "Snapshot":
        """The snapshot that a scan built: this one, or the one that this is a clone of."""
        is_clone = self.directory.parent.name in (JUDGED, OVERLAID)
        return Snapshot(self.directory.parent.parent) if is_clone else self

    def open(self) -> Store:
        return Store.read_only(str(self.graph_dir))
