"""`/api/v1`: the server's status, its workspaces and settings, background scans and access checks."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from lakegraph.model.errors import Conflict, LakegraphError, NoSnapshot, UnknownName
from lakegraph.model.version import __version__
from lakegraph.remote.workspace import Choices, choices
from lakegraph.server.routes.access import ADMIN, Author
from lakegraph.server.routes.addressing import HEADER
from lakegraph.server.routes.callers import Caller
from lakegraph.server.routes.curation import StrictBody
from lakegraph.server.state import workspaces
from lakegraph.server.state.checks import Checks
from lakegraph.server.state.jobs import ScanJob
from lakegraph.server.state.preferences import Preferences
from lakegraph.server.state.service import Service
from lakegraph.server.state.workspaces import Workspace
from lakegraph.store.user_state import UserState

_UNLIST = "Take it off the list too. Without it, that takes a second removal."


@dataclass(frozen=True)
class Status:
    version: str
    caller: Caller
    workspace: str
    can_scan: bool
    wizard_completed: bool
    # Null until there is a scan. It changes with each scan and each edit.
    snapshot: str | None
    # It also changes with the edits that are not in the graph, such as drafts and plans.
    revision: str | None
    # Findings and scores are being brought up to date with an edit.
    is_judging: bool
    job: ScanJob | None
    next_scan: datetime | None


@dataclass(frozen=True)
class SignInOutcome:
    user: str | None
    error: str | None


class NewWorkspace(StrictBody):
    name: str
    host: str
    token: str = Field(default="", description="Blank keeps the stored one, if the host is the same.")
    warehouse_id: str | None = None
    replace: bool = Field(default=False, description="Replace the host and token of one with this name.")


class WorkspaceSettings(Preferences):
    workspace: str | None = Field(default=None, description="Whose they are. They are saved for no other.")


class WorkspaceToTry(StrictBody):
    name: str | None = None
    host: str = ""
    token: str = ""


class ScanRequest(StrictBody):
    scopes: list[str] | None = Field(
        default=None, max_length=1_000, description="By default, the usual ones."
    )
    exclude: list[str] | None = Field(default=None, max_length=1_000, description="Kept until lifted.")
    shallow: bool | None = None
    full: bool | None = Field(default=None, description="Describe every table, changed or not.")
    accept_loss: bool = Field(default=False, description="Agree that what vanished in a mass is gone.")


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Service"])
    data_dir = service.settings().data_dir

    def job_named(id_: str) -> ScanJob:
        if not (job := next((job for job in service.jobs.all() if job.id == id_), None)):
            raise UnknownName("There is no such scan job. The server remembers its last hundred.")
        return job

    @routes.get("/status", summary="Who is asking, of which workspace, and what is going on?")
    def get_status(request: Request) -> Status:
        snapshot, revision = None, None
        with suppress(NoSnapshot):
            snapshot = service.snapshot()
            revision = None if service.is_external else UserState(service.workspace()).revision()
        return Status(
            version=__version__,
            caller=request.state.caller,
            workspace=service.active,
            can_scan=service.can_scan(),
            wizard_completed=service.wizard_completed,
            snapshot=f"{snapshot.origin.directory.name}/{snapshot.directory.name}" if snapshot else None,
            revision=revision,
            is_judging=service.graphs.is_judging,
            job=next((job for job in service.jobs.all() if job.workspace == service.active), None),
            next_scan=service.next_scan(),
        )

    @routes.get("/workspaces", summary="The workspaces to choose from")
    def list_workspaces() -> list[Workspace]:
        return workspaces.listed_workspaces(data_dir)

    @routes.post("/workspaces", summary="Store a workspace, or change a stored one")
    def add_workspace(body: NewWorkspace) -> Workspace:
        added = workspaces.add_workspace(
            data_dir, body.name, body.host, body.token, body.warehouse_id, replace=body.replace
        )
        service.checker.forget(body.name)
        return added

    @routes.post("/workspaces/test", summary="Try to sign in")
    def test_workspace(body: WorkspaceToTry) -> SignInOutcome:
        try:
            return SignInOutcome(
                workspaces.signed_in_user(service.settings(), body.name, body.host, body.token), None
            )
        except LakegraphError as error:
            return SignInOutcome(None, str(error))

    @routes.post("/workspaces/{name}/activate", summary="Switch to a workspace", status_code=204)
    def activate_workspace(name: str) -> None:
        service.switch(name)

    @routes.delete("/workspaces/{name}", summary="Forget a stored workspace's token", status_code=204)
    def remove_workspace(name: str, unlist: Annotated[bool, Query(description=_UNLIST)] = False) -> None:
        is_unlisted = workspaces.remove_workspace(data_dir, name) or unlist
        service.forget(name, is_unlisted=is_unlisted)

    @routes.get("/settings", summary="How the active workspace is scanned")
    def get_settings() -> WorkspaceSettings:
        return WorkspaceSettings(workspace=service.active, **service.preferences().model_dump())

    @routes.put("/settings", summary="Replace those settings")
    def put_settings(body: WorkspaceSettings) -> WorkspaceSettings:
        if body.workspace is None:
            service.check_not_switched()
        elif body.workspace != service.active:
            raise Conflict(
                f"These are the settings of {body.workspace[:130]!r}, and the active workspace is "
                f"{service.active}. Nothing was changed. Name the one that you mean in the header {HEADER}."
            )
        service.prefer(Preferences(**body.model_dump(exclude={"workspace"})))
        return get_settings()

    @routes.get("/settings/choices", summary="The workspace's catalogs and warehouses", openapi_extra=ADMIN)
    def get_choices() -> Choices:
        return choices(service.profile_credentials(), service.settings())

    @routes.post("/settings/wizard-complete", summary="Note that the first run is over", status_code=204)
    def complete_wizard() -> None:
        service.complete_wizard()

    @routes.get("/scan-jobs", summary="Background scans, newest first")
    def list_jobs() -> list[ScanJob]:
        return service.jobs.all()

    @routes.post("/scan-jobs", summary="Start a scan", status_code=202)
    def start_job(author: Author, body: ScanRequest | None = None) -> ScanJob:
        body = body or ScanRequest()
        changes = body.model_dump(include={"shallow", "full"}, exclude_none=True)
        with service.cooldown():
            return service.scan(author, body.scopes, body.exclude, changes, accepts_loss=body.accept_loss)

    @routes.get("/scan-jobs/{id}", summary="A scan's phase and counters")
    def get_job(id: str) -> ScanJob:
        return job_named(id)

    @routes.delete("/scan-jobs/{id}", summary="Cancel a scan")
    def cancel_job(id: str) -> ScanJob:
        service.jobs.cancel(job := job_named(id))
        return job

    @routes.get("/checks", summary="The last access checks, with the grants that are missing")
    def get_checks() -> Checks:
        return service.checker.latest(service.active)

    @routes.post("/checks", summary="Try each source again", status_code=202)
    def start_checks() -> Checks:
        return service.check()

    return routes
