"""A published graph. It is never written to again, so any number of processes may read it."""

from dataclasses import dataclass
from pathlib import Path

from pyoxigraph import Store


@dataclass(frozen=True)
class Snapshot:
    directory: Path

    @property
    def graph_dir(self) -> Path:
        return self.directory / "graph"

    def open(self) -> Store:
        return Store.read_only(str(self.graph_dir))
