"""`/api/v1/graph`, on an estate small enough to work by hand."""

import pytest

from lakegraph.simulator import Estate, Simulator
from lakegraph.simulator.estate import DEFAULT_SKU
from tests.support.scanning import Workspace
from tests.support.served_shop import service_for
from tests.support.serving import client_of

JOB = ("JOB", "7")


def shop():
    estate = Estate()
    for name in ("raw", "shared", "never"):
        estate.table(f"c.s.{name}")
    estate.table("c.s.clean", tags={"tier": "gold"}, comment="Tidy")
    estate.table("c.old.read_once")
    estate.function("c.s.never")
    estate.table("c.s.behind")
    estate.view("c.s.offered", ["c.s.behind"])
    estate.share("partners", ["c.s.shared", "c.s.offered"])
    estate.cluster("idle", "Idle")
    for job in (7, 8):
        estate.job(job, f"Job {job}", [{"task_key": "only"}])
    estate.job_run(7, days_ago=2.5)
    estate.job_run(8, days_ago=50.5, result_state=None)
    estate.lineage("c.s.raw", "c.s.clean", 2.5, JOB)
    estate.lineage("c.s.dropped", "c.s.clean", 200.5, JOB)
    estate.lineage("c.old.read_once", days_ago=45.5)
    estate.price(DEFAULT_SKU, "0.50")
    estate.usage(10, days_ago=2.5, job_id="7")
    return estate


def scanned(data_dir, *denied, estate=None):
    with Simulator(estate or shop()) as simulator:
        workspace = Workspace(simulator, data_dir)
        for source in denied:
            workspace.faults.deny(source)
        workspace.scan(shallow=True)
        with client_of(service_for(workspace)) as http:
            reply = http.get("/api/v1/graph")
            plain = http.get("/api/v1/graph", headers={"Accept-Encoding": "identity"})
            again = http.get("/api/v1/graph", headers={"If-None-Match": reply.headers["etag"]})
            listed = http.get("/sparql", params={"query": "SELECT ?x { ?x a lg:Asset }"}).json()
    assert reply.headers["content-encoding"] == "gzip" and "content-encoding" not in plain.headers
    assert (again.status_code, again.content) == (304, b"")
    graph = reply.json()
    assert graph == plain.json()
    assert sorted(graph["assets"]["iri"]) == sorted(
        row["x"]["value"] for row in listed["results"]["bindings"]
    )
    return graph


