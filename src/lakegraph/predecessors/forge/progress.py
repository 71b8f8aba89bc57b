"""How a scan is going, in Forge's phases and counters."""

from datetime import UTC, datetime, timedelta

from lakegraph.predecessors.forge.records import columns_of
from lakegraph.predecessors.forge.scans import Scan
from lakegraph.predecessors.forge.shapes import Counters, ForgeProgress
from lakegraph.predecessors.forge.views import ScanView, ScanViews, time_text
from lakegraph.server.state.jobs import ScanJob

# Sources are read side by side. The first of these that has not ended names the phase.
_WHILE_READING = {
    "tables": ("listing-tables", "Listing tables and columns."),
    "keys": ("fetching-metadata", "Reading keys."),
    "table_lineage": ("walking-lineage", "Reading lineage."),
    "delta": ("enriching", "Reading Delta details and history."),
    "table_tags": ("fetching-tags", "Reading the tags of tables."),
    "column_tags": ("fetching-tags", "Reading the tags of columns."),
}
_PHASES = {
    "connect": ("starting", "Signing in."),
    "fetch": ("asset-discovery", "Reading dashboards, jobs and the other sources."),
    "derive": ("health-scoring", "Working out use and upkeep."),
    "insights": ("llm-intelligence", "Suggesting domains, keys and sensitive columns."),
    "model": ("llm-intelligence", "Asking the model."),
    "judge": ("health-scoring", "Checking the rules."),
    "answers": ("health-scoring", "Preparing the answers."),
}


def progress_of(scan: Scan, views: ScanViews) -> ForgeProgress:
    if job := scan.job:
        phase, message = phase_of(job)
        counters, updated = _so_far(job), job.updated_at
        end = updated if job.is_over else datetime.now(UTC)
    else:
        phase, message, counters = "complete", "The scan is complete.", _final(views.of(scan))
        end = updated = scan.created_at + timedelta(seconds=scan.kept().seconds)
    return {
        "scanId": scan.id,
        "phase": phase,
        "message": message,
        **counters,
        "llmPass": job.phase if job and phase == "llm-intelligence" else None,
        "elapsedMs": round(1000 * (end - scan.created_at).total_seconds()),
        "updatedAt": time_text(updated),
    }


def phase_of(job: ScanJob) -> tuple[str, str]:
    if job.state in ("failed", "cancelled"):
        return "failed", job.error or "The scan was cancelled, or a newer one took its place."
    if job.state == "queued":
        return "starting", "Waiting for an earlier scan to end."
    if job.phase == "fetch":
        ended = {each.source for each in job.sources if each.state in ("complete", "incomplete")}
        return next((said for name, said in _WHILE_READING.items() if name not in ended), _PHASES["fetch"])
    return _PHASES.get(job.phase, ("saving", "Building the graph."))


def _so_far(job: ScanJob) -> Counters:
    """Records read. What only the graph can tell has not been counted yet."""
    counts = {each.source: each.count for each in job.sources}
    return Counters(
        tablesFound=counts.get("tables", 0),
        columnsFound=0,
        lineageTablesFound=0,
        lineageEdgesFound=counts.get("table_lineage", 0),
        enrichedCount=counts.get("delta", 0),
        enrichTotal=max(counts.get("tables", 0), counts.get("delta", 0)),
        domainsFound=0,
        piiDetected=0,
    )


def _final(view: ScanView) -> Counters:
    estate = view.estate
    return Counters(
        tablesFound=len(estate.tables),
        columnsFound=sum(map(len, columns_of(view.store, estate).values())),
        lineageTablesFound=sum(estate.known("is_backfilled")),
        lineageEdgesFound=len(estate.flows),
        enrichedCount=len(estate.known("detail_read_at")),
        enrichTotal=len(estate.tables),
        domainsFound=len(estate.domains()),
        piiDetected=sum(estate.known("is_sensitive")),
    )
