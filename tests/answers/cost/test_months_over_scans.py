"""What becomes of a month over several scans and workspaces."""

import re
import shlex
from datetime import date, timedelta

import pytest

import lakegraph
from docs.examples import run
from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.cost.of_asset import cost_of
from lakegraph.simulator import Estate, Simulator
from tests.support.months import NOVEMBER, OCTOBER, amounts, early_in_march, in_december, policy_of, states
from tests.support.scanning import Workspace
from tests.support.three_months import (
    FEATURES,
    NOW,
    PEOPLE,
    REPORT,
    at,
)


@pytest.mark.parametrize(("hours", "billed", "is_awaited"), [(4, 0, True), (7, 0, True), (8, 5, False)])
def test_a_month_that_billing_has_not_reached_is_not_free(tmp_path, hours, billed, is_awaited):
    _, graph = early_in_march(tmp_path, hours)
    march = cost(graph.store, month="2026-03")

    assert (march.billed, march.month.is_awaited) == (billed, is_awaited)
    assert ("what it costs is unknown" in str(march.notes)) == is_awaited
    table = cost_of(graph.store, REPORT, "2026-03")
    assert [table.allocated, table.producing, table.querying] == [None if is_awaited else 0] * 3


@pytest.mark.scenario
def test_no_view_of_an_awaited_month_shows_a_zero(tmp_path):
    early_in_march(tmp_path, 4)

    def printed(arguments):
        result = run(f"lakegraph cost {arguments} --data-dir {shlex.quote(str(tmp_path))}", {})
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert re.search(r"2026-02 +5.00 .*\n2026-03 +unknown ", printed("--months"))
    assert "\n2026-03,,USD,open" in printed("--months --format csv")
    for asked in ("", "--compare previous", "--compare previous --by team", REPORT, "job:7"):
        text = printed(f"{asked} --month 2026-03")
        assert "unknown" in text and "Billing has not reached it" in text and ".00" not in text, asked


@pytest.mark.scenario
def test_discounts_have_dates_and_restate_a_closed_month(tmp_path):
    discounts = """
        [[cost.discounts]]
        percent = 25
        product = "sql"
        [[cost.discounts]]
        percent = 50
        sku = "JO*"
        from = 2026-11-08
        to = 2026-11-10
    """
    with in_december(tmp_path) as (workspace, _):
        before = workspace.scan(shallow=True)
        policy = policy_of(tmp_path, discounts)
        graph = workspace.scan(shallow=True)
        in_euros = workspace.scan(shallow=True, currency="EUR")

    assert "Scan again" in cost(before.store, None, policy).notes[-1]
    november = cost(graph.store, "product", policy, month="2026-11")
    assert amounts(november) == {"JOBS": 240, "SQL": 36, "ALL_PURPOSE": 36, "MODEL_SERVING": 0}
    assert november.price_basis == "list price less 50% on JO* from 2026-11-08 to 2026-11-10; 25% on SQL"
    assert states(graph)["2026-10"] == (205, "closed", "2026-12-10")
    assert states(graph)["2026-09"] == (160, "closed", "2026-10-01")
    assert cost(graph.store).billed == 94
    # 195 DBUs at 0.90 less 67.50, 24 at 1.80 less a quarter, and 12 at 2.70.
    november = cost(in_euros.store, month="2026-11")
    assert (november.currency, november.billed) == ("EUR", 172.8)


@pytest.mark.scenario
def test_months_outlive_the_system_tables_the_scans_and_the_assets(tmp_path):
    with in_december(tmp_path / "data") as (workspace, clock):
        estate = workspace.simulator.estate
        workspace.scan(shallow=True)
        workspace.keep_newest(1)
        clock.shift(timedelta(days=314))  # To 20 October, so that half of October is forgotten.
        for name, column in (("billing.usage", "usage_date"), ("access.table_lineage", "event_date")):
            rows = estate.system[name].rows
            rows[:] = [row for row in rows if row[column] >= date(2026, 10, 20)]
        estate.system["query.history"].clear()
        for gone in ("job:2", FEATURES, PEOPLE, "shop.hr"):
            estate.drop(gone)
        workspace.scan(shallow=True)
        graph = workspace.scan(shallow=True)
        newcomer = Workspace(workspace.simulator, tmp_path / "new").scan(shallow=True)

    policy = policy_of(tmp_path)
    assert amounts(cost(graph.store, "team", policy, month="2026-10")) == OCTOBER
    assert amounts(cost(graph.store, "team", policy, month="2026-11")) == NOVEMBER
    assert "Ledger" in amounts(cost(graph.store, "resource", month="2026-10"))
    assert [states(graph)[month] for month in ("2026-09", "2026-10")] == [
        (160, "closed", "2026-10-01"),
        (210, "closed", "2026-11-01"),
    ]
    assert states(newcomer)["2026-10"][:2] == (20, "partial")
    assert not cost(newcomer.store, month="2026-11").month.has_tables
    assert graph.select("SELECT ?id { [] lg:kind 'Job' ; lg:id ?id }") == {"1", "3", "4"}


