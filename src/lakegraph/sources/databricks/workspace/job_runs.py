"""How each job's runs went, counted in the warehouse."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from lakegraph.model.vocab import LG, Triple, literal
from lakegraph.sources.databricks.catalog.object_facts import KnownAsset, keeping_facts_of, known_assets
from lakegraph.sources.databricks.client.failures import TooMuchData
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.delta.descriptions import moments
from lakegraph.sources.databricks.describe import moment, properties
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.dated import dated_rows, within
from lakegraph.sources.databricks.system.system_tables import (
    TIMELINE_TABLE,
    days_back,
    millis_back,
    select_grant,
)
from lakegraph.sources.source import Context
from lakegraph.store.records import Record, key_of

_UNFINISHED = ("RUNNING", "SKIPPED")
_NO_FAILURE = (*_UNFINISHED, "SUCCEEDED", "CANCELLED", "CANCELED")
_BY_HAND = ("ONETIME", "ONETIME_RETRY")

# A run has a row for each hour and each repair, and its latest row says how it stands.
_RUNS = f"""
SELECT job_id, run_id,
       unix_millis(min(period_start_time)) AS first_seen, unix_millis(max(period_end_time)) AS last_seen,
       max_by(
         coalesce(result_state, 'RUNNING'),
         unix_millis(period_end_time) * 2 + CASE WHEN result_state IS NULL THEN 0 ELSE 1 END
       ) AS last_outcome,
       max(CASE WHEN trigger_type NOT IN {_BY_HAND} THEN 1 ELSE 0 END) AS is_triggered
FROM {TIMELINE_TABLE}
WHERE workspace_id = :workspace AND period_end_time >= timestamp_millis(:lookback_start) AND {{dates}}
GROUP BY job_id, run_id"""
_TALLIES = f"""
WITH runs AS ({_RUNS.format(dates="TRUE")}
), judged AS (
  SELECT job_id, first_seen AS started, last_seen AS ended, last_outcome AS outcome, is_triggered,
         first_seen >= :window_start AS is_recent,
         last_outcome NOT IN {_UNFINISHED} AS is_finished,
         last_outcome NOT IN {_NO_FAILURE} AS is_failure
  FROM runs
)
SELECT job_id,
       count(CASE WHEN is_recent THEN 1 END) AS run_count,
       count(CASE WHEN is_recent AND is_finished THEN 1 END) AS finished_count,
       count(CASE WHEN is_recent AND outcome = 'SUCCEEDED' THEN 1 END) AS success_count,
       count(CASE WHEN is_recent AND is_failure THEN 1 END) AS failure_count,
       max(started) AS last_run,
       max(CASE WHEN is_finished THEN started END) AS last_finished,
       max_by(ended, CASE WHEN is_finished THEN started END) AS last_end,
       max_by(outcome, CASE WHEN is_finished THEN started END) AS last_result,
       max(CASE WHEN outcome = 'SUCCEEDED' THEN started END) AS last_success,
       max(CASE WHEN is_failure THEN started END) AS last_failure,
       coalesce(
         max(CASE WHEN is_triggered = 1 AND outcome = 'SUCCEEDED' THEN started END),
         max(CASE WHEN is_triggered = 1 AND is_finished THEN started END)
       ) AS last_triggered,
       min(CASE WHEN NOT is_recent AND ended >= :window_start THEN started END) AS long_run
FROM judged
GROUP BY job_id"""


def _tally(runs: list[Json], window_start: int) -> Json:
    """A row of `_TALLIES`."""
    runs = sorted(runs, key=lambda run: run["first_seen"])
    finished = [run for run in runs if run["last_outcome"] not in _UNFINISHED]
    successes = [run for run in runs if run["last_outcome"] == "SUCCEEDED"]
    failures = [run for run in runs if run["last_outcome"] not in _NO_FAILURE]
    tally: Json = {}
    for name, these in {"run": runs, "finished": finished, "success": successes, "failure": failures}.items():
        tally[f"{name}_count"] = sum(run["first_seen"] >= window_start for run in these)
        tally[f"last_{name}"] = these[-1]["first_seen"] if these else None
    if finished:
        tally |= {"last_end": finished[-1]["last_seen"], "last_result": finished[-1]["last_outcome"]}
    triggered = [run["first_seen"] for run in (*finished, *successes) if run["is_triggered"]]
    long_runs = (run["first_seen"] for run in runs if run["first_seen"] < window_start <= run["last_seen"])
    tally["last_triggered"] = triggered[-1] if triggered else None
    return tally | {"long_run": min(long_runs, default=None)}


def _tallies(reading: WorkspaceReading) -> dict[str, Json]:
    settings = reading.plan.settings
    days, window_start = (
        max(settings.lookback_days, settings.window_days),
        millis_back(reading, settings.window_days),
    )
    parameters = {
        "workspace": reading.plan.identity.workspace_id,
        "lookback_start": millis_back(reading, days),
    }
    with suppress(TooMuchData):
        rows = reading.rows(_TALLIES, parameters | {"window_start": window_start})
        return {str(row.pop("job_id")): row for row in rows}
    # A repair can come weeks after its run, so the parts of a split can be joined only run by run.
    statement, by_job = _RUNS.format(dates=within("period_end_time")), defaultdict(list)
    for run in dated_rows(reading, statement, parameters | {"since": days_back(reading, days + 1)}):
        by_job[str(run["job_id"])].append(run)
    return {job: _tally(runs, window_start) for job, runs in by_job.items()}


def fetch(reading: WorkspaceReading) -> None:
    plan = reading.plan
    jobs = known_assets(reading, job="jobs")["job"]
    # A job that we may not view still writes tables, and lineage has put it in the graph as a stub.
    for record in reading.after("backfill").records():
        if record["key"][0] == "job":
            jobs.setdefault(key_of(record)[1:], KnownAsset({}, is_fresh=False))

    with keeping_facts_of(reading, jobs), reading.part(grant=select_grant(reading, TIMELINE_TABLE)) as part:
        runs = _tallies(reading)
        for key, job in jobs.items():
            counts = runs.get(key[0], {"run_count": 0, "failure_count": 0})
            part.add(fields(key=key, id=job.record.get("id"), read_at=plan.clock.isoformat(), **counts))


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    job = context.iris.of("job", *record["key"])
    yield from moments(
        job,
        record,
        read_at=LG.runsReadAt,
        last_run=LG.lastRunAt,
        last_finished=LG.lastFinishedRunAt,
        last_end=LG.lastRunEndedAt,
        last_success=LG.lastSuccessAt,
        last_failure=LG.lastFailureAt,
        last_triggered=LG.lastTriggeredRunAt,
        long_run=LG.runningSince,
    )
    yield from properties(job, record, last_result=LG.lastRunResult)
    # What an earlier scan read can show runs, but never their absence.
    if record["run_count"] or moment(record["read_at"]) == context.clock:
        yield from properties(job, record, run_count=LG.runCount, failure_count=LG.failedRunCount)
        yield job, LG.succeededRunCount, literal(record.get("success_count", 0))
    if record.get("finished_count"):
        yield job, LG.successRate, literal(record["success_count"] / record["finished_count"])


JOB_RUNS = WorkspaceSource("job_runs", fetch, to_triples, kind="Job", annotates=True)
