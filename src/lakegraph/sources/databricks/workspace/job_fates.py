"""Which of the jobs that lineage or billing names were deleted, or were one-time runs, in any workspace."""

from collections.abc import Iterator

from lakegraph.model.vocab import LG, TRUE, Triple
from lakegraph.sources.databricks.describe import instant
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.dated import within
from lakegraph.sources.databricks.system.incremental import incremental_rows, piece
from lakegraph.sources.databricks.system.system_tables import TIMELINE_TABLE, days_back, select_grant
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

_JOBS = "system.lakeflow.jobs"

# A job has a row for each change, and only the newest says how it stands.
_DELETED = f"""
SELECT workspace, job_id, unix_millis(delete_time) AS deleted
FROM (
  SELECT CAST(workspace_id AS STRING) AS workspace, job_id, delete_time,
         row_number() OVER (
           PARTITION BY workspace_id, job_id ORDER BY change_time DESC, delete_time DESC NULLS LAST
         ) AS newness
  FROM {_JOBS}
) AS changes
WHERE newness = 1 AND delete_time IS NOT NULL"""
_SUBMITTED = f"""
SELECT DISTINCT CAST(workspace_id AS STRING) AS workspace, job_id,
       {piece("to_date(period_end_time)")["piece"]} AS piece
FROM {TIMELINE_TABLE}
WHERE {within("period_end_time")} AND run_type IN ('SUBMIT_RUN', 'WORKFLOW_RUN')"""


def _named_jobs(reading: WorkspaceReading) -> set[Key]:
    """Each as its workspace and id. One that this scan listed is alive, whatever a system table says."""
    here = reading.plan.identity.workspace_id
    nodes = [
        *(record.get("start") for record in reading.after("table_lineage").records()),
        *(record.get("asset") for record in reading.after("table_use").records()),
        *([r["key"][0], here, *r["key"][1:]] for r in reading.after("billing_usage").records()),
    ]
    named = {tuple(node[1:]) for node in nodes if node and node[0] == "job"}
    return named - {(here, *key) for key in reading.after("jobs").fresh_keys}


def fetch(reading: WorkspaceReading) -> None:
    jobs = _named_jobs(reading)
    parameters = {"since": days_back(reading, reading.plan.settings.lookback_days)}
    with reading.part(grant=select_grant(reading, _JOBS, TIMELINE_TABLE)) as part:
        if not (jobs or reading.plan.is_probe):
            return
        submitted = incremental_rows(reading, "submitted_runs", _SUBMITTED, parameters, TIMELINE_TABLE)
        for rows in (submitted, reading.rows(_DELETED)):
            try:
                for row in rows:
                    if (key := (row.pop("workspace"), str(row.pop("job_id")))) in jobs:
                        part.add({"key": key, **row})
            except Failure as failure:
                part.failure = part.failure or failure


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    workspace, id_ = record["key"]
    job = context.iris.of("job", id_, workspace_id=workspace)
    if "deleted" in record:
        yield job, LG.deletedAt, instant(record["deleted"])
    else:
        yield job, LG.isSubmittedRun, TRUE


JOB_FATES = WorkspaceSource("job_fates", fetch, to_triples, annotates=True)
