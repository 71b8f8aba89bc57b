"""Forge's routes, in its shapes."""

from fastapi import APIRouter

from lakegraph.predecessors.forge.routes import estate, overrides, scans
from lakegraph.predecessors.forge.routes.replies import ERRORS, ForgeRoute
from lakegraph.predecessors.forge.views import ScanViews
from lakegraph.server.state.service import Service


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["Forge"], route_class=ForgeRoute, responses=ERRORS)
    views = ScanViews(service)
    scans.add_routes(routes, service, views)
    estate.add_routes(routes, service, views)
    overrides.add_routes(routes, service)
    return routes
