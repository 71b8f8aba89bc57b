"""Each way in which a table can be alive or dead, as a function that plants it in an estate.

A consumer leaves what it would on Databricks: a dashboard that somebody once opened has old lineage, and an
endpoint has a bill. It is handed the table `t`, and `n`, a number of its own for whatever else it makes.
"""

NIGHTLY = {"quartz_cron_expression": "0 0 2 * * ?"}
LIVES, DEATHS = {}, {}


def alive(plant):
    LIVES[plant.__name__] = plant


def dead(plant):
    DEATHS[plant.__name__] = plant


def columns(t):
    """Its own, since a clone whose base is not known clouds the tables that look like it."""
    return ["id bigint", *(f"{t.replace('.', '_')}_{n} int" for n in range(3))]


def apart(t, role):
    """What needs the table lies in the catalog d, where a scope or an exclusion can miss it."""
    return f"d.{t.partition('.')[2]}_{role}"


def _ran_long_ago(estate, t, kind, n):
    estate.lineage(t, days_ago=50, entity=(kind, n))


@alive
def read_by_a_person(estate, t, n):
    estate.statement([t], days_ago=20, statement_text=f"SELECT * FROM {t}")


@alive
def read_by_a_notebook(estate, t, n):
    estate.lineage(t, days_ago=7, entity=("NOTEBOOK", n))


@alive
def read_each_quarter(estate, t, n):
    estate.lineage(t, days_ago=[60, 151, 242])


@alive
def read_by_path(estate, t, n):
    estate.table(t, columns(t), table_type="EXTERNAL", storage_location=f"s3://lake/{n}")
    estate.lineage(f"s3://lake/{n}", days_ago=7)


@alive
def read_by_trino(estate, t, n):
    estate.external_access = True
    estate.grant("analyst@example.com", "EXTERNAL_USE_SCHEMA", t.rpartition(".")[0])
    estate.credential(t, days_ago=7)


@alive
def read_by_a_yearly_job(estate, t, n):
    estate.job(n, f"Yearly {n}", schedule={"quartz_cron_expression": "0 0 0 1 1 ?"})
    estate.job_run(n, 200)
    estate.lineage(t, days_ago=200, entity=("JOB", n))


@alive
def on_a_dashboard(estate, t, n):
    estate.dashboard(str(n), f"Board {n}", [f"SELECT * FROM {t}"])
    _ran_long_ago(estate, t, "DASHBOARD_V3", n)


@alive
def on_a_broken_dashboard(estate, t, n):
    estate.dashboard(str(n), f"Broken {n}", [f"SELECT ) FROM {t}"])
    _ran_long_ago(estate, t, "DASHBOARD_V3", n)


@alive
def in_a_genie_space(estate, t, n):
    estate.genie_space(str(n), f"Genie {n}", tables=[t])
    _ran_long_ago(estate, t, "GENIE", n)


@alive
def in_an_alert(estate, t, n):
    estate.alert(str(n), f"Alert {n}", f"SELECT count(*) FROM {t}")
    _ran_long_ago(estate, t, "ALERT", n)


@alive
def in_a_saved_query(estate, t, n):
    estate.saved_query(str(n), f"Query {n}", f"SELECT * FROM {t}")
    _ran_long_ago(estate, t, "DBSQL_QUERY", n)


@alive
def in_a_job_trigger(estate, t, n):
    estate.job(n, f"Watcher {n}", triggers=[{"table_update": {"table_names": [t]}}])
    _ran_long_ago(estate, t, "JOB", n)


@alive
def in_a_power_bi_task(estate, t, n):
    table = dict(zip(("catalog", "schema", "name"), t.split("."), strict=True))
    estate.job(n, f"Publisher {n}", [{"power_bi_task": {"tables": [table]}}])
    _ran_long_ago(estate, t, "JOB", n)


@alive
def half_named_by_a_task(estate, t, n):
    estate.table(t.replace("c.", "twin.", 1))
    table = dict(zip(("schema", "name"), t.split(".")[1:], strict=True))
    estate.job(n, f"Vague {n}", [{"power_bi_task": {"tables": [table]}}])
    _ran_long_ago(estate, t, "JOB", n)


@alive
def in_a_share(estate, t, n):
    estate.share(f"share_{n}", objects=[t])


@alive
def in_outside_lineage(estate, t, n):
    estate.outside_asset(f"report_{n}", [t])


@alive
def indexed(estate, t, n):
    estate.vector_index(f"{t}_index", t)