def rows(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def by_ref(graph):
    return {asset["ref"]: asset for asset in rows(graph["assets"])}


def activity(graph, *refs):
    return [(by_ref(graph)[ref]["active_within"], by_ref(graph)[ref]["quiet_for"]) for ref in refs]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return scanned(tmp_path_factory.mktemp("canvas"))


def test_assets_lie_in_their_containers_and_edges_keep_their_age(graph):
    assets, refs = by_ref(graph), graph["assets"]["ref"]
    assert [refs[assets[ref]["parent"]] for ref in ("c.s", "c.s.raw", "c.s.dropped")] == ["c", "c.s", "c.s"]
    assert assets["c.s.dropped"]["stub"] == "not-visible"
    assert (assets["c.s.clean"]["tags"], assets["c.s.clean"]["comment"]) == (["tier=gold"], "Tidy")
    edges = {(refs[e["source"]], e["edge"], refs[e["target"]], e["current"]) for e in rows(graph["edges"])}
    assert {edge for edge in edges if "c.s.clean" in edge} == {
        ("c.s.raw", "feedsInto", "c.s.clean", True),
        ("c.s.dropped", "feedsInto", "c.s.clean", False),
        ("job:7", "writesTo", "c.s.clean", True),
    }


def test_namesakes_are_referred_to_by_their_iris(graph):
    namesakes = [asset for asset in rows(graph["assets"]) if asset["name"] == "never"]
    assert sorted(asset["type"] for asset in namesakes if asset["ref"] == asset["iri"]) == [
        "Function",
        "Table",
    ]


def test_activity_is_bounded_by_what_was_seen(graph):
    assert activity(graph, "c.s.raw", "c.s.clean", "job:7") == [(3, 2)] * 3
    assert activity(graph, "c.old.read_once", "c.old") == [(46, 45)] * 2
    assert activity(graph, "cluster:idle")[0][1] == 30


def test_a_table_never_used_is_quiet_only_as_far_back_as_lineage_goes(graph):
    [never] = [row for row in rows(graph["assets"]) if (row["name"], row["type"]) == ("never", "Table")]
    assert never["quiet_for"] == 200


def test_a_share_a_stub_and_a_run_that_has_not_ended_are_never_called_quiet(graph):
    refs = ("c.s.shared", "c.s.behind", "c.s.dropped", "job:8", "c.s")
    assert [quiet for _, quiet in activity(graph, *refs)] == [0] * 5


def test_lineage_that_has_stopped_makes_no_table_quiet(tmp_path):
    estate = Estate()
    estate.table("c.s.daily")
    estate.lineage("c.s.daily", days_ago=[10.5, 11.5, 50])
    graph = scanned(tmp_path, estate=estate)
    assert activity(graph, "c.s.daily") == [(11, 0)]
    assert any(
        note.startswith("No table can be called unused, since lineage ends on") for note in graph["notes"]
    )


def test_a_tables_share_of_the_bill_is_summed_in_its_containers(graph):
    spend = {ref: (asset["dbus"], asset["cost"]) for ref, asset in by_ref(graph).items() if asset["cost"]}
    assert spend == dict.fromkeys(("job:7", "c.s.clean", "c.s", "c"), (10, 5))
    assert graph["currency"] == "USD"


def test_a_dropped_table_counts_for_its_schema_and_a_tables_own_bill_hides_no_share(tmp_path):
    estate = shop()
    estate.lineage("c.s.raw", "c.s.gone", 2.5, JOB)
    estate.usage(2, days_ago=2.5, uc_table_catalog="c", uc_table_schema="s", uc_table_name="clean")

    assets = by_ref(scanned(tmp_path, estate=estate))

    # The job's 10 DBUs go evenly to the two tables that it wrote, and a DBU costs 0.50.
    assert {ref: (asset["dbus"], asset["cost"]) for ref, asset in assets.items() if asset["cost"]} == {
        "job:7": (10, 5),
        "c.s.gone": (5, 2.5),
        "c.s.clean": (7, 3.5),
        "c.s": (12, 6),
        "c": (12, 6),
    }


def test_use_follows_the_policy_and_a_write_is_no_use(tmp_path):
    estate = shop()
    estate.table("c.s.files", table_type="EXTERNAL", storage_location="s3://lake/files")
    estate.job_run(7, days_ago=1, result_state="FAILED")
    with Simulator(estate) as simulator:
        (workspace := Workspace(simulator, tmp_path)).scan(shallow=True)

        def served_assets():
            with client_of(service_for(workspace)) as http:
                return by_ref(http.get("/api/v1/graph").json())

        before = served_assets()
        (tmp_path / "lakegraph.toml").write_text(
            'format = 1\n[use]\nonly_through_databricks = ["s3://lake/"]\n'
        )
        after = served_assets()

    assert [before[f"c.s.{name}"]["use"] for name in ("clean", "shared", "dropped")] == [
        "orphan",
        "unknown",
        None,
    ]
    assert (before["c.s.files"]["use"], after["c.s.files"]["use"]) == ("unknown", "orphan")
    assert [before[ref]["failing"] for ref in ("job:7", "job:8", "c.s.raw")] == [True, False, None]


def test_runs_that_only_an_earlier_scan_read_show_no_job_to_be_sound_or_idle(tmp_path):
    estate = shop()
    estate.job_run(8, days_ago=20.5)
    with Simulator(estate) as simulator:
        (workspace := Workspace(simulator, tmp_path)).scan(shallow=True)

        def job():
            with client_of(service_for(workspace)) as http:
                found = by_ref(http.get("/api/v1/graph").json())["job:8"]
            return found["failing"], found["quiet_for"]

        assert job() == (False, 20)
        workspace.faults.deny("system.lakeflow")
        workspace.scan(shallow=True)
        assert job() == (None, 0)


def test_without_the_system_tables_nothing_is_quiet_or_free(tmp_path):
    graph = scanned(tmp_path, "system.access", "system.billing", "system.lakeflow")
    assets = graph["assets"]
    assert set(assets["quiet_for"]) == {0}
    assert set(assets["heat"]) == {None, "unknown"}
    assert set(assets["use"]) == {None, "unknown"}
    assert set(assets["failing"]) == {None}
    assert {*assets["dbus"], *assets["cost"]} == {None}
    assert {"table_lineage", "billing_usage"} <= {gap["source"] for gap in graph["gaps"]}
