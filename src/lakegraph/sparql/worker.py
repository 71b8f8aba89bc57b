"""A query worker: reads pickled jobs from standard input, and writes each outcome to standard output."""

import os
import pickle
import signal
import sys
from functools import lru_cache
from queue import SimpleQueue
from threading import Thread
from typing import Any

from pyoxigraph import Store

from lakegraph.errors import LakegraphError
from lakegraph.sparql.answers import Answer, Question, Unavailable
from lakegraph.sparql.evaluate import evaluate
from lakegraph.store.snapshot import Snapshot

_GRACE_SECONDS = 5


def main() -> None:
    jobs: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(jobs,), daemon=True).start()
    _send(None)
    while True:
        snapshot, question, max_rows, seconds = jobs.get()
        _die_in(int(seconds) + _GRACE_SECONDS)
        outcome = _outcome(snapshot, question, max_rows)
        _die_in(0)
        _send(outcome)
        del outcome


def _die_in(seconds: int) -> None:
    """The parent enforces the deadline; this ends the work if the parent is suspended. 0 cancels it."""
    if sys.platform != "win32":
        signal.alarm(seconds)


def _listen(jobs: SimpleQueue[Any]) -> None:
    """Standard input closes however the parent ends, and that ends this process, even in mid-query."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


@lru_cache(maxsize=1)
def _open(snapshot: Snapshot) -> Store:
    return snapshot.open()


def _outcome(snapshot: Snapshot, question: Question, max_rows: int) -> Answer | Exception:
    try:
        return evaluate(_open(snapshot), question, max_rows)
    except LakegraphError as error:
        return error
    except OSError as error:
        return Unavailable(
            f"The graph in {snapshot.directory} cannot be read ({error}). Try again, or scan again."
        )
    except Exception as error:
        return RuntimeError(f"{type(error).__name__} in a query worker: {error}")


if __name__ == "__main__":
    main()
