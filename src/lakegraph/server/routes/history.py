"""`/api/v1`: the kept scans, their retention and their diff."""

from typing import Annotated

from fastapi import APIRouter, Query

from lakegraph.actions.notify.outbox import Message
from lakegraph.answers.history.diff import Diff
from lakegraph.scan.history import KeptScan, kept_scans
from lakegraph.scan.keeping import RetentionReport, retention_report
from lakegraph.server.routes.access import ADMIN, EDITOR, Author
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state import kept_history, notifying
from lakegraph.server.state.service import Service
from lakegraph.store.retention import Retention

ScanName = Annotated[str, Query(description="A scan's id or number, latest, previous or a date.")]


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["History"])

    @routes.get("/scans", summary="Which scans are kept?")
    def get_scans() -> list[KeptScan]:
        return kept_scans(service.settings())

    @routes.put("/scans/{scan}/pin", summary="Keep a scan, whatever the policy says", openapi_extra=EDITOR)
    def pin_scan(scan: str, author: Author) -> KeptScan:
        return kept_history.pin(service.settings(), service.workspace(), author, scan, is_pinned=True)

    @routes.delete("/scans/{scan}/pin", summary="Leave a scan to the retention policy again")
    def unpin_scan(scan: str, author: Author) -> KeptScan:
        return kept_history.pin(service.settings(), service.workspace(), author, scan, is_pinned=False)

    @routes.get("/retention", summary="The retention policy, and what the next scan deletes")
    def get_retention() -> RetentionReport:
        return retention_report(service.workspace())

    @routes.put("/retention", summary="Change the retention policy; what is left out stays")
    def put_retention(body: Retention, author: Author) -> RetentionReport:
        changes = body.model_dump(exclude_unset=True)
        return kept_history.change_retention(service.settings(), service.workspace(), author, changes)

    @routes.get("/diff", summary="What changed between two scans?")
    @queued("report")
    def get_diff(old: ScanName = "previous", new: ScanName = "latest") -> Diff:
        return service.graph.diff(old, new)

    @routes.get("/notifications", summary="Which digests would be sent now?", openapi_extra=ADMIN)
    @queued("report")
    def get_notifications(since: str | None = None) -> list[Message]:
        return notifying.notify(service.settings(), service.workspace(), since=since, dry_run=True)

    return routes
