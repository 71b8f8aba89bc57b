"""An estimate of each job's part in the bill of an all-purpose cluster.

A billed hour is divided among the runs in it by their time. An hour without a run stays with the cluster.
"""

from collections import defaultdict
from collections.abc import Iterator

from lakegraph.model.vocab import Triple
from lakegraph.sources.databricks.billing.spans import (
    MONTH,
    Spans,
    month_division,
    portion_triples,
    still_holds,
)
from lakegraph.sources.databricks.billing.usage import stamped
from lakegraph.sources.databricks.billing.usage_sql import HOURS_SPANNED, MILLIS_IN_HOUR, UsageTable
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.dated import around, dated_rows
from lakegraph.sources.databricks.system.system_tables import TIMELINE_TABLE, select_grant
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

SOURCE = "cluster_runs"

# Most runs do not name their compute, and are then taken to use what their job's tasks name today.
_SPLIT = f"""
WITH {{billed_hours}}, runs AS (
  SELECT job_id, compute_ids, unix_millis(period_start_time) AS first_ms,
         greatest(unix_millis(period_end_time), unix_millis(period_start_time) + 1) AS last_ms
  FROM {TIMELINE_TABLE}
  WHERE workspace_id = :workspace AND {around("period_end_time")} AND job_id IS NOT NULL
), declared AS (
  SELECT explode(split(:jobs_on_clusters, ',')) AS pair
), placed AS (
  SELECT job_id, first_ms, last_ms, explode(compute_ids) AS resource FROM runs
  UNION ALL
  SELECT r.job_id, r.first_ms, r.last_ms, split_part(d.pair, '=', 2)
  FROM runs r JOIN declared d ON r.job_id = split_part(d.pair, '=', 1)
  WHERE r.compute_ids IS NULL OR size(r.compute_ids) = 0
), slices AS (
  SELECT job_id, resource, hour_number, sum({MILLIS_IN_HOUR}) AS run_ms
  FROM (SELECT job_id, resource, first_ms, last_ms, {HOURS_SPANNED} FROM placed) AS spread
  GROUP BY job_id, resource, hour_number
), weighed AS (
  SELECT job_id, resource, hour_number, run_ms / sum(run_ms) OVER (PARTITION BY resource, hour_number) AS part
  FROM slices
)
SELECT h.resource, h.usage_month, h.in_window, w.job_id, sum(h.cost * coalesce(w.part, 1)) AS cost
FROM billed_hours h LEFT JOIN weighed w ON h.resource = w.resource AND h.hour_number = w.hour_number
GROUP BY h.resource, h.usage_month, h.in_window, w.job_id"""


def _declared(reading: WorkspaceReading) -> str:
    pairs = {
        f"{job['key'][0]}={cluster}"
        for job in reading.after("jobs").records()
        for task in job.get("tasks", ())
        for kind, cluster in task["compute"]
        if kind == "cluster"
    }
    return ",".join(sorted(pairs))


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, TIMELINE_TABLE)) as part:
        spans = Spans(reading, with_older=True)
        costs: dict[Key, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        if reading.plan.is_probe or any(key[0] == "cluster" for key in spans.billed):
            hours = UsageTable(tuple(spans.summary["metadata_fields"])).billed_hours("cluster")
            parameters = spans.parameters() | {"jobs_on_clusters": _declared(reading)}
            for row in list(dated_rows(reading, _SPLIT.format(billed_hours=hours), parameters)):
                for span in spans.of(row):
                    costs[*span, "cluster", row["resource"]][row["job_id"] or ""] += row["cost"] or 0.0
        for key, jobs in costs.items():
            if any(jobs) and round(total := sum(jobs.values()), 9):
                portions = [
                    fields(
                        rule="job-run-time" if job else "no-table-evidence", job=job, fraction=cost / total
                    )
                    for job, cost in sorted(jobs.items())
                    if round(cost, 12)
                ]
                part.add(stamped(reading, key=key, portions=portions))
        spans.finish(part)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if not still_holds(record, context):
        return
    if record["key"][0] == MONTH:
        yield from month_division(record, SOURCE, context)
    else:
        yield from portion_triples(context.iris.of(*record["key"]), record["portions"], context)


CLUSTER_RUNS = WorkspaceSource(SOURCE, fetch, to_triples)
