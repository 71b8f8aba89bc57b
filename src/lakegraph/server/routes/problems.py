"""Every error as `{"detail": message}`, with the status that fits it."""

import logging
import os
from collections.abc import Sequence

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from lakegraph.model.errors import (
    Busy,
    CannotSave,
    Conflict,
    LakegraphError,
    NoSnapshot,
    Stopped,
    TooSoon,
    UnknownName,
    WorkspaceUnreadable,
)
from lakegraph.sparql.answers import NoSuchFormat, QueryTimedOut, QueryTooCostly, QueryTooLong, Unavailable
from lakegraph.sparql.external import NotServedHere

_MOST_FAULTS_NAMED = 10
_LONGEST_MESSAGE = 4_000
_STATUSES: dict[type[LakegraphError], int] = {
    LakegraphError: 400,
    UnknownName: 404,
    NoSuchFormat: 406,
    Conflict: 409,
    QueryTooLong: 413,
    QueryTooCostly: 422,
    WorkspaceUnreadable: 424,
    TooSoon: 429,
    NotServedHere: 501,
    Busy: 503,
    Stopped: 503,
    CannotSave: 503,
    NoSnapshot: 503,
    Unavailable: 503,
    QueryTimedOut: 504,
}


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": shortened(detail)}, status, headers)


def shortened(message: str) -> str:
    """A message may quote what was sent. Its end says what to do."""
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[: _LONGEST_MESSAGE // 2]} … {message[-_LONGEST_MESSAGE // 2 :]}"
    return message.encode(errors="replace").decode()


def faults_in(error: RequestValidationError) -> str:
    faults = error.errors()
    named = [
        f"{_place(each['loc'])}: {each['msg'].removeprefix('Value error, ').rstrip('.')}."
        for each in faults[:_MOST_FAULTS_NAMED]
    ]
    return " ".join(named) + (f" {len(faults) - len(named):,} more." if len(faults) > len(named) else "")


def _place(location: Sequence[str | int]) -> str:
    last = location[-1]
    return f"{location[-2]}[{last}]" if isinstance(last, int) and len(location) > 2 else str(last)[:100]


def status_of(error: LakegraphError) -> int:
    return next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(LakegraphError)
    async def expected(_: Request, error: LakegraphError) -> JSONResponse:
        headers = {"Retry-After": str(error.seconds)} if isinstance(error, TooSoon) else None
        return problem(status_of(error), str(error), headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return problem(400, faults_in(error))

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> JSONResponse:
        return problem(error.status_code, error.detail, dict(error.headers or {}))

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> JSONResponse:
        trace = error if os.environ.get("LAKEGRAPH_DEBUG") else None
        logging.getLogger(__name__).error("Error: %r failed with %r", request.url.path, error, exc_info=trace)
        return problem(
            500, "lakegraph failed to answer. The server's log says why; LAKEGRAPH_DEBUG=1 adds where."
        )
