"""Several workspaces as one graph."""

import json
import re
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.impact.impact import impact
from lakegraph.answers.use.orphans import orphans
from lakegraph.building.current import current_snapshot
from lakegraph.model.errors import BadInput
from lakegraph.scan import run as scanning
from lakegraph.settings import load_settings
from lakegraph.store.manifest import Manifest
from tests.support.scanning import Graph
from tests.support.served_shop import answer, query, served
from tests.support.two_workspaces import ONLY_US, ORDERS, SHOWN, UNUSED, scan_both, two_workspaces

pytestmark = pytest.mark.scenario


@pytest.fixture
def pair(tmp_path):
    with ExitStack() as stack:
        yield lambda **identities: stack.enter_context(two_workspaces(tmp_path, **identities))


def combined(workspace, profile="eu,us"):
    return Graph(current_snapshot(load_settings(workspace.data_dir, profile)).open())


def unused(graph):
    found = orphans(graph.store)
    return {each.fqn for each in found.orphans}, {each["fqn"]: each["reason"] for each in found.unknown}


def doubts(graph):
    """Those that reach the table that nothing uses."""
    whose = f'{{ ?x a lg:Scan }} UNION {{ ?x lg:fqn "{UNUSED}" }}'
    return graph.select(f"SELECT ?doubt {{ {whose} ?x lg:hasDoubt/lg:doubt ?doubt }}")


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


def open_to_outside_engines(*workspaces):
    for estate in (each.simulator.estate for each in workspaces):
        estate.external_access = True
        estate.grant("analysts", "EXTERNAL_USE_SCHEMA", "shop.s")
        estate.audit()


def test_each_doubt_of_one_workspace_holds_for_both(pair):
    eu, us = pair()
    open_to_outside_engines(eu, us)
    rows, start = us.simulator.estate.system["access.table_lineage"].rows, us.simulator.estate.ago(10)
    rows[:] = [row for row in rows if row["event_time"] > start]
    us.faults.deny("system.access.audit")
    us.faults.deny("serving-endpoints")
    # That eu has no shares says nothing of those that us could list only in part.
    eu.faults.missing("unity-catalog/shares")
    us.simulator.estate.share("partners", [ORDERS])
    us.faults.deny("unity-catalog/shares/partners")
    scan_both(eu, us)
    both = combined(eu)

    first_day = us.simulator.estate.ago(9.2).date()
    assert UNUSED in unused(combined(eu, "eu"))[0]
    assert unused(both)[0] == set()
    assert doubts(both) == {
        f"lineage begins on {first_day}, inside the window",
        f"lineage has no event from {us.simulator.estate.ago(30).date()} to {first_day}",
        "something that leaves no lineage may need it: serving_endpoints is denied",
        "it may be in a Delta Share: shares is partial",
        "an outside engine may read it, and the audit log does not rule that out",
    }


def test_logs_that_stopped_between_two_scans_prove_nothing(pair, monkeypatch):
    eu, us = pair()
    open_to_outside_engines(eu, us)
    scan_both(eu, us)
    assert unused(combined(eu)) == ({UNUSED}, {})

    later = datetime.now(UTC) + timedelta(days=5)
    monkeypatch.setattr(scanning, "datetime", type("Later", (), {"now": lambda zone: later}))
    eu.scan(profile="eu", shallow=True)
    both = combined(eu)

    assert unused(both)[0] == set()
    assert {re.sub(r" [-\d]{10}", "", doubt) for doubt in doubts(both)} == {
        "lineage has no event from to",
        "an outside engine may read it, and the audit log does not rule that out",
    }


def test_a_source_that_one_scan_lacks_is_not_read(pair):
    eu, us = pair()
    scan_both(eu, us)
    [path] = [
        path
        for path in eu.data_dir.rglob("manifest.json")
        if Manifest.read(path).identity.workspace_id == "2"
    ]
    manifest = Manifest.read(path)
    others = tuple(row for row in manifest.coverage if row.source != "monitors")
    manifest.model_copy(update={"coverage": others}).write(path)
    both = combined(eu)

    assert both.coverage("monitors")["reason"].startswith("in us:")
    assert doubts(both) == {"something that leaves no lineage may need it: monitors is skipped"}
    assert unused(both)[0] == set()


