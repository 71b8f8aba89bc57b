"""`/api/v1/impact` and `/api/v1/orphans`."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Query
from pyoxigraph import Store

from lakegraph.answers.blind_spots import BlindSpots, blind_spots_of
from lakegraph.answers.estate.summary import Summary, summary
from lakegraph.answers.impact.impact import Impact, impact
from lakegraph.answers.use.orphans import Orphans, orphans
from lakegraph.server.routes.queueing import queued
from lakegraph.store.snapshot import Snapshot


def router(snapshots: Callable[[], Snapshot]) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Answers"])

    @lru_cache(maxsize=1)
    def opened(snapshot: Snapshot) -> tuple[Store, BlindSpots]:
        store = snapshot.open()
        return store, blind_spots_of(store)

    @lru_cache(maxsize=1)
    def summarised(snapshot: Snapshot) -> Summary:
        return summary(snapshot.open())

    @routes.get("/impact", summary="What breaks if this asset or column goes?")
    @queued("answer")
    def get_impact(
        asset: Annotated[str, Query(description="An fqn, a type with an id or name (job:42), or an IRI.")],
        certain: Annotated[bool, Query(description="Leave out what is only possibly affected.")] = False,
    ) -> Impact:
        store, blind_spots = opened(snapshots())
        return impact(store, asset, blind_spots, certain=certain)

    @routes.get("/orphans", summary="Which tables does nothing use?")
    @queued("answer")
    def get_orphans(
        scope: Annotated[str | None, Query(description="Only this catalog, schema or table.")] = None,
        owner: Annotated[str | None, Query(description="Only this owner's tables.")] = None,
    ) -> Orphans:
        return orphans(opened(snapshots())[0], scope, owner)

    @routes.get("/summary", summary="The executive summary")
    @queued("answer")
    def get_summary() -> Summary:
        return summarised(snapshots())

    return routes
