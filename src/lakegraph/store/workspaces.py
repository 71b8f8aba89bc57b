"""The data directory: one folder for each workspace, with its scans and its current snapshot."""

import json
import logging
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from hashlib import blake2b
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from lakegraph.model.errors import BadInput, Conflict, NoSnapshot
from lakegraph.profiles import PRIMARY, configured_host, is_combination
from lakegraph.store.files import Damaged, read_versioned, write_versioned
from lakegraph.store.graph_cache import GraphCache
from lakegraph.store.kept_days import KeptDays
from lakegraph.store.manifest import NO_WORKSPACE, Manifest
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.stored_profiles import stored_profiles

log = logging.getLogger(__name__)
COMBINED = "combined"
_BUILT_WITH = "built-with"
_MEMBERS = "members.json"
_UNFINISHED = "unpublished"


@dataclass(frozen=True)
class CurrentScan:
    """What `current.json` says. Replacing that file is the one step that switches to a scan."""

    scan_id: str
    snapshot: str
    built_with: str
    host: str
    profile: str | None


@dataclass(frozen=True)
class WorkspaceStore:
    directory: Path

    @classmethod
    def of(cls, data_dir: Path, workspace_id: str) -> "WorkspaceStore":
        return cls(data_dir / "workspaces" / f"w{quote(workspace_id, safe='')}")

    @classmethod
    def of_imports(cls, data_dir: Path) -> "WorkspaceStore":
        """It holds what is imported before any workspace is scanned."""
        return cls.of(data_dir, NO_WORKSPACE.workspace_id)

    @property
    def scans_dir(self) -> Path:
        return self.directory / "scans"

    @property
    def pointer(self) -> Path:
        return self.directory / "current.json"

    @property
    def journal_path(self) -> Path:
        return self.directory / "resume.jsonl"

    def kept_days(self) -> KeptDays:
        return KeptDays(self.directory / "days")

    @property
    def aside_dir(self) -> Path:
        """Scans that were unpacked beside this workspace's own, each in a store of its own."""
        return self.directory / "unpacked"

    @property
    def graph_cache(self) -> GraphCache:
        return GraphCache(self.directory / "history")

    def members(self) -> dict[str, "WorkspaceStore"]:
        """By name, the workspaces that this folder combines. One workspace's own folder has none."""
        if self.directory.parent.name != COMBINED:
            return {}
        named = read_versioned(self.directory / _MEMBERS, f"Delete {self.directory}.")["members"]
        return {
            name: WorkspaceStore(self.directory.parents[1] / "workspaces" / named[name]) for name in named
        }

    def combinations(self) -> list["WorkspaceStore"]:
        """Those that this workspace is a member of."""
        folders = self.directory.parents[1].glob(f"{COMBINED}/*/{_MEMBERS}")
        return [
            store for path in folders if self in (store := WorkspaceStore(path.parent)).members().values()
        ]

    def refuse_if_combined(self) -> None:
        if self.members():
            raise BadInput("Each workspace has a history of its own. Choose one with --profile.")

    def current(self) -> CurrentScan | None:
        if not self.pointer.exists():
            return None
        with suppress(TypeError):
            current = CurrentScan(**read_versioned(self.pointer))
            if isinstance(current.scan_id, str) and isinstance(current.snapshot, str):
                return current
        raise Damaged(f"{self.pointer} is damaged. Run `lakegraph scan` again.")

    def refuse_a_newer_format(self) -> None:
        with suppress(Damaged):
            self.current()

    def current_or_latest(self) -> CurrentScan | None:
        """If the pointer is damaged, the latest scan stands in, as one whose graph must be built."""
        try:
            return self.current()
        except Damaged:
            if not (manifest := self.latest_manifest()):
                raise
            return CurrentScan(manifest.scan_id, "", "", manifest.identity.host, manifest.identity.profile)

    def outgoing_snapshot(self, scan_id: str, built_with: str) -> Snapshot | None:
        """The snapshot that was built for this scan, if it is still here."""
        for stamp in self.directory.glob(f"snapshots/{scan_id}-*/{_BUILT_WITH}"):
            with suppress(OSError):
                if stamp.read_bytes() == built_with.encode():
                    return Snapshot(stamp.parent)
        return None

    def snapshot(self, name: str) -> Snapshot:
        return Snapshot(self.directory / "snapshots" / name)

    def manifest(self, scan_id: str) -> Manifest:
        return Manifest.read(self.manifest_path(scan_id))

    def manifest_path(self, scan_id: str) -> Path:
        return self.scans_dir / scan_id / "manifest.json"

    def note_path(self, scan_id: str, name: str) -> Path:
        """A small file that is kept for as long as the scan is."""
        return self.scans_dir / scan_id / f"{name}.note.json"

    def scan_ids(self) -> list[str]:
        """The scans that finished reading, oldest first."""
        return sorted(path.parent.name for path in self.scans_dir.glob("*/manifest.json"))

    def latest_manifest(self) -> Manifest | None:
        for scan_id in reversed(self.scan_ids()):
            try:
                return self.manifest(scan_id)
            except Damaged:
                continue
        return None

    def new_scan_id(self, clock: datetime) -> str:
        """Numbered, so that ids sort in the order of the scans even if the clock is set back."""
        numbers = [path.name.partition("-")[0] for path in self.scans_dir.glob("*-*")]
        last = max((int(number) for number in numbers if number.isdecimal()), default=0)
        return f"{last + 1:06d}-{clock:%Y%m%dT%H%M%SZ}"

    def begin(self, scan_id: str) -> None:
        """The scan's folder, marked as one to discard until the switch to it."""
        (self.scans_dir / scan_id).mkdir(parents=True)
        (self.scans_dir / scan_id / _UNFINISHED).touch()

    def discard_unfinished(self) -> None:
        """What interrupted scans left. The caller holds the lock."""
        current = None
        with suppress(Damaged):
            current = self.current()
        for mark in self.scans_dir.glob(f"*/{_UNFINISHED}"):
            if current and current.scan_id == mark.parent.name:
                mark.unlink()
                continue
            # First, so that what an interruption leaves of the folder is no scan.
            self.manifest_path(mark.parent.name).unlink(missing_ok=True)
            for directory in (*self.directory.glob(f"snapshots/{mark.parent.name}-*"), mark.parent):
                shutil.rmtree(directory, ignore_errors=True)
        for draft in self.directory.glob(f"{self.pointer.name}.*.draft"):
            draft.unlink()

    def new_snapshot(self, scan_id: str) -> Snapshot:
        snapshot = self.snapshot(f"{scan_id}-{secrets.token_hex(3)}")
        snapshot.directory.mkdir(parents=True)
        return snapshot

    @contextmanager
    def writing(self, *, wait: bool = False, is_brief: bool = False) -> Iterator[None]:
        """One writer at a time. The lock goes with its process, so a killed scan leaves none behind.

        Others wait for a writer that `is_brief`, so that no scan is refused because of an import.
        """
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as held, ExitStack() as entering:
            if not wait:
                (held if is_brief else entering).enter_context(FileLock(self.directory / "brief.lock"))
            try:
                held.enter_context(FileLock(self.directory / "write.lock", timeout=-1 if wait else 0))
            except Timeout:
                raise Conflict(f"Another scan is writing to {self.directory}. Wait for it to end.") from None
            entering.close()
            yield

    def switch_to(self, manifest: Manifest, snapshot: Snapshot, built_with: str) -> None:
        try:
            before = self.current()
        except Damaged:
            before = None
        identity = manifest.identity
        now = CurrentScan(
            manifest.scan_id, snapshot.directory.name, built_with, identity.host, identity.profile
        )
        # A scan that was killed before the switch to it is no part of history.
        for scan_id in self.scan_ids():
            if before and before.scan_id < scan_id < now.scan_id:
                self.manifest_path(scan_id).unlink()
        (snapshot.directory / _BUILT_WITH).write_bytes(built_with.encode())
        write_versioned(self.pointer, vars(now))
        for scan in filter(None, (before, now)):
            (self.scans_dir / scan.scan_id / _UNFINISHED).unlink(missing_ok=True)
        # The one before stays, for readers that are still in the middle of a query.
        in_use = {now.snapshot, before.snapshot if before else None}
        for directory in snapshot.directory.parent.iterdir():
            if directory.name not in in_use:
                shutil.rmtree(directory, ignore_errors=True)

    def deciding_what_stays(self) -> FileLock:
        """Held briefly, so that no scan is pinned and deleted at once."""
        return FileLock(self.directory / "keep.lock")

    def remove_unneeded(self) -> None:
        """The files that no scan has or inherits. The caller holds the lock."""
        needed = set()
        for scan_id in self.scan_ids():
            try:
                needed |= {self.scans_dir / file.path for file in self.manifest(scan_id).files}
            except Damaged:
                needed.update((self.scans_dir / scan_id).iterdir())
            needed.add(self.manifest_path(scan_id))
            needed.update((self.scans_dir / scan_id).glob("*.note.json*"))
        for directory in self.scans_dir.glob("*/"):
            for path in set(directory.iterdir()) - needed:
                path.unlink()
            if not any(directory.iterdir()):
                directory.rmdir()
        self.graph_cache.keep_only(self.scan_ids())