def test_a_former_name_that_only_one_scan_knows_keeps_its_table_in_use(pair):
    eu, us = pair()
    for estate in (eu.simulator.estate, us.simulator.estate):
        estate.lineage("shop.s.before", days_ago=[12])
        estate.lineage("shop.s.after", days_ago=[100])
    eu.simulator.estate.table("shop.s.after")
    us.simulator.estate.table("shop.s.before")
    us.simulator.estate.rename_by_sql("shop.s.before", "shop.s.after", 10)
    scan_both(eu, us)

    assert combined(eu).values("lg:useStatus")["shop.s.after"] == "in-use"


def test_bills_with_different_discounts_are_not_added_and_different_windows_are_refused(pair):
    eu, us = pair()
    scan_both(eu, us, discount=0.5)
    assert cost(combined(eu).store).billed is None
    assert "discount" in combined(eu).coverage("billing_usage")["reason"]

    us.scan(profile="us", warehouse=False, window_days=60)
    with pytest.raises(BadInput, match=r"eu 30, us 60.*LAKEGRAPH_WINDOW_DAYS"):
        combined(eu)

    # A quarterly reader is steady only to the scan that looks back far enough.
    us.scan(profile="us", warehouse=False, lookback_days=90)
    with pytest.raises(BadInput, match=r"eu 365, us 90.*LAKEGRAPH_LOOKBACK_DAYS"):
        combined(eu)


def test_namesakes_in_two_metastores_stay_apart_and_neither_is_an_orphan(pair):
    eu, us = pair(us={"metastore_id": "another"})
    scan_both(eu, us)
    both = combined(eu)

    assert [row["fqn"] for row in both.query("assets", type="Table")].count(UNUSED) == 2
    found, unknown = unused(both)
    assert found == set() and "same name" in unknown[UNUSED]
    assert [each.step for each in orphans(both.store).settle if UNUSED in each.tables] == [
        "Ask about it with the profiles of one metastore at a time."
    ]
    with pytest.raises(BadInput, match="Several things are named"):
        impact(both.store, UNUSED)
    assert cost(both.store).billed == 70


def test_a_read_that_only_one_scan_knows_of_keeps_its_table_in_use(pair):
    eu, us = pair()
    files, hidden = "usa.s.files", "shop.s.hidden"
    us.simulator.estate.table(files, table_type="EXTERNAL", storage_location="s3://lake/files")
    us.simulator.estate.table(hidden)
    for estate in (eu.simulator.estate, us.simulator.estate):
        # eu knows this table by name alone, so it cannot tell whose files were read.
        estate.lineage(files, None, 100, ("JOB", 7), workspace_id="2")
        estate.lineage("s3://lake/files", None, [2, 3], workspace_id="2")
        estate.lineage(hidden, None, 100, workspace_id="2")
    earlier = us.scan(profile="us", shallow=True)
    between = earlier.manifest.clock + timedelta(milliseconds=5)
    eu.simulator.estate.lineage(hidden, None, event_time=between, workspace_id="2")
    eu.scan(profile="eu", shallow=True)
    both = combined(eu)

    assert unused(earlier)[0] == {UNUSED, hidden}
    assert unused(both) == ({UNUSED}, {})
    assert {impact(both.store, table).verdict for table in (files, hidden)} == {"breaks"}
    assert both.values("lg:readCount30d")[files] == 2


def test_a_pipeline_and_a_notebook_stay_their_own_workspaces_when_another_speaks_for_the_table(pair):
    eu, us = pair()
    us.simulator.estate.pipeline("p1", "Refresh")
    for estate in (eu.simulator.estate, us.simulator.estate):
        estate.table("shop.s.stream", table_type="STREAMING_TABLE", pipeline_id="p1")
        estate.lineage(ORDERS, None, 2, ("NOTEBOOK", 5), workspace_id="2")
    scan_both(eu, us)
    both = combined(eu)

    assert [each.name for each in impact(both.store, "shop.s.stream").writers] == ["Refresh"]
    assert both.named("Notebook") == {"Notebook:5"}
    assert both.query("stubs") == []


def test_a_profile_that_adds_no_workspace_is_pointed_out(pair, run):
    _, us = pair()
    us.scan(profile="us", warehouse=False)

    result = run("orphans", "--profile", "primary,us", "--data-dir", us.data_dir)

    assert result.returncode == 0 and "primary and us" in result.stderr
