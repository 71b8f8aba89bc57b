"""The verdicts on tables whose use is easily explained away, each beside one that is really unused."""

import pytest

from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

YEARLY = {"quartz_cron_expression": "0 0 0 1 1 ?"}
ETL, SPARK = "etl@example.com", "UnityCatalog-Spark/0.3"
VERDICTS = {
    "in-use": """streamed streamed_until_lately piped piped_first piped_undated yearly yearly_by_child
        yearly_failed beside_upkeep beside_namesake by_our_login by_our_login_later""",
    "unknown": "beside_hidden_upkeep beside_path_upkeep by_our_login_just_now twin s_twin",
    "orphan": """bystander before_the_stream stream_ended stream_lost before_the_update piped_idle year_before
        run_by_hand optimized vacuumed analyzed described odd`name described_unseen described_by_id
        bare_twin""",
}


def watched(estate):
    estate.steady_lineage()
    estate.audit()
    estate.price("STANDARD", 1)
    estate.usage(1, warehouse_id=estate.warehouse_id)
    estate.table("c.s.bystander")
    return estate


def runs(estate):
    def read(table, days_ago, kind, key):
        estate.lineage(f"c.s.{table}", days_ago=days_ago, entity=(kind, key))

    for job, (table, state, days) in enumerate(
        [
            ("streamed", None, 49.99),
            ("streamed_until_lately", "CANCELLED", 45),
            ("stream_ended", "CANCELLED", 10),
            ("stream_lost", None, 1),
        ],
        1,
    ):
        estate.job(job, table)
        estate.job_run(job, 50, state, minutes=days * 1440, trigger_type="ONETIME")
        read(table, 49.99, "JOB", job)
    read("before_the_stream", 60, "JOB", 1)

    update = {"update_id": "u", "state": "RUNNING", "creation_time": estate.ago(70.01).isoformat()}
    estate.pipeline("p", "Stream", continuous=True, state="RUNNING", latest_updates=[update])
    estate.pipeline("undated", "Undated", continuous=True, state="RUNNING")
    estate.pipeline("idle", "Idle", continuous=True)
    for table, days_ago in (("piped", 50), ("piped_first", 70), ("before_the_update", 80)):
        read(table, days_ago, "PIPELINE", "p")
    for pipeline in ("undated", "idle"):
        read(f"piped_{pipeline}", 50, "PIPELINE", pipeline)

    estate.job(11, "Child")
    estate.job(10, "Yearly", [{"run_job_task": {"job_id": 11}}], schedule=YEARLY)
    estate.job(12, "Failed", schedule=YEARLY)
    estate.job(13, "Unscheduled")
    for days_ago, trigger in ((300, "CRON"), (100, "CRON"), (40, "ONETIME")):
        estate.job_run(10, days_ago, trigger_type=trigger)
        estate.job_run(11, days_ago, trigger_type="RUN_JOB_TASK")
    estate.job_run(12, 100, "FAILED")
    estate.job_run(12, 40, trigger_type="ONETIME_RETRY")
    estate.job_run(13, 100, trigger_type="ONETIME")
    for job, table in enumerate(["yearly", "yearly_by_child", "yearly_failed", "run_by_hand"], 10):
        read(table, 100, "JOB", job)
    read("year_before", 300, "JOB", 10)


def credentials(estate):
    estate.external_access = True
    ours = {"executed_by": estate.me, "query_tags": {"application": "lakegraph"}}
    for day, (table, login, text) in enumerate(
        [
            ("optimized", ETL, "OPTIMIZE c.s.optimized ZORDER BY (id)"),
            ("vacuumed", ETL, "/* table x */ vacuum `Vacuumed` RETAIN 200 HOURS"),
            ("analyzed", ETL, "ANALYZE TABLE s.analyzed COMPUTE STATISTICS"),
            ("beside_upkeep", ETL, "OPTIMIZE c.s.other"),
            ("beside_namesake", ETL, "OPTIMIZE dev.s.beside_namesake"),
            ("beside_hidden_upkeep", ETL, "<REDACTED>"),
            ("beside_path_upkeep", ETL, "OPTIMIZE delta.`s3://lake/x`"),
            ("described", estate.me, "DESCRIBE DETAIL `c`.`s`.`described`"),
            ("odd`name", estate.me, "DESCRIBE HISTORY `c`.`s`.`odd``name` LIMIT 100"),
            ("described_unseen", estate.me, "<REDACTED>"),
            ("by_our_login", estate.me, "DESCRIBE DETAIL `c`.`s`.`described`"),
        ],
        2,
    ):
        by = {"executed_by": ETL, "statement_type": "OPTIMIZE"} if login == ETL else ours
        estate.statement(days_ago=day, statement_text=text, **({"statement_type": "DESCRIBE"} | by))
        estate.credential(f"c.s.{table}", day, by=login, user_agent=SPARK)
    by_id = {"table_id": estate.tables["c.s.described_by_id"]["table_id"], "operation": "READ"}
    estate.credential("c.s.described_by_id", 9, by=estate.me, user_agent=SPARK, request_params=by_id)
    for table, day in (("by_our_login_later", 20), ("by_our_login_just_now", 0.01)):
        estate.credential(f"c.s.{table}", day, by=estate.me, user_agent="python-requests/2")