def has_a_scan(data_dir: Path) -> bool:
    return any(data_dir.glob("workspaces/*/current.json"))


def choose_workspace(data_dir: Path, profile: str | None, *, by_host: bool = False) -> WorkspaceStore:
    """The workspace to answer from. Unless `by_host`, a lone one is taken whatever the environment names."""
    stores = [WorkspaceStore(path.parent) for path in sorted(data_dir.glob("workspaces/*/current.json"))]
    if not stores:
        raise NoSnapshot(
            f"There is no scan in {data_dir}. Run `lakegraph scan`, or `lakegraph demo` to try it."
        )
    if stores == [unscanned := WorkspaceStore.of_imports(data_dir)]:
        return unscanned
    stores = [store for store in stores if store != unscanned]
    if profile and is_combination(profile):
        return _combination(data_dir, profile)
    if len(stores) == 1 and not profile and not (by_host and configured_host(None)):
        return stores[0]
    scanned = {store: current for store in stores if (current := store.current_or_latest())}
    stored = stored_profiles(data_dir).get(profile or "")
    host = stored.host if stored else configured_host(profile)
    matches = [store for store, current in scanned.items() if current.host == host]
    if profile and not host:
        matches = [store for store, current in scanned.items() if current.profile == profile]
    if len(matches) > 1:
        # Several workspaces can sit behind one host.
        matches = [store for store in matches if scanned[store].profile == profile]
    if len(matches) == 1:
        return matches[0]
    choices = " or ".join(
        f"--profile {p.profile}" if p.profile else f"DATABRICKS_HOST={p.host}" for p in scanned.values()
    )
    problem = f"has no scan of {host}" if by_host and host else "holds several workspaces"
    if profile:
        problem = f"has no scan for the profile {profile}"
    raise NoSnapshot(f"{data_dir} {problem}. Choose one with {choices}.")


def _combination(data_dir: Path, profiles: str) -> WorkspaceStore:
    """A workspace that is named twice, or by two profiles, is in it once."""
    names = sorted({name.strip() for name in profiles.split(",")} - {""}, reverse=True)
    chosen: dict[WorkspaceStore, str] = {}
    for name in names:
        store = choose_workspace(data_dir, None if name == PRIMARY else name, by_host=True)
        if store in chosen:
            _warn_of_one_scan(name, chosen[store])
        chosen[store] = name
    if len(chosen) < 2:
        return next(iter(chosen), None) or choose_workspace(data_dir, None)
    members = {name: store.directory.name for store, name in reversed(chosen.items())}
    directory = data_dir / COMBINED / blake2b(json.dumps(members).encode(), digest_size=8).hexdigest()
    if not (directory / _MEMBERS).exists():
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(directory / "write.lock"):
            write_versioned(directory / _MEMBERS, {"members": members})
    return WorkspaceStore(directory)


@cache
def _warn_of_one_scan(first: str, second: str) -> None:
    """Once, as a server chooses its workspace at each request."""
    log.warning("%s and %s lead to the same scan. If they are two workspaces, scan each.", first, second)
