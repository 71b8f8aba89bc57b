"""`/api/v1`: plans to retire tables, and holds."""

from datetime import date

from fastapi import APIRouter
from pydantic import Field

from lakegraph.actions.retire import keeping, steps
from lakegraph.actions.retire.scripts import RetirementScripts, scripts
from lakegraph.actions.retire.status import PlanStatus
from lakegraph.actions.retire.table_list import tables_in
from lakegraph.curation import holds
from lakegraph.server.routes.access import EDITOR, Author
from lakegraph.server.routes.curation import StrictBody
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.retiring import announce_and_send
from lakegraph.server.state.service import Service
from lakegraph.store.user_state import UserState


class NewPlan(StrictBody):
    """Give `tables` or `csv`, or else any of `orphans`, `scope` and `owner`."""

    name: str
    tables: list[str] = Field(default=[], description="Each an fqn or an IRI.")
    csv: str | None = Field(default=None, description="The content of a CSV with a column fqn.")
    orphans: bool = Field(default=False, description="All the orphans.")
    scope: str | None = Field(default=None, description="The orphans of this catalog or schema.")
    owner: str | None = Field(default=None, description="The orphans of this owner.")
    wait: int | None = Field(default=None, description="Days after the notice; 14 by default.")


class TablesWithReason(StrictBody):
    tables: list[str]
    reason: str


class NewHold(StrictBody):
    table: str
    reason: str
    until: date | None = None


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Retiring tables"])

    @routes.get("/retirements", summary="All plans, as the last scan judges them")
    @queued("answer")
    def list_retirements() -> list[PlanStatus]:
        return service.graph.retirements()

    @routes.post("/retirements", summary="Start a plan, or add tables to one", openapi_extra=EDITOR)
    @queued("answer")
    def plan_retirement(body: NewPlan, author: Author) -> PlanStatus:
        planner = service.planner(author)
        listed = [] if body.csv is None else tables_in(planner.editor.store, body.csv.encode(), "The CSV")
        return steps.plan(
            planner,
            body.name,
            body.tables + listed,
            all_orphans=body.orphans,
            scope=body.scope,
            owner=body.owner,
            wait_days=body.wait,
        )

    @routes.get("/retirements/{name}", summary="One plan, as the last scan judges it")
    @queued("answer")
    def get_retirement(name: str) -> PlanStatus:
        return service.graph.retirement(name)

    @routes.post("/retirements/{name}/accept", summary="Accept the doubts about tables", openapi_extra=EDITOR)
    @queued("answer")
    def accept_doubts(name: str, body: TablesWithReason, author: Author) -> PlanStatus:
        return steps.accept(service.planner(author), name, body.tables, body.reason)

    @routes.post(
        "/retirements/{name}/announce", summary="Send notices, and start the wait", openapi_extra=EDITOR
    )
    @queued("answer")
    def announce_retirement(name: str, author: Author) -> PlanStatus:
        return announce_and_send(service.settings(), service.workspace(), service.planner(author), name)

    @routes.post(
        "/retirements/{name}/clear", summary="Clear the reads since the notice", openapi_extra=EDITOR
    )
    @queued("answer")
    def clear_reads(name: str, body: TablesWithReason, author: Author) -> PlanStatus:
        return steps.clear(service.planner(author), name, body.tables, body.reason)

    # An admin's, since it reads views' definitions with the server's credentials.
    @routes.post("/retirements/{name}/script", summary="The content of drop.sql and undo.sql")
    @queued("answer")
    def script_retirement(name: str, author: Author) -> RetirementScripts:
        return scripts(service.planner(author), name, service.credentials(), service.settings())

    @routes.post("/retirements/{name}/cancel", summary="End a plan", openapi_extra=EDITOR)
    @queued("answer")
    def cancel_retirement(name: str, author: Author) -> PlanStatus:
        return steps.cancel(service.planner(author), name)

    @routes.get("/holds", summary="All holds, also those that have ended")
    def list_holds() -> list[holds.Hold]:
        return holds.all_holds(service.store(), UserState(service.workspace()).entries(holds.KIND))

    @routes.post("/holds", summary="Keep a table out of every plan", openapi_extra=EDITOR)
    def keep_table(body: NewHold, author: Author) -> holds.Hold:
        return keeping.keep(service.editor(author), body.table, body.reason, body.until)[0]

    @routes.delete("/holds/{table}", summary="Lift a table's hold", status_code=204, openapi_extra=EDITOR)
    def release_table(table: str, author: Author) -> None:
        keeping.release(service.editor(author), table)

    return routes
