"""The latest scan as Lattice's progress bar."""

from contextlib import suppress
from dataclasses import dataclass

from lakegraph.model.errors import NoSnapshot
from lakegraph.server.state.jobs import ScanJob
from lakegraph.server.state.service import Service

# The part of the bar that a first scan's topology takes.
_TOPOLOGY = 30


@dataclass(frozen=True)
class LatticeProgress:
    step: str
    pct: int
    done: bool
    error: bool
    graph_ready: bool


def latest_job(service: Service, workspace: str) -> ScanJob | None:
    return next((job for job in service.jobs.all() if job.workspace == workspace), None)


def has_graph(service: Service) -> bool:
    with suppress(NoSnapshot):
        service.snapshot()
        return True
    return False


def progress(service: Service) -> LatticeProgress:
    job = latest_job(service, service.active)
    # Read before the graph is looked for, so that a scan is never done without its graph.
    state = job.state if job else None
    is_ready = has_graph(service)
    if job and state in ("queued", "running"):
        return LatticeProgress(*_under_way(job), False, False, is_ready)
    if job and state != "complete":
        return LatticeProgress(job.error or "The scan was cancelled.", 100, True, True, is_ready)
    if is_ready:
        return LatticeProgress("Ready", 100, True, False, True)
    if service.can_scan():
        return LatticeProgress("No scan has been started.", 0, False, False, False)
    return LatticeProgress(
        "There is no scan, and no credentials to scan with. Add a profile.", 0, True, True, False
    )


def _under_way(job: ScanJob) -> tuple[str, int]:
    start = _TOPOLOGY if job.has_graph else 0
    span = _TOPOLOGY if job.stage == "topology" else 100 - start
    if job.phase == "connect":
        return "Connecting", start
    if job.phase != "fetch":
        return "Building the graph", start + round(0.9 * span)
    ended = sum(source.state in ("complete", "incomplete") for source in job.sources)
    return "Reading the workspace", start + round(0.8 * span * ended / max(len(job.sources), 1))
