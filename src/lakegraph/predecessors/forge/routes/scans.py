"""Starting, following, listing and deleting scans."""

from typing import Literal, NotRequired

from fastapi import APIRouter, Response
from typing_extensions import TypedDict

from lakegraph.predecessors.forge.progress import progress_of
from lakegraph.predecessors.forge.scans import all_scans, delete, find, jobs_under_way, start
from lakegraph.predecessors.forge.scope import ScanAsked
from lakegraph.predecessors.forge.shapes import ForgeProgress, FullScan, Header, ScanSummary
from lakegraph.predecessors.forge.views import ScanViews
from lakegraph.server.routes.access import Author
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service

_MOST_LISTED = 50


class Started(TypedDict):
    scanId: str
    status: NotRequired[Literal["queued"]]
    position: NotRequired[int]
    jobId: NotRequired[str]
    cap: NotRequired[int]
    active: NotRequired[int]


class ScanHeaders(TypedDict):
    scans: list[Header]


class ActiveScans(TypedDict):
    scans: list[ForgeProgress]


class DeletedScan(TypedDict):
    deleted: str


def add_routes(routes: APIRouter, service: Service, views: ScanViews) -> None:
    @routes.post(
        "/environment-scan",
        summary="Start a scan, or queue it behind another",
        status_code=201,
        responses={202: {"model": Started}},
    )
    def start_environment_scan(asked: ScanAsked, author: Author, response: Response) -> Started:
        job = start(service, asked, author)
        line = [each.id for each in jobs_under_way(service)]
        if job.id not in line[1:]:
            return Started(scanId=job.id)
        response.status_code = 202
        return Started(
            scanId=job.id, status="queued", position=line.index(job.id), jobId=job.id, cap=1, active=1
        )

    @routes.get("/environment-scan", summary="The newest scans")
    @queued("answer")
    def list_environment_scans(
        author: Author, view: Literal["all", "owned", "shared"] = "all"
    ) -> ScanHeaders:
        scans = all_scans(service)
        chosen = [s for s in scans if view in ("all", "owned" if s.started_by == author else "shared")]
        return ScanHeaders(scans=views.headers(chosen[:_MOST_LISTED]))

    @routes.get("/environment-scan/active", summary="The progress of the scans under way")
    def active_scans() -> ActiveScans:
        scans = all_scans(service)
        return ActiveScans(scans=[progress_of(scan, views) for scan in scans if scan.status == "running"])

    @routes.get("/environment-scan/{id}", summary="A scan with all its records")
    @queued("answer")
    def environment_scan(id: str) -> FullScan:
        return views.full(find(service, id))

    @routes.delete("/environment-scan/{id}", summary="Forget an earlier scan")
    def delete_environment_scan(id: str) -> DeletedScan:
        delete(service, find(service, id))
        return DeletedScan(deleted=id)

    @routes.get("/environment-scan/{id}/progress", summary="A scan's phase and counters")
    def scan_progress(id: str) -> ForgeProgress:
        return progress_of(find(service, id), views)

    @routes.get("/environment/{id}/summary", summary="Whether a scan is complete")
    @queued("answer")
    def scan_summary(id: str) -> ScanSummary:
        [header] = views.headers([find(service, id)])
        return ScanSummary(
            scanId=header["scanId"],
            ucPath=header["ucPath"],
            tableCount=header["tableCount"],
            scanStatus=header["scanStatus"],
            complete=header["scanStatus"] == "complete",
            hasDetails=bool(header["tableCount"]),
        )
