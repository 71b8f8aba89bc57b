"""What each caller may do. A route that reads is a viewer's and any other an admin's, unless it says so."""

from typing import Annotated, Any, get_args

from fastapi import APIRouter, Body, Depends, HTTPException, Request, Response
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lakegraph.server.routes.bodies import check_json
from lakegraph.server.routes.callers import COOKIE, SESSION_SECONDS, Caller, Callers
from lakegraph.server.routes.origins import refusal
from lakegraph.server.routes.problems import problem
from lakegraph.server.state.options import Options, Role

ANYONE = {"x-role": "anyone"}
VIEWER = {"x-role": "viewer"}
EDITOR = {"x-role": "editor"}
ADMIN = {"x-role": "admin"}

_RANKS = ("anyone", *get_args(Role))
_LOG_IN = "Log in: send `Authorization: Bearer TOKEN`, or come through the trusted proxy."
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


def role_needed(method: str, extra: dict[str, Any] | None) -> str:
    return str((extra or {}).get("x-role") or ("viewer" if method in ("GET", "HEAD") else "admin"))


async def check_role(request: Request) -> None:
    needed, caller = role_needed(request.method, request.scope["route"].openapi_extra), request.state.caller
    if needed != "anyone" and caller is None:
        raise HTTPException(401, _LOG_IN, _CHALLENGE)
    if caller and _RANKS.index(caller.role) < _RANKS.index(needed):
        raise HTTPException(
            403, f"This needs the role {needed}, and {caller.name} has the role {caller.role}."
        )


async def _author(request: Request) -> str:
    return str(request.state.caller.name)


Author = Annotated[str, Depends(_author)]


class AccessMiddleware:
    """Notes the caller, and turns away other sites' pages and bodies that no route could take."""

    def __init__(self, app: ASGIApp, callers: Callers, options: Options) -> None:
        self._app, self._callers, self._options = app, callers, options

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        connection, limit = HTTPConnection(scope), self._options.max_request_bytes
        connection.state.caller = self._callers.identify(connection)
        too_large = (
            f"The request is larger than {limit:,} bytes. Send less, or raise LAKEGRAPH_MAX_REQUEST_BYTES."
        )
        received, body = 0, bytearray()
        is_json = "json" in (connection.headers.get("content-type") or "json").lower()
        # An OpenLineage event may have any number of values, and its route checks them.
        is_json &= scope["path"] != "/api/v1/lineage"

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            if is_json:
                body.extend(message.get("body", b""))
                if body and message["type"] == "http.request" and not message.get("more_body"):
                    check_json(bytes(body))
                    body.clear()
            return message

        app = self._app
        if why := refusal(
            connection.headers, self._options.allowed_origins, has_login=self._callers.has_login
        ):
            app = problem(403, why)
        elif int(connection.headers.get("content-length", 0)) > limit:
            app = problem(413, too_large)
        await app(scope, counted, send)


class ForViewers:
    """Guards an application that is mounted whole, and so is outside the routes' own check."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if request.state.caller is None:
            raise HTTPException(401, _LOG_IN, _CHALLENGE)
        # Read here, since the application would take the gate's refusal of a body for a failure.
        unread = [{"type": "http.request", "body": await request.body()}]

        async def replayed() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replayed, send)


def router(callers: Callers) -> APIRouter:
    routes = APIRouter(prefix="/api/v1/session", tags=["Access"])

    @routes.post("", summary="Log a browser in with a token", openapi_extra=ANYONE)
    def log_in(token: Annotated[str, Body(embed=True)], request: Request, response: Response) -> Caller:
        if not (caller := callers.holder_of(token)):
            raise HTTPException(401, "That is none of this server's tokens.", _CHALLENGE)
        is_https = request.headers.get("origin", "").startswith("https://")
        session = callers.session(caller.role)
        response.set_cookie(
            COOKIE, session, SESSION_SECONDS, httponly=True, samesite="strict", secure=is_https
        )
        return caller

    @routes.delete("", summary="Log a browser out", status_code=204, openapi_extra=ANYONE)
    def log_out(request: Request, response: Response) -> None:
        callers.end_session(request.cookies.get(COOKIE, ""))
        response.delete_cookie(COOKIE)

    return routes
