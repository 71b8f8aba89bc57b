"""`/api/v1/impact` and `/api/v1/orphans`."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from lakegraph.answers.estate.summary import Summary
from lakegraph.answers.impact.impact import Impact
from lakegraph.answers.use.orphans import Orphans
from lakegraph.server.routes.paging import Paged, reply
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Answers"])

    @routes.get("/impact", summary="What breaks if this asset or column goes?")
    @queued("answer")
    def get_impact(
        asset: Annotated[str, Query(description="An fqn, a type with an id or name (job:42), or an IRI.")],
        certain: Annotated[bool, Query(description="Leave out what is only possibly affected.")] = False,
    ) -> Impact:
        return service.graph.impact(asset, certain=certain)

    @routes.get("/orphans", summary="Which tables does nothing use?", response_model=Orphans)
    @queued("answer")
    def get_orphans(
        page: Paged,
        scope: Annotated[str | None, Query(description="Only this catalog, schema or table.")] = None,
        owner: Annotated[str | None, Query(description="Only this owner's tables.")] = None,
    ) -> Response:
        return reply(service.graph.overviews().orphans(scope, owner), page, "orphans", "unknown", "unowned")

    @routes.get("/summary", summary="The executive summary", response_model=Summary)
    @queued("answer")
    def get_summary() -> Response:
        return reply(service.graph.overviews().summary())

    return routes
