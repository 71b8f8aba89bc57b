"""A snapshot with what people said laid over it: a clone, since a published store is never written to."""

import os
import shutil
import time
from collections.abc import Set
from contextlib import suppress
from hashlib import blake2b

from filelock import FileLock
from pyoxigraph import RdfFormat, Store, parse

from lakegraph.store.files import explaining_a_full_disk
from lakegraph.store.seal import is_damaged, seal
from lakegraph.store.snapshot import OVERLAID, Snapshot

_ALWAYS_KEPT = 4
# Further ones stay for a while, since their readers may still be at work. A clone is mostly hard links.
_MOST_KEPT = 64
_GRACE_SECONDS = 600


def overlaid(snapshot: Snapshot, added: Set[str], removed: Set[str]) -> Snapshot:
    """Both are lines of N-Triples."""
    if not added and not removed:
        return snapshot
    new, old = "".join(sorted(added)).encode(), "".join(sorted(removed)).encode()
    name = blake2b(b"\0".join((snapshot.directory.name.encode(), new, old)), digest_size=8).hexdigest()
    clone = Snapshot(snapshot.origin.directory / OVERLAID / name)
    with suppress(FileNotFoundError):
        os.utime(clone.directory)
        if not is_damaged(clone.graph_dir):
            return clone
    clone.directory.parent.mkdir(exist_ok=True)
    with FileLock(clone.directory.parent / "lock"), explaining_a_full_disk(clone.directory.parent):
        if not clone.directory.exists() or is_damaged(clone.graph_dir):
            _make(clone, snapshot, new, old)
    return clone


def _make(clone: Snapshot, original: Snapshot, new: bytes, old: bytes) -> None:
    draft = Snapshot(clone.directory.with_name("draft"))
    shutil.rmtree(draft.directory, ignore_errors=True)
    newest_first = sorted(((p.stat().st_mtime, p) for p in clone.directory.parent.glob("*/")), reverse=True)
    for rank, (last_use, directory) in enumerate(newest_first):
        if directory == clone.directory or rank >= (
            _MOST_KEPT if time.time() - last_use < _GRACE_SECONDS else _ALWAYS_KEPT
        ):
            # It leaves its name first, so that a crash cannot leave half a clone under it.
            shutil.rmtree(directory.rename(draft.directory))
    draft.directory.mkdir()
    original.open().backup(str(draft.graph_dir))
    store = Store(str(draft.graph_dir))
    for quad in parse(old, RdfFormat.N_TRIPLES, lenient=True):
        store.remove(quad)
    store.extend(parse(new, RdfFormat.N_TRIPLES, lenient=True))
    store.flush()
    del store  # Closes it: a reader may not open a store beside its writer.
    seal(draft.graph_dir, original.graph_dir)
    draft.directory.rename(clone.directory)
