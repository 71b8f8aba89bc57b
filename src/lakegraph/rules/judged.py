"""The snapshot whose findings and scores follow today's policy. pySHACL is imported only if there is none."""

import gc
import logging

from pyoxigraph import RdfFormat, Store, parse

from lakegraph.rules.fingerprint import fingerprint, stamp_of
from lakegraph.rules.policy import Policy
from lakegraph.store.cache import SnapshotCache, write_clone
from lakegraph.store.seal import is_damaged
from lakegraph.store.snapshot import JUDGED, Snapshot

log = logging.getLogger(__name__)
_CLONES_KEPT = 4


def judged(snapshot: Snapshot, policy: Policy) -> Snapshot:
    """The snapshot itself if it was built under this policy, else a clone that is kept inside it."""
    if found := already_judged(snapshot, policy):
        return found
    return SnapshotCache(snapshot.origin.directory / JUDGED, _CLONES_KEPT, _CLONES_KEPT).get(
        _clone(snapshot, policy),
        lambda clone: _stamp(clone) == fingerprint(policy),
        lambda draft: _judge_again(snapshot.origin, draft, policy),
    )


def already_judged(snapshot: Snapshot, policy: Policy) -> Snapshot | None:
    wanted = fingerprint(policy)
    return next(
        (each for each in (snapshot.origin, _clone(snapshot, policy)) if _stamp(each) == wanted), None
    )


def _clone(snapshot: Snapshot, policy: Policy) -> Snapshot:
    return Snapshot(snapshot.origin.directory / JUDGED / fingerprint(policy))


def _stamp(snapshot: Snapshot) -> str | None:
    if snapshot != snapshot.origin and is_damaged(snapshot.graph_dir):
        return None
    try:
        return stamp_of(snapshot).read_text(encoding="ascii", errors="replace")
    except FileNotFoundError:
        return None


def _judge_again(original: Snapshot, draft: Snapshot, policy: Policy) -> None:
    from lakegraph.rules.judgement import judge
    from lakegraph.rules.rulebook import rulebook_of

    rulebook_of(policy)  # A broken policy is refused before anything is said or copied.
    log.warning("The rules, the policy or people's decisions have changed since this scan. Judging it again.")

    def change(store: Store) -> None:
        store.extend(parse("".join(policy.statements), RdfFormat.N_TRIPLES, lenient=True))
        judge(store, draft, policy, log.warning, clone_of=original)
        gc.collect()  # What the rules leave behind would hold the store open.

    write_clone(original, draft, change)
