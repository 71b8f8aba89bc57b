"""Which workspace a server, or one request to it, is about, and that workspace's settings and credentials."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from lakegraph.model.errors import Conflict, NoSnapshot
from lakegraph.profiles import PRIMARY
from lakegraph.scan.exclusions import follow_settings
from lakegraph.server.state.durable.backup import StateBackup
from lakegraph.server.state.durable.state import user_state
from lakegraph.server.state.preferences import Preferences, SavedChoices, editing_saved, read_saved
from lakegraph.server.state.workspaces import (
    credentials_of,
    find_workspace,
    stand_in,
    starting_workspace,
    workspaces,
)
from lakegraph.settings import Settings
from lakegraph.store.scope import parse_pattern
from lakegraph.store.workspaces import WorkspaceStore, choose_workspace, has_a_scan


@dataclass
class _RequestTarget:
    """What one request, or one turn of the schedule, is about."""

    # Null is the environment's workspace.
    workspace: str | None
    # Who asks, if they did not name the workspace.
    caller: str | None


class ActiveWorkspace:
    # The workspace that it started with, and whether it has not been switched since.
    _first: str
    _is_fresh: bool

    def __init__(self, settings: Settings, credentials: Mapping[str, str] | None = None) -> None:
        """`credentials` stand in for those of `settings.profile`."""
        # A kept scan to serve in place of the newest.
        self.pinned_scan: str | None = None
        self._environment = settings
        self._given = {settings.profile or PRIMARY: dict(credentials)} if credentials else {}
        self._backup = StateBackup(settings)
        self._target = ContextVar[_RequestTarget]("target")
        self._switched_to: str | None = None
        self._load_saved()
        self._lock = threading.RLock()

    @property
    def active(self) -> str:
        return self._chosen or self._environment.profile or PRIMARY

    @contextmanager
    def working_on(self, workspace: str | None, caller: str | None = None) -> Iterator[None]:
        """Within it, this is the active workspace, whoever switches meanwhile. Null is the one active now."""
        token = self._target.set(
            _RequestTarget(self._chosen if workspace in (None, self.active) else workspace, caller)
        )
        try:
            yield
        finally:
            self._target.reset(token)

    def check_not_switched(self) -> None:
        """Before a write that names no workspace, and so means the one that its caller takes to be active."""
        if not (caller := self._target.get().caller):
            return
        if (meant := self._last_chosen_by.get(caller, self._first)) != self.active:
            raise Conflict(
                f"The server was switched from the workspace {meant} to {self.active}, so nothing was "
                "changed. Name the one that you mean in the header Lakegraph-Workspace."
            )

    def check_reachable(self, name: str) -> None:
        if self.pinned_scan:
            raise Conflict("This server answers from one kept scan. Start it without --scan to switch.")
        if name not in self._given:
            find_workspace(self._environment.data_dir, name)

    def preferences(self) -> Preferences:
        self._backup.check()
        return self._saved.workspaces.get(self.active, Preferences())

    def settings(self) -> Settings:
        """The environment's, for the active workspace and with its preferences."""
        name = self.active
        # The demo turns write-back on for its simulator, which must not hold for a workspace switched to.
        may_write = self._environment.writeback and (name in self._given or not self._given)
        settings = self._environment.model_copy(
            update={"profile": None if name == PRIMARY else name, "writeback": may_write}
        )
        return (
            self._saved.workspaces[name].applied_to(settings) if name in self._saved.workspaces else settings
        )

    def credentials(self) -> dict[str, str]:
        with self._lock:
            credentials, chosen = self.profile_credentials(), self.preferences().warehouse_id
        return credentials | ({"warehouse_id": chosen} if chosen else {})

    def profile_credentials(self) -> dict[str, str]:
        """Without the warehouse that was chosen here."""
        with self._lock:
            return self._given.get(self.active) or credentials_of(self.settings())

    def can_scan(self) -> bool:
        if self.pinned_scan:
            return False
        known = (w.name for w in workspaces(self._environment.data_dir) if w.source != "scanned")
        return self.active in self._given or self.active in known

    def workspace(self) -> WorkspaceStore:
        self._backup.check()
        settings = self.settings()
        # Without a profile, the only scan in the data directory would answer, whichever workspace it is of.
        return choose_workspace(settings.data_dir, settings.profile, by_host=self._chosen == PRIMARY)

    def has_no_data(self) -> bool:
        self._backup.check()
        return not has_a_scan(self._environment.data_dir)

    def store_for_imports(self) -> WorkspaceStore:
        if self.pinned_scan:
            raise Conflict("This server answers from one kept scan. Start it without --scan to import.")
        return (
            WorkspaceStore.of_imports(self._environment.data_dir) if self.has_no_data() else self.workspace()
        )

    def switch(self, name: str) -> None:
        self.check_reachable(name)
        with self._lock:
            with self._editing_saved() as saved:
                saved.active = name
            self._turn_to(name)

    def forget(self, name: str, *, is_unlisted: bool = False) -> None:
        """After a workspace was removed."""
        with self._lock:
            with self._editing_saved() as saved:
                saved.unlisted = sorted({*saved.unlisted} - {name}) + [name] * is_unlisted
            successor = stand_in(self._environment.data_dir, self._given)
            with self._editing_saved() as saved:
                saved.workspaces.pop(name, None)
                if saved.active == name:
                    saved.active = successor
            if name == (self._switched_to or self._environment.profile):
                self._switched_to = successor or PRIMARY

    def prefer(self, preferences: Preferences) -> None:
        with self._editing_saved() as saved:
            self._follow_exclusions(saved.workspaces.get(self.active, Preferences()), preferences)
            saved.workspaces[self.active] = preferences

    @property
    def wizard_completed(self) -> bool:
        self._backup.check()
        return self._saved.wizard_completed

    def complete_wizard(self) -> None:
        with self._editing_saved() as saved:
            saved.wizard_completed = True

    @property
    def _chosen(self) -> str | None:
        return target.workspace if (target := self._target.get(None)) else self._switched_to

    def _turn_to(self, name: str) -> None:
        known = {*self._given, *(each.name for each in workspaces(self._environment.data_dir))}
        if self._is_fresh and self._first not in known and not self._has_graph():
            self._first = name  # On a first run there was no workspace that a write could have meant.
        self._switched_to, self._is_fresh = name, False
        if target := self._target.get(None):
            target.workspace = name
            if target.caller:
                self._last_chosen_by[target.caller] = name

    def _follow_exclusions(self, old: Preferences, new: Preferences) -> None:
        """Before its first scan a workspace has nowhere to keep them, and that scan takes them along."""
        before, now = (set(map(parse_pattern, each.exclude)) for each in (old, new))
        settings = self.settings()
        with suppress(NoSnapshot):
            if before != now:
                store = choose_workspace(settings.data_dir, settings.profile, by_host=True)
                follow_settings(store, user_state(settings, store), before, now)

    def _has_graph(self) -> bool:
        with suppress(NoSnapshot):
            return bool(self.workspace())
        return False

    def _load_saved(self) -> None:
        data_dir = self._environment.data_dir
        self._saved = read_saved(data_dir)
        name = None if self._environment.profile else starting_workspace(data_dir, self._given)
        self._switched_to, self._first, self._is_fresh = (
            name,
            name or self._environment.profile or PRIMARY,
            True,
        )
        self._last_chosen_by: dict[str, str] = {}

    @contextmanager
    def _editing_saved(self) -> Iterator[SavedChoices]:
        self._backup.check()
        with self._lock:
            with editing_saved(self._environment.data_dir) as saved:
                yield saved
                self._backup.keep(saved)
            self._saved = saved
