"""One running server's state. The HTTP routes and the MCP tools ask this, and hold nothing themselves."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache

from pyoxigraph import Store

from lakegraph.answers.canvas.graph import gzipped_graph_of
from lakegraph.answers.scorecard.history import ScoreHistory
from lakegraph.answers.search.index import index_of
from lakegraph.api.graph import Graph
from lakegraph.building.current import snapshot_in_use
from lakegraph.curation.editing import Desk
from lakegraph.curation.view import View
from lakegraph.model.errors import BadInput, Conflict, LakegraphError, NoSnapshot, TooSoon
from lakegraph.profiles import PRIMARY
from lakegraph.rules.policy_file import load_policy
from lakegraph.scan.asking import ScopeTerms
from lakegraph.scan.exclusions import follow_settings
from lakegraph.scan.history import snapshot_of
from lakegraph.server.state.checks import Checker, Checks
from lakegraph.server.state.durable.backup import Importer, Keeper
from lakegraph.server.state.durable.state import user_state
from lakegraph.server.state.graphs import Graphs
from lakegraph.server.state.jobs import Order, ScanJob, ScanJobs
from lakegraph.server.state.options import Options
from lakegraph.server.state.preferences import Preferences, Saved, editing_saved, read_saved
from lakegraph.server.state.scan_history import history_of
from lakegraph.server.state.schedule import parse_schedule
from lakegraph.server.state.work_queue import WorkQueue
from lakegraph.server.state.workspaces import (
    credentials_of,
    find_workspace,
    stand_in,
    starting_workspace,
    workspaces,
)
from lakegraph.settings import Settings
from lakegraph.sparql.pool import WorkerPool
from lakegraph.stopping import to_the_end
from lakegraph.store.scope import Scope, parse_pattern
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.workspaces import WorkspaceStore, choose_workspace

log = logging.getLogger(__name__)
_SECONDS_TO_SETTLE = 3


@dataclass
class _Errand:
    """What one request, or one turn of the schedule, is about."""

    # Null is the environment's workspace.
    workspace: str | None
    # Who asks, if they did not name the workspace.
    caller: str | None


class Service:
    # Whether it answers from an external store, and so can neither scan nor be edited.
    is_external = False
    # The workspace that it started with, and whether it has not been switched since.
    _first: str
    _is_fresh: bool

    def __init__(
        self,
        settings: Settings,
        options: Options | None = None,
        *,
        credentials: Mapping[str, str] | None = None,
    ) -> None:
        """`credentials` stand in for those of `settings.profile`."""
        self.options = options or Options()
        self.workers = WorkerPool(settings)
        self.queue = WorkQueue(settings)
        self.jobs = ScanJobs(self.on_publish)
        self.graphs = Graphs()
        self.graph = Graph(self)
        self.checker = Checker()
        # A kept scan to serve in place of the newest.
        self.pinned_scan: str | None = None
        self._environment = settings
        self._given = {settings.profile or PRIMARY: dict(credentials)} if credentials else {}
        self._keeper = Keeper(settings)
        self._errand = ContextVar[_Errand]("errand")
        self._switched_to: str | None = None
        self._load_saved()
        self._open: Callable[[Snapshot], Store] = lru_cache(maxsize=4)(lambda snapshot: snapshot.open())
        self._lock = threading.RLock()
        self._asked_at = -math.inf
        self._started_at = datetime.now(UTC)
        self._last_tried: dict[str, datetime] = {}
        self._stopping = threading.Event()

    def start(self, importers: Sequence[Importer] = ()) -> None:
        self._keeper.start(self._load_saved, self._begin, importers)

    def close(self) -> None:
        self._stopping.set()
        self.queue.close()
        self.workers.close()
        self.jobs.close()
        self._keeper.close()

    @property
    def active(self) -> str:
        return self._chosen or self._environment.profile or PRIMARY

    @contextmanager
    def working_on(self, workspace: str | None, caller: str | None = None) -> Iterator[None]:
        """Within it, this is the active workspace, whoever switches meanwhile. Null is the one active now."""
        token = self._errand.set(
            _Errand(self._chosen if workspace in (None, self.active) else workspace, caller)
        )
        try:
            yield
        finally:
            self._errand.reset(token)

    def check_not_switched(self) -> None:
        """Before a write that names no workspace, and so means the one that its caller takes to be active."""
        if not (caller := self._errand.get().caller):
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
        self._keeper.check()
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
            chosen = self.preferences().warehouse_id
            credentials = self._given.get(self.active) or credentials_of(self.settings())
        return credentials | ({"warehouse_id": chosen} if chosen else {})

    def can_scan(self) -> bool:
        if self.pinned_scan:
            return False
        known = (w.name for w in workspaces(self._environment.data_dir) if w.source != "scanned")
        return self.active in self._given or self.active in known

    def workspace(self) -> WorkspaceStore:
        self._keeper.check()
        settings = self.settings()
        # Without a profile, the only scan in the data directory would answer, whichever workspace it is of.
        return choose_workspace(settings.data_dir, settings.profile, by_host=self._chosen == PRIMARY)

    @to_the_end()
    def view(self, scan: str | None = None) -> View:
        return self.graphs.view(self._built(scan), load_policy(self._environment))

    @to_the_end()
    def snapshot(self, scan: str | None = None) -> Snapshot:
        """Ask once for each request, so that it has one answer and the next one has the newest."""
        if scan is not None:
            return self.view(scan).graph()
        return self.graphs.graph(self._built(None), load_policy(self._environment))

    def store(self, scan: str | None = None) -> Store:
        return self.open(self.snapshot(scan))

    def open(self, snapshot: Snapshot) -> Store:
        return self._open(snapshot)

    def history(self) -> ScoreHistory:
        return history_of(self.settings(), self.workspace())

    def desk(self, author: str) -> Desk:
        with self._lock:
            settings, workspace, store = self.settings(), self.workspace(), self.store()
        return Desk(user_state(settings, workspace), store, author)

    def settle(self) -> None:
        """After an edit: on a small estate its findings are then up to date too."""
        self.snapshot()
        self.graphs.wait(_SECONDS_TO_SETTLE)

    def switch(self, name: str) -> None:
        self.check_reachable(name)
        with self._lock:
            with self._editing_saved() as saved:
                saved.active = name
            self._turn_to(name)

    def forget(self, name: str) -> None:
        """After a workspace was removed."""
        with self._lock:
            successor = stand_in(self._environment.data_dir, self._given)
            with self._editing_saved() as saved:
                saved.workspaces.pop(name, None)
                if saved.active == name:
                    saved.active = successor
            if name == (self._switched_to or self._environment.profile):
                self._switched_to = successor or PRIMARY
        self.checker.forget(name)
        for job in self.jobs.all():
            if job.workspace == name:
                self.jobs.cancel(job)

    def prefer(self, preferences: Preferences) -> None:
        with self._editing_saved() as saved:
            self._follow_exclusions(saved.workspaces.get(self.active, Preferences()), preferences)
            saved.workspaces[self.active] = preferences
        self.checker.forget(self.active)

    @property
    def wizard_completed(self) -> bool:
        self._keeper.check()
        return self._saved.wizard_completed

    def complete_wizard(self) -> None:
        with self._editing_saved() as saved:
            saved.wizard_completed = True

    @contextmanager
    def cooldown(self) -> Iterator[None]:
        """Around starting a scan that a client asks for. A request that is refused does not count."""
        with self._lock:
            if (left := self._asked_at + self.options.refresh_cooldown - time.monotonic()) > 0:
                raise TooSoon(f"A scan was just started. Try again in {math.ceil(left)} s.", math.ceil(left))
            yield
            self._asked_at = time.monotonic()

    def scan(
        self,
        started_by: str,
        scopes: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        changes: Mapping[str, object] | None = None,
        *,
        is_one_off: bool = False,
        accepts_loss: bool = False,
    ) -> ScanJob:
        """A scan of the usual scope supersedes those under way. One with its own scope waits its turn."""
        with self._lock:
            order = self._order(scopes, exclude, changes or {})
            order = replace(
                order, terms=replace(order.terms, is_one_off=is_one_off, accepts_loss=accepts_loss)
            )
            names = [".".join(request.scope) for request in order.scope.requests if request.scope]
            job = ScanJob(self.active, names, list(order.exclusions), started_by)
            return self.jobs.add(job, order, supersedes=scopes is None and exclude is None)

    def on_publish(self) -> None:
        self._keeper.scans_changed()
        self._start_preparing()

    def check(self) -> Checks:
        with self._lock:
            return self.checker.start(self.active, self._order(None, None, {}))

    def next_scan(self) -> datetime | None:
        if not (schedule := self.preferences().schedule or self.options.schedule) or not self.can_scan():
            return None
        ended = [job.updated_at for job in self.jobs.all() if job.workspace == self.active]
        # Kept apart from the jobs, which another workspace's may crowd out.
        last = max([self._last_tried.get(self.active, self._started_at), *ended])
        self._last_tried[self.active] = last
        return parse_schedule(schedule).next_after(last)

    @property
    def _chosen(self) -> str | None:
        return errand.workspace if (errand := self._errand.get(None)) else self._switched_to

    def _turn_to(self, name: str) -> None:
        known = {*self._given, *(each.name for each in workspaces(self._environment.data_dir))}
        if self._is_fresh and self._first not in known and not self._has_graph():
            self._first = name  # On a first run there was no workspace that a write could have meant.
        self._switched_to, self._is_fresh = name, False
        if errand := self._errand.get(None):
            errand.workspace = name
            if errand.caller:
                self._last_chosen_by[errand.caller] = name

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
    def _editing_saved(self) -> Iterator[Saved]:
        self._keeper.check()
        with self._lock:
            with editing_saved(self._environment.data_dir) as saved:
                yield saved
                self._keeper.keep(saved)
            self._saved = saved

    def _begin(self) -> None:
        self._start_preparing()
        if self.options.refresh_on_start and self.can_scan():
            self._scan_unasked("start")
        threading.Thread(target=self._keep_schedule, name="schedule", daemon=True).start()

    def _built(self, scan: str | None) -> Snapshot:
        self._keeper.check()
        name = self.pinned_scan if scan is None else scan
        return snapshot_in_use(self.workspace()) if name is None else snapshot_of(self.settings(), name)

    def _order(
        self, scopes: Sequence[str] | None, exclude: Sequence[str] | None, changes: Mapping[str, object]
    ) -> Order:
        self._keeper.check()
        if not self.can_scan():
            raise BadInput(
                "This server answers from one kept scan. Start it without --scan to scan."
                if self.pinned_scan
                else f"There are no credentials for the workspace {self.active}. "
                "Add a workspace, or set DATABRICKS_HOST and DATABRICKS_TOKEN."
            )
        settings, credentials = self.settings().model_copy(update=changes), self.credentials()
        usual = [name for name in settings.catalogs.split(",") if name.strip()]
        scope = Scope.parse(usual if scopes is None else scopes, exclude or ())
        is_configured = usual or self.preferences().catalogs is not None
        terms = ScopeTerms(
            scope_from="request" if scopes is not None else "settings" if is_configured else "history",
            configured_exclusions=tuple(map(parse_pattern, self.preferences().exclude)),
        )
        is_first = True
        with suppress(NoSnapshot):
            is_first = not choose_workspace(settings.data_dir, settings.profile, by_host=True)
        return Order(credentials, settings, scope, is_first and "warehouse_id" in credentials, terms)

    def _start_preparing(self) -> None:
        threading.Thread(target=self._prepare, name="prepare", daemon=True).start()

    def _prepare(self) -> None:
        """Lays what people said over the snapshot and indexes it, so that no request waits for that."""
        # Whatever fails here fails again for a request, which reports it.
        with suppress(Exception):
            index_of(self.snapshot())
            gzipped_graph_of(self.snapshot())

    def _scan_unasked(self, cause: str) -> None:
        try:
            self.scan(cause)
        except LakegraphError as error:
            log.warning("No scan was started: %s", error)
            self._last_tried[self.active] = datetime.now(UTC)

    def _keep_schedule(self) -> None:
        while not self._stopping.wait(1):
            # A profile that is merely in the Databricks config file was never asked to be scanned.
            for name in sorted({self._first, self.active, *self._saved.workspaces}):
                with suppress(LakegraphError), self.working_on(name):
                    is_idle = all(job.is_over for job in self.jobs.all() if job.workspace == name)
                    if is_idle and (due := self.next_scan()) and due <= datetime.now(UTC):
                        self._scan_unasked("schedule")
