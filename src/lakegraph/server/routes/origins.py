"""Keeping other sites' pages from using a browser that can reach lakegraph."""

import re
from collections.abc import Collection

from starlette.datastructures import Headers

from lakegraph.profiles import is_loopback

_AUTHORITY = re.compile(r"(?:\[([0-9a-fA-F:]+)\]|([\w.-]+))(?::[0-9]{1,5})?")


def refusal(headers: Headers, allowed_origins: Collection[str], *, has_login: bool) -> str | None:
    host, origin = headers.get("host", ""), headers.get("origin")
    if not has_login and not _names_loopback(host):
        return f"The Host {host!r} is refused. Address lakegraph as localhost or 127.0.0.1."
    if origin is not None and origin.lower() not in allowed_origins:
        authority = re.sub("^https?://", "", origin).lower()
        # A page can set neither header of a request to another site.
        own = {host.lower(), headers.get("x-forwarded-host", host).lower()}
        if not (authority in own if has_login else _names_loopback(authority)):
            return (
                f"The Origin {origin!r} is refused. LAKEGRAPH_ALLOWED_ORIGINS lists the sites that may call."
            )
    # A page's <img> or <iframe> sends no Origin. Following a link is allowed.
    embedded = headers.get("sec-fetch-site") == "cross-site" and headers.get("sec-fetch-dest") != "document"
    if origin is None and embedded:
        return "Requests from other sites' pages are refused."
    return None


def _names_loopback(authority: str) -> bool:
    found = _AUTHORITY.fullmatch(authority)
    return found is not None and is_loopback(found[1] or found[2])
