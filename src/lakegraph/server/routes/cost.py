"""`/api/v1/cost`."""

from typing import Annotated

from fastapi import APIRouter, Query

from lakegraph.answers.cost.breakdown import By, Cost
from lakegraph.answers.cost.of_asset import CostOfAsset
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Answers"])

    @routes.get("/cost", summary="Where did the money go, or what does this asset cost?")
    @queued("answer")
    def get_cost(
        asset: Annotated[
            str | None, Query(description="An fqn, a type with an id or name (job:42), or an IRI.")
        ] = None,
        by: Annotated[By, Query(description="What to roll the workspace's cost up by.")] = By.ASSET,
    ) -> Cost | CostOfAsset:
        return service.graph.cost(asset, by)

    return routes
