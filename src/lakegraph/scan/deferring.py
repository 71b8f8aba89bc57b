"""Describing tables is most of a first scan, so all else is published before it."""

from itertools import zip_longest

from lakegraph.model.kinds import sources_of
from lakegraph.scan.keeping import pinned_scans
from lakegraph.sources.reading import PENDING
from lakegraph.sparql.catalogue import ask
from lakegraph.store.manifest import Manifest, scope_key
from lakegraph.store.records import Key
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.workspaces import WorkspaceStore


def has_described_nothing(previous: Manifest | None) -> bool:
    """Otherwise its answers are better than early ones, which would have only stale descriptions."""
    describing = sources_of("detailReadAt")
    return not previous or (
        all(row.state == "skipped" for row in previous.coverage if row.source in describing)
        and all(file.source not in describing for file in previous.files)
    )


def is_pending(manifest: Manifest) -> bool:
    return any(row.reason == PENDING for row in manifest.coverage)


def urgent_tables(snapshot: Snapshot) -> dict[Key, int]:
    """The unused and the costly by turns, so that a deadline leaves the top of both lists described."""
    tables = ask(snapshot.open(), "internal/worth-describing")
    unused = [table for status in ("orphan", "unknown") for table in tables if table["status"] == status]
    pairs = zip_longest(unused, (table for table in tables if table["cost"]))
    names = dict.fromkeys(table["fqn"] for pair in pairs for table in pair if table)
    return {scope_key(name): place for place, name in enumerate(names)}


def drop_first_half(store: WorkspaceStore, scan_id: str) -> None:
    """It would read as a change in every diff and trend."""
    with store.deciding_what_stays():
        if scan_id not in pinned_scans(store):
            store.manifest_path(scan_id).unlink(missing_ok=True)
