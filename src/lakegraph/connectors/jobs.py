"""Jobs and their tasks. Parameters and environments are free text, and are never kept."""

from collections.abc import Iterator

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.compute import runs_on_serverless
from lakegraph.connectors.describe import describe, edges_to, properties
from lakegraph.connectors.listing import Listing, dig, fields
from lakegraph.connectors.reading import Reading
from lakegraph.databricks.rest import Json
from lakegraph.graph.vocab import LG, TYPE, Triple, text
from lakegraph.names import split_name
from lakegraph.store.records import Key, Record, key_of

_STARTED_BY_TASKS = (
    ("job", "run_job_task", "job_id"),
    ("pipeline", "pipeline_task", "pipeline_id"),
    ("dashboard", "dashboard_task", "dashboard_id"),
)
# Only these need compute of their own, so only for these does naming none mean serverless.
_TASKS_THAT_RUN_CODE = (
    "notebook_task",
    "spark_python_task",
    "python_wheel_task",
    "spark_jar_task",
    "dbt_task",
)


def _task(task: Json) -> Record:
    work = dig(task, "for_each_task", "task") or task
    variety = next((name for name in work if name.endswith("_task")), None)
    warehouse = dig(work, variety or "", "warehouse_id")
    cluster = work.get("existing_cluster_id")
    has_cluster = cluster or work.get("job_cluster_key") or work.get("new_cluster")
    # dbt's own process needs compute beside the warehouse that its SQL goes to.
    runs_code = variety in _TASKS_THAT_RUN_CODE and (not warehouse or variety == "dbt_task")
    return fields(
        name=task["task_key"],
        subtype=variety,
        after=[other["task_key"] for other in task.get("depends_on") or ()],
        workspace_path=dig(work, "notebook_task", "notebook_path"),
        compute=[[kind, id_] for kind, id_ in (("cluster", cluster), ("warehouse", warehouse)) if id_],
        serverless=runs_code and not has_cluster,
        starts=[[kind, str(id_)] for kind, *path in _STARTED_BY_TASKS if (id_ := dig(work, *path))],
    )


def _schedule(settings: Json) -> Record:
    for name in ("schedule", "continuous", "trigger"):
        if (given := settings.get(name)) is not None:
            variety = (
                next((key for key in given if key != "pause_status"), name) if name == "trigger" else name
            )
            return {
                "schedule": given.get("quartz_cron_expression") or variety,
                "paused": given.get("pause_status") == "PAUSED",
            }
    return {}


def _record(item: Json) -> Record:
    settings = item.get("settings") or {}
    run_as = settings.get("run_as") or {}
    watched = dig(settings, "trigger", "table_update", "table_names")
    return fields(
        key=[str(item["job_id"])],
        id=item["job_id"],
        name=settings.get("name"),
        comment=settings.get("description"),
        creator=item.get("creator_user_name"),
        run_as=item.get("run_as_user_name")
        or run_as.get("user_name")
        or run_as.get("service_principal_name"),
        created=item.get("created_time"),
        watches=[["relation", *name] for full in watched or () if len(name := split_name(full)) == 3],
        # Left out while there are more, so that an earlier scan's full list stands if they cannot be read.
        tasks=None if item.get("has_more") else [_task(task) for task in settings.get("tasks") or ()],
        **_schedule(settings),
    )


def by_name(reading: Reading, key: Key) -> Record:
    pages = list(reading.rest.pages("/api/2.2/jobs/get", job_id=key[0]))
    tasks = {task["task_key"]: task for page in pages for task in page.get("settings", {}).get("tasks") or ()}
    return {**_record(pages[0]), "tasks": [_task(task) for task in tasks.values()]}


LISTING = Listing(
    "/api/2.2/jobs/list",
    "jobs",
    _record,
    "Give {who} CAN VIEW on the jobs.",
    {"expand_tasks": True, "limit": 100},
    details=lambda reading, record: by_name(reading, key_of(record)),
    needs_details=lambda item: bool(item.get("has_more")),
    details_name="its tasks",
)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    job_id = record["key"][0]
    job = context.iris.of("job", job_id)
    yield from describe(job, "Job", record, context, context.console("jobs", job_id))
    yield from properties(job, record, schedule=LG.schedule, paused=LG.isPaused)
    yield from edges_to(job, LG.readsFrom, record["watches"], context)
    for task in record.get("tasks", ()):
        node = context.iris.of("task", job_id, task["name"])
        yield job, LG.hasTask, node
        yield node, TYPE, LG.Task
        yield node, LG.name, text(task["name"])
        yield from properties(node, task, subtype=LG.subtype, workspace_path=LG.workspacePath)
        for earlier in task["after"]:
            yield node, LG.runsAfter, context.iris.of("task", job_id, earlier)
        yield from edges_to(job, LG.runsOn, task["compute"], context)
        yield from edges_to(job, LG.triggers, task["starts"], context)
        if task["serverless"]:
            yield from runs_on_serverless(job, context)


JOBS = Connector("jobs", LISTING.fetch, to_triples, kind="job", by_name=by_name)
