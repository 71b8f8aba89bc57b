"""The snapshot that answers questions. The graph is a cache: if it is lost or outdated, it is rebuilt."""

import gc
import logging
import shutil
from collections.abc import Iterable
from functools import cache, lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING

from lakegraph.model import knowledge
from lakegraph.model.errors import NoSnapshot
from lakegraph.model.plugins import plugins
from lakegraph.rules.policy import Policy
from lakegraph.settings import Settings
from lakegraph.store.files import explaining_a_full_disk
from lakegraph.store.manifest import Manifest
from lakegraph.store.seal import is_damaged, seal
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.workspaces import WorkspaceStore, choose_workspace

if TYPE_CHECKING:
    from lakegraph.building.loading import Phases
    from lakegraph.building.suggesting import Suggester
    from lakegraph.model.vocab import Triple

log = logging.getLogger(__name__)
_BUILDERS = ("model", "sources", "building", "insights")


@cache
def builder_version() -> str:
    """Changes whenever the same records could give another graph."""
    files = [
        *knowledge.ONTOLOGY_DIR.glob("*.ttl"),
        *knowledge.ONTOLOGY_DIR.glob("words/*.ttl"),
        *knowledge.QUERIES_DIR.glob("derive/*.rq"),
        *knowledge.QUERIES_DIR.glob("insights/*.rq"),
        *(path for package in _BUILDERS for path in (knowledge.PACKAGE_DIR / package).rglob("*.py")),
        knowledge.PACKAGE_DIR / "sparql" / "derivation.py",
    ]
    parts = [*(path.read_bytes() for path in files), *(plugin.fingerprint() for plugin in plugins())]
    return blake2b(b"".join(sorted(parts)), digest_size=8).hexdigest()


def current_snapshot(settings: Settings) -> Snapshot:
    return snapshot_in_use(choose_workspace(settings.data_dir, settings.profile))


def snapshot_in_use(store: WorkspaceStore) -> Snapshot:
    if store.members():
        return _combined_snapshot(store)
    if snapshot := _usable_snapshot(store):
        return snapshot
    with store.writing(wait=True):
        if snapshot := _usable_snapshot(store):
            return snapshot
        if not (current := store.current_or_latest()):
            raise NoSnapshot(f"There is no scan in {store.directory}. Run `lakegraph scan`.")
        log.warning("The graph is damaged, lost or built by another version. Rebuilding it from its records.")
        with explaining_a_full_disk(store.directory):
            return build_and_switch(store, store.manifest(current.scan_id))


def build_snapshot(
    store: WorkspaceStore,
    manifest: Manifest,
    snapshot: Snapshot,
    phases: "Phases | None" = None,
    policy: Policy | None = None,
    suggester: "Suggester | None" = None,
    triples: "Iterable[Triple] | None" = None,
) -> None:
    from lakegraph.building.loading import Phases, build_store
    from lakegraph.building.mapping import scan_triples
    from lakegraph.building.suggesting import Suggester
    from lakegraph.rules.judgement import judge

    timer = phases or Phases()
    build_store(
        triples or scan_triples(manifest, store.scans_dir),
        snapshot.graph_dir,
        timer,
        lambda graph: (suggester or Suggester(store, manifest)).triples(graph, timer),
        lambda graph: judge(graph, snapshot, policy or Policy(), log.warning),
    )
    gc.collect()  # The store is closed when the last reference to it goes.
    seal(snapshot.graph_dir)


def build_and_switch(
    store: WorkspaceStore,
    manifest: Manifest,
    phases: "Phases | None" = None,
    policy: Policy | None = None,
    suggester: "Suggester | None" = None,
) -> Snapshot:
    snapshot = store.new_snapshot(manifest.scan_id)
    try:
        build_snapshot(store, manifest, snapshot, phases, policy, suggester)
    except BaseException:
        shutil.rmtree(snapshot.directory, ignore_errors=True)
        raise
    store.switch_to(manifest, snapshot, builder_version())
    return snapshot


def _combined_snapshot(store: WorkspaceStore) -> Snapshot:
    """It is built when it is first asked for, and again after any of its workspaces was scanned."""
    members, cache = store.members(), store.graph_cache
    scans = {}
    for name, member in members.items():
        if not (current := member.current_or_latest()):
            raise NoSnapshot(f"There is no scan of {name}. Run `lakegraph scan --profile {name}`.")
        scans[name] = current.scan_id
    entry = cache.entry(blake2b(repr(scans).encode(), digest_size=8).hexdigest(), builder_version())

    def build(draft: Snapshot) -> None:
        from lakegraph.building.combined_manifest import Member
        from lakegraph.building.combining import Combination

        whole = Combination([Member(n, members[n], members[n].manifest(scans[n])) for n in members])
        log.warning("Building one graph from the scans of %s.", ", ".join(members))
        build_snapshot(store, whole.manifest, draft, None, None, whole.suggester, whole.triples())

    return cache.get(entry, is_readable, build)


def _usable_snapshot(store: WorkspaceStore) -> Snapshot | None:
    current = store.current_or_latest()
    if not current or current.built_with != builder_version():
        return None
    snapshot = store.snapshot(current.snapshot)
    return snapshot if is_readable(snapshot) else None


def is_readable(snapshot: Snapshot) -> bool:
    if is_damaged(snapshot.graph_dir):
        return False
    try:
        _open_once(snapshot, (snapshot.graph_dir / "CURRENT").stat().st_mtime_ns)
    except (OSError, RuntimeError):
        return False
    return True


@lru_cache(maxsize=32)
def _open_once(snapshot: Snapshot, _written_at: int) -> None:
    """Opening takes longer than most answers, and a server asks for its snapshot at each request."""
    next(iter(snapshot.open()), None)
