"""Masks and filters that are set by policy are read where they can be, and never taken to be absent."""

import pytest

from lakegraph.simulator.governance import add_policy


@pytest.fixture(autouse=True)
def _policies(estate):
    estate.table("c.hr.people", ["email string"], column_tags={"email": {"pii": "email"}})
    estate.table("c.hr.rooms")
    estate.table("c.sales.orders")
    estate.table("c.sec.regions")
    estate.table("open.s.t")
    estate.function("c.sec.hide")
    estate.function("c.sec.in_region", ["c.sec.regions"])
    add_policy(estate, "c", "hide_pii", "c.sec.hide", ["hasTagValue('pii', 'email') OR has_tag('phi')"])
    add_policy(estate, "c.sales", "regional", "c.sec.in_region")


def policies(graph, table):
    [answer] = {
        (row["policies"], row["inherited_policies_seen"]) for row in graph.query("who-can-read", table=table)
    }
    return answer


@pytest.mark.scenario
def test_a_table_needs_the_function_of_each_policy_that_may_apply(estate, workspace):
    graph = workspace.scan(shallow=True)

    assert graph.edges("dependsOn") == {
        ("c.hr.people", "c.sec.hide"),
        ("c.sales.orders", "c.sec.in_region"),
        ("c.sec.in_region", "c.sec.regions"),
    }
    assert policies(graph, "c.hr.people") == ("hide_pii (column-mask)", True)
    assert policies(graph, "c.hr.rooms") == (None, True)
    coverage = graph.coverage("catalog_policies")
    assert coverage["state"] == "complete"
    assert coverage["reason"] == "policies that are attached to single tables are not read"

    del estate.assets["policy"]["regional"]
    add_policy(estate, None, "untagged", "elsewhere.s.f", ["NOT has_tag('public')"])
    add_policy(estate, "open", "all", "", policy_type="POLICY_TYPE_GRANT", row_filter=None)
    graph = workspace.scan(shallow=True)

    assert policies(graph, "c.sales.orders") == ("untagged (column-mask)", True)
    assert ("open.s.t", "elsewhere.s.f") in graph.edges("dependsOn")
    assert {row["all_grants_seen"] for row in graph.query("who-can-read", table="open.s.t")} == {False}
    assert {"open.s.t", "c.hr.rooms"} & graph.values("lg:isAudienceKnown").keys() == {"c.hr.rooms"}


@pytest.mark.scenario
def test_without_tags_no_policy_is_ruled_out_and_lost_sight_keeps_it(workspace):
    assert policies(workspace.scan(warehouse=False), "c.hr.rooms") == ("hide_pii (column-mask)", True)

    workspace.faults.deny("/policies/")
    graph = workspace.scan(warehouse=False)

    assert policies(graph, "c.hr.rooms") == ("hide_pii (column-mask)", False)
    assert graph.coverage("catalog_policies")["state"] == "denied"

    workspace.faults.clear()
    workspace.faults.missing("/policies/")
    assert workspace.scan(warehouse=False).coverage("catalog_policies")["state"] == "unavailable"


@pytest.mark.scenario
def test_a_schemas_owner_does_not_take_its_policies_for_all(estate, workspace):
    estate.admin = False
    estate.schemas["c.hr"]["owner"] = estate.me
    estate.grant(estate.me, "READ METADATA", "open")

    graph = workspace.scan(shallow=True)

    assert policies(graph, "c.hr.people") == (None, False)
    assert graph.coverage("catalog_policies")["state"] == "partial"
    assert graph.coverage("catalog_policies")["grant"].splitlines() == [
        "GRANT USE CATALOG, USE SCHEMA, READ METADATA ON CATALOG `c` TO `scanner@example.com`;",
        "GRANT READ METADATA ON METASTORE TO `scanner@example.com`;",
    ]

    estate.grant(estate.me, "READ METADATA", estate.metastore_id)
    assert policies(workspace.scan(shallow=True), "c.hr.people") == ("hide_pii (column-mask)", True)
