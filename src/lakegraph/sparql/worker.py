"""A query worker: reads pickled jobs from standard input, and writes when each begins, and its outcome."""

import os
import pickle
import signal
import sys
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Any

from lakegraph.model.errors import LakegraphError

_GRACE_SECONDS = 5


def main() -> None:
    jobs: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        work, seconds = jobs.get()
        _send(None)
        _die_in(int(seconds) + _GRACE_SECONDS)
        outcome = _outcome(work)
        _die_in(0)
        _send(outcome)
        del work, outcome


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


def _outcome(work: Callable[[], object]) -> object:
    try:
        return work()
    except LakegraphError as error:
        return error
    except Exception as error:
        return RuntimeError(f"{type(error).__name__} in a query worker: {error}")


if __name__ == "__main__":
    main()