@pytest.mark.scenario
def test_a_change_of_evidence_is_no_move_between_teams(tmp_path):
    with in_december(tmp_path) as (workspace, clock):
        clock.shift(timedelta(days=60))  # To February, when October is too old to be divided among tables.
        workspace.simulator.estate.usage(30, at("11-07 10:00"), "JOBS", job_id=3)
        workspace.simulator.estate.lineage(None, PEOPLE, at("11-07 10:00"), ("JOB", 3))
        graph = workspace.scan(shallow=True)
        exported = run(f"lakegraph export statement-csv --month 2026-10 -o - --data-dir {tmp_path}", {})

    def compared(by, **only):
        return cost(graph.store, by, policy_of(tmp_path), month="2026-11", compare="previous", **only)

    # Job 3 has no tag, so its 30.00 of October is unplaced, and its 60.00 of November goes to hr by a schema.
    changes = {group.name: group.change for group in compared("team").groups}
    assert [changes[name] for name in ("hr", "(unplaced)", "sales")] == [None, None, 197.5]
    assert {group.name: group.change for group in compared("resource").groups}["Legacy"] == 30
    of_hr = compared("resource", team="hr")
    assert of_hr.comparison is None and "their change is unknown" in " ".join(of_hr.notes)
    assert compared(None, team="sales").comparison.change == 197.5
    assert "(unplaced),Legacy,Job,JOBS,,evidence-unread,false,30.0" in exported.stdout
    assert "2026-10 is not fully divided" in exported.stderr


@pytest.mark.scenario
def test_a_month_whose_end_no_scan_saw_is_not_closed_once_billing_has_lost_it(tmp_path):
    with in_december(tmp_path / "data") as (workspace, clock):
        estate = workspace.simulator.estate
        workspace.scan(shallow=True)
        clock.shift(timedelta(days=60))
        stalled = Workspace(workspace.simulator, tmp_path / "new").scan(shallow=True)
        estate.system["billing.usage"].rows.clear()
        estate.usage(1, -55, "JOBS", job_id=1)  # Billing now begins on 3 February.
        graph = workspace.scan(shallow=True)

    assert [states(graph)[month][:2] for month in ("2026-11", "2026-12", "2027-01")] == [
        (474, "closed"),
        (2, "partial"),
        (0, "partial"),
    ]
    assert "billing has shown nothing since 2026-12-09" in cost(stalled.store, month="2026-12").notes[0]


@pytest.mark.scenario
def test_months_stay_when_billing_is_denied_and_say_so(tmp_path):
    with in_december(tmp_path) as (workspace, _):
        workspace.scan(shallow=True)
        workspace.faults.deny("system.billing.usage")
        graph = workspace.scan(shallow=True)

    answer = cost(graph.store, "team", policy_of(tmp_path), month="2026-11")
    assert amounts(answer) == NOVEMBER and "billing_months" in {gap.source for gap in answer.gaps}
    assert cost(graph.store, "team").billed is None


@pytest.mark.scenario
def test_workspaces_add_up_and_each_row_counts_once(tmp_path):
    with in_december(tmp_path) as (workspace, _):
        other = Estate(NOW, workspace_id="9")
        other.system = workspace.simulator.estate.system
        other.job(1, "Namesake", tags={"team": "Sales"})
        other.usage(3, at("11-10 10:00"), "JOBS", workspace_id=None)
        with Simulator(other) as simulator:
            Workspace(simulator, tmp_path).scan(shallow=True, profile="us")
        workspace.scan(shallow=True, profile="eu")
        both = lakegraph.open(tmp_path, "eu,us")
        answer = both.cost(by="team", month="2026-11", invoice=1480)

    assert amounts(answer) == NOVEMBER | {"sales": 1317.5}
    assert ("other-workspaces", 6) in [(each.cause, each.amount) for each in answer.invoice.explanations]
    assert [month.billed for month in both.cost_months().months] == [160, 210, 1474, 2]
