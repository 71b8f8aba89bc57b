"""`/api/v1/scans` and `/api/v1/diff`."""

from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Query

from lakegraph.analysis.diff import Diff, diff
from lakegraph.scan.history import KeptScan, kept_scans
from lakegraph.service.service import Service
from lakegraph.store.snapshot import Snapshot

ScanName = Annotated[str, Query(description="A scan's id or number, latest, previous or a date.")]


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["History"])

    @lru_cache(maxsize=1)
    def between(old: Snapshot, new: Snapshot) -> Diff:
        return diff(old.open(), new.open())

    @routes.get("/scans", summary="Which scans are kept?")
    def get_scans() -> list[KeptScan]:
        return kept_scans(service.settings())

    @routes.get("/diff", summary="What changed between two scans?")
    def get_diff(old: ScanName = "previous", new: ScanName = "latest") -> Diff:
        return between(service.snapshot(old), service.snapshot(new))

    return routes