@alive
def monitored(estate, t, n):
    estate.monitor(t)


@alive
def synced(estate, t, n):
    estate.synced_table(apart(t, "synced"), t)


@alive
def features_of_a_served_model(estate, t, n):
    estate.model_version(f"{t}_model", 1, [t])
    estate.serving_endpoint(f"scorer_{n}", [f"{t}_model"])
    estate.usage(1, endpoint_name=f"scorer_{n}", endpoint_id=str(n))


@alive
def behind_a_read_view(estate, t, n):
    estate.view(apart(t, "user"), sources=[t])
    estate.lineage(apart(t, "user"), days_ago=7)


@alive
def behind_a_metric_view(estate, t, n):
    yaml = f"version: 1.1\nsource: {t}\nmeasures:\n  - {{name: n, expr: COUNT(1)}}"
    estate.view(apart(t, "user"), [t], table_type="METRIC_VIEW")
    estate.dashboard(str(n), f"Board {n}", [f"SELECT * FROM {apart(t, 'user')}"])
    _ran_long_ago(estate, apart(t, "user"), "DASHBOARD_V3", n)
    estate.view(apart(t, "user"), table_type="METRIC_VIEW", view_definition=yaml, view_dependencies=None)


@alive
def behind_a_row_filter(estate, t, n):
    estate.function(apart(t, "guard"), sources=[t])
    estate.table(
        apart(t, "filtered"), row_filter={"function_name": apart(t, "guard"), "input_column_names": ["id"]}
    )
    estate.lineage(apart(t, "filtered"), days_ago=7)


@alive
def base_of_a_read_clone(estate, t, n):
    estate.shallow_clone(apart(t, "user"), t, days_ago=200)
    estate.lineage(t, apart(t, "user"), 200)
    estate.lineage(apart(t, "user"), days_ago=7)


@alive
def parent_of_a_read_table(estate, t, n):
    estate.table(t, columns(t), primary_key=["id"])
    estate.table(apart(t, "user"), foreign_keys=[(["id"], t, ["id"])])
    estate.lineage(apart(t, "user"), days_ago=7)


@alive
def feeds_a_read_table(estate, t, n):
    estate.table(apart(t, "user"))
    estate.job(n, f"Feeder {n}", schedule=NIGHTLY)
    estate.lineage(t, apart(t, "user"), 7, entity=("JOB", n))
    estate.lineage(apart(t, "user"), days_ago=7)


@dead
def never_touched(estate, t, n):
    pass


@dead
def read_once_long_ago(estate, t, n):
    estate.lineage(t, days_ago=70)


@dead
def only_written(estate, t, n):
    estate.job(n, f"Writer {n}", schedule=NIGHTLY)
    estate.job_run(n, 1)
    estate.lineage(None, t, [1, 2], entity=("JOB", n))


@dead
def feeds_itself(estate, t, n):
    estate.lineage(t, t, 7, entity=("NOTEBOOK", n))


@dead
def feeds_a_dead_table(estate, t, n):
    estate.table(f"{t}_dead", columns(t))
    estate.lineage(t, f"{t}_dead", 7, entity=("NOTEBOOK", n))


@dead
def behind_an_unread_view(estate, t, n):
    estate.view(f"{t}_dead", sources=[t])


@dead
def base_of_an_unread_clone(estate, t, n):
    estate.shallow_clone(f"{t}_dead", t, days_ago=200)
    estate.lineage(t, f"{t}_dead", 200)


@dead
def parent_of_an_unread_table(estate, t, n):
    estate.table(t, columns(t), primary_key=["id"])
    estate.table(f"{t}_dead", columns(t), foreign_keys=[(["id"], t, ["id"])])


@dead
def in_a_query_that_never_ran(estate, t, n):
    estate.saved_query(str(n), f"Draft {n}", f"SELECT * FROM {t}")


@dead
def once_on_a_dashboard(estate, t, n):
    estate.dashboard(str(n), f"Edited {n}", ["SELECT 1"])
    _ran_long_ago(estate, t, "DASHBOARD_V3", n)


@dead
def once_read_by_a_deleted_job(estate, t, n):
    _ran_long_ago(estate, t, "JOB", n)
    estate.row("lakeflow.jobs", job_id=str(n), change_time=estate.ago(45), delete_time=estate.ago(45))


@dead
def once_read_by_a_submitted_run(estate, t, n):
    _ran_long_ago(estate, t, "JOB", n)
    estate.job_run(n, 50, run_type="SUBMIT_RUN")
