"""Every error as `{"detail": message}`, with the status that fits it."""

import logging
import os

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from lakegraph.errors import (
    CannotSave,
    Conflict,
    LakegraphError,
    NoSnapshot,
    TooSoon,
    UnknownName,
    WorkspaceUnreadable,
)
from lakegraph.sparql.answers import NoSuchFormat, QueryTimedOut, QueryTooCostly, QueryTooLong, Unavailable
from lakegraph.sparql.external import NotServedHere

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
    CannotSave: 503,
    NoSnapshot: 503,
    Unavailable: 503,
    QueryTimedOut: 504,
}


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


def status_of(error: LakegraphError) -> int:
    return next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(LakegraphError)
    async def expected(_: Request, error: LakegraphError) -> JSONResponse:
        headers = {"Retry-After": str(error.seconds)} if isinstance(error, TooSoon) else None
        return problem(status_of(error), str(error), headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return problem(400, " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors()))

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> JSONResponse:
        trace = error if os.environ.get("LAKEGRAPH_DEBUG") else None
        logging.getLogger(__name__).error("Error: %r failed with %r", request.url.path, error, exc_info=trace)
        return problem(
            500, "lakegraph failed to answer. The server's log says why; LAKEGRAPH_DEBUG=1 adds where."
        )
