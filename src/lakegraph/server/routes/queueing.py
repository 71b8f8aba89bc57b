"""Marking a route as heavy, which makes its requests take their turn in the server's queue."""

from collections.abc import AsyncIterator, Callable
from typing import ParamSpec, TypeVar

from fastapi import Request

from lakegraph.server.state.work_queue import Kind, WorkQueue, stoppable

_P = ParamSpec("_P")
_T = TypeVar("_T")


def queued(kind: Kind) -> Callable[[Callable[_P, _T]], Callable[_P, _T]]:
    def mark(endpoint: Callable[_P, _T]) -> Callable[_P, _T]:
        marked = stoppable(endpoint)
        vars(marked)["queued_as"] = kind
        return marked

    return mark


class QueueTurns:
    """A turn lasts until the answer is sent, so a download keeps its place."""

    def __init__(self, queue: WorkQueue) -> None:
        self._queue = queue

    async def __call__(self, request: Request) -> AsyncIterator[None]:
        if kind := getattr(request.scope["route"].endpoint, "queued_as", None):
            # First, since the queue listens on the same channel for the client to leave.
            await request.body()
            async with self._queue.turn(kind, request.receive):
                yield
        else:
            yield
