"""`/api/v1/scorecard`."""

from functools import partial
from threading import Lock
from typing import Annotated

from fastapi import APIRouter, Query

from lakegraph.analysis.scorecard import Scorecard, scorecard
from lakegraph.analysis.scorecard_history import History
from lakegraph.analysis.scorecard_standing import DEFAULT_STALENESS_DAYS
from lakegraph.scan.history import kept_scans, snapshot_of
from lakegraph.service.service import Service


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Answers"])
    # Requests side by side would each work out, and write, the summaries that are missing.
    one_at_a_time = Lock()

    @routes.get("/scorecard", summary="How well is the workspace kept, and what would improve it?")
    def get_scorecard(
        catalog: Annotated[str | None, Query(description="Score the tables of this catalog alone.")] = None,
        without: Annotated[
            list[str] | None, Query(description="The keys of dimensions to leave out.")
        ] = None,
        staleness_days: Annotated[
            int, Query(ge=1, description="The days without a read that make a table cold.")
        ] = DEFAULT_STALENESS_DAYS,
        top_offenders: Annotated[
            int | None, Query(ge=1, description="Offenders listed of each group; by default all.")
        ] = None,
        scan: Annotated[str | None, Query(description="A kept scan; by default the latest.")] = None,
    ) -> Scorecard:
        settings, store = service.settings(), service.store(scan)
        history = History(
            service.workspace(),
            [each.id for each in kept_scans(settings) if not each.aside],
            partial(snapshot_of, settings),
        )
        with one_at_a_time:
            return scorecard(store, history, catalog, without or (), staleness_days, top_offenders)

    return routes
