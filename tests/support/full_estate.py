"""A small estate that gives every statement and every API of a scan something to return."""

from lakegraph.simulator.governance import add_policy
from tests.support.billed_estate import BRONZE, GOLD, SILVER, billed_estate


def full_estate():
    estate = billed_estate()
    estate.external_access = True
    _securables(estate)
    _definitions(estate)
    _events(estate)
    _tags_and_runs(estate)
    return estate


def add_another_catalog(estate):
    """What a scan of the catalog c alone must ask about."""
    guard = {"function_name": "c.s.hide"}
    guarded = estate.table("d.s.guarded", foreign_keys=[(["id"], "c.s.people", ["id"])], row_filter=guard)
    guarded["columns"][0]["mask"] = guard
    estate.shallow_clone("d.s.clone", "c.s.people")


def _securables(estate):
    estate.table("c.s.people", ["id bigint", "email string"], ["id"], column_tags={"email": {"pii": "email"}})
    estate.table("c.s.visits", ["person bigint"], foreign_keys=[(["person"], "c.s.people", ["id"])])
    estate.volume("c.s.landing")
    estate.function("c.s.hide", ["c.s.people"])
    add_policy(estate, "c", "hide_pii", "c.s.hide", ["has_tag('pii')"])
    for securable in ("c", "c.s", "c.s.people", "c.s.landing"):
        estate.grant("analysts", "MANAGE", securable)


def _definitions(estate):
    estate.group("analysts", ["ann@example.com", estate.service_principal("robot")["applicationId"]])
    estate.connection("crm")
    estate.share("people", ["c.s.people"])
    estate.recipient("partner", ["people"])
    estate.model_version("c.s.churn", 1, ["c.s.people"])
    estate.serving_endpoint("churn", ["c.s.churn"])
    estate.vector_index("c.s.search", "c.s.people")
    estate.genie_space("g", "Ask", [GOLD])
    estate.database_instance("live", ["live"])
    estate.postgres_project("shop")
    estate.saved_query("q", "People", "SELECT id FROM c.s.people")
    estate.alert("a", "Empty", "SELECT count(*) FROM c.s.people")
    estate.alert("old", "Legacy", query_id="q")
    estate.outside_asset("report", [GOLD])
    estate.monitor("c.s.visits")
    for api in ("database", "postgres", "online"):
        estate.synced_table(f"c.s.copy_in_{api}", GOLD, api)


def _tags_and_runs(estate):
    estate.tags |= {"c": {"team": "core"}, "c.s": {"Team": "sales"}}
    tags = {"team": 'a "quoted", name', "empty": None}
    late = estate.usage(3, 70, "SQL", warehouse_id="w1", custom_tags=tags)
    estate.correct(late, 2, on=estate.ago(3).date())
    estate.statement([GOLD], days_ago=70, warehouse_id="w1")
    estate.usage(4, 70, "OTHER", workspace_id=None)
    estate.job(11, "On the cluster", [{"existing_cluster_id": "k"}])
    estate.job_run(11, 1, minutes=90)
    estate.job_run(12, 1, compute_ids=["k"])


def _events(estate):
    estate.steady_lineage()
    estate.lineage(BRONZE, SILVER, [2, 20, 50, 80], ("JOB", 1), [("id", "id")])
    estate.lineage(GOLD, None, [1, 3], ("DASHBOARD_V3", "d"), [("id", None)])
    estate.lineage("s3://lake/files/part=1", BRONZE, 2, ("NOTEBOOK", 5), [("id", "id")])
    estate.job_run(7, 2, minutes=150)
    estate.job_run(7, 1, "FAILED")
    estate.job_run(9, 1, run_type="SUBMIT_RUN")
    estate.row("lakeflow.jobs", job_id="1", change_time=estate.ago(2), delete_time=estate.ago(2))
    estate.statement(statement_text="SELECT /* FROM x */ 'FROM y' FROM c.s.`people` p JOIN visits v ON TRUE")
    serverless = {"entity": ("NOTEBOOK", 5), "compute": {"type": "SERVERLESS_COMPUTE"}}
    estate.statement(statement_text="SELECT * FROM c.s.people", **serverless)
    estate.statement(statement_text="ALTER TABLE c.s.persons RENAME TO people", statement_type="ALTER")
    estate.audit()
    estate.credential("c.s.people", [2, 12])
    for day, login, kind, text in (
        (4, "dba@example.com", "OPTIMIZE", "OPTIMIZE s . `people` ZORDER BY (id)"),
        (5, "dba@example.com", "VACUUM", "VACUUM delta.`s3://lake/files`"),
        (6, estate.me, "DESCRIBE", "DESCRIBE HISTORY `c`.`s`.`people` LIMIT 100"),
        (7, estate.me, "DESCRIBE", "<REDACTED>"),
    ):
        done = {"executed_by": login, "statement_type": kind, "statement_text": text}
        estate.statement(days_ago=day, **done)
        estate.credential("c.s.people", day, by=login, user_agent="Apache-HttpClient/4.5")
