from datetime import UTC, datetime

import pytest

from lakegraph.server.state.schedule import parse_schedule
from tests.support.served_shop import CUSTOMERS, ORDERS, answer, ended, query, served, stock
from tests.support.serving import eventually

pytestmark = pytest.mark.scenario


@pytest.fixture(autouse=True)
def _stocked(estate):
    stock(estate)


def tables(http):
    return {row["fqn"] for row in query(http, "assets", type="Table")}


def start(http, **body):
    return answer(http.post("/api/v1/scan-jobs", json=body))


def test_a_first_scan_shows_the_topology_while_the_warehouse_still_works(estate, workspace):
    estate.steady_lineage()
    workspace.faults.stall("DESCRIBE DETAIL", 4)
    with served(workspace, refresh_on_start=True) as http:
        eventually(lambda: http.get("/readyz").is_success)
        job = answer(http.get("/api/v1/status"))["job"]

        assert tables(http) == {CUSTOMERS, ORDERS} and job["state"] == "running"
        assert answer(http.get("/api/v1/impact", params={"asset": ORDERS}))["verdict"] == "unknown"

        job = ended(http, job)
        assert job["state"] == "complete"
        # The two tables were described side by side, and each stalled for four seconds.
        assert job["statements"] > 4 and job["warehouse_seconds"] >= 4
        assert {"source": "tables", "state": "complete", "count": 2} in job["sources"]
        assert answer(http.get("/api/v1/impact", params={"asset": ORDERS}))["verdict"] == "no-use-observed"
        assert [scan["id"] for scan in answer(http.get("/api/v1/scans"))] == [job["scan"]]


def test_a_full_scan_describes_what_a_rescan_would_reuse(estate, workspace, monkeypatch):
    monkeypatch.setenv("LAKEGRAPH_ROTATION_TABLES", "0")
    estate.lineage(ORDERS, days_ago=0)
    workspace.scan()
    with served(workspace) as http:
        for body, described in (({}, 0), ({"full": True}, 2)):
            workspace.simulator.statements.clear()
            assert ended(http, start(http, **body))["state"] == "complete"
            assert sum("DESCRIBE DETAIL" in sql for sql in workspace.simulator.statements) == described


def test_the_last_scan_answers_during_a_refresh_and_a_superseded_one_is_never_finished(estate, workspace):
    workspace.scan(shallow=True)
    estate.table("shop.sales.stale")
    stall = workspace.faults.stall("DESCRIBE DETAIL", 100)
    with served(workspace, refresh_on_start=True) as http:
        eventually(lambda: stall.fired)
        assert tables(http) == {CUSTOMERS, ORDERS}

        estate.drop("shop.sales.stale")
        estate.table("shop.sales.fresh")
        ended(http, start(http, shallow=True))

        assert [job["state"] for job in answer(http.get("/api/v1/scan-jobs"))] == ["complete", "cancelled"]
        assert tables(http) == {CUSTOMERS, ORDERS, "shop.sales.fresh"}
        assert len(answer(http.get("/api/v1/scans"))) == 2


def test_a_failed_scan_says_why_and_the_cooldown_counts_only_scans_that_start(workspace):
    workspace.scan(shallow=True)
    with served(workspace, refresh_cooldown=600) as http:
        assert http.post("/api/v1/scan-jobs", json={"scopes": ["a.b.c.d"]}).status_code == 400
        job = start(http, scopes=["shopp"])
        again = http.post("/api/v1/scan-jobs")

        assert again.status_code == 429 and 0 < int(again.headers["retry-after"]) <= 600
        job = ended(http, job)
        assert job["state"] == "failed" and "Did you mean shop" in job["error"]
        assert tables(http) == {CUSTOMERS, ORDERS}


def test_saved_settings_shape_a_scheduled_scan_and_outlast_the_server(workspace):
    chosen = {"exclude": ["orders"], "schedule": "1s", "shallow": True}
    workspace.scan(CUSTOMERS, shallow=True)
    with served(workspace) as http:
        assert "such as 30m" in http.put("/api/v1/settings", json={"schedule": "often"}).json()["detail"]
        answer(http.put("/api/v1/settings", json=chosen))
        job = ended(http, eventually(lambda: answer(http.get("/api/v1/status"))["job"]))

        assert (job["started_by"], job["state"]) == ("schedule", "complete")
        assert tables(http) == {CUSTOMERS}
    with served(workspace) as http:
        assert answer(http.get("/api/v1/settings")).items() >= chosen.items()


def test_checks_name_the_missing_grant(workspace):
    workspace.faults.deny("system.billing")
    with served(workspace) as http:
        assert answer(http.post("/api/v1/checks"))["running"]
        eventually(lambda: not answer(http.get("/api/v1/checks"))["running"])
        checks = {check["source"]: check for check in answer(http.get("/api/v1/checks"))["checks"]}

    assert checks["tables"]["state"] == "complete"
    assert "GRANT SELECT ON TABLE system.billing.usage" in checks["billing_usage"]["grant"]


@pytest.mark.parametrize(
    ("text", "day", "hour"), [("6H", 1, 9), ("1d", 2, 3), ("2:00", 2, 2), ("04:00", 1, 4)]
)
def test_the_next_scheduled_time(text, day, hour):
    last = datetime(2026, 1, 1, 3, tzinfo=UTC)

    assert parse_schedule(text).next_after(last) == datetime(2026, 1, day, hour, tzinfo=UTC)
