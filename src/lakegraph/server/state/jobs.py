"""Scans in the background. They run one after another, so an older one can never replace a newer one."""

import json
import logging
import pickle
import subprocess
import sys
import threading
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from lakegraph.model.errors import TooSoon
from lakegraph.scan.keeping import deletion_notice
from lakegraph.scan.scoping import ScopeOptions
from lakegraph.server.state.notifying import Remark, tell_of_failure
from lakegraph.settings import Settings
from lakegraph.store.scan_notes import JobNote, write_note
from lakegraph.store.scope import Scope
from lakegraph.store.workspaces import WorkspaceStore

log = logging.getLogger(__name__)
_MOST_WAITING = 20
_REMEMBERED = 100
_SECONDS_TO_STOP = 5


@dataclass(frozen=True)
class ScanOrder:
    credentials: dict[str, str] = field(repr=False)
    settings: Settings
    scope: Scope
    # Serve what REST alone gives before the warehouse is asked.
    topology_first: bool = False
    scope_options: ScopeOptions = field(default_factory=ScopeOptions)

    @property
    def exclusions(self) -> tuple[str, ...]:
        """The scan adds those that the workspace keeps."""
        return self.scope.excluding(self.scope_options.configured_exclusions).requests[0].exclude


@dataclass(frozen=True)
class SourceProgress:
    source: str
    state: Literal["waiting", "reading", "complete", "incomplete"]
    count: int


@dataclass
class ScanJob:
    workspace: str
    scopes: list[str]
    exclude: list[str]
    started_by: str
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    state: Literal["queued", "running", "complete", "failed", "cancelled"] = "queued"
    stage: Literal["topology", "full"] = "full"
    phase: str = "connect"
    sources: list[SourceProgress] = field(default_factory=list)
    has_graph: bool = False
    error: str | None = None
    scan: str | None = None
    workspace_id: str | None = None
    # What the finished scan cost.
    statements: int | None = None
    warehouse_seconds: float | None = None
    # The earlier scans that the retention policy no longer kept.
    deleted: list[str] = field(default_factory=list)
    # Set while assets that vanished in a mass are carried forward as unseen.
    warning: str | None = None
    queued_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    updated_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def is_over(self) -> bool:
        return self.state not in ("queued", "running")


class ScanJobs:
    def __init__(self, on_new_snapshot: Callable[[], None]) -> None:
        self._on_new_snapshot = on_new_snapshot
        self._changed = threading.Condition()
        self._jobs: deque[ScanJob] = deque(maxlen=_REMEMBERED)
        self._waiting: deque[tuple[ScanJob, ScanOrder]] = deque()
        self._running: tuple[ScanJob, subprocess.Popen[bytes]] | None = None
        self._is_working = False
        self._requests: dict[str, dict[str, Any]] = {}

    def all(self) -> list[ScanJob]:
        """Newest first."""
        with self._changed:
            return list(reversed(self._jobs))

    def add(self, job: ScanJob, order: ScanOrder, *, supersedes: bool = False) -> ScanJob:
        with self._changed:
            for older in self.all() if supersedes else ():
                if older.workspace == job.workspace:
                    self.cancel(older)
            if len(self._waiting) >= _MOST_WAITING:
                raise TooSoon(f"{_MOST_WAITING} scans are waiting already. Try again later.", seconds=60)
            self._jobs.append(job)
            self._waiting.append((job, order))
            if not self._is_working:
                self._is_working = True
                threading.Thread(target=self._work, name="scans", daemon=True).start()
        return job

    def describe(self, job: ScanJob, request: dict[str, Any]) -> None:
        """Keeps with the job, and later with its scan, what a client asked for in its own terms."""
        with self._changed:
            remembered = {each.id for each in self._jobs}
            self._requests = {id_: each for id_, each in self._requests.items() if id_ in remembered}
            self._requests[job.id] = request

    def note_of(self, job: ScanJob) -> JobNote:
        return JobNote(id=job.id, started_by=job.started_by, request=self._requests.get(job.id))

    def cancel(self, job: ScanJob) -> None:
        with self._changed:
            if job.is_over:
                return
            job.state = "cancelled"
            self._waiting = deque(pair for pair in self._waiting if pair[0] is not job)
            if self._running and self._running[0] is job:
                _stop(self._running[1])
            self._changed.notify_all()

    def forget(self, id_: str) -> None:
        with self._changed:
            for job in self.all():
                if job.id == id_ and job.is_over:
                    self._jobs.remove(job)

    def wait_for(self, job: ScanJob, seconds: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: job.is_over, seconds)

    def close(self) -> None:
        with self._changed:
            for job in self.all():
                self.cancel(job)
            self._changed.wait_for(lambda: not self._is_working, _SECONDS_TO_STOP + 1)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._running = None
                self._changed.notify_all()
                if not self._waiting:
                    self._is_working = False
                    return
                job, order = self._waiting.popleft()
                job.state = "running"
            try:
                self._run(job, order)
            except Exception as error:
                job.error = job.error or f"The scan could not be finished: {error}"
            with self._changed:
                # One that finished just as it was cancelled is complete.
                if job.state == "running" or job.scan:
                    job.state = "failed" if job.error else "complete"
                job.updated_at = datetime.now(UTC)
            log.log(
                logging.WARNING if job.error else logging.INFO,
                "Scan %s. %s",
                job.state,
                job.error or job.scan,
            )
            if job.warning:
                log.warning("%s", job.warning)
            if job.deleted:
                log.info("%s", deletion_notice(job.deleted))
            # From here and not from the scan's process, which may have been killed.
            if job.state == "failed":
                log_remarks(tell_of_failure(order.settings, job.error or ""))

    def _run(self, job: ScanJob, order: ScanOrder) -> None:
        # -P keeps the working directory off the import path. A session of its own keeps Ctrl-C with us.
        command = [sys.executable, "-P", "-m", "lakegraph.server.state.scan_worker"]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
        ) as child:
            assert child.stdin and child.stdout
            pickle.dump(order, child.stdin)
            child.stdin.flush()
            with self._changed:
                self._running = job, child
                if job.is_over:
                    _stop(child)
            for line in child.stdout:
                news = json.loads(line)
                log_remarks(news.pop("remarks", []))
                if "scan" in news:
                    store = WorkspaceStore.of(order.settings.data_dir, news["workspace_id"])
                    write_note(store, news["scan"], "job", self.note_of(job).model_dump())
                _note(job, news)
        if job.scan:
            self._on_new_snapshot()
        elif job.state == "running" and not job.error:
            job.error = f"The scan's process ended with status {child.returncode}. It may have lacked memory."


def log_remarks(remarks: list[Remark]) -> None:
    for text, is_warning in remarks:
        log.log(logging.WARNING if is_warning else logging.INFO, "%s", text)


def _note(job: ScanJob, news: dict[str, Any]) -> None:
    if "sources" in news:
        news["sources"] = [SourceProgress(*source) for source in news["sources"]]
    vars(job).update(news, updated_at=datetime.now(UTC))


def _stop(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        assert child.stdin
        child.stdin.close()
    killer = threading.Timer(_SECONDS_TO_STOP, child.kill)
    killer.daemon = True
    killer.start()
