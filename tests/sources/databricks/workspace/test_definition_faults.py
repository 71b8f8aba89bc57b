"""What the sources of definitions say when they are refused, absent, or read again."""

import pytest

from lakegraph.scan import run
from lakegraph.settings import Settings
from lakegraph.store.scope import Scope

pytestmark = pytest.mark.faults

PATHS = {
    "alerts": ["/api/2.0/alerts", "/sql/alerts"],
    "saved_queries": ["/sql/queries"],
    "outside_lineage": ["/external-metadata"],
    "monitors": ["/monitor"],
    "synced_tables": ["/synced_tables/", "/online-tables/"],
    "model_versions": ["/versions"],
}


def build(estate):
    estate.table("c.s.t")
    estate.alert("a", "New", "SELECT * FROM c.s.t")
    estate.alert("l", "Legacy", query_id="q")
    estate.saved_query("q", "Saved", "SELECT * FROM c.s.t")
    estate.outside_asset("report", ["c.s.t"])
    estate.monitor("c.s.t")
    estate.synced_table("c.pg.copy", "c.s.t")
    estate.model_version("c.s.m", 1, ["c.s.t"])
    estate.serving_endpoint("e", ["c.s.m"])


def needing(graph):
    return {start for start, end in graph.edges("dependsOn") if end == "c.s.t"}


def states(graph):
    return {source: graph.coverage(source)["state"] for source in PATHS}


def refuse(how):
    for paths in PATHS.values():
        for path in paths:
            how(path)


def test_a_refusal_is_denied_and_keeps_what_was_known_until_it_is_seen_to_be_gone(estate, workspace):
    build(estate)
    estate.lists_monitors = True
    needs = {"Alert:a", "SavedQuery:q", "report", "Monitor:c.s.t", "c.pg.copy", "ServingEndpoint:e"}
    assert needing(workspace.scan(warehouse=False)) == needs

    refuse(workspace.faults.deny)
    graph = workspace.scan(warehouse=False)
    assert states(graph) == dict.fromkeys(PATHS, "denied")
    assert all("`scanner@example.com`" in graph.coverage(source)["grant"] for source in PATHS)
    assert needing(graph) == needs

    workspace.faults.clear()
    for name in (
        "alert:a",
        "query:q",
        "outside_asset:report",
        "monitor:c.s.t",
        "c.pg.copy",
        "serving_endpoint:e",
    ):
        estate.drop(name)
    assert needing(workspace.scan(warehouse=False)) == set()


def test_an_api_that_the_workspace_lacks_is_unavailable(estate, workspace):
    build(estate)
    refuse(workspace.faults.missing)

    assert states(workspace.scan(warehouse=False)) == dict.fromkeys(PATHS, "unavailable")


def test_one_alert_api_may_be_absent_but_not_refused(estate, workspace):
    build(estate)
    workspace.faults.missing("/api/2.0/alerts")
    graph = workspace.scan(warehouse=False)
    assert (graph.coverage("alerts")["state"], graph.named("Alert")) == ("complete", {"Alert:l"})

    workspace.faults.deny("/sql/alerts")
    assert workspace.scan(warehouse=False).coverage("alerts")["state"] == "denied"


def test_a_served_model_that_is_hidden_is_a_refusal(estate, workspace):
    build(estate)
    estate.admin = False
    estate.hide("c.s.m")

    assert workspace.scan(warehouse=False).coverage("model_versions")["state"] == "denied"


def test_an_alert_or_query_that_no_listing_has_is_fetched_by_id(estate, workspace):
    build(estate)
    estate.lineage("c.s.t", entity=("ALERT", "l"))
    estate.saved_query("old", "Trashed", "SELECT * FROM c.s.t", lifecycle_state="TRASHED")
    estate.lineage("c.s.t", days_ago=50, entity=("DBSQL_QUERY", "old"))
    for listing in ("/api/2.0/alerts?", "/sql/alerts?", "/sql/queries?"):
        workspace.faults.deny(listing)

    graph = workspace.scan(shallow=True)

    assert graph.values("lg:isBackfilled") == {"Alert:l": True, "SavedQuery:q": True}
    assert graph.values("lg:stub") == {"SavedQuery:old": "not-visible"}
    assert ("SavedQuery:q", "c.s.t") in graph.edges("queries")


def test_a_probe_tries_each_source(estate, workspace):
    build(estate)
    credentials = {"host": workspace.simulator.host, "token": workspace.simulator.token}

    def probed():
        settings = Settings(data_dir=workspace.data_dir)
        _, coverage = run.probe(credentials, settings, Scope.parse((), ()), run.Progress())
        return {row.source: row.state for row in coverage if row.source in PATHS}

    assert probed() == dict.fromkeys(PATHS, "complete")
    refuse(workspace.faults.deny)
    assert probed() == dict.fromkeys(PATHS, "denied")
