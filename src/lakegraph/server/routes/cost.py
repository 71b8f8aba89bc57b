"""`/api/v1/cost`."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from lakegraph.answers.cost.breakdown import Cost
from lakegraph.answers.cost.months import CostMonths
from lakegraph.answers.cost.of_asset import CostOfAsset
from lakegraph.server.routes.paging import Paged, reply
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service

_By = Annotated[
    str | None, Query(description="team, tag:KEY, product, resource, owner, catalog, schema, asset or tag.")
]


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Answers"])

    @routes.get(
        "/cost",
        summary="Where did the money go, or what does this asset cost?",
        response_model=Cost | CostOfAsset,
    )
    @queued("answer")
    def get_cost(
        page: Paged,
        asset: Annotated[
            str | None, Query(description="An fqn, a type with an id or name (job:42), or an IRI.")
        ] = None,
        by: _By = None,
        month: Annotated[str | None, Query(description="As in 2026-11. By default, the window.")] = None,
        compare: Annotated[str | None, Query(description="`previous` says why the month changed.")] = None,
        invoice: Annotated[str | None, Query(description="The amount of the month's invoice.")] = None,
        team: Annotated[str | None, Query(description="Only this team's part of the bill.")] = None,
        resource: Annotated[str | None, Query(description="Only this resource's part.")] = None,
    ) -> Response | CostOfAsset:
        asked = {"month": month, "compare": compare, "invoice": invoice, "team": team, "resource": resource}
        if asset is not None:
            return service.graph.cost(asset, by, **asked)
        answer = service.graph.overviews().cost(by, **asked)
        return reply(answer, page, "assets", "end_products", "resources", "groups")

    @routes.get("/cost/months", summary="What did each month cost, and is it closed?")
    @queued("answer")
    def get_cost_months(by: _By = None) -> CostMonths:
        return service.graph.cost_months(by)

    return routes
