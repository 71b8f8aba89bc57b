"""Who can read what, and how that changes: who-can-read, sensitive-access and the diff agree."""

import csv
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lakegraph.answers.history import access as diff_access
from lakegraph.answers.history.diff import diff
from lakegraph.model.errors import UnknownName
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

ANN, BOB, OWNER = (f"{name}@example.com" for name in ("ann", "bob", "owner"))
STAFF = "hr.people.staff"


def build(estate):
    estate.table(STAFF, ["id bigint", "national_id string"], column_tags={"national_id": {"pii": ""}})
    estate.table("hr.people.rooms", ["id bigint"])
    estate.view(
        "hr.open.cards", [STAFF], ["card string"], view_definition=f"SELECT national_id card FROM {STAFF}"
    )
    estate.view("hr.open.count", [STAFF], view_definition=f"SELECT id FROM {STAFF}")
    estate.view("hr.open.wall", ["hr.open.cards"], ["card string"])
    estate.user(ANN)
    estate.user(BOB)
    estate.group("payroll")
    estate.grant("account users", "USE CATALOG", "hr")
    estate.grant("account users", "USE SCHEMA", "hr")
    estate.grant("payroll", "SELECT", "hr.people")
    estate.share("out", ["hr.open.cards"])


def open_up(estate):
    estate.group("payroll", [ANN])
    estate.grant(BOB, "SELECT", "hr.open.wall")
    estate.grant(BOB, "SELECT", "hr.open.count")
    estate.recipient("acme", ["out"])


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    build(estate := Estate())
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("access"))
        before = workspace.scan()
        open_up(estate)
        return workspace, before, workspace.scan()


def test_readers_through_views_and_shares_are_listed(scans):
    rows = [row for row in scans[2].query("who-can-read", table=STAFF) if row["principal"] != OWNER]

    assert [
        (r["principal"], r["kind"], r["access"], r["via"], r["share"], r["granted_on"]) for r in rows
    ] == [
        ("acme", "recipient", "reads", "hr.open.cards", "out", "out"),
        (ANN, "person", "reads", None, None, "hr.people"),
        (BOB, "person", "reads", "hr.open.count", None, "hr.open.count"),
        (BOB, "person", "reads", "hr.open.wall", None, "hr.open.wall"),
        ("payroll", "group", "reads", None, None, "hr.people"),
    ]
    assert {row["all_grants_seen"] for row in rows} == {True}


def test_sensitive_access_names_each_person_column_and_route_on_the_day(scans, lakegraph):
    workspace, before, after = scans

    def readers(scan):
        _, out, _ = lakegraph(
            workspace.data_dir, "query", "sensitive-access", "--scan", scan, "--format", "json"
        )
        rows = [row for row in json.loads(out) if row["principal"] != OWNER and row["table"] == STAFF]
        assert {row["column"] for row in rows} == {"national_id"}
        return {(r["scanned_at"][:19], r["principal"], r["through"], r["via"], r["share"]) for r in rows}

    then, now = (graph.manifest.clock.isoformat()[:19] for graph in (before, after))
    assert readers("1") == {(then, "payroll", None, None, None)}
    assert readers("2") == {
        (now, "payroll", None, None, None),
        (now, ANN, "payroll", None, None),
        (now, BOB, None, "hr.open.wall", None),
        (now, "acme", None, "hr.open.cards", "out"),
    }
    assert {row["principal"] for row in after.query("sensitive-access", who="ANN@example.com")} == {ANN}


def test_joining_a_group_shows_in_the_diff(scans, lakegraph):
    workspace, before, after = scans
    gained = [(c.fqn, c.principal, c.granted_to, c.via) for c in diff(before.store, after.store).access]

    assert gained[:3] == [
        (STAFF, ANN, "payroll", None),
        (STAFF, BOB, BOB, "hr.open.wall"),
        (STAFF, "acme", "acme", "hr.open.cards"),
    ]
    assert ("hr.people.rooms", ANN, "payroll", None) in gained
    assert {c.change for c in diff(after.store, before.store).access} == {"lost"}
    assert (
        f"+ {ANN} can now read {STAFF}, with the sensitive national_id (payroll on hr.people)"
        in (lakegraph(workspace.data_dir, "diff")[1])
    )
    as_csv = csv.DictReader(lakegraph(workspace.data_dir, "diff", "--format", "csv")[1].splitlines())
    assert sum(row["section"] == "access" for row in as_csv) == len(gained)


