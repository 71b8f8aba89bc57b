"""Closing the months of a bill that is worked by hand."""

import csv
import json
import shlex
from contextlib import contextmanager
from dataclasses import astuple
from datetime import date, timedelta

import anyio
import pytest
import time_machine
from mcp import Client

import lakegraph
from docs.examples import run
from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.cost.months import charge_lines, cost_months
from lakegraph.answers.cost.of_asset import cost_of
from lakegraph.model.errors import BadInput
from lakegraph.rules.policy_file import read_policy
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace
from tests.support.serving import client_of, service_of
from tests.support.three_months import (
    BOB,
    FEATURES,
    LOGS,
    NOW,
    ORDERS,
    PEOPLE,
    REPORT,
    TEAMS_CSV,
    at,
    three_months,
)

NOVEMBER = {"sales": 317.5, "finance": 112.5, "marketing": 30, "(idle)": 8, "(unplaced)": 6}
OCTOBER = {"sales": 120, "finance": 60, "hr": 10, "ml": 10, "ops": 10}
CHANGE = ("previous", "change", "price", "quantity", "new", "gone")


def write_policy(folder, lines=""):
    folder.mkdir(exist_ok=True)
    (folder / "teams.csv").write_text(TEAMS_CSV)
    (folder / "lakegraph.toml").write_text(f'format = 1\n[cost]\nowners = "teams.csv"\n{lines}')
    return folder / "lakegraph.toml"


@contextmanager
def in_december(folder, lines=""):
    write_policy(folder, lines)
    with time_machine.travel(NOW) as clock, Simulator(three_months()) as simulator:
        yield Workspace(simulator, folder), clock


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("months")


@pytest.fixture(scope="module")
def graph(folder):
    with in_december(folder) as (workspace, _):
        return workspace.scan(shallow=True)


@pytest.fixture
def ask(graph, tmp_path):
    return lambda by=None, lines="", **asked: cost(graph.store, by, policy_of(tmp_path, lines), **asked)


def policy_of(folder, lines=""):
    return read_policy(write_policy(folder, lines)).cost


def amounts(answer):
    assert sum(round(group.amount * 100) for group in answer.groups) == round(answer.billed * 100)
    return {group.name: group.amount for group in answer.groups}


def states(graph):
    return {m.month: (m.billed, m.state, m.unchanged_since) for m in cost_months(graph.store, None).months}


def test_each_month_has_its_total_and_says_whether_it_is_final(graph, ask):
    assert states(graph) == {
        "2026-09": (160, "closed", "2026-10-01"),
        "2026-10": (210, "closed", "2026-11-01"),
        "2026-11": (474, "closed", "2026-12-03"),
        "2026-12": (2, "open", None),
    }
    november = ask(month="2026-11")
    assert [astuple(each) for each in november.month.restatements] == [("2026-12-03", -100, "late-rows")]
    assert (november.allocated, november.idle, november.unallocated, november.gaps) == (350, 8, 116, [])
    assert [(row.sku, row.quantity) for row in november.unpriced] == [("PREVIEW", 7)]
    assert november.billed_through == "2026-12-01T00:00:00Z"
    assert [m.month for m in cost_months(graph.store, None).months if m.has_unpriced] == ["2026-11"]
    assert [row["month"] for row in graph.query("cost-by-month") if row["has_unpriced"]] == ["2026-11"]
    assert "2026-11 has usage without a list price" in ask(month="2026-12", compare="previous").notes[0]


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("team", NOVEMBER),
        ("tag:TEAM", {"sales": 317.5, "finance": 82.5, "ml": 10, "(untagged)": 56, "(idle)": 8}),
        ("tag:env", {"prod": 300, "(untagged)": 166, "(idle)": 8}),
        ("product", {"JOBS": 390, "SQL": 48, "ALL_PURPOSE": 36, "MODEL_SERVING": 0}),
        ("resource", {"Orders": 310, "Ledger": 60, "BI": 48, "Shared": 36, "Campaign": 20, "chat": 0}),
        ("asset", {ORDERS: 340, FEATURES: 10, "(unplaced)": 116, "(idle)": 8}),
        ("schema", {"shop.sales": 340, "shop.ml": 10, "(unplaced)": 116, "(idle)": 8}),
        ("catalog", {"shop": 350, "(unplaced)": 116, "(idle)": 8}),
        ("owner", {"owner@example.com": 440, BOB: 20, "admin@example.com": 6, "(idle)": 8}),
    ],
)
def test_each_breakdown_of_november(ask, by, expected):
    answer = ask(by, month="2026-11")

    assert amounts(answer) == expected == {group.name: group.unrounded for group in answer.groups}


