"""Lattice's routes, in its shapes. docs/guides/from-lattice.md says what differs."""

from fastapi import APIRouter

from lakegraph.predecessors.lattice.routes import annotations, graph, profiles, scanning, scorecard, settings
from lakegraph.predecessors.lattice.routes.estate import Estates
from lakegraph.server.state.service import Service


def router(service: Service) -> APIRouter:
    routes, estates = APIRouter(prefix="/api", tags=["Lattice"]), Estates(service)
    for part in (
        graph.router(estates),
        scorecard.router(service, estates),
        annotations.router(service, estates),
        scanning.router(service, estates),
        settings.router(service),
        profiles.router(service),
    ):
        routes.include_router(part)
    return routes
