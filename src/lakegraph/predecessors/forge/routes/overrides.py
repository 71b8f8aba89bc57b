"""Forge's overrides are the domains that people set. They belong to the workspace, and hold in every scan."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from typing_extensions import TypedDict

from lakegraph.curation import domains
from lakegraph.model.errors import BadInput
from lakegraph.model.names import parse_name
from lakegraph.predecessors.forge.scans import find
from lakegraph.predecessors.forge.scope import Text
from lakegraph.server.routes.access import EDITOR, Author
from lakegraph.server.routes.curation import StrictBody
from lakegraph.server.state.service import Service

_PARTS = {"catalog": 1, "schema": 2, "table": 3}


class NewOverride(StrictBody):
    scope: Literal["table", "schema", "catalog"]
    target: Text
    action: Literal["remap", "evict"]
    newDomain: Text | None = None
    newSubdomain: Text | None = None


class Override(TypedDict):
    id: str
    scope: str
    target: str
    action: Literal["remap", "evict"]
    newDomain: str | None
    newSubdomain: str | None
    createdBy: str
    createdAt: str


class Overrides(TypedDict):
    overrides: list[Override]


class SavedOverride(TypedDict):
    override: Override


class OverrideRemoved(TypedDict):
    ok: bool


def add_routes(routes: APIRouter, service: Service) -> None:
    path = "/environment/{scanId}/overrides"

    @routes.get(path, summary="The domains that people set")
    def list_overrides(scanId: str, author: Author) -> Overrides:
        find(service, scanId)
        editor = service.editor(author)
        return Overrides(
            overrides=[_override(each) for each in domains.set_domains(editor.store, editor.state)]
        )

    @routes.post(
        path, summary="Move tables to a domain, or out of all", status_code=201, openapi_extra=EDITOR
    )
    def add_override(scanId: str, body: NewOverride, author: Author) -> SavedOverride:
        find(service, scanId)
        if len(parse_name(body.target)) != _PARTS[body.scope]:
            raise BadInput(f"{body.target[:80]!r} is not the full name of a {body.scope}.")
        if (body.action == "remap") != bool(body.newDomain):
            raise BadInput("Give newDomain with the action remap, and leave it out with evict.")
        saved = domains.set_domain(
            service.editor(author), body.target, body.newDomain or None, body.newSubdomain
        )
        return SavedOverride(override=_override(saved))

    @routes.delete(path, summary="Take an override back", openapi_extra=EDITOR)
    def remove_override(scanId: str, id: Annotated[str, Query()], author: Author) -> OverrideRemoved:
        find(service, scanId)
        domains.unset_domain(service.editor(author), id)
        return OverrideRemoved(ok=True)


def _override(chosen: domains.SetDomain) -> Override:
    return Override(
        id=chosen.id,
        scope=chosen.level,
        target=chosen.asset,
        action="remap" if chosen.domain else "evict",
        newDomain=chosen.domain,
        newSubdomain=chosen.subdomain,
        createdBy=chosen.author,
        createdAt=chosen.updated,
    )
