"""`/api/v1`: annotations, decisions on insights, domains, waivers and the scorecard's choices."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from lakegraph.answers.scorecard.scorecard import dimension_keys
from lakegraph.curation import annotations, decisions, domains, notes, waivers
from lakegraph.curation.annotation_csv import import_csv
from lakegraph.curation.annotations import Annotation, AnnotationEdit
from lakegraph.rules.policy_file import load_policy
from lakegraph.server.routes.access import EDITOR, Author
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service
from lakegraph.store.user_state import UserState

_CSV_BODY = {"requestBody": {"required": True, "content": {"text/csv": {"schema": {"type": "string"}}}}}
_REPLACES = "The note that this one replaces. If there is another by now, the answer is 409."


class StrictBody(BaseModel):
    """A misspelt field must not pass for one that was left out."""

    model_config = ConfigDict(extra="forbid")


class AnnotationChange(StrictBody):
    assets: list[str] = Field(description="Each an fqn, a type with an id or name (job:42), or an IRI.")
    tags: list[str] = []
    untag: list[str] = []
    note: str = ""
    replace: bool = Field(
        default=False, description="Replace the tags and the note, instead of adding to them."
    )
    replaces: str | None = Field(default=None, description=_REPLACES)


class Decision(StrictBody):
    insights: list[str] = Field(description="Each an insight's IRI, or KIND:ASSET.")
    decision: Literal["confirmed", "rejected"] | None = Field(description="Null takes a decision back.")


class DomainChoice(StrictBody):
    asset: str = Field(description="A table, schema or catalog.")
    domain: str | None = Field(description="Null keeps its tables out of every domain.")
    subdomain: str | None = None


class NewWaiver(StrictBody):
    rule: str
    asset: str
    reason: str
    expires: date


async def _body(request: Request) -> bytes:
    return await request.body()


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["What people say"])

    @routes.get("/annotations", summary="All annotations")
    def list_annotations() -> list[Annotation]:
        return annotations.annotations(
            service.store(), UserState(service.workspace()).entries(annotations.KIND)
        )

    @routes.post("/annotations", summary="Tag or note one asset or many", openapi_extra=EDITOR)
    def annotate(body: AnnotationChange, author: Author) -> list[Annotation]:
        replaces_note = body.replace or body.replaces is not None
        change = AnnotationEdit(body.tags, body.note, body.untag, body.replace, replaces_note, body.replaces)
        return annotations.annotate(service.editor(author), body.assets, change)

    @routes.post("/annotations/import", summary="Add annotations from CSV", openapi_extra=EDITOR | _CSV_BODY)
    @queued("answer")
    def import_annotations(content: Annotated[bytes, Depends(_body)], author: Author) -> list[Annotation]:
        return import_csv(service.editor(author), content, "The CSV")

    @routes.post("/decisions", summary="Confirm or reject insights", openapi_extra=EDITOR)
    def decide(body: Decision, author: Author) -> list[decisions.Decided]:
        decided = decisions.decide(service.editor(author), body.insights, body.decision)
        service.settle()
        return decided

    @routes.get("/domains", summary="The domains that people set")
    def list_domains() -> list[domains.SetDomain]:
        return domains.set_domains(service.store(), UserState(service.workspace()))

    @routes.post("/domains", summary="Set the domain of a table, schema or catalog", openapi_extra=EDITOR)
    def set_domain(body: DomainChoice, author: Author) -> domains.SetDomain:
        return domains.set_domain(service.editor(author), body.asset, body.domain, body.subdomain)

    @routes.delete("/domains/{id}", summary="Take a set domain back", status_code=204, openapi_extra=EDITOR)
    def unset_domain(id: str, author: Author) -> None:
        domains.unset_domain(service.editor(author), id)

    @routes.get("/waivers", summary="The waivers of the policy file, and those typed here")
    def list_waivers() -> list[waivers.ListedWaiver]:
        return waivers.all_waivers(
            service.store(), UserState(service.workspace()), load_policy(service.settings())
        )

    @routes.post("/waivers", summary="Waive a rule for an asset", openapi_extra=EDITOR)
    def waive(body: NewWaiver, author: Author) -> waivers.ListedWaiver:
        waiver = waivers.waive(service.editor(author), body.rule, body.asset, body.reason, body.expires)
        service.settle()
        return waiver

    @routes.delete("/waivers/{id}", summary="Withdraw a waiver", status_code=204, openapi_extra=EDITOR)
    def withdraw(id: str, author: Author) -> None:
        waivers.withdraw(service.editor(author), id)
        service.settle()

    @routes.put(
        "/scorecard/notes", summary="Replace the scorecard's note", status_code=204, openapi_extra=EDITOR
    )
    def set_notes(
        text: Annotated[str, Body()],
        author: Author,
        replaces: Annotated[str | None, Body(description=_REPLACES)] = None,
    ) -> None:
        notes.set_scorecard_note(service.editor(author).state, author, text, replaces)

    @routes.put(
        "/scorecard/dimensions",
        summary="Choose the dimensions that the workspace's scorecard leaves out",
        status_code=204,
        openapi_extra=EDITOR,
    )
    def set_dimensions(without: Annotated[list[str], Body(embed=True)], author: Author) -> None:
        notes.leave_out_dimensions(service.editor(author).state, author, dimension_keys(without))

    return routes
