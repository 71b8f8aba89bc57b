from itertools import pairwise

import pytest


def tables(estate, *names):
    for name in names:
        estate.table(name, ["id bigint", "amount double"])


def evidence(graph, fields):
    pattern = " ; ".join(f"lg:{name} ?{name}" for name in fields)
    ends = "lg:edge lg:feedsInto ; lg:from/lg:fqn ?a ; lg:to/lg:fqn ?b"
    return graph.select(f"SELECT ?a ?b ?{' ?'.join(fields)} {{ ?e {ends} ; {pattern} }}")


def test_events_become_dated_edges_whatever_the_letter_case(estate, workspace):
    tables(estate, "c.s.a", "c.s.b", "c.s.log")
    estate.job(7, "Load")
    estate.lineage("C.S.A", "c.s.B", [2, 40], entity=("JOB", 7), columns=[("AMOUNT", "amount")])
    # One event with two sources makes two rows, and is one write.
    for source in ("c.s.a", "c.s.log"):
        estate.lineage(source, "c.s.b", 1, entity=("JOB", 7), event_id="one")
    estate.lineage(None, "c.s.log", 1, entity=("NOTEBOOK", 55))
    estate.lineage("c.s.b", None, 1, entity=("GENIE", "g"))
    estate.lineage("c.s.b", None, 1)
    estate.lineage("c.s.b", "c.s.a", 1, metastore_id="another")
    estate.lineage("c.s.b", "c.s.log", 400)

    graph = workspace.scan()

    assert evidence(graph, ["eventCount", "origin"]) == {
        ("c.s.a", "c.s.b", 3, "observed"),
        ("c.s.log", "c.s.b", 1, "observed"),
        ("c.s.a.amount", "c.s.b.amount", 2, "observed"),
    }
    assert graph.edges("readsFrom") == {("Job:7", "c.s.a"), ("Job:7", "c.s.log")}
    assert graph.edges("queries") == {("GenieSpace:g", "c.s.b")}
    assert graph.select("SELECT ?t ?n { [ lg:edge lg:writesTo ; lg:to/lg:fqn ?t ; lg:eventCount ?n ] }") == {
        ("c.s.b", 3),
        ("c.s.log", 1),
    }
    assert graph.named("Notebook") == {"Notebook:55"}
    first, last = (estate.ago(days).isoformat().replace("+00:00", "Z") for days in (40, 1))
    assert ("c.s.a", "c.s.b", first, last) in evidence(graph, ["firstSeen", "lastSeen"])


def test_an_edge_is_current_if_recent_or_steady_and_not_overdue(estate, workspace):
    days = {
        "recent": [29],
        "once": [31],
        "quarterly": [80, 171, 262, 353],
        "quarterly_with_a_repair": [79, 80, 171, 262],
        "overdue": [130, 221, 312],
        "twice": [60, 150],
        "erratic": [45, 60, 200],
        "stopped_daily": range(35, 60),
    }
    tables(estate, "c.s.source", *(f"c.s.{name}" for name in days))
    for name, when in days.items():
        estate.lineage("c.s.source", f"c.s.{name}", when)

    graph = workspace.scan()

    current = {"recent", "quarterly", "quarterly_with_a_repair"}
    assert graph.edges("dependsOn") == {(f"c.s.{name}", "c.s.source") for name in current}
    assert graph.edges("mayDependOn") == {(f"c.s.{name}", "c.s.source") for name in days.keys() - current}


def test_a_table_is_never_its_own_consumer_but_a_job_may_read_and_write_one(estate, workspace):
    tables(estate, "c.s.stream", "c.s.state")
    estate.job(1, "Stream")
    estate.job(2, "Read, then write")
    estate.lineage("c.s.stream", "c.s.stream", entity=("JOB", 1), columns=[("id", "id")])
    estate.lineage("c.s.state", None, entity=("JOB", 2))
    estate.lineage(None, "c.s.state", entity=("JOB", 2))

    graph = workspace.scan()

    assert graph.edges("feedsInto") == set()
    assert graph.edges("readsFrom") == {("Job:2", "c.s.state")}
    assert graph.edges("writesTo") == {("Job:1", "c.s.stream"), ("Job:2", "c.s.state")}


def test_paths_are_matched_to_tables_and_volumes_or_kept_without_their_secrets(estate, workspace):
    estate.table("c.s.ext", table_type="EXTERNAL", storage_location="s3://lake/ext")
    estate.table("c.s.out")
    estate.volume("c.s.files")
    for path in ("s3a://lake/ext/day=1/", "s3://key:hush@lake/extra?sig=hush", "/Volumes/C/s/files/x.csv"):
        estate.lineage(path, "c.s.out")
    estate.lineage("s3://lake/ext", "c.s.ext")

    assert workspace.scan().edges("feedsInto") == {
        ("c.s.ext", "c.s.out"),
        ("StoragePath:s3://lake/extra", "c.s.out"),
        ("c.s.files", "c.s.out"),
    }


