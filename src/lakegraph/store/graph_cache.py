"""The graphs of earlier scans, and of several workspaces as one."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from lakegraph.store.cache import SnapshotCache
from lakegraph.store.snapshot import Snapshot

# It grows by a byte each time that the cache is emptied.
_EDITION = "emptied"


@dataclass(frozen=True)
class GraphCache(SnapshotCache):
    always_kept: int = 3
    most_kept: int = 8

    def entry(self, scan_id: str, built_with: str) -> Snapshot:
        edition = ""
        with suppress(FileNotFoundError):
            edition = f"-{(self.directory / _EDITION).stat().st_size}"
        return Snapshot(self.directory / f"{scan_id}.{built_with}{edition}")

    def empty(self) -> None:
        """Later entries get new names, or a server would go on answering from a graph that it has open."""
        with self.locked():
            with (self.directory / _EDITION).open("ab") as tally:
                tally.write(b"|")
            for entry in self.directory.glob("*/"):
                shutil.rmtree(entry)

    def keep_only(self, scan_ids: Collection[str]) -> None:
        for entry in list(self.directory.glob("*.*/")):
            if entry.stem not in scan_ids:
                shutil.rmtree(entry, ignore_errors=True)
