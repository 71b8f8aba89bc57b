"""`/api/v1/scorecard`."""

import io
from dataclasses import asdict
from threading import Lock
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response

from lakegraph.answers.scorecard.counts import DEFAULT_STALENESS_DAYS
from lakegraph.answers.scorecard.scorecard import Scorecard
from lakegraph.exports.csv_rows import write_csv
from lakegraph.exports.scorecard import CSV_COLUMNS, as_markdown, csv_rows
from lakegraph.server.routes.paging import reply
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service
from lakegraph.server.state.work_queue import stoppable
from lakegraph.store.kept import Kept


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Answers"])
    # Requests side by side would each work out, and write, the summaries that are missing.
    one_at_a_time = Lock()

    @stoppable
    def worked_out(
        catalog: Annotated[str | None, Query(description="Score the tables of this catalog alone.")] = None,
        without: Annotated[
            list[str] | None,
            Query(description="The keys of dimensions to leave out, or none. By default, the saved ones."),
        ] = None,
        staleness_days: Annotated[
            int, Query(ge=1, description="The days without a read that make a table cold.")
        ] = DEFAULT_STALENESS_DAYS,
        top_offenders: Annotated[
            int | None, Query(ge=1, description="Offenders listed of each group; by default all.")
        ] = None,
        scan: Annotated[str | None, Query(description="A kept scan; by default the latest.")] = None,
    ) -> Kept[Scorecard]:
        overviews, history = service.graph.overviews(service.snapshot(scan)), service.history()
        with one_at_a_time:
            return overviews.scorecard(history, catalog, without or (), staleness_days, top_offenders)

    @routes.get(
        "/scorecard",
        summary="How well is the workspace kept, and what would improve it?",
        response_model=Scorecard,
    )
    @queued("answer")
    def get_scorecard(card: Annotated[Kept[Scorecard], Depends(worked_out)]) -> Response:
        return reply(card)

    @routes.get("/scorecard/export", summary="The scorecard as CSV or Markdown", response_class=Response)
    @queued("answer")
    def export_scorecard(
        format: Literal["csv", "markdown"], card: Annotated[Kept[Scorecard], Depends(worked_out)]
    ) -> Response:
        if format == "markdown":
            return Response(as_markdown(asdict(card.value())), media_type="text/markdown")
        write_csv(text := io.StringIO(), CSV_COLUMNS, csv_rows(asdict(card.value())))
        return Response(text.getvalue(), media_type="text/csv")

    return routes
