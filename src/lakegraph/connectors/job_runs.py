"""How each job's runs went, counted in the warehouse."""

from collections.abc import Iterator
from datetime import timedelta

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.delta import moments
from lakegraph.connectors.describe import moment, properties
from lakegraph.connectors.held import Held, held, keeping_facts_of
from lakegraph.connectors.listing import fields
from lakegraph.connectors.reading import Reading
from lakegraph.connectors.system_tables import select_grant
from lakegraph.graph.vocab import LG, Triple, literal
from lakegraph.store.records import Record, key_of

_TIMELINE = "system.lakeflow.job_run_timeline"

# A run has a row for each hour and each repair, and its latest row says how it stands.
_RUNS = f"""
WITH runs AS (
  SELECT job_id, unix_millis(min(period_start_time)) AS started, unix_millis(max(period_end_time)) AS ended,
         max_by(
           coalesce(result_state, 'RUNNING'),
           unix_millis(period_end_time) * 2 + CASE WHEN result_state IS NULL THEN 0 ELSE 1 END
         ) AS outcome
  FROM {_TIMELINE}
  WHERE workspace_id = :workspace AND period_end_time >= timestamp_millis(:lookback_start)
  GROUP BY job_id, run_id
), judged AS (
  SELECT job_id, started, ended, outcome,
         started >= :window_start AS is_recent,
         outcome NOT IN ('RUNNING', 'SKIPPED') AS is_finished,
         outcome NOT IN ('RUNNING', 'SKIPPED', 'SUCCEEDED', 'CANCELLED', 'CANCELED') AS is_failure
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
       max(CASE WHEN is_failure THEN started END) AS last_failure
FROM judged
GROUP BY job_id"""


def fetch(reading: Reading) -> None:
    plan = reading.plan
    jobs = held(reading, job="jobs")["job"]
    # A job that we may not view still writes tables, and lineage has put it in the graph as a stub.
    for record in reading.after("backfill").records():
        if record["key"][0] == "job":
            jobs.setdefault(key_of(record)[1:], Held({}, is_fresh=False))

    def millis_ago(days: int) -> int:
        return int((plan.clock - timedelta(days=days)).timestamp() * 1000)

    parameters = {
        "workspace": plan.identity.workspace_id,
        "window_start": millis_ago(plan.settings.window_days),
        "lookback_start": millis_ago(max(plan.settings.lookback_days, plan.settings.window_days)),
    }
    with keeping_facts_of(reading, jobs), reading.part(grant=select_grant(reading, _TIMELINE)) as part:
        runs = {str(row.pop("job_id")): row for row in reading.rows(_RUNS, parameters)}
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
    )
    yield from properties(job, record, last_result=LG.lastRunResult)
    # What an earlier scan read can show runs, but never their absence.
    if record["run_count"] or moment(record["read_at"]) == context.clock:
        yield from properties(job, record, run_count=LG.runCount, failure_count=LG.failedRunCount)
        yield job, LG.succeededRunCount, literal(record.get("success_count", 0))
    if record.get("finished_count"):
        yield job, LG.successRate, literal(record["success_count"] / record["finished_count"])


JOB_RUNS = Connector("job_runs", fetch, to_triples, kind="job", annotates=True)
