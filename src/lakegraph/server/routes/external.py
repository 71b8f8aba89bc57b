"""The routes that a server leaves out when it answers from an external store."""

from fastapi import Request
from fastapi.params import Depends

from lakegraph.exports.rdf import WRITERS
from lakegraph.server.routes.access import role_needed
from lakegraph.server.state.service import Service
from lakegraph.sparql.external import NotServedHere

NO_WHOLE_GRAPH = "it exports RDF only for a scope or an asset"
_HISTORY = ("/api/v1/scans", "/api/v1/diff", "/api/v1/retention", "/api/v1/exclusions")


async def check_route(request: Request) -> None:
    """Before a route runs: it might change the scratch folder, or begin a download that cannot end."""
    route, is_read = request.scope["route"], request.method in ("GET", "HEAD")
    if not is_read and role_needed(request.method, route.openapi_extra) in ("editor", "admin"):
        raise NotServedHere("it does not scan, and nothing can be changed here")
    if route.path in _HISTORY:
        raise NotServedHere("it has no earlier scans")
    is_a_part = request.query_params.get("asset") or any(request.query_params.getlist("scope"))
    if request.path_params.get("format") in WRITERS and not is_a_part:
        raise NotServedHere(NO_WHOLE_GRAPH)


def only_with_own_scans(service: Service, why: str) -> Depends:
    """For a router that is left out as a whole."""

    async def check() -> None:
        if service.is_external:
            raise NotServedHere(why)

    return Depends(check)
