"""The graphs of earlier scans. Each appears whole or not at all, and is never written to again."""

import os
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from lakegraph.store.files import explaining_a_full_disk
from lakegraph.store.snapshot import Snapshot

_ALWAYS_KEPT = 3
# Further ones stay for a while after they were last asked for, since their readers may still be at work.
_MOST_KEPT = 8
_GRACE_SECONDS = 600
_DRAFT = "draft"
# It grows by a byte each time that the cache is emptied.
_EDITION = "emptied"


@dataclass(frozen=True)
class GraphCache:
    directory: Path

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

    def note_use(self, entry: Snapshot) -> None:
        with suppress(OSError):
            os.utime(entry.directory)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """This is not the lock that a scan holds, so neither waits for the other."""
        self.directory.mkdir(exist_ok=True)
        with FileLock(self.directory / "cache.lock"):
            yield

    @contextmanager
    def filling(self, entry: Snapshot) -> Iterator[Snapshot]:
        """An empty draft that becomes the entry if the block ends well. The caller holds the lock."""
        draft = self.directory / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        try:
            with explaining_a_full_disk(self.directory):
                draft.mkdir()
                yield Snapshot(draft)
            shutil.rmtree(entry.directory, ignore_errors=True)
            draft.rename(entry.directory)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        self.note_use(entry)
        self._evict()

    def keep_only(self, scan_ids: Collection[str]) -> None:
        for entry in self._entries():
            if entry.stem not in scan_ids:
                shutil.rmtree(entry, ignore_errors=True)

    def _evict(self) -> None:
        last_use = {}
        for entry in self._entries():
            with suppress(FileNotFoundError):
                last_use[entry] = entry.stat().st_mtime
        for rank, entry in enumerate(sorted(last_use, key=last_use.__getitem__, reverse=True)):
            if rank >= (_MOST_KEPT if time.time() - last_use[entry] < _GRACE_SECONDS else _ALWAYS_KEPT):
                shutil.rmtree(entry, ignore_errors=True)

    def _entries(self) -> list[Path]:
        return list(self.directory.glob("*.*/"))
