"""One pair of scans with every kind of change between them."""

import csv
import json
from dataclasses import asdict

import httpx
import pytest

from lakegraph.answers.history import breaking as diff_breaking
from lakegraph.answers.history.diff import diff
from lakegraph.building.current import current_snapshot
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace
from tests.support.serving import serving

ORDERS = ["id bigint", "amount int", "note string", "email string"]


def build(estate):
    estate.table("c.s.orders", ORDERS, tags={"tier": "gold", "old": ""}, comment="Orders.")
    estate.grant("analysts", "SELECT", "c.s.orders")
    estate.grant("interns", "SELECT", "c.s.orders")
    estate.lineage("c.s.orders", "c.s.totals", columns=[("amount", "id")])
    estate.table("c.s.totals")
    estate.table("c.s.dropped")
    estate.view("c.s.on_dropped", ["c.s.dropped"])
    estate.view("c.s.above", ["c.s.on_dropped"])
    estate.table("c.s.before", ["id bigint", "x int"], tags={"k": "v"})
    estate.grant("analysts", "SELECT", "c.s.before")
    estate.view("c.s.follower", ["c.s.before"])
    estate.lineage("c.s.before", "c.s.totals", 2)
    estate.table("c.s.again")
    estate.view("c.s.redefined", ["c.s.orders"])
    estate.table("c.s.busy")
    estate.lineage("c.s.busy", "c.s.totals", 20)
    estate.lineage("c.s.busy", "c.s.again", 200)
    estate.table("c.gone.t")
    estate.job(7, "nightly")
    estate.job(8, "retired")


def change(estate):
    estate.table(
        "c.s.orders",
        ["id bigint", "amount bigint", "email string", "added date"],
        tags={"tier": "silver"},
        column_tags={"email": {"pii": ""}, "added": {"pii": ""}},
        comment="All orders.",
        owner="ada@example.com",
    )
    estate.grants["c.s.orders"] = [("analysts", "SELECT"), ("analysts", "MODIFY"), ("auditors", "SELECT")]
    estate.drop("c.s.dropped")
    same_id = estate.tables["c.s.before"]["table_id"]
    location = estate.tables["c.s.before"]["storage_location"]
    estate.drop("c.s.before")
    estate.table(
        "c.s.after", ["id bigint", "x int"], tags={"k": "v"}, table_id=same_id, storage_location=location
    )
    estate.grant("analysts", "SELECT", "c.s.after")
    estate.view("c.s.follower", ["c.s.after"])
    estate.tables["c.s.again"]["table_id"] = "second-id"
    estate.view("c.s.redefined", ["c.s.totals"])
    estate.lineage("c.s.busy", days_ago=[0.1, 0.2])
    estate.commit("c.s.busy", "WRITE", 0.1)
    estate.table("c.new.t")
    estate.lineage("c.s.orders", "c.new.t", 0.1)
    estate.drop("c.gone")
    estate.job(7, "every night")
    estate.drop("job:8")


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    estate, data_dir = Estate(), tmp_path_factory.mktemp("diff")
    build(estate)
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, data_dir)
        old = workspace.scan()
        change(estate)
        new = workspace.scan(window_days=10, lookback_days=100)
    return data_dir, old.store, new.store


@pytest.fixture(scope="module")
def answer(scans):
    return diff(*scans[1:])


def details(answer, ref):
    [asset] = [asset for asset in answer.changed if asset.ref == ref]
    return {tuple(vars(detail).values()) for detail in asset.changes}


def edges(changes):
    return {(each.change, each.ref, each.item, each.target, each.old, each.new) for each in changes}


def test_assets_come_go_and_change_but_not_by_being_used(answer):
    assert [(each.fqn, each.type) for each in answer.added] == [("c.new", "Schema"), ("c.new.t", "Table")]
    assert [each.ref for each in answer.removed] == ["c.gone", "c.gone.t", "c.s.dropped", "job:8"]
    assert [each.ref for each in answer.changed] == ["c.s.after", "c.s.again", "c.s.orders", "job:7"]
    assert (answer.coverage, answer.identity) == ([], [])
    assert [each for each in answer.unseen if each.what != "finding"] == []


def test_columns_owners_comments_tags_and_grants(answer):
    assert details(answer, "c.s.orders") == {
        ("column", "added", "added", None, None, "date"),
        ("column", "removed", "note", None, "string", None),
        ("column", "retyped", "amount", None, "int", "bigint"),
        ("comment", "changed", None, None, "Orders.", "All orders."),
        ("owner", "changed", None, None, "owner@example.com", "ada@example.com"),
        ("tag", "changed", None, "tier", "gold", "silver"),
        ("tag", "removed", None, "old", "", None),
        ("tag", "added", "email", "pii", None, ""),
        ("grant", "changed", None, "analysts", "SELECT", "MODIFY, SELECT"),
        ("grant", "added", None, "auditors", None, "SELECT"),
        ("grant", "removed", None, "interns", "SELECT", None),
    }


