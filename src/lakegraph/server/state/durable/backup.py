"""For a server whose disk does not last: brings its state back at start, and keeps copying its scans."""

import logging
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from lakegraph.building.current import snapshot_in_use
from lakegraph.model.errors import CannotSave, LakegraphError, NoSnapshot
from lakegraph.remote.durable.home import StateWorkspace
from lakegraph.remote.durable.scans import ScanVolume
from lakegraph.server.state.durable.state import restore, state_table
from lakegraph.server.state.preferences import SavedChoices, editing_saved, read_saved
from lakegraph.server.state.workspaces import workspaces
from lakegraph.settings import Settings
from lakegraph.store.user_state import Entry
from lakegraph.store.workspaces import WorkspaceStore

log = logging.getLogger(__name__)

# Runs once the state is back, and before anything is answered from it. It must not raise.
Importer = Callable[[StateWorkspace, Settings], None]
# The server's saved settings are an entry of no workspace.
_SERVER, _SAVED = "", ("settings", "service.json")
_WORKSPACE = re.compile(r"w[\w%.~-]+")
_MOST_SECONDS_BETWEEN = 60
_SECONDS_TO_FINISH = 4


class StateBackup:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._home = settings, StateWorkspace(settings)
        self._table = state_table(settings)
        volume = settings.state_volume
        self._scans = ScanVolume(self._home, volume, settings.data_dir) if volume else None
        # Why nothing can be answered yet.
        self.obstacle = "The saved state is being restored. Try again shortly." if self._table else None
        self._due, self._stopping = threading.Event(), threading.Event()
        self._has_started = False
        self._copier: threading.Thread | None = None

    def start(
        self, on_restored: Callable[[], None], then: Callable[[], None], importers: Sequence[Importer]
    ) -> None:
        """In the background, as a warehouse may take minutes to start."""
        self._has_started = True
        if not self._table:
            then()
        steps = (on_restored, then, importers)
        threading.Thread(target=self._begin, args=steps, name="restore", daemon=True).start()

    def close(self) -> None:
        self._stopping.set()
        self._due.set()
        if self._copier:
            self._copier.join(_SECONDS_TO_FINISH)

    def check(self) -> None:
        """Some routes answer NoSnapshot with empty lists, which state that is not back must not pass for."""
        if obstacle := self.obstacle:
            raise (CannotSave if self._has_started else NoSnapshot)(obstacle)

    def scans_changed(self) -> None:
        self._due.set()

    def keep(self, saved: SavedChoices) -> None:
        if self._table:
            body, now = saved.model_dump(mode="json"), datetime.now(UTC).isoformat()
            self._table.append(_SERVER, [Entry(*_SAVED, body, "lakegraph", now)])

    def _begin(
        self, on_restored: Callable[[], None], then: Callable[[], None], importers: Sequence[Importer]
    ) -> None:
        if self._table and not self._restore_until_stopped():
            return
        for importer in importers:
            importer(self._home, self._settings)
        if self._table and not self._stopping.is_set():
            on_restored()
            self.obstacle = None
            then()
            if scans := self._scans:
                (
                    copier := threading.Thread(target=self._copy, args=[scans], name="copy", daemon=True)
                ).start()
                self._copier = copier

    def _restore_until_stopped(self) -> bool:
        pause = 0
        while not self._stopping.wait(pause):
            try:
                self._restore()
                return True
            except Exception as error:
                self.obstacle = f"The saved state is not restored yet, and is being tried again. {error}"
                log.error("%s", self.obstacle)
                pause = min(2 * pause + 1, _MOST_SECONDS_BETWEEN)
        return False

    def _restore(self) -> None:
        assert self._table
        data_dir, kept = self._settings.data_dir, self._table.read()
        if self._scans:
            self._scans.restore()
        here = {path.name for path in data_dir.glob("workspaces/*")}
        for name in filter(_WORKSPACE.fullmatch, here | set(kept)):
            store = WorkspaceStore(data_dir / "workspaces" / name)
            restore(self._table, store, kept.get(name, {}))
            # Built now, or the first request and the first scan would both want the workspace's lock.
            with suppress(LakegraphError):
                snapshot_in_use(store)
        self._restore_saved(kept.get(_SERVER, {}).get(_SAVED))

    def _restore_saved(self, entry: Entry | None) -> None:
        data_dir, kept = self._settings.data_dir, SavedChoices.model_validate(entry.body if entry else {})
        if (data_dir / "service.json").exists():
            if (saved := read_saved(data_dir)) != kept:
                self.keep(saved)
            return
        # A stored workspace is gone with its token.
        if kept.active not in [each.name for each in workspaces(data_dir) if each.source != "scanned"]:
            kept.active = None
        with editing_saved(data_dir) as saved:
            vars(saved).update(vars(kept))

    def _copy(self, scans: ScanVolume) -> None:
        while True:
            self._due.clear()
            is_last = self._stopping.is_set()
            try:
                scans.save()
            except (LakegraphError, OSError) as error:
                log.warning("The scans are not all in the volume; trying again in a minute. %s", error)
            if is_last:
                return
            self._due.wait(_MOST_SECONDS_BETWEEN)
