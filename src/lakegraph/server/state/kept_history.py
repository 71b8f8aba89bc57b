"""What people decide about a workspace's history. The commands and the routes both call these."""

from collections.abc import Mapping

from lakegraph.model.errors import BadInput
from lakegraph.scan.exclusions import Exclusion, lift, named_exclusion
from lakegraph.scan.history import KeptScan, find_scan, kept_scans
from lakegraph.scan.keeping import RetentionReport, retention_report, set_pinned, set_retention
from lakegraph.scan.purging import Purged, purge
from lakegraph.server.state.durable.state import user_state
from lakegraph.settings import Settings
from lakegraph.store.workspaces import WorkspaceStore


def change_retention(
    settings: Settings, store: WorkspaceStore, author: str, changes: Mapping[str, int]
) -> RetentionReport:
    if changes:
        set_retention(store, user_state(settings, store), author, changes)
    return retention_report(store)


def pin(settings: Settings, store: WorkspaceStore, author: str, name: str, *, is_pinned: bool) -> KeptScan:
    scan = find_scan(settings, name)
    if scan.store != store:
        raise BadInput(f"Scan {scan.id} was unpacked aside, and stays until you delete its folder.")
    store.manifest(scan.id)  # One that is damaged says so.
    set_pinned(store, user_state(settings, store), author, scan.id, is_pinned)
    return next(each for each in kept_scans(settings) if each.id == scan.id)


def lift_exclusion(settings: Settings, store: WorkspaceStore, author: str, typed: str) -> Exclusion:
    state, exclusion = user_state(settings, store), named_exclusion(store, typed)
    lift(store, state, author, exclusion.pattern)
    return exclusion


def purge_exclusion(store: WorkspaceStore, typed: str) -> Purged:
    """Only what is excluded, or the next scan would bring it back."""
    return purge(store, named_exclusion(store, typed).pattern)
