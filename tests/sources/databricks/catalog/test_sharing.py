"""An identity that is shown only its own shares does not take them for all."""

import pytest

from lakegraph.scan.run import Progress, probe
from lakegraph.settings import Settings
from lakegraph.store.scope import Scope

GRANT = "GRANT USE SHARE ON METASTORE TO `scanner@example.com`;"


@pytest.fixture(autouse=True)
def _shares(estate):
    estate.admin = False
    estate.table("c.s.t")
    estate.share("theirs", ["c.s.t"])
    estate.recipient("partner", ["theirs"])
    estate.user("first@example.com")
    estate.group("bystanders", ["first@example.com"])
    estate.group("team", [estate.me])
    estate.group("department", ["team"])


def probed(workspace):
    credentials = {"host": workspace.simulator.host, "token": workspace.simulator.token}
    coverage = probe(credentials, Settings(data_dir=workspace.data_dir), Scope.parse([]), Progress())[1]
    return {row.source: row.state for row in coverage}


def test_an_empty_or_short_listing_is_partial_and_has_the_grant(estate, workspace):
    estate.grant("bystanders", "USE SHARE", estate.metastore_id)
    estate.grant(estate.me, "CREATE SHARE", estate.metastore_id)

    graph = workspace.scan(warehouse=False)

    assert graph.named("Share") == set()
    assert (graph.coverage("shares")["state"], graph.coverage("shares")["grant"]) == ("partial", GRANT)
    assert not graph.coverage("shares")["only_gaps"]
    assert "USE RECIPIENT" in graph.coverage("recipients")["grant"]
    assert probed(workspace)["shares"] == "partial"

    estate.share("mine", owner=estate.me)
    graph = workspace.scan(warehouse=False)

    assert (graph.named("Share"), graph.coverage("shares")["state"]) == ({"mine"}, "partial")


@pytest.mark.parametrize("holder", ["scanner@example.com", "department", "account users"])
def test_a_holder_of_use_share_sees_all(estate, workspace, holder):
    estate.grant(holder, "USE SHARE", estate.metastore_id)

    states = probed(workspace)

    assert (states["shares"], states["recipients"]) == ("complete", "partial")


def test_a_privilege_that_cannot_be_shown_is_not_assumed(estate, workspace):
    estate.grant("department", "USE SHARE", estate.metastore_id)
    assert workspace.scan(warehouse=False).coverage("shares")["state"] == "complete"

    workspace.faults.deny("/Groups")
    graph = workspace.scan(warehouse=False)

    assert (graph.named("Share"), graph.coverage("shares")["state"]) == ({"theirs"}, "partial")


def test_a_metastore_admin_sees_all(estate, workspace):
    estate.admin = True

    assert probed(workspace)["shares"] == "complete"
