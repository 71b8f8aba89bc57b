"""One running server's state. The HTTP routes and the MCP tools ask this, and hold nothing themselves."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache

from pyoxigraph import Store

from lakegraph.actions.retire.steps import Planner
from lakegraph.answers.canvas.graph import gzipped_graph_of
from lakegraph.answers.scorecard.history import ScoreHistory
from lakegraph.answers.search.index import index_of
from lakegraph.api.graph import Graph
from lakegraph.building.current import snapshot_in_use
from lakegraph.curation.editing import Editor
from lakegraph.curation.view import View
from lakegraph.model.errors import BadInput, LakegraphError, NoSnapshot, TooSoon
from lakegraph.rules.policy_file import load_policy
from lakegraph.scan.history import snapshot_of
from lakegraph.scan.scoping import ScopeOptions
from lakegraph.server.state.active_workspace import ActiveWorkspace
from lakegraph.server.state.checks import Checker, Checks
from lakegraph.server.state.durable.backup import Importer
from lakegraph.server.state.durable.state import user_state
from lakegraph.server.state.event_batches import EventBatches
from lakegraph.server.state.graphs import Graphs
from lakegraph.server.state.jobs import ScanJob, ScanJobs, ScanOrder, log_remarks
from lakegraph.server.state.notifying import tell_of_failure
from lakegraph.server.state.options import Options
from lakegraph.server.state.preferences import Preferences
from lakegraph.server.state.scan_history import history_of
from lakegraph.server.state.schedule import parse_schedule
from lakegraph.server.state.work_queue import WorkQueue
from lakegraph.settings import Settings
from lakegraph.sparql.pool import WorkerPool
from lakegraph.stopping import stopped_by, to_the_end
from lakegraph.store.scope import Scope, parse_pattern
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.workspaces import choose_workspace

log = logging.getLogger(__name__)
_SECONDS_TO_SETTLE = 3


class Service(ActiveWorkspace):
    # Whether it answers from an external store, and so can neither scan nor be edited.
    is_external = False

    def __init__(
        self,
        settings: Settings,
        options: Options | None = None,
        *,
        credentials: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(settings, credentials)
        self.options = options or Options()
        self.workers = WorkerPool(settings)
        self.queue = WorkQueue(settings)
        self.jobs = ScanJobs(self.on_new_snapshot)
        self.events = EventBatches(settings, self.on_new_snapshot)
        self.graphs = Graphs()
        self.graph = Graph(self)
        self.checker = Checker()
        self._open: Callable[[Snapshot], Store] = lru_cache(maxsize=4)(lambda snapshot: snapshot.open())
        self._asked_at = -math.inf
        self._started_at = datetime.now(UTC)
        self._last_tried: dict[str, datetime] = {}
        self._stopping = threading.Event()

    def start(self, importers: Sequence[Importer] = ()) -> None:
        self._backup.start(self._load_saved, self._begin, importers)

    def close(self) -> None:
        self._stopping.set()
        self.queue.close()
        self.workers.close()
        self.jobs.close()
        self.events.close()
        self._backup.close()

    @to_the_end()
    def view(self, scan: str | None = None) -> View:
        return self.graphs.view(self._built(scan), load_policy(self._environment))

    @to_the_end()
    def snapshot(self, scan: str | None = None) -> Snapshot:
        """Ask once for each request, so that it has one answer and the next one has the newest."""
        if scan is not None:
            return self.view(scan).graph()
        return self.graphs.graph(self._built(None), load_policy(self._environment))

    def premises(self) -> Snapshot:
        return self.snapshot()

    def store(self, scan: str | None = None) -> Store:
        return self.open(self.snapshot(scan))

    def open(self, snapshot: Snapshot) -> Store:
        return self._open(snapshot)

    def history(self) -> ScoreHistory:
        return history_of(self.settings(), self.workspace())

    def editor(self, author: str) -> Editor:
        with self._lock:
            settings, workspace, store = self.settings(), self.workspace(), self.store()
        return Editor(user_state(settings, workspace), store, author)

    def planner(self, author: str) -> Planner:
        with self._lock:
            settings, workspace, view = self.settings(), self.workspace(), self.view()
        return Planner(view.premises(), user_state(settings, workspace), author)

    def settle(self) -> None:
        """After an edit: on a small estate its findings are then up to date too."""
        self.snapshot()
        self.graphs.wait(_SECONDS_TO_SETTLE)

    def forget(self, name: str, *, is_unlisted: bool = False) -> None:
        super().forget(name, is_unlisted=is_unlisted)
        self.checker.forget(name)
        for job in self.jobs.all():
            if job.workspace == name:
                self.jobs.cancel(job)

    def prefer(self, preferences: Preferences) -> None:
        super().prefer(preferences)
        self.checker.forget(self.active)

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
                order,
                scope_options=replace(order.scope_options, is_one_off=is_one_off, accepts_loss=accepts_loss),
            )
            names = [".".join(request.scope) for request in order.scope.requests if request.scope]
            job = ScanJob(self.active, names, list(order.exclusions), started_by)
            return self.jobs.add(job, order, supersedes=scopes is None and exclude is None)

    def on_new_snapshot(self) -> None:
        self._backup.scans_changed()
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

    def _begin(self) -> None:
        self._start_preparing()
        if not self.pinned_scan:
            self.events.start()
        if self.options.refresh_on_start and self.can_scan():
            self._scan_unasked("start")
        threading.Thread(target=self._keep_schedule, name="schedule", daemon=True).start()

    def _built(self, scan: str | None) -> Snapshot:
        self._backup.check()
        name = self.pinned_scan if scan is None else scan
        return snapshot_in_use(self.workspace()) if name is None else snapshot_of(self.settings(), name)

    def _order(
        self, scopes: Sequence[str] | None, exclude: Sequence[str] | None, changes: Mapping[str, object]
    ) -> ScanOrder:
        self._backup.check()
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
        scope_options = ScopeOptions(
            scope_from="request" if scopes is not None else "settings" if is_configured else "history",
            configured_exclusions=tuple(map(parse_pattern, self.preferences().exclude)),
        )
        is_first = True
        with suppress(NoSnapshot):
            is_first = not choose_workspace(settings.data_dir, settings.profile, by_host=True)
        return ScanOrder(
            credentials, settings, scope, is_first and "warehouse_id" in credentials, scope_options
        )

    def _start_preparing(self) -> None:
        threading.Thread(target=self._prepare, name="prepare", daemon=True).start()

    def _prepare(self) -> None:
        """Lays what people said over the snapshot and indexes it, so that no request waits for that."""
        # Whatever fails here fails again for a request, which reports it.
        with suppress(Exception), stopped_by(self._stopping):
            index_of(self.snapshot())
            gzipped_graph_of(self.snapshot())

    def _scan_unasked(self, cause: str) -> None:
        try:
            self.scan(cause)
        except LakegraphError as error:
            log.warning("No scan was started: %s", error)
            self._last_tried[self.active] = datetime.now(UTC)
            log_remarks(tell_of_failure(self.settings(), str(error)))

    def _keep_schedule(self) -> None:
        while not self._stopping.wait(1):
            # A profile that is merely in the Databricks config file was never asked to be scanned.
            for name in sorted({self._first, self.active, *self._saved.workspaces}):
                with suppress(LakegraphError), self.working_on(name):
                    is_idle = all(job.is_over for job in self.jobs.all() if job.workspace == name)
                    if is_idle and (due := self.next_scan()) and due <= datetime.now(UTC):
                        self._scan_unasked("schedule")