def namesakes(estate):
    notebook = {"entity": ("NOTEBOOK", 5), "compute": {"type": "SERVERLESS_COMPUTE"}}
    for namesake, named in (
        ("dev.s.twin", "c.s.twin"),
        ("c.dev.s_twin", "s.s_twin"),
        ("dev.s.bare_twin", "bare_twin"),
    ):
        estate.table(namesake)
        estate.lineage(namesake, days_ago=3, entity=("NOTEBOOK", 5))
        estate.statement(days_ago=3, statement_text=f"SELECT count(*) FROM {named}", **notebook)


def dropped_models(estate):
    estate.serving_endpoint("of_a_dropped_model", ["c.s.dropped"])
    estate.model("c.s.kept")
    estate.serving_endpoint("of_a_dropped_version", [{"entity_name": "c.s.kept", "entity_version": "9"}])


@pytest.fixture(scope="module")
def status(tmp_path_factory):
    estate = watched(Estate())
    for name in " ".join(VERDICTS.values()).split():
        estate.table(f"c.s.{name}")
    for plant in (runs, credentials, namesakes, dropped_models):
        plant(estate)
    with Simulator(estate) as simulator:
        return Workspace(simulator, tmp_path_factory.mktemp("data")).scan(shallow=True).values("lg:useStatus")


@pytest.mark.parametrize("verdict", VERDICTS)
def test_verdicts(status, verdict):
    found = {name.replace("``", "`").removeprefix("c.s.").strip("`"): each for name, each in status.items()}
    names = VERDICTS[verdict].split()

    assert {name: found[name] for name in names} == dict.fromkeys(names, verdict)


def test_our_own_credentials_cloud_nothing_though_history_lags(estate, workspace):
    watched(estate).external_access = True
    estate.statement = lambda *reads, **row: None  # Neither history nor lineage has our statements yet.
    workspace.scan()
    estate.credential("c.s.bystander", by=estate.me, user_agent=SPARK, days_ago=0)
    estate.table("c.s.undescribed")
    estate.credential("c.s.undescribed", by=estate.me, user_agent=SPARK, days_ago=0)

    status = workspace.scan().values("lg:useStatus")

    assert (status["c.s.bystander"], status["c.s.undescribed"]) == ("orphan", "unknown")


def test_without_history_or_runs_it_cannot_be_told(estate, workspace):
    watched(estate).external_access = True
    for name in ("ours", "streamed"):
        estate.table(f"c.s.{name}")
    estate.credential("c.s.ours", 2, by=estate.me, user_agent=SPARK)
    estate.job(1, "Stream")
    estate.lineage("c.s.streamed", days_ago=50, entity=("JOB", 1))
    for table in ("system.query.history", "job_run_timeline"):
        workspace.faults.deny(table)

    status = workspace.scan(shallow=True).values("lg:useStatus")

    assert status == status | {"c.s.ours": "unknown", "c.s.streamed": "unknown", "c.s.bystander": "orphan"}


@pytest.mark.scenario
def test_what_is_hidden_from_one_who_is_no_admin(estate, workspace):
    def doubt(hidden):
        estate.hidden = {hidden}
        graph = workspace.scan(shallow=True)
        assert graph.values("lg:useStatus")["c.s.bystander"] == "unknown"
        return graph.values("lg:whyUnknown")["c.s.bystander"]

    watched(estate).admin = False
    estate.grant(estate.me, "USE_SHARE", estate.metastore_id)
    estate.grant(estate.me, "BROWSE", "c")
    dropped_models(estate)
    estate.vector_index("c.s.index", estate.table("c.s.indexed")["full_name"])
    estate.usage(1, endpoint_name="vector-search", billing_origin_product="VECTOR_SEARCH")
    uid = estate.database_instance("orders")["uid"]
    estate.usage(1, database_instance_id=uid)
    assert workspace.scan(shallow=True).values("lg:useStatus")["c.s.bystander"] == "orphan"

    assert "vector_indexes is" in doubt("vector_index:c.s.index")
    assert "vector-search is billed, and hidden" in doubt("vector_endpoint:vector-search")
    assert f"{uid} is billed, and hidden" in doubt("database_instance:orders")
