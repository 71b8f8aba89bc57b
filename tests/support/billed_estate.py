"""A small estate whose bill is worked by hand: 72.00 = 45.50 allocated + 8.00 idle + 18.50 unallocated."""

from datetime import timedelta

from lakegraph.simulator import Estate
from lakegraph.sources.databricks.client.warehouse import STATEMENT_TAG

BRONZE, SILVER, FILES = "c.s.bronze", "c.s.silver", "c.s.files"
GOLD, REPORT, DROPPED = "c.g.gold", "c.g.report", "old.s.dropped"
DEAD_SOURCE, DEAD_END = "old.s.dead_source", "old.s.dead_end"


def billed_estate():
    estate = Estate()
    for table in (BRONZE, SILVER, DEAD_SOURCE, DEAD_END):
        estate.table(table, tags={"tier": "silver", "pii": ""} if table == SILVER else {})
    estate.table(GOLD, tags={"pii": ""}, owner="ada@example.com")
    estate.table(FILES, table_type="EXTERNAL", storage_location="s3://lake/files")
    estate.view(REPORT, [GOLD])
    estate.dashboard("d", "Sales", [f"SELECT * FROM {REPORT}"])
    estate.price("SQL", 1, until_days_ago=10)
    for _ in range(2):  # A repeated price must not double the usage.
        estate.price("SQL", 2, from_days_ago=10)
    estate.price("OTHER", "0.5")
    estate.price("OTHER", 5, currency_code="EUR")
    estate.price("OTHER", 99, cloud="AZURE")
    estate.price("EGRESS", "0.05", usage_unit="GB")
    _warehouses(estate)
    _jobs(estate)
    _services(estate)
    return estate


def _warehouses(estate):
    def bill(dbus, days_ago, warehouse="w1", **row):
        return estate.usage(dbus, days_ago, "SQL", warehouse_id=warehouse, **row)

    estate.warehouse("w1", "BI")
    # 12.00 after the correction, which is 2.00 for each second of work.
    estate.correct(bill(30, 2), 6)
    estate.statement([SILVER, GOLD], days_ago=2, duration_ms=2000)
    estate.statement([BRONZE, SILVER], [SILVER], days_ago=2)
    estate.statement([REPORT], days_ago=2)
    estate.statement(days_ago=2)
    estate.statement([GOLD], days_ago=2, query_tags=dict([STATEMENT_TAG]))
    estate.statement([GOLD], days_ago=2, workspace_id="9")
    # Two hours of 8.00. A quarter of the long statement is in the first: 2.00 + 8.00, and 6.00 for the other.
    bill(8, 4, hours=2)
    late = estate.ago(4) + timedelta(minutes=45)
    estate.statement([GOLD], start_time=late, duration_ms=3_600_000, total_task_duration_ms=4000)
    estate.statement(["s3://lake/files/part=1"], days_ago=4, duration_ms=3000)
    # Idle at the old price, and before the window.
    bill(5, 20)
    bill(1000, 31)
    estate.warehouse("w2", "Old BI")
    estate.drop("warehouse:w2")
    bill("1.5", 3, "w2")


def _jobs(estate):
    estate.job(7, "Build")
    estate.usage(20, 1, "OTHER", job_id=7, cluster_id="job-cluster")
    for source, target in ((BRONZE, SILVER), (SILVER, GOLD), (SILVER, DROPPED)):
        estate.lineage(source, target, [1, 2], ("JOB", 7))
    estate.lineage(None, FILES, 45, ("JOB", 7))
    estate.lineage(None, "s3://lake/checkpoints", 1, ("JOB", 7))
    estate.usage(1000, 1, "OTHER", job_id=7, workspace_id="9")
    estate.lineage(None, FILES, 1, ("JOB", 7), workspace_id="9")
    estate.job(8, "Ingest")
    estate.drop("job:8")
    estate.usage(8, 1, "OTHER", job_id=8)
    estate.lineage(None, BRONZE, 1, ("JOB", 8))
    estate.usage(2, 1, "OTHER", job_id=9, run_name="One-off")
    estate.pipeline("p", "Legacy")
    estate.usage(12, 1, "OTHER", dlt_pipeline_id="p")
    estate.lineage(DEAD_SOURCE, DEAD_END, 1, ("PIPELINE", "p"))
    direct = {"dlt_pipeline_id": "hidden", "uc_table_catalog": "old", "uc_table_schema": "s"}
    estate.usage(1, 1, "OTHER", uc_table_name="Dead_Source", **direct)
    estate.usage(2, 2, "OTHER", uc_table_name=DEAD_SOURCE, **direct)


def _services(estate):
    estate.cluster("k", "Forgotten")
    estate.usage(14, 1, "OTHER", cluster_id="k", notebook_id=5)
    estate.usage(2, 1, "OTHER", notebook_id=5)
    estate.usage(4, 1, "OTHER", app_id=estate.app("cockpit")["id"])
    estate.usage(4, 1, "OTHER", database_instance_id=estate.database_instance("orders")["uid"])
    estate.usage(2, 1, "OTHER", endpoint_name="search", billing_origin_product="VECTOR_SEARCH")
    estate.usage(10, 1, "EGRESS", usage_unit="GB", billing_origin_product="NETWORKING")
    estate.serving_endpoint("chat")
    estate.usage(15, 1, "PREVIEW", endpoint_name="chat")
