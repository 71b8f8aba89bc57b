"""Closing the months of a bill that is worked by hand."""

import csv
import json
import shlex
from dataclasses import astuple

import anyio
import pytest
from mcp import Client

import lakegraph
from docs.examples import run
from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.cost.months import charge_lines, cost_months
from lakegraph.answers.cost.of_asset import cost_of
from lakegraph.model.errors import BadInput
from lakegraph.rules.policy_file import read_policy
from tests.support.months import (
    CHANGE,
    NOVEMBER,
    OCTOBER,
    amounts,
    in_december,
    policy_of,
    states,
    write_policy,
)
from tests.support.serving import client_of, service_of
from tests.support.three_months import (
    BOB,
    FEATURES,
    LOGS,
    ORDERS,
    PEOPLE,
    REPORT,
    TEAMS_CSV,
)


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