def test_each_amount_names_its_rule_and_an_estimate_says_so(ask):
    def rules(month):
        return {g.name: [tuple(r.values()) for r in g.rules] for g in ask("team", month=month).groups}

    assert rules("2026-11") == {
        "sales": [("billing-tag", 310, False), ("resource-tag", 7.5, True)],
        "finance": [
            ("resource-tag", 60, False),
            ("statement-runner", 30, False),
            ("resource-tag", 22.5, True),
        ],
        "marketing": [("owner", 20, False), ("statement-runner", 10, False)],
        "(idle)": [("idle-hours", 8, False)],
        "(unplaced)": [("no-evidence", 6, False)],
    }
    assert rules("2026-09") == {
        "sales": [("billing-tag", 110, False)],
        "hr": [("schema-tag", 16.66, False)],
        "ml": [("table-tag", 16.67, False)],
        "ops": [("catalog-tag", 16.67, False)],
    }
    assert [(row.job, row.amount) for row in ask().estimates] == [("Ledger", 22.5), ("Orders", 7.5)]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ('idle = "spread"', {"sales": 317.5, "finance": 118.5, "marketing": 32, "(unplaced)": 6}),
        (
            'evidence = ["table-tag", "billing-tag"]',
            {"sales": 310, "ml": 10, "(unplaced)": 146, "(idle)": 8},
        ),
        (
            'team_tags = ["kind"]\nevidence = ["resource-tag"]',
            {"shared": 36, "(unplaced)": 430, "(idle)": 8},
        ),
        (
            'team_tags = ["team", "Kind"]\nshared = ["SHARED"]',
            {"sales": 317.5, "finance": 112.5, "marketing": 30, "shared": 6, "(idle)": 8},
        ),
    ],
)
def test_the_policy_orders_the_evidence(ask, lines, expected):
    assert amounts(ask("team", lines, month="2026-11")) == expected


def test_the_window_is_divided_by_the_same_rules(ask):
    # From noon on 10 November: BI 48.00, the cluster 36.00, job 4 20.00, and 2.00 in December.
    assert amounts(ask("team")) == {
        "finance": 52.5,
        "marketing": 30,
        "sales": 9.5,
        "(idle)": 8,
        "(unplaced)": 6,
    }


def test_the_change_is_split_by_cause(ask):
    answer = ask("team", compare="previous")

    assert answer.month.month == "2026-11" and amounts(answer) == NOVEMBER | {"hr": 0, "ml": 0, "ops": 0}
    assert astuple(answer.comparison)[:7] == ("2026-10", 210, 264, 185, 53, 56, -30)
    changes = {group.name: tuple(group[name] for name in CHANGE) for group in answer.groups}
    assert changes["sales"] == (120, 197.5, 155, 35, 7.5, 0)
    assert changes["finance"] == (60, 52.5, 30, 0, 22.5, 0)
    assert changes["hr"] == (10, -10, 0, 0, 0, -10)
    movers = [(mover.name, mover.change) for mover in answer.comparison.movers]
    assert movers[:4] == [("Orders", 190), ("Shared", 36), ("Legacy", -30), ("BI", 28)]


def test_the_way_down_from_a_team_to_its_tables(graph, ask):
    month = {"month": "2026-11", "team": "FINANCE"}

    assert amounts(ask("resource", **month)) == {"Ledger": 60, "BI": 30, "Shared": 22.5}
    assert amounts(ask("asset", resource="warehouse:w", **month)) == {ORDERS: 30}
    assert amounts(ask("asset", month="2026-09", team="hr")) == {PEOPLE: 16.66}
    assert [cost_of(graph.store, name, "2026-10").allocated for name in (LOGS, "shop.sales")] == [10, 140]


def test_an_invoice_is_set_against_what_the_bill_leaves_out(ask):
    closed, unfinished = ask(invoice="1,480.00").invoice, ask(month="2026-12", invoice=2).invoice

    assert (closed.difference, closed.unexplained) == (1006, 6)
    explained = [(each.cause, each.amount) for each in closed.explanations]
    assert explained == [("unpriced-usage", None), ("other-workspaces", 1000), ("restatements", 100)]
    # From 09:00 on the 9th to the end of the 31st.
    assert "last 543 hours" in unfinished.explanations[0].detail


def test_a_statement_that_is_not_billed_yet_is_pending(graph, ask):
    report = cost_of(graph.store, REPORT)

    assert (report.allocated, report.producing, report.querying, report.pending) == (
        None,
        0,
        None,
        ["querying"],
    )
    assert [ask(month=month).pending_statements for month in (None, "2026-12", "2026-11")] == [1, 1, 0]
    assert [row["note"][:8] for row in graph.query("cost-sources", asset=REPORT)] == ["pending:"]


def test_charge_lines_carry_prices_tags_and_teams(graph, tmp_path):
    period, lines = charge_lines(graph.store, policy_of(tmp_path))

    assert (period.month, sum(line.cost or 0 for line in lines)) == ("2026-11", pytest.approx(474))
    of_job = {(x.quantity, x.list_price, x.cost, *x.tags, x.team) for x in lines if x.resource_id == "1"}
    assert of_job == {(5, 2, 10, "Team", "sales"), (150, 2, 300, "env", "team", "sales")}


