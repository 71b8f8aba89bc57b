"""`/api/v1/export/{format}`: downloads, streamed."""

import asyncio
from collections.abc import AsyncIterator, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated

from anyio import CancelScope
from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from starlette.types import Message, Send

from lakegraph.exports.formats import FILE_TYPES, OF_THE_BILL, ExportFormat
from lakegraph.model.errors import Stopped
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.exporting import bill_exported, chosen, exported, refuse_misfits
from lakegraph.server.state.service import Service
from lakegraph.stopping import stop_if_asked

_MOST_SECONDS_UNREAD = 60


class _Download(StreamingResponse):
    """It holds a place in the queue, so it is broken off if its reader stops reading."""

    async def stream_response(self, send: Send) -> None:
        async def impatiently(message: Message) -> None:
            stop_if_asked()
            await asyncio.wait_for(send(message), _MOST_SECONDS_UNREAD)

        with suppress(TimeoutError, Stopped):
            await super().stream_response(impatiently)


def router(service: Service) -> APIRouter:
    routes = APIRouter(tags=["Export"])

    @routes.get(
        "/api/v1/export/{format}",
        response_class=StreamingResponse,
        responses={200: {"content": {media_type: {} for _, media_type in FILE_TYPES.values()}}},
        summary="The estate, a part of it, or a month's bill as a file",
    )
    @queued("report")
    def export(
        format: ExportFormat,
        scope: Annotated[list[str] | None, Query(description="Catalogs, schemas or tables.")] = None,
        asset: Annotated[str | None, Query(description="An asset, for its neighbourhood.")] = None,
        depth: Annotated[int | None, Query(description="Steps from it, 0 to 10; by default 1.")] = None,
        month: Annotated[str | None, Query(description="Of the bill; the last that has ended.")] = None,
        team: Annotated[str | None, Query(description="Only this team's statement.")] = None,
    ) -> StreamingResponse:
        refuse_misfits(format, has_part=any((*(scope or ()), asset, depth)), month=month, team=team)
        if format in OF_THE_BILL:
            month, chunks = bill_exported(service.graph, format, month or None, team or None)
            return download(chunks, f"{format.partition('-')[0]}-{month}", format)
        store = service.store()
        # A form sends the fields that were left blank too.
        selection = chosen(store, [name for name in scope or () if name], asset or None, depth)
        return download(exported(store, format, selection), "lakegraph", format)

    return routes


def download(chunks: Generator[bytes, None, None], name: str, format_: ExportFormat) -> StreamingResponse:
    extension, media_type = FILE_TYPES[format_]
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.{extension}"',
        "X-Content-Type-Options": "nosniff",
    }
    return _Download(_on_one_thread(chunks), media_type=media_type, headers=headers)


async def _on_one_thread(chunks: Generator[bytes, None, None]) -> AsyncIterator[bytes]:
    """An iterator over a store may be advanced and dropped only by the thread that made it."""
    thread = ThreadPoolExecutor(max_workers=1)
    try:
        while chunk := await asyncio.wrap_future(thread.submit(next, chunks, b"")):
            yield chunk
    finally:
        closed = thread.submit(chunks.close)
        thread.shutdown(wait=False)
        # The place in the queue is kept until the chunk that is being made is done.
        with CancelScope(shield=True):
            await asyncio.wrap_future(closed)
