"""Grants are read where they can be seen, and an empty answer is not taken for nobody."""

import pytest

from lakegraph.model.errors import UnknownName

ANN = "ann@example.com"
READ_METADATA = "GRANT USE CATALOG, USE SCHEMA, READ METADATA ON CATALOG `c` TO `scanner@example.com`;"


def direct(graph):
    return {
        (row["securable"], row["grantee"], row["privilege"], row["stale"]) for row in graph.query("grants")
    }


def asked(workspace):
    paths = (request.partition("?")[0] for request in workspace.simulator.requests)
    return {
        path.rpartition("/")[2] for path in paths if "/permissions/" in path and "/metastore/" not in path
    }


@pytest.mark.parametrize("has_warehouse", [True, False])
def test_an_admin_sees_each_direct_grant_once(estate, workspace, has_warehouse):
    estate.table("c.s.t#1")
    estate.volume("c.s.files")
    granted = {
        ("c", "account users", "SELECT"),
        ("c.s", "strangers", "USE_SCHEMA"),
        ("c.s.t#1", ANN, "MODIFY"),
        ("c.s.files", ANN, "READ_VOLUME"),
    }
    for securable, principal, privilege in granted:
        estate.grant(principal, privilege, securable)

    graph = workspace.scan(warehouse=has_warehouse, shallow=True)

    assert direct(graph) == {(*grant, False) for grant in granted}
    assert set(graph.values("lg:grantsSeen").values()) == {"all"}
    assert graph.coverage("grants")["state"] == "complete"
    assert asked(workspace) == (set() if has_warehouse else {"c", "c.s", "c.s.t#1", "c.s.files"})
    assert [(row["grantee"], row["kind"]) for row in graph.query("grants", on="C.S")] == [
        ("strangers", "unresolved")
    ]
    assert len(graph.query("grants", principal="Ann@Example.com")) == 2
    with pytest.raises(UnknownName, match="ann@example"):
        graph.query("grants", principal="anne@example.com")


def test_others_see_all_only_where_they_own_or_manage(estate, workspace):
    estate.admin = False
    estate.table("c.closed.mine", owner=estate.me)
    estate.table("c.closed.theirs")
    estate.table("c.managed.t")
    estate.grant(estate.me, "MANAGE", "c.managed")
    estate.grant(estate.me, "SELECT", "c.closed.theirs")
    for table in ("c.closed.mine", "c.closed.theirs", "c.managed.t"):
        estate.grant(ANN, "SELECT", table)

    shallow = workspace.scan(shallow=True)

    assert (shallow.values("lg:grantsSeen")["c.managed.t"], asked(workspace)) == ("own", {"c.managed"})
    assert "scan without --shallow" in shallow.coverage("grants")["reason"]

    graph = workspace.scan()

    assert graph.values("lg:grantsSeen") == {
        **dict.fromkeys(["c", "c.closed", "c.closed.theirs"], "own"),
        **dict.fromkeys(["c.closed.mine", "c.managed", "c.managed.t"], "all"),
    }
    assert {row["securable"] for row in graph.query("grants", principal=ANN)} == {
        "c.closed.mine",
        "c.managed.t",
    }
    assert asked(workspace) == {"c.managed", "c.managed.t"}
    assert graph.coverage("grants")["state"] == "partial"
    assert graph.coverage("grants")["grant"] == READ_METADATA
    [ann] = [row for row in graph.query("who-can-read", table="c.managed.t") if row["principal"] == ANN]
    assert (ann["access"], ann["use_catalog"], ann["all_grants_seen"]) == ("unknown", None, False)


@pytest.mark.parametrize("has_warehouse", [True, False])
def test_read_metadata_counts_only_where_it_has_shown_the_grant_of_another(estate, workspace, has_warehouse):
    estate.admin = False
    estate.group("analysts", [ANN])
    for catalog, grantee in (("c", "analysts"), ("quiet", "a group that the directory lacks")):
        estate.table(f"{catalog}.s.t")
        estate.grant(estate.me, "READ METADATA", catalog)
        estate.grant(grantee, "USE CATALOG", catalog)
    estate.grant(ANN, "SELECT", "c.s.t")

    workspace.faults.read_metadata_shows_grants = False
    hidden = workspace.scan("c", warehouse=has_warehouse)

    assert set(hidden.values("lg:grantsSeen").values()) == {"own"}
    assert "MANAGE ON CATALOG `c`" in hidden.coverage("grants")["grant"]

    workspace.faults.read_metadata_shows_grants = True
    graph = workspace.scan(warehouse=has_warehouse)

    assert graph.values("lg:grantsSeen") == {
        **dict.fromkeys(["c", "c.s", "c.s.t"], "all"),
        **dict.fromkeys(["quiet", "quiet.s", "quiet.s.t"], "own"),
    }
    assert ("c.s.t", ANN, "SELECT", False) in direct(graph)
    [grant] = graph.coverage("grants")["grant"].splitlines()
    assert "MANAGE ON CATALOG `quiet`" in grant


@pytest.mark.scenario
def test_lost_sight_keeps_earlier_grants_as_stale_but_not_for_a_new_table(estate, workspace):
    for table in ("c.s.kept", "c.s.reborn"):
        estate.table(table)
        estate.grant(ANN, "SELECT", table)
    workspace.scan(shallow=True)
    estate.admin = False
    estate.drop("c.s.reborn")
    estate.table("c.s.reborn")

    graph = workspace.scan(shallow=True)

    assert direct(graph) == {("c.s.kept", ANN, "SELECT", True)}
    assert graph.values("lg:grantsSeen") == {
        **dict.fromkeys(["c", "c.s", "c.s.kept"], "earlier"),
        "c.s.reborn": "own",
    }

    workspace.faults.deny("_privileges")
    workspace.faults.deny("/permissions/")
    denied = workspace.scan(shallow=True)

    assert (denied.coverage("grants")["state"], direct(denied)) == ("denied", direct(graph))
