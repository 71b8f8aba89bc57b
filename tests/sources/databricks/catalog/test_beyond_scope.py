"""A scan of part of the workspace calls no table an orphan that something in the rest needs."""

import pytest

from lakegraph.answers.impact.impact import impact
from lakegraph.simulator import information_schema
from lakegraph.simulator.governance import add_policy
from lakegraph.simulator.system_tables import INFORMATION_SCHEMA
from tests.support.lives import columns

SOURCE = "beyond_scope"
TOO = "Scan the catalog d too."


@pytest.fixture
def estate(estate):
    estate.steady_lineage()
    estate.audit()
    estate.price("STANDARD", 1)
    estate.usage(1, warehouse_id=estate.warehouse_id)
    table(estate, "bystander")
    return estate


def table(estate, name, **fields):
    return estate.table(f"c.s.{name}", columns(f"c.s.{name}"), **fields)["full_name"]


def foreign_key(estate):
    parent = table(estate, "parent", primary_key=["id"])
    estate.table("d.s.child", foreign_keys=[(["id"], parent, ["id"])])
    estate.lineage("d.s.child")


def guards(estate, catalog):
    estate.function(f"{catalog}.s.filter", [table(estate, "allowed")])
    estate.function(f"{catalog}.s.mask", [table(estate, "unmasked")])
    row_filter = {"function_name": f"{catalog}.s.filter", "input_column_names": ["id"]}
    guarded = estate.table("d.s.guarded", row_filter=row_filter)
    guarded["columns"][0]["mask"] = {"function_name": f"{catalog}.s.mask"}
    estate.lineage("d.s.guarded")


def clones(estate):
    estate.shallow_clone("d.s.traced", table(estate, "base"), days_ago=200)
    estate.lineage("c.s.base", "d.s.traced", 200)
    estate.shallow_clone("d.s.untraced", table(estate, "lookalike"), days_ago=200)
    estate.lineage("d.s.traced")
    estate.lineage("d.s.untraced")


def synced(estate):
    estate.synced_table("d.s.synced", table(estate, "copied"))


def having(graph, status):
    return {name for name, its in graph.values("lg:useStatus").items() if its == status and name[0] == "c"}


def steps(graph):
    return {name: step for name, step in graph.values("lg:settlingStep").items() if name[0] == "c"}


@pytest.mark.scenario
def test_a_scope_puts_in_doubt_just_what_is_needed_and_a_whole_scan_settles_it(estate, workspace):
    for plant in (foreign_key, clones, synced):
        plant(estate)
    guards(estate, "d")
    needed = {f"c.s.{name}" for name in ("parent", "allowed", "unmasked", "base", "lookalike", "copied")}

    scoped = workspace.scan("c")

    assert scoped.incomplete() == {}
    assert having(scoped, "orphan") == {"c.s.bystander"}
    # Lineage leads to the one clone, which is then fetched and seen to be read.
    assert steps(scoped) == dict.fromkeys(needed - {"c.s.base"}, TOO)
    assert scoped.values("lg:whyUnknown")["c.s.parent"] == (
        "d.s.child, outside the scanned scope, has a foreign key to it"
    )
    assert impact(scoped.store, "c.s.copied").verdict != "no-use-observed"
    assert {name for name in scoped.values("lg:kind") if name.startswith("d.s.")} == {"d.s.traced"}

    workspace.simulator.statements.clear()
    whole = workspace.scan()

    assert (having(whole, "in-use"), having(whole, "orphan")) == (needed, {"c.s.bystander"})
    assert not whole.values("lg:doubt").keys() & needed
    assert not [sql for sql in workspace.simulator.statements if "information_schema.tables" in sql]


def test_what_is_excluded_is_traced_without_being_fetched_or_named(estate, workspace):
    foreign_key(estate)
    clones(estate)
    guards(estate, "c")

    graph = workspace.scan(exclude=["d"])

    assert graph.coverage(SOURCE)["state"] == "complete"
    assert having(graph, "orphan") == {"c.s.bystander"}
    for name in ("parent", "allowed", "unmasked", "base", "lookalike"):
        assert "Scan without --exclude d." in steps(graph)[f"c.s.{name}"]
    assert graph.values("lg:whyUnknown")["c.s.parent"] == "something excluded by d has a foreign key to it"
    assert not [request for request in workspace.simulator.requests if "/d.s" in request]


@pytest.mark.parametrize("plant", [synced, lambda estate: guards(estate, "d")], ids=["synced", "function"])
def test_an_excluded_definition_could_need_any_table(estate, workspace, plant):
    plant(estate)

    graph = workspace.scan(exclude=["d"], shallow=True)

    assert having(graph, "orphan") == set()
    assert "scan without --exclude d" in steps(graph)["c.s.bystander"]
    assert not [request for request in workspace.simulator.requests if "/d.s" in request]


def test_policies_monitors_and_views_behind_functions_are_traced(estate, workspace):
    estate.view("d.s.view", [table(estate, "behind")])
    estate.function("d.s.rule", ["d.s.view"])
    add_policy(estate, "d.s", "rule", "d.s.rule")
    estate.monitor(table(estate, "profiled"), "d.s")
    estate.table("d.s.watched")
    estate.monitor("d.s.watched", baseline_table_name=table(estate, "baseline"))

    graph = workspace.scan("c", shallow=True)

    assert having(graph, "orphan") == {"c.s.bystander"}
    assert steps(graph) == dict.fromkeys(["c.s.behind", "c.s.profiled", "c.s.baseline"], TOO)


def test_filters_are_understood_in_the_columns_that_the_documentation_gives(estate, workspace, monkeypatch):
    def rows(estate, name, table):
        if "row_filter" in table:
            yield *name, *table["row_filter"]["function_name"].split(".")

    documented = "catalog_name, schema_name, table_name, filter_catalog, filter_schema, filter_name"
    monkeypatch.setitem(INFORMATION_SCHEMA, "row_filters", documented)
    monkeypatch.setitem(information_schema._VIEWS, "row_filters", ("tables", rows))
    guards(estate, "d")

    assert steps(workspace.scan("c", shallow=True)) == {"c.s.allowed": TOO, "c.s.unmasked": TOO}


@pytest.mark.parametrize(
    ("blind", "state"),
    [
        (lambda estate, faults: faults.missing("information_schema.row_filters"), "failed"),
        (lambda estate, faults: faults.deny("synced_tables"), "denied"),
        (lambda estate, faults: estate.browse_only("d"), "denied"),
    ],
    ids=["no view", "no API", "browse only"],
)
def test_what_cannot_be_seen_outside_leaves_no_orphan(estate, workspace, blind, state):
    synced(estate)
    blind(estate, workspace.faults)

    graph = workspace.scan("c", shallow=True)

    assert graph.coverage(SOURCE)["state"] == state
    assert having(graph, "orphan") == set()