def test_the_diff_follows_each_sensitive_column_and_not_only_its_table(estate, workspace):
    build(estate)
    estate.grant(ANN, "SELECT", "hr.open.count")
    before = workspace.scan().store
    estate.group("payroll", [ANN])
    estate.grant(BOB, "SELECT", "hr.open.count")
    after = workspace.scan().store
    widened = f"SELECT national_id id FROM {STAFF}"
    estate.view("hr.open.count", [STAFF], view_definition=widened)
    last = workspace.scan().store

    def changes(old, new):
        return [
            (c.change, c.principal, c.via, c.sensitive_columns)
            for c in diff(old, new).access
            if c.fqn == STAFF
        ]

    assert changes(before, after) == [
        ("gained", ANN, None, ["national_id"]),
        ("gained", BOB, "hr.open.count", []),
    ]
    assert changes(after, before) == [
        ("lost", ANN, None, ["national_id"]),
        ("lost", BOB, "hr.open.count", []),
    ]
    assert changes(after, last) == [("gained", BOB, "hr.open.count", ["national_id"])]


def test_a_misspelt_reader_is_refused_and_not_told_to_read_nothing(scans):
    with pytest.raises(UnknownName, match=f"Did you mean {ANN}"):
        scans[2].query("sensitive-access", who="anm@example.com")
    assert {row["via"] for row in scans[2].query("sensitive-access", who="Acme", table=STAFF)} == {
        "hr.open.cards"
    }


def test_those_who_may_run_a_function_over_a_table_are_not_known(estate, workspace):
    build(estate)
    estate.function("hr.open.card_of", ["hr.open.cards"])
    graph = workspace.scan()

    seen = {
        table: {row["all_grants_seen"] for row in graph.query("who-can-read", table=table)}
        for table in (STAFF, "hr.people.rooms")
    }
    assert seen == {STAFF: {False}, "hr.people.rooms": {True}}


def test_too_many_changes_of_access_keep_the_sensitive_ones(scans, monkeypatch):
    monkeypatch.setattr(diff_access, "MOST_ACCESS_CHANGES", 2)
    answer = diff(scans[1].store, scans[2].store)

    assert [change.fqn for change in answer.access] == [STAFF, STAFF]
    assert any("changes of access are listed" in note for note in answer.notes)


@pytest.mark.parametrize("denied", ["Groups", "/shares", "/recipients"])
def test_a_route_that_one_scan_could_not_see_is_no_change(estate, workspace, denied):
    build(estate)
    open_up(estate)
    workspace.faults.deny(denied)
    blind = workspace.scan(shallow=True)
    workspace.faults.clear()
    answer = diff(blind.store, workspace.scan(shallow=True).store)

    assert {row["all_grants_seen"] for row in blind.query("who-can-read", table=STAFF)} == {False}
    assert answer.access == []
    assert STAFF in {change.fqn for change in answer.unseen if change.what == "access"}


def test_a_view_outside_the_scope_may_have_more_readers(estate, workspace):
    build(estate)
    estate.view("other.s.v", [STAFF])

    assert {r["all_grants_seen"] for r in workspace.scan("hr").query("who-can-read", table=STAFF)} == {False}


