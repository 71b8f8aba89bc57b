"""Answers that are worked out once for a snapshot are those that are worked out afresh."""

import shutil

import httpx
import pytest

import lakegraph
from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.estate.summary import summary
from lakegraph.answers.scorecard.scorecard import scorecard
from lakegraph.answers.use.orphans import orphans
from lakegraph.api import overviews
from lakegraph.server.state.scan_history import history_of
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.store.workspaces import choose_workspace
from tests.support.serving import running

SNAPSHOTS = "gold.sales.order_snapshots"


@pytest.fixture
def home(demo_dir, tmp_path):
    return shutil.copytree(demo_dir, tmp_path / "home")


def history_in(home):
    return history_of(Settings(data_dir=home), choose_workspace(home, None))


def test_a_kept_answer_equals_a_fresh_one(home):
    graph, history = lakegraph.open(home), history_in(home)
    store, kept = graph.scans.store(), graph.overviews()

    assert graph.orphans() == orphans(store)
    assert graph.cost(by="team", compare="previous") == cost(store, "team", compare="previous")
    assert graph.cost().resources[0].billed == cost(store).resources[0]["billed"]
    assert kept.summary().value() == summary(store)
    assert kept.scorecard(history, top_offenders=2).value() == scorecard(store, history, top_offenders=2)


def test_after_the_scan_command_no_first_question_is_worked_out(home, monkeypatch):
    for name in ("orphans", "cost", "cost_months", "summary", "scorecard"):
        monkeypatch.setattr(overviews, name, lambda *_, **__: pytest.fail("It was worked out again."))

    graph = lakegraph.open(home)

    assert graph.orphans().orphans[0].fqn == graph.cost().assets[0].fqn == SNAPSHOTS
    assert graph.overviews().summary().value().business and graph.cost_months().months
    assert graph.cost(by="team").groups and graph.cost_months("team").months[0].groups
    assert graph.overviews().scorecard(history_in(home), top_offenders=1).value().available


def test_a_damaged_answer_is_worked_out_again(home):
    before = lakegraph.open(home).orphans()
    files = list(home.rglob("answers/*.json.gz"))
    for file in files:
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1
        file.write_bytes(content)

    assert files and lakegraph.open(home).orphans() == before


def test_edits_and_the_policy_show_at_once_and_lists_come_in_pages(home):
    with running(Service(Settings(data_dir=home))) as url, httpx.Client(base_url=url, timeout=60) as http:
        whole = http.get("/api/v1/orphans").json()
        page = http.get("/api/v1/orphans", params={"limit": 2, "offset": 1}).json()
        assert (page["orphans"], page["savings"]) == (whole["orphans"][1:3], whole["savings"])
        assert page["totals"]["orphans"] == len(whole["orphans"]) > 3
        assert http.get("/api/v1/cost", params={"limit": 0}).json()["assets"] == []

        http.post("/api/v1/holds", json={"table": SNAPSHOTS, "reason": "Audit"}).raise_for_status()
        (home / "lakegraph.toml").write_text("format = 1\n[cost]\nstorage_per_tb_month = 10\n")
        later = http.get("/api/v1/orphans").json()

    assert (whole["holds"], whole["storage"]) == ([], None)
    assert ([hold["fqn"] for hold in later["holds"]], later["orphans"][0]["storage"]) == ([SNAPSHOTS], 40)
