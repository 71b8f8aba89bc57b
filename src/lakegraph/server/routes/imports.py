"""`/api/v1/imports`. It takes content, and never reads a file of the server."""

from io import BytesIO

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from lakegraph.answers.imports import ImportReport, import_named
from lakegraph.scan.importing import add_import, remove_import
from lakegraph.server.routes.access import EDITOR
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service
from lakegraph.sources.imports.importer import ImportFile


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

    return routes
