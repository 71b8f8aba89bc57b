"""The kept scans: listing them, naming one, and answering from it."""

import logging
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time
from pathlib import Path

from lakegraph.building.current import (
    build_snapshot,
    builder_version,
    current_snapshot,
    is_readable,
    snapshot_in_use,
)
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.scan.keeping import pinned_scans
from lakegraph.settings import Settings
from lakegraph.store.files import Damaged
from lakegraph.store.manifest import Manifest, scope_text
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.workspaces import WorkspaceStore, choose_workspace

log = logging.getLogger(__name__)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?")
_MOST_CHOICES = 10


@dataclass(frozen=True)
class KeptScan:
    """One that is `aside` was unpacked beside the workspace's own scans, and is named by its id alone."""

    id: str
    time: str
    scope: str
    identity: str
    incomplete: list[str]
    current: bool
    aside: bool
    pinned: bool
    # The assets that vanished in a mass, and were carried forward.
    unseen: int


@dataclass(frozen=True)
class FoundScan:
    store: WorkspaceStore
    id: str


def kept_scans(settings: Settings) -> list[KeptScan]:
    """Oldest first, and then those that were unpacked aside."""
    store = choose_workspace(settings.data_dir, settings.profile)
    own, pinned, listing = _own(store), pinned_scans(store), []
    for scan in (*own, *_aside(store)):
        if manifest := _manifest_or_warning(scan):
            listing.append(
                KeptScan(
                    id=scan.id,
                    time=manifest.made_at.astimezone(UTC).isoformat(timespec="seconds"),
                    scope=", ".join(sorted(scope_text(request.scope) for request in manifest.requests)),
                    identity=manifest.identity.user,
                    incomplete=sorted({row.source for row in manifest.coverage if row.state != "complete"}),
                    current=scan in own[-1:],
                    aside=scan.store != store,
                    pinned=scan.id in pinned,
                    unseen=sum(manifest.unseen.values()),
                )
            )
    return listing


def own_manifests(store: WorkspaceStore) -> list[Manifest]:
    """Oldest first, up to the current one."""
    return [manifest for scan in _own(store) if (manifest := _manifest_or_warning(scan))]


def find_scan(settings: Settings, name: str) -> FoundScan:
    """By its id, a unique prefix of that, its number, `latest`, `previous` or a date."""
    store = choose_workspace(settings.data_dir, settings.profile)
    store.refuse_if_combined()
    own, typed = _own(store), name.strip().upper()
    problem = f"There is no scan {name[:80]!r}"
    if typed == "LATEST":
        found = own[-1:]
    elif typed == "PREVIOUS":
        found, problem = _previous(own), "There is no scan before the latest"
    elif _DATE.fullmatch(typed):
        end = _end_of(typed)
        found = [s for s in own if (manifest := _manifest_or_warning(s)) and manifest.made_at <= end][-1:]
        problem = f"There is no scan on or before {typed}"
    elif typed.isdecimal():
        found = [scan for scan in own if scan.id.partition("-")[0].lstrip("0") == typed.lstrip("0")]
    else:
        found = [scan for scan in (*own, *_aside(store)) if typed and scan.id.startswith(typed)]
    if len(found) == 1:
        return found[0]
    if found:
        raise BadInput(f"Several scans begin with {name!r}: {_choices(found)}.")
    raise UnknownName(
        f"{problem}. Kept are {_choices([*own, *_aside(store)])}. "
        "Name one by its id or number, as latest or previous, or by a date such as 2026-01-31."
    )


def snapshot_of(settings: Settings, scan_id: str) -> Snapshot:
    """The graph of the scan that `find_scan` finds, rebuilt if need be. The current scan stays current."""
    if scan_id.strip().upper() == "LATEST":
        return current_snapshot(settings)
    scan = find_scan(settings, scan_id)
    if scan in _own(scan.store)[-1:]:
        snapshot = snapshot_in_use(scan.store)
        # Unless the next scan finished just now.
        if snapshot.directory.name.startswith(scan.id):
            return snapshot
    cache = scan.store.graph_cache
    entry = cache.get(cache.entry(scan.id, builder_version()), is_readable, lambda draft: _fill(draft, scan))
    # The scan may have been deleted while its graph was made.
    cache.keep_only(scan.store.scan_ids())
    if not entry.directory.exists():
        raise _forgotten(scan)
    return entry


def _fill(draft: Snapshot, scan: FoundScan) -> None:
    if outgoing := scan.store.outgoing_snapshot(scan.id, builder_version()):
        # The next scan deletes that one. Links cost no space, and outlive it.
        with suppress(OSError):
            shutil.copytree(outgoing.directory, draft.directory, copy_function=_link, dirs_exist_ok=True)
            if is_readable(draft) and outgoing.graph_dir.exists():
                return
        shutil.rmtree(draft.directory)
        draft.directory.mkdir()
    log.warning("Rebuilding the graph of scan %s from its records.", scan.id)
    try:
        build_snapshot(scan.store, scan.store.manifest(scan.id), draft)
    except Damaged as error:
        if scan.id not in scan.store.scan_ids():
            raise _forgotten(scan) from None
        cause = str(error).partition(" Run `")[0]
        raise Damaged(f"Scan {scan.id} cannot be rebuilt. {cause} Choose another scan.") from None


def _link(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def _own(store: WorkspaceStore) -> list[FoundScan]:
    """Up to the current one. A later manifest is of a scan that is still building, or was killed then."""
    current = store.current_or_latest()
    return [FoundScan(store, each) for each in store.scan_ids() if current and each <= current.scan_id]


def _previous(own: list[FoundScan]) -> list[FoundScan]:
    """An import after a scan must not hide from a diff or a gate what that scan found."""
    latest = _manifest_or_warning(own[-1]) if own[1:] else None
    for scan in reversed(own[:-1]) if latest and latest.amended_at else ():
        if latest and (manifest := _manifest_or_warning(scan)) and manifest.clock != latest.clock:
            return [scan]
    return own[-2:-1]


def _aside(store: WorkspaceStore) -> list[FoundScan]:
    return [FoundScan(WorkspaceStore(path), path.name) for path in sorted(store.aside_dir.glob("*/"))]


def _manifest_or_warning(scan: FoundScan) -> Manifest | None:
    try:
        return scan.store.manifest(scan.id)
    except Damaged:
        log.warning("Scan %s is left out, as its manifest is missing or damaged.", scan.id)
        return None


def _end_of(typed: str) -> datetime:
    """In UTC unless it says otherwise, as are the times in ids and listings."""
    try:
        start = datetime.fromisoformat(typed)
    except ValueError:
        raise BadInput(f"{typed[:80]} is no date. Write 2026-01-31, or 2026-01-31T09:30.") from None
    start, now = start.replace(tzinfo=start.tzinfo or UTC), datetime.now(UTC)
    if start > now:
        raise BadInput(
            f"{typed[:80]} is in the future: it is now {now:%Y-%m-%dT%H:%M} UTC. "
            "For the newest scan, write latest."
        )
    if len(typed) == len("2026-01-31"):
        return datetime.combine(start, time.max, UTC)
    # Listings show whole seconds, and a time copied from one must find its scan.
    return start.replace(microsecond=999_999)


def _choices(scans: Sequence[FoundScan]) -> str:
    more = " and more, which `lakegraph scans` lists" if len(scans) > _MOST_CHOICES else ""
    return (", ".join(scan.id for scan in scans[-_MOST_CHOICES:]) or "none") + more


def _forgotten(scan: FoundScan) -> UnknownName:
    return UnknownName(f"Scan {scan.id} has just been deleted. `lakegraph pin` keeps a scan for good.")
