"""When to stop sending a statement that keeps failing."""

import threading
from collections import Counter
from collections.abc import Set

from lakegraph.sources.failure import Failure
from lakegraph.store.records import Key

# By the length of a key: how many denials, with no success, close a catalog or a schema.
_MOST_DENIALS = {1: 25, 2: 5}
_MOST_FAILURES_IN_A_ROW = 20


class FailureStreak:
    """A denial speaks for its schema or catalog, and any other failure for the warehouse.

    A table that failed last time too speaks for itself alone: a rescan's queue can hold little else.
    """

    def __init__(self, failed_before: Set[Key]) -> None:
        self.successes = 0
        self._failed_before = failed_before
        self._lock = threading.Lock()
        self._open: set[Key] = set()
        self._denials: Counter[Key] = Counter()
        self._failures_in_a_row = 0
        self._given_up: dict[Key, Failure] = {}

    def given_up_on(self, table: Key) -> Failure | None:
        with self._lock:
            return next((self._given_up[table[:n]] for n in range(3) if table[:n] in self._given_up), None)

    def succeeded(self, table: Key) -> None:
        with self._lock:
            self.successes += 1
            self._failures_in_a_row = 0
            for length in _MOST_DENIALS:
                self._open.add(table[:length])
                self._given_up.pop(table[:length], None)

    def failed(self, table: Key, failure: Failure) -> None:
        with self._lock:
            # A failure brings its own grant when the warehouse itself is closed to us.
            if failure.grant:
                self._given_up[()] = failure
            elif failure.state != "denied":
                self._failures_in_a_row += table not in self._failed_before
                if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
                    self._given_up[()] = failure
            else:
                for length, most in _MOST_DENIALS.items():
                    self._denials[scope := table[:length]] += 1
                    if self._denials[scope] >= most and scope not in self._open:
                        self._given_up[scope] = failure
