"""`/api/v1/check`. It takes content, and never reads a file of the server."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from lakegraph.actions.check.verdicts import MAX_AGE_DAYS, ChangeCheck
from lakegraph.exports.check_markdown import as_markdown
from lakegraph.exports.check_sarif import as_sarif
from lakegraph.server.routes.access import VIEWER
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service


class CheckRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sql: str | dict[str, str] | None = Field(
        None, description="SQL, or the SQL of each file by its name, in order."
    )
    drop: list[str] = Field([], description="Assets or columns that go.")
    rename: dict[str, str] = Field({}, description="The new name for each old one.")
    dbt: str | None = Field(None, description="The text of the changed project's manifest.json.")
    dbt_catalog: str | None = Field(None, description="The text of its catalog.json.")
    dbt_base: str | None = Field(None, description="The text of the manifest.json from before the change.")
    catalog: str | None = None
    schema_: str | None = Field(None, alias="schema")
    variables: dict[str, str] = {}
    max_age: float = Field(MAX_AGE_DAYS, description="In days. An older scan proves nothing harmless.")


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Answers"])

    @routes.post(
        "/check",
        summary="Is this set of changes safe?",
        response_model=ChangeCheck,
        responses={200: {"content": {"text/markdown": {}, "application/sarif+json": {}}}},
        openapi_extra=VIEWER,
    )
    @queued("answer")
    def post_check(asked: CheckRequest, format: Literal["json", "markdown", "sarif"] = "json") -> Response:
        from lakegraph.actions.check.check import Proposal, scripts_in

        given = asked.model_dump(by_alias=True, exclude={"sql", "max_age"})
        answer = service.graph.check_content(Proposal(scripts_in(asked.sql), **given), asked.max_age)
        if format == "markdown":
            return Response(as_markdown(answer), media_type="text/markdown")
        if format == "sarif":
            return JSONResponse(as_sarif(answer), media_type="application/sarif+json")
        return JSONResponse(answer.as_json())

    return routes
