"""The front page and the probes."""

from collections.abc import Callable
from html import escape

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from lakegraph.api.access import ANYONE
from lakegraph.sparql.answers import Unavailable
from lakegraph.store.snapshot import Snapshot

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>lakegraph</title>
<style>
:root {{ color-scheme: light dark }}
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem }}
textarea {{ width: 100% }}
td {{ padding: 0.1rem 1.5rem 0.1rem 0; vertical-align: top }}
a {{ white-space: nowrap }}
</style>
<h1>lakegraph</h1>
<form action="/sparql" method="post">
<label for="query">SPARQL query</label>
<textarea id="query" name="query" rows="5" spellcheck="false">
SELECT ?table WHERE {{ ?t a lg:Table ; lg:fqn ?table }} LIMIT 20</textarea>
<button>Run</button>
</form>
<h2>Routes</h2>
<table>
{rows}
</table>
<p><a href="/openapi.json">/openapi.json</a> describes them all.</p>
</html>
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"


def router(snapshots: Callable[[], Snapshot]) -> APIRouter:
    routes = APIRouter(tags=["Probes"])

    @routes.get("/", include_in_schema=False)
    def front_page(request: Request) -> HTMLResponse:
        rows = "\n".join(
            f'<tr><td><a href="{escape(path)}">{escape(path)}</a><td>{escape(methods["get"]["summary"])}'
            for path, methods in request.app.openapi()["paths"].items()
            if "get" in methods
        )
        return HTMLResponse(_PAGE.format(rows=rows), headers={"Content-Security-Policy": _POLICY})

    @routes.get("/healthz", summary="Is the server up?", openapi_extra=ANYONE)
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @routes.get("/readyz", summary="Is there a graph to answer from?", openapi_extra=ANYONE)
    def readyz() -> dict[str, str]:
        snapshot = snapshots()
        try:
            snapshot.open()
        except (OSError, RuntimeError) as error:
            raise Unavailable(f"The graph cannot be read ({error}). Scan again.") from None
        return {"status": "ready", "snapshot": snapshot.directory.name}

    return routes
