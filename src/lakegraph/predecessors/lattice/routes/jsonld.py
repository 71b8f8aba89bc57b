"""Lattice's export of the whole graph as JSON-LD."""

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from lakegraph.exports.formats import ExportFormat
from lakegraph.exports.jsonld import MEDIA_TYPE
from lakegraph.exports.rdf import graph_as_jsonld
from lakegraph.server.routes.export import download
from lakegraph.server.routes.external import NO_WHOLE_GRAPH, only_with_own_scans
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service


class _JsonLdStream(StreamingResponse):
    media_type = MEDIA_TYPE


def router(service: Service) -> APIRouter:
    routes = APIRouter(dependencies=[only_with_own_scans(service, NO_WHOLE_GRAPH)])

    @routes.get(
        "/export/jsonld", response_class=_JsonLdStream, status_code=200, summary="The whole graph as JSON-LD"
    )
    @queued("report")
    def export_jsonld() -> StreamingResponse:
        """Compacted, with an inline context."""
        return download(graph_as_jsonld(service.store()), "lattice_graph", ExportFormat.JSONLD)

    return routes
