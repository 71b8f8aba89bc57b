"""`/api/v1`: drafts of changes to the workspace, publishing them, and the log of that."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lakegraph.actions.writeback import changes, drafts, log
from lakegraph.actions.writeback.drafts import Draft
from lakegraph.actions.writeback.log import LogEntry
from lakegraph.curation.annotations import MOST_AT_ONCE
from lakegraph.model.errors import BadInput
from lakegraph.server.routes.access import EDITOR, Author
from lakegraph.server.routes.curation import StrictBody
from lakegraph.server.state.service import Service
from lakegraph.store.user_state import UserState


class Drafts(BaseModel):
    publishing_enabled: bool
    drafts: list[Draft] = Field(description="In the order in which they would be published.")


class NewDrafts(StrictBody):
    """Give one of `asset`, `insights` and `revert`."""

    asset: str | None = Field(default=None, description="An fqn or an IRI.")
    owner: str | None = None
    comment: str | None = Field(default=None, description="An empty one clears it.")
    tags: dict[str, str] = Field(default={}, description="To set; a value may be empty.")
    untag: list[str] = Field(default=[], description="The keys of tags to remove.")
    insights: list[str] = Field(default=[], max_length=MOST_AT_ONCE, description="IRIs, or KIND:ASSET.")
    revert: str | None = Field(default=None, description="The id of a log entry.")


class ToPublish(StrictBody):
    """Give one of the two."""

    drafts: list[str] = Field(default=[], description="Their ids.")
    all: bool = False


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Write-back"])

    @routes.get("/drafts", summary="The drafts, each with its SQL")
    def list_drafts() -> Drafts:
        found = drafts.drafts(service.store(), UserState(service.workspace()).entries(drafts.KIND))
        return Drafts(publishing_enabled=service.settings().writeback, drafts=found)

    @routes.post("/drafts", summary="Draft by hand, from insights, or to undo", openapi_extra=EDITOR)
    def add_drafts(body: NewDrafts, author: Author) -> list[Draft]:
        has_values = body.owner is not None or body.comment is not None or body.tags or body.untag
        if sum(map(bool, (body.asset, body.insights, body.revert))) != 1 or (has_values and not body.asset):
            raise BadInput("Give one of these: an asset with its new values, insights, or revert.")
        editor = service.editor(author)
        if body.revert:
            return drafts.revert(editor, body.revert)
        if body.asset:
            wanted = changes.by_hand(
                editor.store, body.asset, body.owner, body.comment, body.tags, body.untag
            )
            return drafts.draft(editor, wanted)
        return drafts.draft(editor, changes.from_insights(editor.store, body.insights))

    @routes.delete("/drafts/{id}", summary="Discard a draft", status_code=204, openapi_extra=EDITOR)
    def discard_draft(id: str, author: Author) -> None:
        drafts.discard(service.editor(author), [id])

    @routes.post("/writeback/publish", summary="Write drafts to the workspace; each has its own outcome")
    def publish_drafts(body: ToPublish, author: Author) -> list[LogEntry]:
        from lakegraph.actions.writeback.publishing import publish

        if body.all == bool(body.drafts):
            raise BadInput("Give either the ids of the drafts to publish, or all: true.")
        return publish(service.editor(author), body.drafts or None, service.credentials(), service.settings())

    @routes.get("/writeback/log", summary="Each attempt to publish, newest first")
    def writeback_log(limit: Annotated[int | None, Query(ge=1)] = None) -> list[LogEntry]:
        return log.newest_first(UserState(service.workspace()).entries(log.KIND))[:limit]

    return routes
