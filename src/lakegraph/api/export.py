"""`/api/export/jsonld`: the whole graph, streamed."""

import asyncio
from collections.abc import AsyncIterator, Generator
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from lakegraph.exports.jsonld import MEDIA_TYPE
from lakegraph.exports.rdf import graph_as_jsonld
from lakegraph.service.service import Service


class _JsonLdStream(StreamingResponse):
    media_type = MEDIA_TYPE


def router(service: Service) -> APIRouter:
    routes = APIRouter(tags=["Export"])

    @routes.get(
        "/api/export/jsonld",
        response_class=_JsonLdStream,
        status_code=200,
        summary="The whole graph as JSON-LD",
    )
    def export_jsonld() -> StreamingResponse:
        """Compacted, with an inline context."""
        return _JsonLdStream(_on_one_thread(graph_as_jsonld(service.store())))

    return routes


async def _on_one_thread(chunks: Generator[bytes, None, None]) -> AsyncIterator[bytes]:
    """An iterator over a store may be advanced and dropped only by the thread that made it."""
    thread = ThreadPoolExecutor(max_workers=1)
    try:
        while chunk := await asyncio.wrap_future(thread.submit(next, chunks, b"")):
            yield chunk
    finally:
        thread.submit(chunks.close)
        thread.shutdown(wait=False)
