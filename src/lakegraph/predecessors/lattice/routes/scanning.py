"""Lattice's refresh, switch, progress and preflight status."""

import asyncio
from dataclasses import dataclass

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from lakegraph.answers.canvas.asset_map import Stats
from lakegraph.model.errors import Conflict, WorkspaceUnreadable
from lakegraph.predecessors.lattice.routes.estate import LatestAnswers
from lakegraph.predecessors.lattice.routes.preflight import Preflight, preflight
from lakegraph.predecessors.lattice.routes.progress import LatticeProgress, latest_job, progress
from lakegraph.predecessors.lattice.routes.routing import lattice_routes
from lakegraph.predecessors.lattice.routes.settings import check_catalog_names
from lakegraph.server.routes.access import Author
from lakegraph.server.state.jobs import ScanJob
from lakegraph.server.state.service import Service

_SECONDS_BETWEEN_LOOKS = 0.1


class SwitchRequest(BaseModel):
    profile: str | None = Field(default=None, max_length=128)
    catalog: str | None = Field(default=None, max_length=100_000, description="Names separated by commas.")


@dataclass(frozen=True)
class Switched:
    status: str
    profile: str
    catalog: str


@dataclass(frozen=True)
class Refreshed:
    status: str
    stats: Stats


def router(service: Service, latest: LatestAnswers) -> APIRouter:
    routes = lattice_routes()

    def start(author: str) -> ScanJob:
        with service.cooldown():
            job = service.scan(author)
        service.checker.forget(job.workspace)
        return job

    def successor(job: ScanJob) -> ScanJob:
        return latest_job(service, job.workspace) or job

    @routes.post("/refresh", summary="Scan, and answer when the scan has ended")
    async def refresh(author: Author) -> Refreshed:
        job = await run_in_threadpool(start, author)
        while not job.is_over:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            if job.state == "cancelled":
                # A scan that superseded this one answers for it.
                job = await run_in_threadpool(successor, job)
        if job.state == "failed":
            raise WorkspaceUnreadable(job.error or "The scan failed.")
        if job.state == "cancelled":
            raise Conflict("The scan was cancelled.")
        return Refreshed("ok", await run_in_threadpool(lambda: latest.now()[0].graph.map.stats()))

    @routes.post("/switch", summary="Choose a profile and catalogs, and start a scan")
    def switch(body: SwitchRequest, author: Author) -> Switched:
        catalogs = [name.strip() for name in (body.catalog or "").split(",") if name.strip()]
        check_catalog_names(catalogs)
        with service.cooldown():
            if profile := (body.profile or "").strip():
                service.switch(profile)
            else:
                service.check_not_switched()
            service.prefer(service.preferences().model_copy(update={"catalogs": catalogs}))
            if service.can_scan():
                service.scan(author)
        return Switched("ok", profile, ",".join(catalogs))

    @routes.get("/progress", summary="How far the latest scan is")
    def get_progress() -> LatticeProgress:
        return progress(service)

    @routes.get("/status", summary="Which features the grants allow")
    def get_preflight(request: Request) -> Preflight:
        """An admin's first request starts the checks. Poll until `ready`."""
        return preflight(service, may_check=request.state.caller.role == "admin")

    return routes