def test_a_job_of_another_workspace_is_not_ours_with_the_same_id(estate, workspace):
    tables(estate, "c.s.a")
    estate.job(7, "Ours")
    estate.lineage("c.s.a", entity=("JOB", 7), workspace_id="999")

    readers = workspace.scan().select(
        "SELECT ?w ?why { [ lg:readsFrom ?t ; lg:workspaceId ?w ; lg:stub ?why ] }"
    )

    assert readers == {("999", "other-workspace")}


def test_a_redefined_view_drops_its_old_dependency_and_reads_through_it_are_no_edges(estate, workspace):
    tables(estate, "c.s.old", "c.s.new")
    estate.view("c.s.v", sources=["c.s.new"])
    estate.job(1, "Reader")
    estate.lineage("c.s.old", "c.s.v", 3, columns=[("id", "id")])
    estate.lineage("c.s.new", "c.s.v", 2, columns=[("id", "id")])
    estate.lineage("c.s.v", None, 1, entity=("JOB", 1))

    graph = workspace.scan()

    assert ("c.s.old", "c.s.v") in graph.edges("feedsInto")
    assert graph.edges("dependsOn") == {("c.s.v", "c.s.new"), ("c.s.v.id", "c.s.new.id"), ("Job:1", "c.s.v")}
    assert graph.edges("mayDependOn") == set()


def test_a_dropped_table_or_column_is_a_stub_that_counts_only_while_current(estate, workspace):
    tables(estate, "c.s.a", "c.s.b")
    estate.lineage("c.s.a", "c.s.just_dropped", 2)
    estate.lineage("c.s.a", "c.s.long_dropped", 90)
    estate.lineage("c.s.a", "c.s.b", 2, columns=[("removed", "id")])
    estate.lineage("hive_metastore.default.legacy", "c.s.a", 2)

    graph = workspace.scan()

    assert graph.values("lg:stub") == {
        "c.s.just_dropped": "not-visible",
        "c.s.long_dropped": "not-visible",
        "c.s.a.removed": "not-visible",
        "hive_metastore.default.legacy": "not-read",
    }
    assert ("c.s.a", "c.s.long_dropped") in graph.edges("feedsInto")
    assert {a for a, b in graph.edges("dependsOn") | graph.edges("mayDependOn") if b == "c.s.a"} == {
        *("c.s.just_dropped", "c.s.b")
    }
    assert {b for a, b in graph.edges("hasColumn") if a == "c.s.a"} == {"c.s.a.id", "c.s.a.amount"}


@pytest.mark.parametrize(("depth", "settings"), [(3, {}), (1, {"lineage_depth": 1})])
def test_lineage_is_walked_out_of_the_scope_both_ways_and_the_cut_is_flagged(
    estate, workspace, depth, settings
):
    chain = [f"up.s.t{n}" for n in (4, 3, 2, 1)] + ["mid.s.t"] + [f"down.s.t{n}" for n in (1, 2, 3, 4)]
    tables(estate, *chain, "up.s.unrelated")
    for source, target in pairwise(chain):
        estate.lineage(source, target)

    graph = workspace.scan("mid", **settings)

    walked = set(chain[4 - depth : 5 + depth])
    assert graph.named("Table") == walked
    assert set(graph.values("lg:isBackfilled")) == walked - {"mid.s.t"} | {"up", "up.s", "down", "down.s"}
    assert graph.gaps() == {(f"down.s.t{depth}", "lineage-cut")}
    assert ("up.s.t1", "up.s.t1.amount") in graph.edges("hasColumn")


def test_a_job_that_no_listing_returned_is_fetched_by_id(estate, workspace):
    tables(estate, "c.s.a")
    estate.job(7, "Found by id")
    estate.lineage("c.s.a", entity=("JOB", 7))
    estate.lineage("c.s.a", entity=("JOB", 8))
    workspace.faults.deny("/jobs/list")

    graph = workspace.scan()

    assert graph.values("lg:name")["Job:7"] == "Found by id"
    assert graph.values("lg:stub") == {"Job:8": "not-visible"}


def test_older_system_tables_still_give_lineage(estate, workspace):
    tables(estate, "c.s.a", "c.s.b")
    estate.job(7, "Load")
    estate.lineage("c.s.a", "c.s.b", [1, 2], entity=("JOB", 7))
    workspace.faults.old_system_tables()

    graph = workspace.scan()

    assert evidence(graph, ["eventCount"]) == {("c.s.a", "c.s.b", 2)}
    assert graph.edges("readsFrom") == {("Job:7", "c.s.a")}
