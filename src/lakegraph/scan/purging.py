"""Removing what is excluded from a workspace's history, and from everything that was built on that."""

import re
import shutil
from dataclasses import dataclass

from lakegraph.building.current import build_and_switch
from lakegraph.model.names import split_name
from lakegraph.sources.registry import families
from lakegraph.store.files import Damaged, explaining_a_full_disk
from lakegraph.store.manifest import MODEL_SOURCE, Coverage, Manifest
from lakegraph.store.revision import Revision
from lakegraph.store.scope import Scope, matches
from lakegraph.store.workspaces import WorkspaceStore

_FULL_NAME = re.compile(r"[\w-]+(\.[\w-]+)+")


@dataclass(frozen=True)
class Purged:
    pattern: str
    # Those that held something of it.
    scans: list[str]


def purge(store: WorkspaceStore, pattern: str) -> Purged:
    """If it is interrupted, running it again finishes it."""
    changed, damaged = [], []
    with explaining_a_full_disk(store.directory), store.writing():
        store.discard_unfinished()
        store.journal_path.unlink(missing_ok=True)
        store.kept_days().forget()
        for each in (store, *map(WorkspaceStore, sorted(store.aside_dir.glob("*/")))):
            for scan_id in each.scan_ids():
                try:
                    changed += [scan_id] if _purge_scan(each, scan_id, pattern) else []
                except Damaged:
                    damaged.append(str(each.scans_dir / scan_id))
            each.remove_unneeded()
            _renew_graphs(each)
        for combination in store.combinations():
            combination.graph_cache.empty()
    if damaged:
        raise Damaged(
            f"These scans are damaged, and may still hold {pattern}: {', '.join(damaged)}. The others are "
            "purged. Restore those folders or delete their manifest.json, and purge again."
        )
    return Purged(pattern, changed)


def _purge_scan(store: WorkspaceStore, scan_id: str, pattern: str) -> bool:
    revision = Revision(before := store.manifest(scan_id), store.scans_dir)
    for family in families(before):
        family.purge(revision, pattern)
    if revision.manifest() == before:
        return False
    # The model's answers are free text about several tables at once.
    revision.files = [file for file in revision.files if file.source != MODEL_SOURCE]
    revision.coverage = [_unnamed(row, pattern) for row in revision.coverage if row.source != MODEL_SOURCE]
    store.note_path(scan_id, "figures").unlink(missing_ok=True)
    _excluding(revision.manifest(), pattern).write(store.manifest_path(scan_id))
    return True


def _unnamed(row: Coverage, pattern: str) -> Coverage:
    def unnamed(found: re.Match[str]) -> str:
        return "something excluded" if matches(pattern, split_name(found[0])) else found[0]

    if not row.reason or row.state == "skipped":
        return row
    return row.model_copy(update={"reason": _FULL_NAME.sub(unnamed, row.reason)})


def _excluding(manifest: Manifest, pattern: str) -> Manifest:
    return manifest.model_copy(update={"requests": Scope(manifest.requests).excluding([pattern]).requests})


def _renew_graphs(store: WorkspaceStore) -> None:
    current = store.current_or_latest()
    rebuilt = build_and_switch(store, store.manifest(current.scan_id)) if current else None
    for directory in store.directory.glob("snapshots/*"):
        if not rebuilt or directory != rebuilt.directory:
            shutil.rmtree(directory)
    store.graph_cache.empty()
    shutil.rmtree(store.directory / "scorecards", ignore_errors=True)
