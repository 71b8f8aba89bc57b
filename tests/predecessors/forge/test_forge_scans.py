"""The life of a scan: queued, followed, named again after a restart, compared and deleted."""

import shutil

import pytest

from lakegraph.predecessors.forge.progress import phase_of
from lakegraph.server.state.jobs import ScanJob, SourceProgress
from lakegraph.store.scope import Scope
from tests.predecessors.forge.shop import (
    CUSTOMERS,
    EVENTS,
    NOTES,
    ORDERS,
    SCANS,
    by_table,
    finished,
    scanned,
    stock,
)
from tests.support.served_shop import answer, served

pytestmark = pytest.mark.scenario


def listed(http, **query):
    return answer(http.get(SCANS, params=query))["scans"]


def test_scans_queue_and_keep_their_ids_and_options_over_a_restart(estate, workspace):
    stock(estate)
    with served(workspace) as http:
        assert listed(http) == [] and answer(http.get("/api/environment/aggregate"))["details"] == []
        assert answer(http.get("/api/environment/trends"))["hasTrends"] is False
        assert http.get(f"/api/environment/table/{ORDERS}").status_code == 404
        asked = {"ucMetadata": "shop", "excludedScope": "lake", "inclusionPatterns": "ORDERS, cust*"}
        replies = [http.post(SCANS, json=body) for body in (asked, {"ucMetadata": "nowhere"})]
        first, second = (reply.json()["scanId"] for reply in replies)
        assert [reply.status_code for reply in replies] == [201, 202]
        queued = {"scanId": second, "status": "queued", "position": 1, "jobId": second, "cap": 1, "active": 1}
        assert [reply.json() for reply in replies] == [{"scanId": first}, queued]
        assert [each["scanId"] for each in answer(http.get(f"{SCANS}/active"))["scans"]] == [second, first]
        assert (
            http.delete(f"{SCANS}/{second}").status_code
            == http.get(f"{SCANS}/{second}/erd").status_code
            == 409
        )
        running = answer(http.get(f"{SCANS}/{second}"))
        assert (running["scanStatus"], running["tableCount"], running["details"]) == ("running", None, [])

        assert "no catalog named nowhere" in finished(http, second)["message"]
        assert {s["scanId"]: s["scanStatus"] for s in listed(http)} == {first: "complete", second: "failed"}
        assert answer(http.delete(f"{SCANS}/{second}")) == {"deleted": second}
        assert [scan["scanId"] for scan in listed(http)] == [first]
        assert EVENTS not in by_table(answer(http.get("/api/environment/aggregate"))["details"])
    workspace.scan("mart", shallow=True)
    with served(workspace) as http:
        scan = answer(http.get(f"{SCANS}/{first}"))
        assert by_table(scan["details"]).keys() == {CUSTOMERS, ORDERS}
        assert (scan["excludedScope"], scan["inclusionPatterns"]) == ("lake", "ORDERS, cust*")
        progress = finished(http, first)
        assert (progress["tablesFound"], progress["columnsFound"], progress["piiDetected"]) == (2, 9, 1)
        assert [scan["scanId"] for scan in listed(http, view="owned")] == [first]
        [typed] = listed(http, view="shared")
    with served(workspace) as http:
        assert answer(http.get(f"/api/environment/{typed['scanId']}/summary"))["ucPath"] == "mart"


def test_trends_compare_like_with_like_and_deleting_keeps_what_is_inherited(estate, workspace):
    stock(estate)
    workspace.scan("shop", shallow=True)
    workspace.scan("mart", shallow=True)
    with served(workspace) as http:
        assert answer(http.get("/api/environment/trends"))["hasTrends"] is False
        estate.drop(NOTES)
        estate.table("shop.sales.new1")
        estate.table("shop.sales.new2")
        workspace.scan("shop", shallow=True)
        trends = answer(http.get("/api/environment/trends"))["trends"]
        assert (trends["newTables"], trends["removedTables"]) == (
            ["shop.sales.new1", "shop.sales.new2"],
            [NOTES],
        )
        metrics = {metric["label"]: metric for metric in trends["metrics"]}
        assert (metrics["Tables"]["changeLabel"], metrics["Tables"]["direction"]) == ("+1", "up")
        assert "Total Size" not in metrics and trends["current"]["totalSizeBytes"] is None

        newest, mart, oldest = (scan["scanId"] for scan in listed(http))
        assert http.delete(f"{SCANS}/{newest}").status_code == 409
        for scan in (mart, oldest):
            assert answer(http.delete(f"{SCANS}/{scan}")) == {"deleted": scan}
            assert http.get(f"{SCANS}/{scan}").status_code == 404
        assert answer(http.get("/api/environment/trends"))["hasTrends"] is False
    [snapshots] = workspace.data_dir.glob("workspaces/*/snapshots")
    shutil.rmtree(snapshots)
    with served(workspace) as http:
        tables = by_table(answer(http.get("/api/environment/aggregate"))["details"])
        assert "mart.out.report" in tables and NOTES not in tables


def test_a_scan_knows_its_own_scopes_from_those_that_it_inherits(estate, workspace):
    stock(estate)
    for scopes in ([], ["lake", "shop"], ["lake.raw.events", "mart", "shop.sales"], ["shop.default"]):
        manifest = workspace.scan(*scopes, warehouse=False).manifest
        assert Scope.asked_of(manifest) == Scope.parse(scopes)


def test_scanning_needs_an_admin_and_errors_keep_their_shape(estate, workspace):
    stock(estate)
    tokens = {"viewer_token": "the-secret-of-a-viewer", "admin_token": "the-secret-of-an-admin"}
    with served(workspace, {"shallow": True}, refresh_cooldown=600, **tokens) as http:
        reply = http.get("/api/environment/aggregate")
        assert (reply.status_code, list(reply.json())) == (401, ["error"])
        http.headers["Authorization"] = f"Bearer {tokens['admin_token']}"
        scan = scanned(http, "mart")
        # Forge has no cooldown, and its users' scripts start one scan after another.
        assert scanned(http, "shop") != scan
        http.headers["Authorization"] = f"Bearer {tokens['viewer_token']}"
        assert http.delete(f"{SCANS}/{scan}").status_code == 403


def test_the_first_source_that_has_not_ended_names_the_phase():
    job = ScanJob("w", [], [], "ada", state="running", phase="fetch")
    seen = []
    for source in ("tables", "keys", "table_lineage", "delta", "table_tags", "column_tags"):
        seen.append(phase_of(job)[0])
        job.sources.append(SourceProgress(source, "complete", 1))
    expected = "listing-tables fetching-metadata walking-lineage enriching fetching-tags fetching-tags"
    assert [*seen, phase_of(job)[0]] == [*expected.split(), "asset-discovery"]


def test_a_table_and_the_diagrams_name_the_lineage_that_was_not_read(estate, workspace):
    stock(estate)
    workspace.faults.deny("system.access")
    workspace.scan(shallow=True)
    with served(workspace) as http:
        [scan] = listed(http)
        for path in (f"table/{EVENTS}", "aggregate/erd", f"{scan['scanId']}/relationships"):
            coverage = answer(http.get(f"/api/environment/{path}"))["metadataCoverage"]
            assert "table_lineage" in coverage["incompleteSources"]
