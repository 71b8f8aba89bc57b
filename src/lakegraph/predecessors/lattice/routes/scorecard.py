"""Lattice's scorecard and its note."""

from dataclasses import dataclass
from threading import Lock
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lakegraph.answers.scorecard.counts import DEFAULT_STALENESS_DAYS
from lakegraph.answers.scorecard.scorecard import Scorecard, scorecard
from lakegraph.curation.notes import set_scorecard_note
from lakegraph.model.errors import NoSnapshot
from lakegraph.predecessors.lattice.routes.estate import LatestAnswers
from lakegraph.predecessors.lattice.routes.routing import Done, lattice_routes
from lakegraph.predecessors.lattice.scorecard import LatticeCounts, with_node_ids
from lakegraph.server.routes.access import EDITOR, Author
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service


class ScorecardNote(BaseModel):
    notes: str = Field(default="", max_length=20_000)


@dataclass(frozen=True)
class NoScorecard:
    reason: str
    available: bool = False
    enrichment_available: bool = False


def router(service: Service, latest: LatestAnswers) -> APIRouter:
    routes, one_at_a_time = lattice_routes(), Lock()

    @routes.get("/scorecard", summary="The scorecard, with node ids")
    @queued("answer")
    def get_node_scorecard(
        catalog: str = "",
        staleness_days: Annotated[int, Query(ge=1)] = DEFAULT_STALENESS_DAYS,
        top_offenders: Annotated[int, Query(ge=0)] = 10,
    ) -> Scorecard | NoScorecard:
        try:
            estate, store = latest.now()
        except NoSnapshot:
            return NoScorecard("There is no scan yet.")
        history = service.history()
        with one_at_a_time:
            card = scorecard(
                store, history, catalog or None, (), staleness_days, top_offenders, LatticeCounts
            )
        if card.enrichment_available:
            return with_node_ids(card, estate.graph)
        why = next(each.reason for each in card.left_out if each.key == "freshness")
        return NoScorecard(f"Freshness cannot be scored: {why}")

    @routes.post("/scorecard/notes", summary="Replace the scorecard's note", openapi_extra=EDITOR)
    def post_notes(body: ScorecardNote, author: Author) -> Done:
        set_scorecard_note(service.editor(author).state, author, body.notes)
        return Done()

    return routes
