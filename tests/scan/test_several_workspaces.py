"""Two workspaces of one metastore. Its system tables hold the rows of both, whichever is asked."""

import json
from contextlib import ExitStack

import pytest

from lakegraph.analysis.cost import cost
from lakegraph.analysis.impact import impact
from lakegraph.analysis.orphans import orphans
from lakegraph.errors import BadInput
from lakegraph.scan.published import current_snapshot
from lakegraph.settings import load_settings
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Graph, Workspace
from tests.support.served_shop import answer, query, served

IDS = {"eu": "1", "us": "2"}
ORDERS, SHOWN, UNUSED, ONLY_US = "shop.s.orders", "shop.s.shown", "shop.s.unused", "usa.s.taxes"


def estate_of(name, **identity):
    """The catalog usa is bound to us. Each workspace has a job 7 that writes the orders."""
    estate = Estate(workspace_id=IDS[name], **identity)
    for table in (ORDERS, SHOWN, UNUSED, *[ONLY_US] * (name == "us")):
        estate.table(table)
    estate.job(7, f"Load {name}")
    if name == "us":
        estate.dashboard("d1", "Never opened", [f"SELECT * FROM {SHOWN}"])
    estate.price("JOBS", 2)
    for workspace, dbus in (("1", 10), ("2", 25)):
        estate.usage(dbus, sku="JOBS", job_id=7, workspace_id=workspace)
        estate.lineage(None, ORDERS, 1, ("JOB", 7), workspace_id=workspace)
        estate.lineage(ORDERS, None, [2, 3, 50], workspace_id=workspace)
    estate.lineage(ONLY_US, None, 4, workspace_id="2")
    return estate


@pytest.fixture
def pair(tmp_path):
    with ExitStack() as stack:

        def start(**identities):
            simulators = {
                n: stack.enter_context(Simulator(estate_of(n, **identities.get(n, {})))) for n in IDS
            }
            return [Workspace(simulator, tmp_path) for simulator in simulators.values()]

        yield start


def combined(workspace, profile="eu,us"):
    return Graph(current_snapshot(load_settings(workspace.data_dir, profile)).open())


def scan_both(eu, us, **settings):
    """eu, which cannot see usa, is the newer."""
    us.scan(profile="us", shallow=True, **settings)
    eu.scan(profile="eu", shallow=True)


def unused(graph):
    found = orphans(graph.store)
    return {each.fqn for each in found.orphans}, {each["fqn"]: each["reason"] for each in found.unknown}


def test_use_is_seen_from_both_and_neither_use_nor_cost_counts_twice(pair, run):
    eu, us = pair()
    scan_both(eu, us)
    both = combined(eu)

    assert unused(combined(eu, "eu"))[0] == {SHOWN, UNUSED}
    assert unused(both) == ({UNUSED}, {})
    assert [each.name for each in impact(both.store, SHOWN).affected] == ["Never opened"]
    assert {each.name for each in impact(both.store, ORDERS).writers} == {"Load eu", "Load us"}
    assert both.query("stubs") == []
    assert {row["fqn"]: row["reads_30d"] for row in both.query("table-use")} == {
        ORDERS: 4,
        SHOWN: 0,
        UNUSED: 0,
        ONLY_US: 1,
    }
    bill = cost(both.store)
    assert (bill.billed, bill.allocated) == (70, 70)
    assert [(each.fqn, each.allocated) for each in bill.assets] == [(ORDERS, 70)]
    assert cost(combined(eu, "eu, eu").store).billed == 20

    clocks = {row["workspace"]: row["clock"] for row in both.query("workspaces")}
    assert [row["clock"] for row in both.query("scan")] == [clocks["2"]] != [clocks["1"]]
    report = run("validate", "--profile", "us,eu", "--data-dir", eu.data_dir, "--format", "json")
    assert report.returncode == 0, report.stderr
    integrity = [rule for rule in json.loads(report.stdout)["rules"] if rule["group"] == "integrity"]
    assert integrity and [rule["rule"] for rule in integrity if rule["failed"]] == []


def test_a_server_shows_the_notes_of_both_follows_a_scan_and_takes_no_edit(pair, run):
    eu, us = pair()
    scan_both(eu, us)
    for profile, table in (("eu", ORDERS), ("us", ONLY_US)):
        result = run("annotate", table, "--note", profile, "--profile", profile, "--data-dir", eu.data_dir)
        assert result.returncode == 0, result.stderr

    with served(eu, {"profile": "eu,us"}) as http:
        assert {(row["asset"], row["note"]) for row in query(http, "annotations")} == {
            (ORDERS, "eu"),
            (ONLY_US, "us"),
        }
        refusal = http.post("/api/v1/annotations", json={"assets": [ORDERS], "note": "x"})
        assert refusal.status_code == 409 and "--profile eu or --profile us" in refusal.text
        for route in ("status", "scorecard", "summary", "scans", "drafts"):
            answer(http.get(f"/api/v1/{route}"))

        us.simulator.estate.table("usa.s.new")
        us.scan(profile="us", shallow=True)
        assert "usa.s.new" in {row["fqn"] for row in query(http, "assets")}


def test_what_one_workspace_could_not_read_is_unknown_for_both(pair):
    eu, us = pair()
    scan_both(eu, us, warehouse=False)
    both = combined(eu)

    found, unknown = unused(both)
    assert found == set() and "table_lineage is skipped" in unknown[UNUSED]
    assert both.coverage("table_lineage")["reason"].startswith("in us:")
    assert cost(both.store).billed is None


def test_bills_with_different_discounts_are_not_added_and_different_windows_are_refused(pair):
    eu, us = pair()
    scan_both(eu, us, discount=0.5)
    assert cost(combined(eu).store).billed is None
    assert "discount" in combined(eu).coverage("billing_usage")["reason"]

    us.scan(profile="us", warehouse=False, window_days=60)
    with pytest.raises(BadInput, match=r"eu 30, us 60.*LAKEGRAPH_WINDOW_DAYS"):
        combined(eu)


def test_namesakes_in_two_metastores_stay_apart_and_neither_is_an_orphan(pair):
    eu, us = pair(us={"metastore_id": "another"})
    scan_both(eu, us)
    both = combined(eu)

    assert [row["fqn"] for row in both.query("assets", type="Table")].count(UNUSED) == 2
    found, unknown = unused(both)
    assert found == set() and "same name" in unknown[UNUSED]
    with pytest.raises(BadInput, match="Several things are named"):
        impact(both.store, UNUSED)
    assert cost(both.store).billed == 70
