"""Runs users' queries in worker processes, since killing one is the only way to stop Oxigraph."""

import pickle
import subprocess
import sys
import time
from contextlib import suppress
from threading import BoundedSemaphore, Event, Lock, Thread
from typing import IO, Any, Self, cast

import psutil

from lakegraph.errors import BadInput, LakegraphError
from lakegraph.settings import Settings
from lakegraph.sparql.answers import (
    Answer,
    QueryTimedOut,
    QueryTooCostly,
    QueryTooLong,
    Question,
    Unavailable,
)
from lakegraph.store.snapshot import Snapshot

_WATCH_SECONDS = 0.025
_STOPPING = "lakegraph is shutting down."


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            # -P keeps files in the current folder from being imported.
            [sys.executable, "-P", "-m", "lakegraph.sparql.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent.
        )
        self._jobs = cast(IO[bytes], self.process.stdin)
        self._outcomes = cast(IO[bytes], self.process.stdout)
        self.killed_for: LakegraphError | None = None
        self.last_seen_mb = 0.0
        try:
            pickle.load(self._outcomes)  # It is ready, so that starting is not charged to a query.
        except EOFError:
            self.dispose()
            raise Unavailable(
                "A query worker could not start; `python -m lakegraph.sparql.worker` shows why."
            ) from None

    def exchange(self, job: object) -> Any:
        pickle.dump(job, self._jobs)
        self._jobs.flush()
        return pickle.load(self._outcomes)

    def measure(self) -> float:
        with suppress(psutil.Error):
            self.last_seen_mb = psutil.Process(self.process.pid).memory_info().rss / 2**20
        return self.last_seen_mb

    def kill(self, reason: LakegraphError) -> None:
        self.killed_for = self.killed_for or reason
        self.process.kill()

    def dispose(self) -> None:
        self.process.kill()
        self.process.wait()
        self._outcomes.close()
        with suppress(OSError):
            self._jobs.close()


class WorkerPool:
    """Workers start when they are needed and are reused. Any thread may ask."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._slots = BoundedSemaphore(settings.query_workers)
        self._lock = Lock()
        self._idle: list[_Worker] = []
        self._deadlines: dict[_Worker, float] = {}
        self._watcher: Thread | None = None
        self._closed = Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ask(self, snapshot: Snapshot, question: Question) -> Answer:
        settings = self._settings
        try:
            size = len(question.text.encode())
        except UnicodeEncodeError:
            raise BadInput("The query is not valid UTF-8.") from None
        if size > settings.query_max_bytes:
            raise QueryTooLong(settings.query_max_bytes)
        if not self._slots.acquire(timeout=settings.query_timeout + 1):
            raise Unavailable("All query workers are busy. Try again, or raise LAKEGRAPH_QUERY_WORKERS.")
        try:
            outcome = self._run((snapshot, question, settings.query_max_rows, settings.query_timeout))
        finally:
            self._slots.release()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        """End all workers. Queries that are running fail."""
        with self._lock:
            self._closed.set()
            for worker in self._deadlines:
                worker.kill(Unavailable(_STOPPING))
            while self._idle:
                self._idle.pop().dispose()

    def _run(self, job: object) -> Answer | Exception:
        worker = self._take()
        answered = False
        try:
            outcome: Answer | Exception = worker.exchange(job)
            answered = True
        except (EOFError, OSError, pickle.UnpicklingError):
            outcome = worker.killed_for or QueryTooCostly(
                "The query crashed its worker. It is probably nested too deeply or chains too many "
                "patterns; simplify it."
            )
        finally:
            self._give_back(worker, answered)
        return outcome

    def _take(self) -> _Worker:
        with self._lock:
            worker = self._idle.pop() if self._idle else None
        if worker and worker.process.poll() is not None:
            worker.dispose()
            worker = None
        worker = worker or _Worker()
        with self._lock:
            if self._closed.is_set():
                worker.dispose()
                raise Unavailable(_STOPPING)
            self._deadlines[worker] = time.monotonic() + self._settings.query_timeout
            if self._watcher is None:
                self._watcher = Thread(target=self._watch, name="query-limits", daemon=True)
                self._watcher.start()
        return worker

    def _give_back(self, worker: _Worker, answered: bool) -> None:
        # Freed memory seldom goes back to the system, and would count against the next query.
        bloated = worker.last_seen_mb > self._settings.query_max_memory_mb / 2
        with self._lock:
            del self._deadlines[worker]
            if answered and not bloated and not worker.killed_for:
                self._idle.append(worker)
                return
        worker.dispose()

    def _watch(self) -> None:
        seconds, megabytes = self._settings.query_timeout, self._settings.query_max_memory_mb
        too_slow = (
            f"The query was stopped after {seconds:g} s. Look for patterns that share no variable, "
            "add a LIMIT, or raise LAKEGRAPH_QUERY_TIMEOUT."
        )
        too_big = (
            f"The query was stopped at {megabytes:,} MB of memory. "
            "Sort, group or return less, or raise LAKEGRAPH_QUERY_MAX_MEMORY_MB."
        )
        while not self._closed.wait(_WATCH_SECONDS):
            with self._lock:
                if not self._deadlines:
                    self._watcher = None
                    return
                for worker, deadline in self._deadlines.items():
                    if time.monotonic() > deadline:
                        worker.kill(QueryTimedOut(too_slow))
                    elif worker.measure() > megabytes:
                        worker.kill(QueryTooCostly(too_big))
