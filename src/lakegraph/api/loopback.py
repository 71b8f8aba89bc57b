"""There is no login, so only this machine's programs, and no other site's pages, may ask."""

import re
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from lakegraph.api.problems import problem

_AUTHORITY = re.compile(r"(?:\[([0-9a-fA-F:]+)\]|([\w.-]+))(?::[0-9]{1,5})?")


def is_loopback(host: str) -> bool:
    """No name but localhost is trusted: DNS can be made to point any other one here."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class LoopbackOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else _refusal(Headers(scope=scope))
        await (problem(403, refusal) if refusal else self._app)(scope, receive, send)


def _refusal(headers: Headers) -> str | None:
    host, origin = headers.get("host", ""), headers.get("origin")
    if not _names_loopback(host):
        return f"The Host {host!r} is refused. Address lakegraph as localhost or 127.0.0.1."
    if origin is not None and not _names_loopback(re.sub("^https?://", "", origin)):
        return f"The Origin {origin!r} is refused. Only pages served from this machine may call lakegraph."
    # A page's <img> or <iframe> sends no Origin. Following a link is allowed.
    embedded = headers.get("sec-fetch-site") == "cross-site" and headers.get("sec-fetch-dest") != "document"
    if origin is None and embedded:
        return "Requests from other sites' pages are refused."
    return None


def _names_loopback(authority: str) -> bool:
    found = _AUTHORITY.fullmatch(authority)
    return found is not None and is_loopback(found[1] or found[2])
