"""`/api/v1/erd`."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse

from lakegraph.answers.estate.diagram import EdgeKind
from lakegraph.answers.estate.erd import Erd, erd
from lakegraph.exports.mermaid import DIAGRAMS
from lakegraph.server.routes.queueing import queued
from lakegraph.store.snapshot import Snapshot


def router(snapshots: Callable[[], Snapshot]) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Answers"])

    @routes.get("/erd", summary="How do these tables relate?", response_model=Erd)
    @queued("answer")
    def get_erd(
        scope: Annotated[
            list[str] | None, Query(description="A catalog, schema or table; repeatable.")
        ] = None,
        domain: Annotated[str | None, Query(description="Only the tables of this domain.")] = None,
        edges: Annotated[
            list[EdgeKind | Literal["none"]] | None, Query(description="Only these kinds; repeatable.")
        ] = None,
        format: Literal["json", "mermaid-er", "mermaid-flow"] = "json",
    ) -> Erd | PlainTextResponse:
        kinds = [kind for kind in EdgeKind if kind in edges] if edges else None
        answer = erd(snapshots().open(), scope or (), domain, kinds)
        if format == "json":
            return answer
        diagram = DIAGRAMS[format](answer, (gap.source for gap in answer.gaps))
        return PlainTextResponse(diagram, headers={"X-Content-Type-Options": "nosniff"})

    return routes
