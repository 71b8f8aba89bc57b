"""Forge's routes, in its shapes."""

from fastapi import APIRouter

from lakegraph.predecessors.forge.routes import estate, overrides, scans
from lakegraph.predecessors.forge.routes.replies import ERRORS, ForgeRoute
from lakegraph.predecessors.forge.views import ScanViews
from lakegraph.server.routes.external import only_with_own_scans
from lakegraph.server.state.service import Service


def forge_router(service: Service) -> APIRouter:
    check = only_with_own_scans(service, "it does not have Forge's routes, which are about kept scans")
    routes = APIRouter(
        prefix="/api", tags=["Forge"], route_class=ForgeRoute, responses=ERRORS, dependencies=[check]
    )
    views = ScanViews(service)
    scans.add_routes(routes, service, views)
    estate.add_routes(routes, service, views)
    overrides.add_routes(routes, service)
    return routes
