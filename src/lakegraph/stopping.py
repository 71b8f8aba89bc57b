"""Ending work that nobody waits for any more. A thread cannot be killed, so long loops ask as they go."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

from lakegraph.model.errors import Stopped

_stop = ContextVar("stop", default=Event())  # noqa: B039 - nobody sets this one


@contextmanager
def stopped_by(event: Event) -> Iterator[None]:
    token = _stop.set(event)
    try:
        yield
    finally:
        _stop.reset(token)


@contextmanager
def to_the_end() -> Iterator[None]:
    """For building what later requests need too, which impatient clients would otherwise never let finish."""
    with stopped_by(Event()):
        yield


def stop_event() -> Event:
    return _stop.get()


def stop_if_asked() -> None:
    if _stop.get().is_set():
        raise Stopped
