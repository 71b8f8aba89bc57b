"""One asset of each type, with use and a bill that are worked by hand in the tests."""

import shutil

import pytest

from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace
from tests.support.served_shop import answer, served

RAW, ORDERS, REPORT, DEAD, TOTALS = (
    f"shop.s.{name}" for name in ("raw", "orders", "report", "dead", "totals")
)


def every_type():
    estate = Estate()
    estate.warehouse("w1", "BI", enable_serverless_compute=False, state="RUNNING", num_clusters=1)
    estate.warehouse("w2", "Quick", enable_serverless_compute=True, num_clusters=0)
    estate.cluster("k", "Shared", num_workers=2)
    estate.table(RAW, owner=None)
    estate.table(ORDERS, comment="All Sales", tags={"tier": "gold"}, size_bytes=3 * 2**20, files=1)
    estate.table(DEAD, owner="ada@example.com")
    estate.view(REPORT, [ORDERS])
    estate.view(TOTALS, [ORDERS], table_type="MATERIALIZED_VIEW")
    estate.table("shop.t.clicks", table_type="STREAMING_TABLE")
    estate.table("shop.t.alone")
    estate.volume("shop.t.files")
    estate.model("shop.t.churn")
    estate.connection("pg")
    estate.catalog("erp", catalog_type="FOREIGN_CATALOG", connection_name="pg")
    estate.database_instance("live", ["lakebase"])
    estate.share("shop", ["shop.t.clicks"])
    estate.recipient("partner", ["shop"])
    estate.serving_endpoint("scorer", ["shop.t.churn"])
    estate.vector_index("shop.t.index", "shop.t.clicks", "scorer")
    estate.genie_space("g", "Ask", [REPORT], warehouse_id="w1")
    estate.dashboard("d", "Sales", [f"SELECT * FROM {TOTALS} JOIN shop.s.gone"], warehouse_id="w1")
    estate.pipeline("p", "Ingest")
    notebook = {"notebook_task": {"notebook_path": "/n"}}
    estate.job(7, "Build", [notebook | {"existing_cluster_id": "k"}])
    estate.job(8, "Light", [notebook, {"run_job_task": {"job_id": 7}}])
    estate.job(9, "Starter", [{"run_job_task": {"job_id": 7}}])
    resources = [{"name": "w", "sql_warehouse": {"id": "w1"}}, {"name": "j", "job": {"id": "7"}}]
    estate.app("cockpit", [*resources, {"name": "d", "database": {"instance_name": "live"}}])
    estate.lineage(RAW, ORDERS, 1, ("JOB", 7), columns=[("id", "id")])
    estate.lineage(ORDERS, DEAD, 60, ("JOB", 7))
    estate.lineage(None, DEAD, 1, ("JOB", 7))
    estate.lineage(REPORT, days_ago=[10.5, 12])
    estate.lineage(ORDERS, None, 2, ("JOB", 7), workspace_id="99")
    for days_ago, result in enumerate(("SUCCEEDED", "SUCCEEDED", "FAILED", "SUCCEEDED"), 1):
        estate.job_run(7, days_ago, result, minutes=150)
    # The job wrote two tables, which bear 50 DBUs each. The warehouse was idle.
    estate.price("SKU", 2)
    estate.usage(100, 1, "SKU", job_id=7)
    estate.usage(20, 3, "SKU", warehouse_id="w1")
    return estate


@pytest.fixture(scope="session")
def scanned(tmp_path_factory):
    with Simulator(every_type()) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("lattice"))
        workspace.scan()
        yield workspace


@pytest.fixture(scope="session")
def http(scanned):
    """For tests that change nothing."""
    with served(scanned) as client:
        yield client


@pytest.fixture(scope="session")
def nodes(http):
    return {node["id"]: node for node in answer(http.get("/api/graph"))["nodes"]}


@pytest.fixture
def own(scanned, tmp_path):
    """A copy of the scan to change."""
    yield Workspace(scanned.simulator, shutil.copytree(scanned.data_dir, tmp_path / "data"))
    scanned.faults.clear()
