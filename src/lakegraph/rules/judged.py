"""The snapshot whose findings and scores follow today's policy. pySHACL is imported only if there is none."""

import gc
import logging
import shutil
from functools import cache
from hashlib import blake2b
from pathlib import Path

from filelock import FileLock
from pyoxigraph import RdfFormat, Store, parse

from lakegraph.model.knowledge import QUERIES_DIR, SHAPES_DIR
from lakegraph.rules.policy import Policy
from lakegraph.store.files import explaining_a_full_disk
from lakegraph.store.seal import is_damaged, seal
from lakegraph.store.snapshot import JUDGED, Snapshot

log = logging.getLogger(__name__)
_CLONES_KEPT = 4


def judged(snapshot: Snapshot, policy: Policy) -> Snapshot:
    """The snapshot itself if it was built under this policy, else a clone that is kept inside it."""
    if found := already_judged(snapshot, policy):
        return found
    clone = _clone(snapshot, policy)
    with explaining_a_full_disk(snapshot.origin.directory):
        clone.directory.parent.mkdir(exist_ok=True)
        with FileLock(clone.directory.parent / "lock"):
            if _stamp(clone) != fingerprint(policy):
                _make(clone, snapshot.origin, policy)
    return clone


def already_judged(snapshot: Snapshot, policy: Policy) -> Snapshot | None:
    wanted = fingerprint(policy)
    return next(
        (each for each in (snapshot.origin, _clone(snapshot, policy)) if _stamp(each) == wanted), None
    )


def _clone(snapshot: Snapshot, policy: Policy) -> Snapshot:
    return Snapshot(snapshot.origin.directory / JUDGED / fingerprint(policy))


def fingerprint(policy: Policy) -> str:
    """Changes whenever the same graph could get other findings or scores, as when a waiver expires."""
    return blake2b(_shipped() + policy.effect().encode(), digest_size=8).hexdigest()


def stamp_of(snapshot: Snapshot) -> Path:
    """The file with the fingerprint of the policy that the snapshot was judged by."""
    return snapshot.directory / "judged-by"


def _stamp(snapshot: Snapshot) -> str | None:
    if snapshot != snapshot.origin and is_damaged(snapshot.graph_dir):
        return None
    try:
        return stamp_of(snapshot).read_text(encoding="ascii", errors="replace")
    except FileNotFoundError:
        return None


def _make(clone: Snapshot, original: Snapshot, policy: Policy) -> None:
    from lakegraph.rules.judgement import judge
    from lakegraph.rules.rulebook import rulebook_of

    rulebook_of(policy)  # A broken policy is refused before anything is said or copied.
    log.warning("The rules, the policy or people's decisions have changed since this scan. Judging it again.")
    draft = Snapshot(clone.directory.with_name("draft"))
    for directory in (draft.directory, clone.directory):
        shutil.rmtree(directory, ignore_errors=True)
    newest_first = sorted(clone.directory.parent.glob("*/"), key=lambda path: -path.stat().st_mtime)
    for directory in newest_first[_CLONES_KEPT - 1 :]:
        shutil.rmtree(directory, ignore_errors=True)
    draft.directory.mkdir()
    original.open().backup(str(draft.graph_dir))
    store = Store(str(draft.graph_dir))
    store.extend(parse("".join(policy.statements), RdfFormat.N_TRIPLES, lenient=True))
    judge(store, draft, policy, log.warning, clone_of=original)
    store.flush()
    del store  # Closes it: a reader may not open a store beside its writer.
    gc.collect()
    seal(draft.graph_dir, original.graph_dir)
    draft.directory.rename(clone.directory)


@cache
def _shipped() -> bytes:
    queries = [path for folder in ("premise", "score") for path in QUERIES_DIR.glob(f"{folder}/*.rq")]
    files = [*SHAPES_DIR.rglob("*.ttl"), *queries, *Path(__file__).parent.glob("*.py")]
    return blake2b(b"".join(sorted(path.read_bytes() for path in files))).digest()
