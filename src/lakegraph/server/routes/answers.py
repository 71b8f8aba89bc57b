"""`/api/v1/impact` and `/api/v1/orphans`."""

from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Query

from lakegraph.answers.estate.summary import Summary, summary
from lakegraph.answers.impact.impact import Impact
from lakegraph.answers.use.orphans import Orphans
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service
from lakegraph.store.snapshot import Snapshot


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Answers"])

    @lru_cache(maxsize=1)
    def summarised(snapshot: Snapshot) -> Summary:
        return summary(snapshot.open())

    @routes.get("/impact", summary="What breaks if this asset or column goes?")
    @queued("answer")
    def get_impact(
        asset: Annotated[str, Query(description="An fqn, a type with an id or name (job:42), or an IRI.")],
        certain: Annotated[bool, Query(description="Leave out what is only possibly affected.")] = False,
    ) -> Impact:
        return service.graph.impact(asset, certain=certain)

    @routes.get("/orphans", summary="Which tables does nothing use?")
    @queued("answer")
    def get_orphans(
        scope: Annotated[str | None, Query(description="Only this catalog, schema or table.")] = None,
        owner: Annotated[str | None, Query(description="Only this owner's tables.")] = None,
    ) -> Orphans:
        return service.graph.orphans(scope, owner)

    @routes.get("/summary", summary="The executive summary")
    @queued("answer")
    def get_summary() -> Summary:
        return summarised(service.snapshot())

    return routes
