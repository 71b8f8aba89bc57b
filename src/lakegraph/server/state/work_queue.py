"""The one queue for heavy requests. Waiting in it holds no thread, so probes and edits are still answered."""

import asyncio
import traceback
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import wraps
from threading import Event
from typing import Literal, NamedTuple, ParamSpec, TypeVar

from starlette.types import Receive

from lakegraph.model.errors import Busy, Stopped
from lakegraph.settings import Settings
from lakegraph.stopping import stopped_by

# Each kind has its own lane, so that neither runaway queries nor exports keep the usual answers waiting.
Kind = Literal["answer", "query", "report"]
_P = ParamSpec("_P")
_T = TypeVar("_T")

_MOST_ANSWERS_AT_ONCE = 4
_MOST_REPORTS_AT_ONCE = 2
_MOST_WAITING = 64
_MOST_REPORTS_WAITING = 16
_MOST_SECONDS_WAITING = 60
_RETRY_AFTER = 5


class _Lane(NamedTuple):
    what: str
    places: asyncio.Semaphore
    # Running and waiting together.
    size: int
    wait_seconds: float


class WorkQueue:
    """For the event loop's thread alone."""

    def __init__(self, settings: Settings) -> None:
        def lane(what: str, running: int, waiting: int, wait_seconds: float | None = None) -> _Lane:
            return _Lane(
                what, asyncio.Semaphore(running), running + waiting, wait_seconds or _MOST_SECONDS_WAITING
            )

        self._lanes = {
            "answer": lane("questions", _MOST_ANSWERS_AT_ONCE, _MOST_WAITING),
            "query": lane(
                "SPARQL queries", settings.query_workers, _MOST_WAITING, settings.query_timeout + 1
            ),
            "report": lane("exports, validations and diffs", _MOST_REPORTS_AT_ONCE, _MOST_REPORTS_WAITING),
        }
        self._stops: dict[Event, Kind] = {}
        self._is_closed = False

    def counts(self) -> dict[str, int]:
        """How many of each kind run or wait."""
        return dict.fromkeys(self._lanes, 0) | Counter[str](list(self._stops.values()))

    @asynccontextmanager
    async def turn(self, kind: Kind, receive: Receive | None) -> AsyncIterator[None]:
        """The work within is told to stop once the client hangs up, or the queue is closed.

        `receive` is that of an HTTP request whose body has been read, or will not be.
        """
        lane, stop = self._lanes[kind], Event()
        if self._is_closed:
            raise Stopped
        if self.counts()[kind] >= lane.size:
            raise _busy(lane)
        self._stops[stop] = kind
        gone = asyncio.ensure_future(_hung_up(receive) if receive else asyncio.Future[None]())
        gone.add_done_callback(lambda _: stop.set())
        place = asyncio.ensure_future(lane.places.acquire())
        try:
            await asyncio.wait([place, gone], timeout=lane.wait_seconds, return_when=asyncio.FIRST_COMPLETED)
            if gone.done() or stop.is_set():
                raise Stopped
            if not place.done():
                raise _busy(lane)
            with stopped_by(stop):
                yield
        finally:
            gone.cancel()
            if not place.cancel():
                lane.places.release()
            del self._stops[stop]

    def close(self) -> None:
        self._is_closed = True
        for stop in list(self._stops):
            stop.set()


def stoppable(work: Callable[_P, _T]) -> Callable[_P, _T]:
    """An iterator over a store may be dropped only by the thread that made it, so none leaves in an error."""

    @wraps(work)
    def run(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return work(*args, **kwargs)
        except Stopped as error:
            traceback.clear_frames(error.__traceback__)
        raise Stopped

    return run


def _busy(lane: _Lane) -> Busy:
    return Busy(f"The server is busy with other {lane.what}. Try again in {_RETRY_AFTER} s.", _RETRY_AFTER)


async def _hung_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