def test_months_teams_and_days_are_in_the_graph(graph, folder):
    def teams():
        return {row.team: row.cost for row in lakegraph.open(folder).query("cost-by-team", month="2026-11")}

    days = graph.select(
        'SELECT ?on ?n { [] lg:name "BI" ; lg:hasDailySpend [ lg:spentOn ?on ; lg:spent ?n ] }'
    )
    assert days == {("2026-11-12", 48)}
    assert [row["billed"] for row in graph.query("cost-by-month")] == [2, 474, 210, 160]
    assert teams() == NOVEMBER
    write_policy(folder, 'idle = "spread"')
    assert teams()["finance"] == 118.5
    write_policy(folder)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"month": "2026-08"}, "no bill for 2026-08. The months are 2026-09, 2026-10, 2026-11, 2026-12"),
        ({"month": "November"}, "write YYYY-MM. The months are 2026-09, "),
        ({"month": "2026-09", "compare": "previous"}, "no bill for 2026-08"),
        ({"by": "tag:squad"}, "no tag with the key 'squad'. The keys are env, kind, team"),
        ({"by": "colour"}, "one of asset, .*team, or tag:KEY"),
        ({"by": "tag", "compare": "previous"}, "Give one key"),
        ({"compare": "2026-09"}, "compared with `previous`"),
        ({"team": "legal"}, r"no team 'legal'. There are \(idle\), \(unplaced\), finance"),
        *(({"invoice": amount}, "Write its amount alone") for amount in ("1,234", "1.234", "nan", "$5")),
    ],
)
def test_a_bad_question_is_told_what_there_is(ask, asked, message):
    with pytest.raises(BadInput, match=message):
        ask(**asked)


def test_the_command_prints_the_same_figures(graph, folder):
    def command(*arguments):
        result = run(shlex.join(["lakegraph", "cost", *arguments, "--data-dir", str(folder)]), {})
        assert result.returncode == 0, result.stderr
        return result.stdout

    asked = ("--month", "2026-11", "--by", "team", "--compare", "previous", "--invoice", "474")
    answer = lakegraph.open(folder).cost(by="team", month="2026-11", compare="previous", invoice=474)

    assert json.loads(command(*asked, "--format", "json")) == answer.as_json()
    assert "closed, and unchanged since 2026-12-03. It was restated by -100.00" in command(*asked)
    for by in ("team", "tag:team", "asset", "schema", "owner", "resource", "product"):
        comparing = ("--by", by, "--compare", "previous")
        rows = list(csv.DictReader(command(*comparing, "--format", "csv").splitlines()))
        assert [sum(float(row[name]) for row in rows) for name in ("amount", "change")] == [474, 264], by
        assert f"By {by}" in command(*comparing) and f"By {by}" in command("--by", by)
    assert "2026-10,finance,60.0" in command("--months", "--by", "team", "--format", "csv")
    assert "Allocated: pending" in command(REPORT)


def test_the_route_and_the_tool_give_the_same_answer(graph, folder):
    asked = {"by": "team", "month": "2026-11", "compare": "previous", "invoice": 480}
    opened = lakegraph.open(folder)
    service = service_of(opened.scans.snapshot, data_dir=folder)

    async def call(url):
        async with Client(url) as client:
            replies = [await client.call_tool("cost", each) for each in (asked, {"month": "all"})]
        return [json.loads(reply.content[0].text) for reply in replies]

    with client_of(service) as http:
        assert http.get("/api/v1/cost", params=asked).json() == (expected := opened.cost(**asked).as_json())
        months = http.get("/api/v1/cost/months", params={"by": "team"}).json()["months"]
        assert "2026-09, 2026-10" in http.get("/api/v1/cost", params={"month": "2025-01"}).text
        reply, listed = anyio.run(call, str(http.base_url.join("/mcp")))

    assert [{g["name"]: g["amount"] for g in each["groups"]} for each in months[1:3]] == [OCTOBER, NOVEMBER]
    assert [reply[name] for name in ("groups", "invoice")] == [expected["groups"], expected["invoice"]]
    assert [each["billed"] for each in listed["months"]] == [2, 474, 210, 160]


def test_a_line_of_the_policy_that_matches_nothing_is_pointed_out(graph, tmp_path):
    path = write_policy(tmp_path, 'shared = ["B1"]\n[[cost.discounts]]\npercent = 5\nproduct = "JOB"')
    (tmp_path / "teams.csv").write_text(f"{TEAMS_CSV}bobby@example.com,hr\n")

    notes = " ".join(cost(graph.store, "team", read_policy(path).cost, month="2026-11").notes)

    for expected in (
        "5% on JOB names nothing",
        "'b1' shared",
        "1 name that the scan did not find, such as bobby",
    ):
        assert expected in notes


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
