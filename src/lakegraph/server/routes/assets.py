"""`/api/v1/search`, `/api/v1/lineage`, and each asset's own URL."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lakegraph.answers.estate.description import Description, describe
from lakegraph.answers.impact.lineage import Direction, Lineage, lineage
from lakegraph.answers.labels import Label, labels_named
from lakegraph.answers.search.search import Hits
from lakegraph.answers.selection import select_assets
from lakegraph.exports.excerpt import PROMPT_CHARACTERS, excerpt
from lakegraph.server.routes.negotiation import negotiate
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service
from lakegraph.sparql.answers import NoSuchFormat

_SYNTAXES = {"application/json": "json", "application/ld+json": "jsonld", "text/turtle": "turtle"}
_ASSET = "An fqn, a type with an id or name (job:42), or an IRI."


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Assets"])

    @routes.get("/search", summary="Find assets by name, id, column, comment, owner, tag or annotation")
    @queued("answer")
    def get_search(q: str, type: Annotated[list[str] | None, Query()] = None, limit: int = 20) -> Hits:
        return service.graph.search(q, type or (), limit)

    @routes.get("/labels", summary="The name, type and owner of each of these assets")
    @queued("answer")
    def get_labels(asset: Annotated[list[str], Query(description=_ASSET)]) -> dict[str, Label]:
        return labels_named(service.store(), asset)

    @routes.get("/lineage", summary="What lies upstream and downstream of this?")
    @queued("answer")
    def get_lineage(
        asset: Annotated[str, Query(description=_ASSET)], direction: Direction = "both"
    ) -> Lineage:
        return lineage(service.store(), asset, direction)

    @routes.get(
        "/assets/{asset:path}",
        summary="One asset: described in JSON, or with its neighbourhood in JSON-LD or Turtle",
        response_model=Description,
        responses={200: {"content": {"application/ld+json": {}, "text/turtle": {}}}},
    )
    @queued("answer")
    def get_asset(
        asset: str,
        request: Request,
        response: Response,
        depth: Annotated[int, Query(description="The steps of neighbourhood in RDF.")] = 1,
        characters: Annotated[
            int, Query(ge=2_000, le=1_000_000, description="The room for RDF.")
        ] = PROMPT_CHARACTERS,
    ) -> Description | Response:
        if (media_type := negotiate(request, _SYNTAXES)) is None:
            raise NoSuchFormat(f"The Accept header must allow one of {', '.join(_SYNTAXES)}.")
        store = service.store()
        if _SYNTAXES[media_type] == "json":
            response.headers["Vary"] = "Accept"
            return describe(store, asset)
        assets = select_assets(store, asset=asset, depth=depth).assets or ()
        body = excerpt(store, assets, _SYNTAXES[media_type], characters)
        return Response(body, media_type=media_type, headers={"Vary": "Accept"})

    return routes
