"""`/api/v1/exclusions`."""

from typing import Annotated

from fastapi import APIRouter, Body

from lakegraph.model.errors import Conflict
from lakegraph.scan.exclusions import Exclusion, exclusions
from lakegraph.scan.purging import Purged
from lakegraph.server.routes.access import Author
from lakegraph.server.state.kept_history import lift_exclusion, purge_exclusion
from lakegraph.server.state.service import Service
from lakegraph.store.scope import parse_pattern


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1/exclusions", tags=["History"])

    @routes.get("", summary="What do the workspace's scans leave out?")
    def list_exclusions() -> list[Exclusion]:
        return exclusions(service.workspace())

    @routes.delete("", summary="Let scans read what a pattern matches again")
    def delete_exclusion(pattern: str, author: Author) -> Exclusion:
        if parse_pattern(pattern) in map(parse_pattern, service.preferences().exclude):
            raise Conflict(f"{pattern} is in the server's settings. Take it out of /api/v1/settings first.")
        return lift_exclusion(service.settings(), service.workspace(), author, pattern)

    @routes.post("/purge", summary="Remove what an exclusion matches from every kept scan")
    def post_purge(pattern: Annotated[str, Body(embed=True)]) -> Purged:
        try:
            return purge_exclusion(service.workspace(), pattern)
        finally:
            service.on_new_snapshot()

    return routes
