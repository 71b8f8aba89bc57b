"""What is made once, under a lock, and appears whole or not at all: a file, or one of a few graphs."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pyoxigraph import Store

from lakegraph.store.files import drafting, explaining_a_full_disk
from lakegraph.store.seal import seal
from lakegraph.store.snapshot import Snapshot

_GRACE_SECONDS = 600


def cached_file(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with drafting(path, path.with_suffix(".draft")) as draft:
                    write(draft)
    return path


@dataclass(frozen=True)
class SnapshotCache:
    """A folder of snapshots, of which those that were last asked for stay."""

    directory: Path
    always_kept: int
    # Further ones stay for a while after they were last asked for, since their readers may still be at work.
    most_kept: int

    def get(
        self, entry: Snapshot, is_sound: Callable[[Snapshot], bool], fill: Callable[[Snapshot], object]
    ) -> Snapshot:
        """`fill` is given an empty draft, which becomes the entry if it ends well."""
        if not is_sound(entry):
            with explaining_a_full_disk(self.directory), self.locked():
                if not is_sound(entry):
                    self._make(entry, fill)
        with suppress(OSError):
            os.utime(entry.directory)
        return entry

    def locked(self) -> FileLock:
        """This is not the lock that a scan holds, so neither waits for the other."""
        self.directory.mkdir(exist_ok=True)
        return FileLock(self.directory / "cache.lock")

    def _make(self, entry: Snapshot, fill: Callable[[Snapshot], object]) -> None:
        draft = self.directory / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        try:
            draft.mkdir()
            fill(Snapshot(draft))
            for directory in (entry.directory, *self._surplus({draft, entry.directory})):
                # It leaves its name first, so that a crash cannot leave half a graph under it.
                shutil.rmtree(discarded := self.directory / "discarded", ignore_errors=True)
                with suppress(OSError):
                    shutil.rmtree(directory.rename(discarded))
            draft.rename(entry.directory)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _surplus(self, new: set[Path]) -> list[Path]:
        """The new entry takes the first place."""
        idle = {}
        for directory in {*self.directory.glob("*/")} - new:
            with suppress(FileNotFoundError):
                idle[directory] = time.time() - directory.stat().st_mtime
        return [
            directory
            for rank, directory in enumerate(sorted(idle, key=idle.__getitem__), 1)
            if rank >= (self.most_kept if idle[directory] < _GRACE_SECONDS else self.always_kept)
        ]


def write_clone(original: Snapshot, draft: Snapshot, change: Callable[[Store], None]) -> None:
    """A clone is mostly hard links."""
    original.open().backup(str(draft.graph_dir))
    store = Store(str(draft.graph_dir))
    change(store)
    store.flush()
    del store  # Closes it: a reader may not open a store beside its writer.
    seal(draft.graph_dir, original.graph_dir)
