"""A snapshot with what people said laid over it: a clone, since a finished store is never written to."""

from collections.abc import Callable, Set
from hashlib import blake2b

from pyoxigraph import RdfFormat, Store, parse

from lakegraph.store.cache import SnapshotCache, write_clone
from lakegraph.store.seal import is_damaged
from lakegraph.store.snapshot import OVERLAID, Snapshot

_ALWAYS_KEPT, _MOST_KEPT = 4, 64


def overlaid(snapshot: Snapshot, added: Set[str], removed: Set[str]) -> Snapshot:
    """Both are lines of N-Triples."""
    if not added and not removed:
        return snapshot
    new, old = "".join(sorted(added)).encode(), "".join(sorted(removed)).encode()

    def lay_over(store: Store) -> None:
        for quad in parse(old, RdfFormat.N_TRIPLES, lenient=True):
            store.remove(quad)
        store.extend(parse(new, RdfFormat.N_TRIPLES, lenient=True))

    return changed(snapshot, b"\0".join((new, old)), lay_over)


def changed(snapshot: Snapshot, key: bytes, change: Callable[[Store], None]) -> Snapshot:
    """A clone that is made once for each `key`, which must tell this change from any other."""
    name = blake2b(b"\0".join((snapshot.directory.name.encode(), key)), digest_size=8).hexdigest()
    clones = SnapshotCache(snapshot.origin.directory / OVERLAID, _ALWAYS_KEPT, _MOST_KEPT)
    return clones.get(
        Snapshot(clones.directory / name),
        lambda clone: not is_damaged(clone.graph_dir) and clone.directory.exists(),
        lambda draft: write_clone(snapshot, draft, change),
    )
