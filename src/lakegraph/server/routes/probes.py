"""Whether the server is up, and whether it can answer."""

from collections.abc import Callable

from fastapi import APIRouter

from lakegraph.server.routes.access import ANYONE
from lakegraph.sparql.answers import Unavailable
from lakegraph.store.snapshot import Snapshot


def router(snapshots: Callable[[], Snapshot]) -> APIRouter:
    routes = APIRouter(tags=["Probes"])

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