def test_keys_and_column_lineage_are_compared(estate, workspace):
    estate.table("c.s.a", ["id bigint", "x int"], primary_key=["id"])
    estate.table("c.s.b", ["id bigint", "y int"])
    estate.lineage("c.s.a", "c.s.b", columns=[("id", "id")])
    before = workspace.scan()
    estate.table("c.s.a", ["id bigint", "x int"], primary_key=["id", "x"])
    estate.rename("c.s.b", "c.s.b2")
    estate.lineage("c.s.a", "c.s.b2", 0, columns=[("id", "id"), ("x", "y")])
    answer = diff(before.store, workspace.scan().store)

    keys = [(a.fqn, c.old, c.new) for a in answer.changed for c in a.changes if c.what == "key"]
    assert keys == [("c.s.a", "PRIMARY KEY (id)", "PRIMARY KEY (id, x)")]
    assert [(c.fqn, c.column, c.target, c.change) for c in answer.column_edges] == [
        ("c.s.a", "x", "c.s.b2.y", "added")
    ]


PEOPLE, GROUPS = [ANN, BOB], ["inner", "outer"]
SOURCES = {"c.s.t": [], "c.s.v": ["c.s.t"], "c.z.w": ["c.s.v"]}
GRANTEES = st.sampled_from([*PEOPLE, *GROUPS, "account users"])
SETUPS = st.fixed_dictionaries(
    {
        "select": st.sets(
            st.tuples(GRANTEES, st.sampled_from(["c", "c.s", *SOURCES])), min_size=1, max_size=3
        ),
        "use": st.sets(st.tuples(GRANTEES, st.sampled_from(["c", "c.s", "c.z"])), min_size=4, max_size=9),
        "inner": st.sets(st.sampled_from(PEOPLE)),
        "outer": st.sets(st.sampled_from([*PEOPLE, "inner"])),
        "shared": st.sets(st.sampled_from(list(SOURCES)), max_size=1),
    }
)


def readers_by_hand(setup, table):
    def acts_as(who):
        return {who, "account users"}.union(*(acts_as(group) for group in GROUPS if who in setup[group]))

    def holds(who, kind, *securables):
        return any((holder, each) in setup[kind] for holder in acts_as(who) for each in securables)

    schema = table.rpartition(".")[0]
    direct = {
        who
        for who in (*PEOPLE, *GROUPS)
        if holds(who, "select", table, schema, "c") and holds(who, "use", "c") and holds(who, "use", schema)
    }
    above = (readers_by_hand(setup, view) for view, sources in SOURCES.items() if table in sources)
    return direct.union(["acme"] * (table in setup["shared"]), *above)


def set_up(estate, setup):
    estate.grants.clear()
    for who, on in sorted(setup["select"]):
        estate.grant(who, "SELECT", on)
    for who, on in sorted(setup["use"]):
        estate.grant(who, "USE SCHEMA" if "." in on else "USE CATALOG", on)
    for group in GROUPS:
        estate.group(group, sorted(setup[group]))
    estate.share("out", sorted(setup["shared"]))


@pytest.mark.scenario
@settings(max_examples=6)
@given(SETUPS, SETUPS)
def test_all_three_answers_agree_with_one_worked_out_by_hand(first, second):
    estate, ours = Estate(), {*PEOPLE, *GROUPS, "acme"}
    estate.table("c.s.t", ["id bigint"], tags={"pii": ""})
    for view in ("c.s.v", "c.z.w"):
        estate.view(view, SOURCES[view])
    for person in PEOPLE:
        estate.user(person)
    estate.share("out", [])
    estate.recipient("acme", ["out"])
    with Simulator(estate) as simulator, tempfile.TemporaryDirectory() as folder:
        graphs = []
        for setup in (first, second):
            set_up(estate, setup)
            graphs.append(graph := Workspace(simulator, Path(folder)).scan(shallow=True))
            for name in ("who-can-read", "sensitive-access"):
                readers = {
                    row["principal"] for row in graph.query(name, table="c.s.t") if row["access"] == "reads"
                }
                assert readers & ours == readers_by_hand(setup, "c.s.t")
        changes = diff(*(graph.store for graph in graphs)).access

    assert {(c.fqn, c.principal, c.change) for c in changes if c.principal in ours} == {
        (table, who, verb)
        for table in SOURCES
        for verb, has, lacks in (("gained", second, first), ("lost", first, second))
        for who in readers_by_hand(has, table) - readers_by_hand(lacks, table)
    }
