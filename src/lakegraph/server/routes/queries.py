"""`/api/v1/queries`: a route for each named query, made from its header."""

from functools import partial

from fastapi import APIRouter, Request, Response

from lakegraph.server.routes.negotiation import negotiate
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.named_queries import document
from lakegraph.server.state.query_listing import usable_queries
from lakegraph.server.state.service import Service
from lakegraph.sparql.answers import CSV, NoSuchFormat
from lakegraph.sparql.catalogue import NamedQuery
from lakegraph.sparql.own_queries import OwnQuery
from lakegraph.sparql.parameters import Parameter, gather

_JSON = "application/json"
_ROWS = {
    "description": "The rows, each a flat object with every column.",
    "content": {_JSON: {"schema": {"type": "array", "items": {"type": "object"}}}, CSV: {}},
}


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1/queries", tags=["Named queries"])

    @routes.get("", summary="Which named queries are there?")
    def list_queries() -> list[dict[str, object]]:
        return [query.describe() for query in usable_queries(service.settings())]

    def run(name: str, request: Request) -> Response:
        query = service.graph.named(name)
        media_type = negotiate(request, (_JSON, CSV))
        if media_type is None:
            raise NoSuchFormat(f"The Accept header must allow {_JSON} or {CSV}.")
        values = gather(request.query_params.multi_items())
        body, warnings = service.graph.query_as(partial(document, media_type), query, values)
        response = Response(body, media_type=media_type, headers={"Vary": "Accept"})
        for warning in warnings:
            response.headers.append("Lakegraph-Warning", ascii(warning[:1000])[1:-1].strip())
        return response

    def add_route(query: NamedQuery) -> None:
        is_own = isinstance(query, OwnQuery)

        @routes.get(
            f"/{query.name}",
            operation_id=f"own_{query.name}" if is_own else query.name.replace("-", "_"),
            summary=query.summary,
            description=query.description,
            responses={200: _ROWS},
            openapi_extra={"parameters": [_openapi(parameter) for parameter in query.parameters.values()]},
        )
        @queued("query" if is_own else "answer")
        def run_this(request: Request) -> Response:
            return run(query.name, request)

    for query in usable_queries(service.settings()):
        add_route(query)
    # For a query that was added since the server started. Any other name gets a suggestion.
    routes.add_api_route("/{name}", queued("query")(run), include_in_schema=False)
    return routes


def _openapi(parameter: Parameter) -> dict[str, object]:
    return {
        "name": parameter.name,
        "in": "query",
        "required": parameter.required,
        "description": parameter.description,
        "schema": parameter.json_schema(),
    }
