"""Jobs and their tasks. Parameters and environments are free text, and are never kept."""

from collections.abc import Iterator
from functools import partial

from lakegraph.model.names import quoted
from lakegraph.model.vocab import LG, TYPE, Triple, text
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.definitions import doubt_fields, may_name_triples
from lakegraph.sources.databricks.describe import console, describe, edges_to, properties
from lakegraph.sources.databricks.listing import Listing, dig, fields, tags_in
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.sql.references import References, named_table, union
from lakegraph.sources.databricks.workspace.compute import runs_on_serverless
from lakegraph.sources.databricks.workspace.job_triggers import other_watched, trigger_fields, watched_tables
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_STARTED_BY_TASKS = (
    ("job", "run_job_task", "job_id"),
    ("pipeline", "pipeline_task", "pipeline_id"),
    ("dashboard", "dashboard_task", "dashboard_id"),
    ("dashboard", "sql_task", "dashboard", "dashboard_id"),
    ("query", "sql_task", "query", "query_id"),
    ("alert", "sql_task", "alert", "alert_id"),
    ("alert", "alert_task", "alert_id"),
)
# Only these need compute of their own, so only for these does naming none mean serverless.
_TASKS_THAT_RUN_CODE = (
    "notebook_task",
    "spark_python_task",
    "python_wheel_task",
    "spark_jar_task",
    "dbt_task",
)


def _work(task: Json) -> Json:
    return dig(task, "for_each_task", "task") or task


def _task(task: Json) -> Record:
    work = _work(task)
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
        reads=[["relation", *name] for name in sorted(union(_power_bi_tables(task)).tables)] or None,
    )


def _power_bi_tables(task: Json) -> Iterator[References]:
    for table in dig(_work(task), "power_bi_task", "tables") or ():
        if table.get("name"):
            yield named_table(quoted(table["name"]), table.get("catalog"), table.get("schema"))


def _record(reading: WorkspaceReading, item: Json) -> Record:
    settings = item.get("settings") or {}
    run_as = settings.get("run_as") or {}
    watched = union(map(named_table, watched_tables(settings)))
    exported = [table for task in settings.get("tasks") or () for table in _power_bi_tables(task)]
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
        tags=tags_in(settings.get("tags")),
        watches=[["relation", *name] for name in sorted(watched.tables)] + other_watched(reading, settings),
        # Left out while there are more, so that an earlier scan's full list stands if they cannot be read.
        tasks=None if item.get("has_more") else [_task(task) for task in settings.get("tasks") or ()],
        **trigger_fields(settings),
        **doubt_fields(reading, union([watched, *exported])),
    )


def by_name(reading: WorkspaceReading, key: Key) -> Record:
    pages = list(reading.rest.pages("/api/2.2/jobs/get", job_id=key[0]))
    tasks = {task["task_key"]: task for page in pages for task in page.get("settings", {}).get("tasks") or ()}
    settings = {**pages[0].get("settings", {}), "tasks": list(tasks.values())}
    return _record(reading, {**pages[0], "settings": settings, "has_more": False})


def fetch(reading: WorkspaceReading) -> None:
    Listing(
        "/api/2.2/jobs/list",
        "jobs",
        partial(_record, reading),
        "Give {who} CAN VIEW on the jobs.",
        {"expand_tasks": True, "limit": 100},
        details=lambda reading, record: by_name(reading, key_of(record)),
        needs_details=lambda item: bool(item.get("has_more")),
        details_name="its tasks",
    ).fetch(reading)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    job_id = record["key"][0]
    job = context.iris.of("job", job_id)
    yield from describe(job, "Job", record, context, console(context, "jobs", job_id))
    yield from properties(job, record, schedule=LG.schedule, paused=LG.isPaused)
    yield from edges_to(job, LG.readsFrom, record["watches"], context)
    yield from edges_to(job, LG.triggers, record.get("starts", ()), context)
    yield from edges_to(job, LG.runsOn, record.get("compute", ()), context)
    yield from may_name_triples(job, record)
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
        yield from edges_to(job, LG.readsFrom, task.get("reads", ()), context)
        if task["serverless"]:
            yield from runs_on_serverless(job, context)


JOBS = WorkspaceSource("jobs", fetch, to_triples, kind="Job", by_name=by_name)
