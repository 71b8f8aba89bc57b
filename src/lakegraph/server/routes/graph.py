"""`/api/v1/graph`."""

import gzip
import hashlib
from collections.abc import Callable

from fastapi import APIRouter, Request, Response

from lakegraph.answers.canvas.graph import CanvasGraph, gzipped_graph_of
from lakegraph.server.routes.queueing import queued
from lakegraph.store.snapshot import Snapshot


def router(snapshots: Callable[[], Snapshot]) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Assets"])

    @routes.get("/graph", summary="Every asset and edge, in columns, for drawing", response_model=CanvasGraph)
    @queued("answer")
    def get_graph(request: Request) -> Response:
        body = gzipped_graph_of(snapshots()).read_bytes()
        headers = {"Vary": "Accept-Encoding", "ETag": f'W/"{hashlib.sha256(body).hexdigest()[:16]}"'}
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        if "gzip" in map(str.strip, request.headers.get("accept-encoding", "").split(",")):
            headers["Content-Encoding"] = "gzip"
        else:
            body = gzip.decompress(body)
        return Response(body, media_type="application/json", headers=headers)

    return routes
