"""A workspace that throttles, starts, stalls, dies or stops accepting the token."""

from tests.faults.site import AFTER, BEFORE, ended, wait_until

EDGES = {("c.s.a", "c.s.b"), ("c.s.b", "c.s.c")}


def test_short_storms_and_a_starting_warehouse_are_waited_out(site):
    site.simulator.estate.assets["warehouse"][site.simulator.warehouse_id]["state"] = "STARTING"
    faults = [
        site.faults.throttle("/sql/1.0", 503, times=3),
        site.faults.throttle("/unity-catalog/tables", 429, times=2),
        site.faults.throttle("/jobs/", 503, times=2),
        site.faults.throttle("DESCRIBE HISTORY", 429, times=1),
    ]

    # The warehouse takes 15 seconds to start, which is longer than a running one is waited for.
    assert site.run("scan", LAKEGRAPH_RETRY_TIMEOUT="12").returncode == 0

    assert [fault.fired for fault in faults] == [3, 2, 2, 1]
    assert (site.answers(), site.graph().incomplete()) == (AFTER, {})


def test_a_storm_that_outlasts_the_retries_removes_nothing(site):
    site.faults.throttle("/unity-catalog/tables", 429)
    site.faults.throttle("/sql/1.0", 503)

    result = site.run("scan", LAKEGRAPH_RETRY_TIMEOUT="1")

    assert result.returncode == 0 and "still refused after retries" in result.stderr
    assert (site.answers(), site.graph().edges("feedsInto"), site.litter()) == (BEFORE, EDGES, [])


def test_a_storm_that_lets_nothing_through_publishes_nothing(site):
    site.faults.throttle("/", 503)

    result = site.run("scan", LAKEGRAPH_RETRY_TIMEOUT="1")

    assert result.returncode == 3 and "still refused after retries" in result.stderr
    assert (site.answers(), len(site.history()), site.litter()) == (BEFORE, 1, [])


def test_a_warehouse_that_stalls_costs_only_what_it_would_have_told(site):
    site.faults.stall("system.access.table_lineage", 300)

    result = site.run("scan", LAKEGRAPH_SOURCE_DEADLINE="15")

    assert result.returncode == 0 and "not finished within 15 s" in result.stderr
    graph = site.graph()
    assert (site.answers(), graph.edges("feedsInto"), site.litter()) == (AFTER, EDGES, [])
    assert graph.coverage("table_lineage")["state"] == "failed"
    assert not graph.query("orphans")


def test_a_warehouse_that_dies_halfway_through_a_result_removes_nothing(site):
    cut = site.faults.cut_result("first_time")
    with site.started("scan", LAKEGRAPH_RETRY_TIMEOUT="1") as scan:
        wait_until(lambda: cut.fired, scan)
        site.simulator.restart_warehouse()
        result = ended(scan)

    assert result.returncode == 0 and "What could not be seen" in result.stderr
    graph = site.graph()
    assert (site.answers(), graph.edges("feedsInto"), site.litter()) == (AFTER, EDGES, [])
    assert graph.coverage("table_lineage")["state"] != "complete"
    assert graph.values("lg:sizeBytes").keys() >= BEFORE


def test_a_token_that_expires_ends_the_scan_and_the_next_resumes(site):
    stall = site.faults.stall("DESCRIBE DETAIL", 2, after=2, times=1)
    with site.started("scan", LAKEGRAPH_CONCURRENCY="2") as scan:
        wait_until(lambda: stall.fired, scan)
        site.simulator.token = "the-next-token"
        result = ended(scan)

    assert result.returncode == 3 and "stopped accepting the credentials" in result.stderr
    assert (site.answers(), len(site.history()), site.litter()) == (BEFORE, 1, [])
    site.simulator.statements.clear()
    assert site.scan().named("Table") == AFTER
    assert len(site.described()) == 2


def test_an_oauth_token_that_expires_is_renewed(site, monkeypatch):
    oauth = site.simulator.oauth
    monkeypatch.setattr(oauth, "lifetime", 8)
    site.faults.stall("DESCRIBE DETAIL", 9, times=1)
    client = {"DATABRICKS_CLIENT_ID": oauth.client_id, "DATABRICKS_CLIENT_SECRET": oauth.client_secret}

    result = site.run("scan", DATABRICKS_TOKEN="", DATABRICKS_AUTH_TYPE="oauth-m2m", **client)

    assert result.returncode == 0, result.stderr
    assert not oauth.accepts(next(iter(oauth.issued)))
    assert (site.answers(), site.graph().incomplete()) == (AFTER, {})
