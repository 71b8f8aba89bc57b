"""Runs queries and shapes in worker processes, since killing one is the only way to stop Oxigraph.

pebble has no limit on memory, and starts workers by `multiprocessing`, which forks a process with threads or
imports the caller's `__main__` again. Its workers do not notice a dead parent until their task ends.
"""

import math
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event, Lock, Thread
from typing import IO, Any, Self, TypeVar, cast

import psutil

from lakegraph.model.errors import BadInput, LakegraphError, Stopped
from lakegraph.settings import Settings
from lakegraph.sparql.answers import (
    Answer,
    QueryTimedOut,
    QueryTooCostly,
    QueryTooLong,
    Question,
    Unavailable,
)
from lakegraph.sparql.opening import answer
from lakegraph.stopping import stop_event, stop_if_asked
from lakegraph.store.snapshot import Snapshot

_WATCH_SECONDS = 0.025
_T = TypeVar("_T")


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
        self.deadline, self.stop = math.inf, Event()

    def exchange(self, work: Callable[[], object], seconds: float) -> Any:
        try:
            pickle.dump((work, seconds), self._jobs)
            self._jobs.flush()
            pickle.load(self._outcomes)  # It begins. Starting and importing are not charged to the work.
        except (EOFError, OSError):
            self.kill(Unavailable("A worker could not start; `python -m lakegraph.sparql.worker` shows why."))
            raise
        self.deadline = time.monotonic() + seconds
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
    """Workers start when they are needed and are reused. Any thread may ask; the queue says how many do."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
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
        return self.run(partial(answer, snapshot, question, settings.query_max_rows))

    def run(self, work: Callable[[], _T], seconds: float | None = None) -> _T:
        """`work` and its result are pickled. It is killed at a limit, or when it is asked to stop."""
        stop_if_asked()
        worker, answered = self._take(), False
        try:
            outcome = worker.exchange(work, seconds or self._settings.query_timeout)
            answered = True
        except (EOFError, OSError, pickle.UnpicklingError):
            outcome = worker.killed_for or QueryTooCostly(
                "The query crashed its worker. It is probably nested too deeply or chains too many "
                "patterns; simplify it."
            )
        finally:
            self._give_back(worker, answered)
        if isinstance(outcome, Exception):
            raise outcome
        return cast(_T, outcome)

    def close(self) -> None:
        """End all workers. Queries that are running fail."""
        with self._lock:
            self._closed.set()
            for worker in self._busy:
                worker.kill(Stopped())
            while self._idle:
                self._idle.pop().dispose()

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
                raise Stopped
            worker.deadline, worker.stop = math.inf, stop_event()
            self._busy.add(worker)
            if self._watcher is None:
                self._watcher = Thread(target=self._watch, name="query-limits", daemon=True)
                self._watcher.start()
        return worker

    def _give_back(self, worker: _Worker, answered: bool) -> None:
        # Freed memory seldom goes back to the system, and would count against the next query.
        bloated = worker.last_seen_mb > self._settings.query_max_memory_mb / 2
        with self._lock:
            self._busy.remove(worker)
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
                if not self._busy:
                    self._watcher = None
                    return
                for worker in self._busy:
                    if worker.stop.is_set():
                        worker.kill(Stopped())
                    elif time.monotonic() > worker.deadline:
                        worker.kill(QueryTimedOut(too_slow))
                    elif worker.measure() > megabytes:
                        worker.kill(QueryTooCostly(too_big))
