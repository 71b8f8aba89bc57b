"""Scans as Forge knows them: each has a UUID, and is a job under way, one that failed, or a kept scan."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from pydantic import ValidationError

from lakegraph.model.errors import BadInput, Conflict, NoSnapshot, UnknownName
from lakegraph.predecessors.forge.scope import ScanAsked
from lakegraph.predecessors.forge.shapes import Status
from lakegraph.scan.history import find_scan, own_manifests
from lakegraph.scan.keeping import delete_scan
from lakegraph.server.state.jobs import ScanJob
from lakegraph.server.state.service import Service
from lakegraph.store.manifest import Manifest
from lakegraph.store.scan_notes import JobNote, derived_uuid, job_note
from lakegraph.store.scope import Scope

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Scan:
    id: str
    started_by: str | None
    asked: ScanAsked
    scope: Scope
    created_at: datetime
    # A complete one has a manifest, and any other a job.
    manifest: Manifest | None = None
    job: ScanJob | None = None
    is_current: bool = False

    @property
    def status(self) -> Status:
        if self.manifest:
            return "complete"
        return "failed" if self.job and self.job.state in ("failed", "cancelled") else "running"

    def kept(self) -> Manifest:
        if not self.manifest:
            raise Conflict(f"Scan {self.id} has no results, as its status is {self.status}.")
        return self.manifest


def start(service: Service, asked: ScanAsked, author: str) -> ScanJob:
    asked.inclusions()  # Refuses a bad pattern now.
    # Everybody answers from this graph, so a request may deepen its lineage and never cut it short.
    depth = max(service.settings().lineage_depth, asked.lineageDepth if asked.lineageEnabled else 0)
    job = service.scan(author, asked.scopes(), asked.exclusions(), {"lineage_depth": depth}, is_one_off=True)
    service.jobs.describe(job, asked.model_dump())
    return job


def jobs_under_way(service: Service) -> list[ScanJob]:
    """In the order in which they run."""
    return [job for job in reversed(service.jobs.all()) if not job.is_over]


def all_scans(service: Service) -> list[Scan]:
    """Newest first."""
    # The jobs are looked at first, so that one which ends meanwhile is among the kept scans.
    jobs = [job for job in service.jobs.all() if job.workspace == service.active and not job.scan]
    kept = kept_scans(service)
    ids, depth = {scan.id for scan in kept}, service.settings().lineage_depth
    unfinished = [
        _scan(service.jobs.note_of(job), Scope.parse(job.scopes, job.exclude), depth, job.queued_at, job=job)
        for job in jobs
        if job.id not in ids
    ]
    # What a running job has saved so far is no scan of its own.
    running = [job.queued_at for job in jobs if job.state == "running"]
    kept = [scan for scan in kept if scan.started_by or not any(scan.created_at >= at for at in running)]
    return sorted([*unfinished, *kept], key=lambda scan: scan.created_at, reverse=True)


def kept_scans(service: Service) -> list[Scan]:
    """Newest first."""
    try:
        store = service.workspace()
    except NoSnapshot:
        return []
    manifests = own_manifests(store)[::-1]
    if service.pinned_scan:
        pinned = find_scan(service.settings(), service.pinned_scan)
        manifests = [m for m in manifests if pinned.store == store and m.scan_id <= pinned.id]
    return [
        _scan(job_note(store, m.scan_id), Scope.asked_of(m), m.lineage_depth, m.clock, m, m is manifests[0])
        for m in manifests
    ]


def find(service: Service, typed: str) -> Scan:
    if not _UUID.fullmatch(wanted := typed.lower()):
        raise BadInput(f"{typed[:80]!r} is no scan id. An id is a UUID, as /api/environment-scan lists them.")
    for scan in all_scans(service):
        if scan.id == wanted:
            return scan
    # The aggregate may have given this id while the scan's job was still running.
    for scan in kept_scans(service):
        if derived_uuid(service.workspace(), scan.kept().scan_id) == wanted:
            return scan
    raise UnknownName(f"There is no scan {wanted}. /api/environment-scan lists those that are kept.")


def delete(service: Service, scan: Scan) -> None:
    if scan.status == "running":
        raise Conflict(f"Scan {scan.id} is still running. Wait for it to end.")
    if scan.is_current:
        raise Conflict(
            f"Every answer comes from scan {scan.id}. It can be deleted once there is a newer one."
        )
    if scan.manifest:
        delete_scan(service.workspace(), scan.manifest.scan_id)
    service.jobs.forget(scan.id)


def _scan(
    note: JobNote,
    scope: Scope,
    lineage_depth: int,
    created_at: datetime,
    manifest: Manifest | None = None,
    is_current: bool = False,
    job: ScanJob | None = None,
) -> Scan:
    asked = ScanAsked.like(scope, lineage_depth)
    with suppress(ValidationError):
        asked = ScanAsked.model_validate(note.request)
    return Scan(note.id, note.started_by, asked, scope, created_at, manifest, job, is_current)
