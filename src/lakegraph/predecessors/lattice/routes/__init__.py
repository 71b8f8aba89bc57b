"""Lattice's routes, in its shapes. docs/guides/from-lattice.md says what differs."""

from fastapi import APIRouter

from lakegraph.predecessors.lattice.routes import (
    annotations,
    graph,
    jsonld,
    profiles,
    scanning,
    scorecard,
    settings,
)
from lakegraph.predecessors.lattice.routes.estate import LatestAnswers
from lakegraph.server.state.service import Service


def lattice_router(service: Service) -> APIRouter:
    routes, latest = APIRouter(prefix="/api", tags=["Lattice"]), LatestAnswers(service)
    for part in (
        graph.router(latest),
        jsonld.router(service),
        scorecard.router(service, latest),
        annotations.router(service, latest),
        scanning.router(service, latest),
        settings.router(service),
        profiles.router(service),
    ):
        routes.include_router(part)
    return routes
