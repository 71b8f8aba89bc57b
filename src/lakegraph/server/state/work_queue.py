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

# Each kind has its own share, so that neither runaway queries nor exports keep the usual answers waiting.
Kind = Literal["answer", "query", "report"]
_P = ParamSpec("_P")
_T = TypeVar("_T")

_MOST_ANSWERS_AT_ONCE = 4
_MOST_REPORTS_AT_ONCE = 2
_MOST_WAITING = 64
_MOST_REPORTS_WAITING = 16
_MOST_SECONDS_WAITING = 60
_RETRY_AFTER = 5


class _Share(NamedTuple):
    what: str
    places: asyncio.Semaphore
    # Running and waiting together.
    size: int
    patience: float


class WorkQueue:
    """For the event loop's thread alone."""

    def __init__(self, settings: Settings) -> None:
        def share(what: str, running: int, waiting: int, patience: float | None = None) -> _Share:
            return _Share(
                what, asyncio.Semaphore(running), running + waiting, patience or _MOST_SECONDS_WAITING
            )

        self._shares = {
            "answer": share("questions", _MOST_ANSWERS_AT_ONCE, _MOST_WAITING),
            "query": share(
                "SPARQL queries", settings.query_workers, _MOST_WAITING, settings.query_timeout + 1
            ),
            "report": share("exports, validations and diffs", _MOST_REPORTS_AT_ONCE, _MOST_REPORTS_WAITING),
        }
        self._stops: dict[Event, Kind] = {}
        self._is_closed = False

    def counts(self) -> dict[str, int]:
        """How many of each kind run or wait."""
        return dict.fromkeys(self._shares, 0) | Counter[str](list(self._stops.values()))

    @asynccontextmanager
    async def turn(self, kind: Kind, receive: Receive | None) -> AsyncIterator[None]:
        """The work within is told to stop once the client hangs up, or the queue is closed.

        `receive` is that of an HTTP request whose body has been read, or will not be.
        """
        share, stop = self._shares[kind], Event()
        if self._is_closed:
            raise Stopped
        if self.counts()[kind] >= share.size:
            raise _busy(share)
        self._stops[stop] = kind
        gone = asyncio.ensure_future(_hung_up(receive) if receive else asyncio.Future[None]())
        gone.add_done_callback(lambda _: stop.set())
        place = asyncio.ensure_future(share.places.acquire())
        try:
            await asyncio.wait([place, gone], timeout=share.patience, return_when=asyncio.FIRST_COMPLETED)
            if gone.done() or stop.is_set():
                raise Stopped
            if not place.done():
                raise _busy(share)
            with stopped_by(stop):
                yield
        finally:
            gone.cancel()
            if not place.cancel():
                share.places.release()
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


def _busy(share: _Share) -> Busy:
    return Busy(f"The server is busy with other {share.what}. Try again in {_RETRY_AFTER} s.", _RETRY_AFTER)


async def _hung_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
