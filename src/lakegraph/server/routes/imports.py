"""`/api/v1/imports` and `POST /api/v1/lineage`. They take content, and never read a file of the server."""

import zlib
from gzip import GzipFile
from io import BytesIO

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from lakegraph.answers.imports import ImportReport, import_named
from lakegraph.model.errors import BadInput
from lakegraph.scan.importing import add_import, refuse_several, remove_import
from lakegraph.server.routes.access import EDITOR
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service
from lakegraph.sources.imports.importer import ImportFile
from lakegraph.sources.imports.openlineage.events import events_of

_EVENT = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}}


class ImportRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    files: dict[str, str] = Field(description="The text of each file, by its name.")
    name: str | None = Field(None, description="The import of this name is replaced.")


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Imports"])

    @routes.get("/imports", summary="What has been imported, and what matched nothing?")
    def list_imports() -> list[ImportReport]:
        is_empty = not service.is_external and not service.pinned_scan and service.has_no_data()
        return [] if is_empty else service.graph.imports()

    @routes.post("/imports/{kind}", summary="Add or replace an import", openapi_extra=EDITOR)
    @queued("report")
    def post_import(kind: str, asked: ImportRequest) -> ImportReport:
        files = [ImportFile(name[:200], BytesIO(text.encode())) for name, text in asked.files.items()]
        name, snapshot = add_import(service.settings(), service.store_for_imports(), kind, files, asked.name)
        service.on_new_snapshot()
        return import_named(service.open(snapshot), name)

    @routes.delete("/imports/{name}", summary="Remove an import", status_code=204, openapi_extra=EDITOR)
    @queued("report")
    def delete_import(name: str) -> None:
        remove_import(service.settings(), service.store_for_imports(), name)
        service.on_new_snapshot()

    @routes.post("/lineage", summary="Take an OpenLineage event", openapi_extra=EDITOR | _EVENT)
    async def post_event(request: Request) -> dict[str, int]:
        def store(body: bytes) -> int:
            if request.headers.get("content-encoding", "").lower() == "gzip":
                body = _unzipped(body, service.options.max_request_bytes)
            events = list(events_of(ImportFile("The body", BytesIO(body)).json(), "The body"))
            workspace = service.store_for_imports()
            refuse_several(workspace)
            service.events.add(workspace, events)
            return len(events)

        return {"stored": await run_in_threadpool(store, await request.body())}

    return routes


def _unzipped(body: bytes, largest: int) -> bytes:
    try:
        content = GzipFile(fileobj=BytesIO(body)).read(largest + 1)
    except (OSError, EOFError, zlib.error):
        raise BadInput("The body is cut short, or is not gzip as its Content-Encoding says.") from None
    if len(content) > largest:
        raise HTTPException(
            413, f"The event is larger than {largest:,} bytes. Raise LAKEGRAPH_MAX_REQUEST_BYTES."
        )
    return content
