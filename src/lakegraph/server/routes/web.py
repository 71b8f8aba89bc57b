"""The web app's files, under a strict content security policy."""

import secrets

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

from lakegraph.model.knowledge import WEB_DIR
from lakegraph.server.routes.access import ANYONE
from lakegraph.server.routes.problems import problem

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' data: blob:; "
    "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_NOT_BUILT = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>lakegraph</title>
<h1>The web app is missing</h1>
<p>It is built when lakegraph is installed, and that needs Node.js 20.19 or later with npm. Install those,
then lakegraph again, or run <code>make web</code> in a checkout.
<p>All else works: the command line, <code>/sparql</code>, <code>/mcp</code>, and the routes of
<a href="/openapi.json">/openapi.json</a>.
</html>
"""


def router() -> APIRouter:
    """These hold no data, so they need no login."""
    routes = APIRouter(include_in_schema=False)

    @routes.get("/static/{name}", openapi_extra=ANYONE)
    def static(name: str) -> Response:
        if not (path := {path.name: path for path in WEB_DIR.glob("static/*")}.get(name)):
            raise HTTPException(404)
        # Each name holds a hash of its content.
        return FileResponse(path, headers={"Cache-Control": "public, max-age=31536000, immutable"})

    routes.add_api_route("/", _page, openapi_extra=ANYONE)
    return routes


async def page_or_not_found(request: Request, error: Exception) -> Response:
    """The app has a URL for each view, and they are all one document."""
    is_browser = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    if is_browser and request.url.path.count("/") == 1:
        return _page()
    return problem(404, getattr(error, "detail", "Not Found"))


def _page() -> Response:
    index, nonce = WEB_DIR / "index.html", secrets.token_urlsafe(16)
    html = index.read_text(encoding="utf-8") if index.exists() else _NOT_BUILT
    headers = {
        "Content-Security-Policy": _POLICY.format(nonce=nonce),
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
    }
    return HTMLResponse(html.replace("STYLE_NONCE", nonce), headers=headers)