def test_a_rename_is_one_change_and_a_new_id_is_a_re_creation(answer):
    assert details(answer, "c.s.after") == {("asset", "renamed", None, None, "c.s.before", "c.s.after")}
    assert details(answer, "job:7") == {("name", "renamed", None, None, "nightly", "every night")}
    [(what, verb, *_, new)] = details(answer, "c.s.again")
    assert (what, verb, new) == ("asset", "re-created", "second-id")


def test_changes_of_code_are_kept_apart_from_lineage_that_aged(answer):
    assert edges(answer.edges) == {
        ("removed", "c.s.redefined", "derivedFrom", "c.s.orders", "defined", None),
        ("added", "c.s.redefined", "derivedFrom", "c.s.totals", None, "defined"),
        ("added", "c.s.orders", "feedsInto", "c.new.t", None, "observed"),
    }
    assert edges(answer.aged) == {
        ("aged", "c.s.busy", "feedsInto", "c.s.totals", "observed", "observed-earlier"),
        ("aged", "c.s.busy", "feedsInto", "c.s.again", "observed-earlier", None),
    }
    assert [tuple(vars(each).values()) for each in answer.scope] == [
        ("window_days", "30", "10"),
        ("lookback_days", "365", "100"),
    ]


def test_findings_come_and_go_with_their_causes_and_follow_a_rename(answer):
    found = {(each.change, each.ref, each.item) for each in answer.findings}

    assert {
        ("added", "c.s.on_dropped", "view_source_gone"),
        ("added", "c.new.t", "no_comment"),
        ("removed", "c.s.dropped", "no_comment"),
    } <= found
    assert not {"c.s.before", "c.s.after"} & {ref for _, ref, rule in found if rule == "no_comment"}


def test_each_breaking_change_has_its_impact_on_the_old_graph(answer):
    certain = {
        (each.ref, each.change): {a.ref for a in each.impact.affected if a.certainty == "certain"}
        for each in answer.breaking
    }

    assert certain == {
        ("c.s.dropped", "removed"): {"c.s.on_dropped", "c.s.above"},
        ("c.s.before", "renamed"): {"c.s.follower", "c.s.totals"},
        ("c.s.orders.amount", "retyped"): {"c.s.totals", "c.s.totals.id", "c.s.redefined"},
        ("c.s.orders.note", "removed"): {"c.s.redefined"},
        ("c.gone", "removed"): set(),
        ("c.gone.t", "removed"): set(),
        ("job:8", "removed"): set(),
    }
    assert [each.impact.verdict for each in answer.breaking[:4]] == ["breaks"] * 4
    assert not any(each.impact.is_cut for each in answer.breaking)


def test_impact_is_bounded_and_says_so(scans, monkeypatch):
    monkeypatch.setattr(diff_breaking, "_MOST_IMPACTS", 6)
    monkeypatch.setattr(diff_breaking, "_MOST_AFFECTED", 1)

    answer = diff(*scans[1:])

    impacts = {each.ref: each.impact for each in answer.breaking}
    assert [ref for ref, impact in impacts.items() if impact is None] == ["c.gone.t"]
    cut = impacts["c.s.dropped"]
    assert (cut.is_cut, cut.affected_count, len(cut.affected)) == (True, 2, 1)
    assert any("impact of 1 of the breaking changes" in note for note in answer.notes)


def test_the_command_and_the_route_give_the_same_without_a_rebuild(lakegraph, scans, answer, caplog):
    data_dir = scans[0]
    printed = json.loads(lakegraph(data_dir, "diff", "--format", "json")[1])
    with serving(lambda: current_snapshot(Settings(data_dir=data_dir)), data_dir=data_dir) as url:
        served = httpx.get(f"{url}/api/v1/diff", trust_env=False, timeout=60).json()
        wrong = httpx.get(f"{url}/api/v1/diff?old=9", trust_env=False)

    assert printed == served == asdict(answer)
    assert wrong.status_code == 404
    assert "Rebuilding" not in caplog.text


def test_csv_has_a_row_for_each_change(lakegraph, scans):
    rows = list(csv.DictReader(lakegraph(scans[0], "diff", "1", "2", "--format", "csv")[1].splitlines()))

    sections = [row["section"] for row in rows]
    counts = {"added": 2, "removed": 4, "changed": 14, "edges": 3, "aged": 2, "scope": 2}
    assert {name: sections.count(name) for name in counts} == counts
    assert {(row["ref"], row["column"]) for row in rows if row["verdict"] == "breaks"} == {
        *(("c.s.dropped", ""), ("c.s.after", "")),
        *(("c.s.orders", "amount"), ("c.s.orders", "note")),
    }


def test_the_terminal_view(lakegraph, scans):
    lines = [line.strip() for line in lakegraph(scans[0], "diff")[1].splitlines()]

    assert lines[1].startswith("Assets: 2 added, 4 removed, 4 changed. Edges: 3.")
    assert {
        "affects c.s.on_dropped, c.s.above",
        "- retired (job:8)",
        "~ renamed: c.s.before → c.s.after",
        "~ column amount: int → bigint",
        "+ tag pii on column email",
        "- c.s.redefined derivedFrom c.s.orders (defined)",
    } <= set(lines)
