"""Each kind of definition that can need a table, read from one estate."""

import gzip
import json

import pytest

from lakegraph.answers.impact.impact import impact
from lakegraph.building.current import current_snapshot
from lakegraph.rules.validation import validate_snapshot
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.simulator.wire import SECRET_MARKER
from tests.support.scanning import Workspace

PIPELINE = "0a1b2c3d-0000-4000-8000-00000000000a"
HIDDEN_PIPELINE = "0a1b2c3d-0000-4000-8000-00000000000b"
NO_PIPELINE = "0a1b2c3d-0000-4000-8000-00000000000c"
PLAIN = """alerted saved chosen reported profiled baseline synced_1 synced_2 synced_3 old_features
new_features unserved_features specified watched watched_too exported facts dims regions allowed
local_facts local_dims"""


def spelt(pipeline_id):
    return pipeline_id.replace("-", "_")


def add_sql_objects(estate):
    estate.alert("a1", "Late", f"SELECT count(*) FROM c.s.alerted WHERE key = '{SECRET_MARKER}'")
    estate.alert("a2", "Legacy", query_id="q1")
    estate.alert("a3", "Paused", "SELECT 1", schedule={"pause_status": "PAUSED"})
    estate.alert("a4", "Deleted", "SELECT * FROM c.s.facts", lifecycle_state="DELETED")
    choices = [{"name": "region", "query_backed_value": {"query_id": "q2"}}]
    estate.saved_query("q1", "Saved", "SELECT id FROM saved", catalog="c", schema="s", parameters=choices)
    estate.saved_query("q2", "Choices", "SELECT id FROM c.s.chosen")
    estate.saved_query("q3", "Trashed", "SELECT * FROM c.s.facts", lifecycle_state="TRASHED")
    estate.saved_query("q4", "Blank")


def add_jobs(estate):
    nightly = {"schedule": {"quartz_cron_expression": "0 0 2 * * ?"}}
    paused = {"pause_status": "PAUSED"}
    updates = {"table_update": {"table_names": ["c.s.watched", "`C`.s.Watched_Too"]}}
    estate.job(1, "Several", triggers=[updates | paused, nightly])
    estate.job(2, "All paused", triggers=[nightly | paused, {"periodic": {"interval": 1}} | paused])
    urls = ("/Volumes/c/s/inbox/new/", "s3://lake/landing/day=1/", f"s3://key:{SECRET_MARKER}@elsewhere/in/")
    estate.job(3, "Files", triggers=[{"file_arrival": {"url": url}} for url in urls])
    estate.job(4, "Old style", trigger={"file_arrival": {"url": "/Volumes/c/s/inbox/"}})
    estate.job(5, "Condition", triggers=[{"sql_condition": {"sql_query_id": "q2"}}])
    tasks = [
        {"power_bi_task": {"tables": [{"catalog": "c", "schema": "s", "name": "exported"}]}},
        {"sql_task": {"query": {"query_id": "q1"}}},
        {"sql_task": {"query": {"query_id": "q3"}}},
        {"sql_task": {"alert": {"alert_id": "a2"}}},
        {"for_each_task": {"task": {"alert_task": {"alert_id": "a1"}}}},
        {"alert_task": {"alert_id": "a4"}},
        {"sql_task": {"dashboard": {"dashboard_id": "local"}}},
    ]
    estate.job(6, "Tasks", tasks)
    estate.volume("c.s.inbox")
    estate.table("c.s.landing", table_type="EXTERNAL", storage_location="s3://lake/landing")


def add_models(estate):
    estate.function("c.s.distance")
    estate.model_version("c.s.churn", 1, ["c.s.old_features"], ["c.s.distance"])
    estate.model_version("c.s.churn", 2, ["c.s.unserved_features"])
    estate.model_version("c.s.churn", 3, ["c.s.new_features"])
    logged = {"catalog_name": "c", "schema_name": "s", "enabled": True}
    estate.serving_endpoint("scorer", ["c.s.churn"], ai_gateway={"inference_table_config": logged})
    capture = logged | {"state": {"payload_table": {"name": "captured"}}}
    estate.function("c.s.spec", ["c.s.specified"], routine_body="EXTERNAL", external_language="FEATURE_SPEC")
    estate.serving_endpoint(
        "features", config={"served_entities": [{"entity_name": "c.s.spec"}], "auto_capture_config": capture}
    )
    for name in ("scorer_payload", "captured", "features_payload"):
        estate.table(f"c.s.{name}")


def add_pipelines(estate):
    estate.pipeline(PIPELINE, "Loads", catalog="c", schema="s", event_log={"name": "load_events"})
    estate.pipeline(HIDDEN_PIPELINE, "Hidden")
    estate.hide(f"pipeline:{HIDDEN_PIPELINE}")
    estate.table("c.s.stream_1", table_type="STREAMING_TABLE", pipeline_id=PIPELINE)
    estate.backing_table("c.s.stream_1")
    estate.backing_table("c.s.private", PIPELINE)
    for name in (*map(spelt, (PIPELINE, HIDDEN_PIPELINE, NO_PIPELINE)), "2024", f"{spelt(PIPELINE)}_copy"):
        estate.table(f"c.s.event_log_{name}")
    for name in ("load_events", "__materialization_mat_notes_1", "lookalike_profile_metrics", "lookalike"):
        estate.table(f"c.s.{name}")


def add_metric_views(estate):
    definition = """version: 1.1
source: c.s.facts
filter: id IN (SELECT id FROM c.s.allowed)
joins:
  - name: d
    source: SELECT * FROM c.s.dims
    on: source.id = d.id
    joins:
      - {name: r, source: "`c`.s.regions", using: [id]}
measures:
  - {name: n, expr: COUNT(1)}
"""
    estate.view("c.s.metrics", table_type="METRIC_VIEW", view_definition=definition, view_dependencies=None)
    config = {"source": "local_facts", "joins": [{"name": "d", "source": "SELECT * FROM c.s.local_dims"}]}
    estate.dashboard("local", "Local", [{"config": config, "catalog": "c", "schema": "s"}])


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    estate = Estate()
    estate.steady_lineage()
    for name in (*PLAIN.split(), "unneeded"):
        estate.table(f"c.s.{name}")
    for add in (add_sql_objects, add_jobs, add_models, add_pipelines, add_metric_views):
        add(estate)
    estate.outside_asset("Sales_Model", ["c.s.reported", "/Volumes/c/s/inbox/x.csv", "c.s.churn"])
    estate.outside_asset("board_report", ["Sales_Model"])
    estate.monitor("c.s.profiled", "c.quality", baseline_table_name="c.s.baseline")
    for number, api in enumerate(("database", "postgres", "online"), 1):
        estate.synced_table(f"c.pg.copy_{number}", f"c.s.synced_{number}", api)
    estate.table("c.pg.native", table_type="FOREIGN")
    with Simulator(estate, page_size=3) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        yield workspace, workspace.scan(shallow=True)


@pytest.fixture
def graph(scanned):
    return scanned[1]


def ends(graph, predicate, start):
    return {end for each, end in graph.edges(predicate) if each == start}


def test_all_was_read_and_the_graph_is_sound(scanned, graph):
    report = validate_snapshot(current_snapshot(Settings(data_dir=scanned[0].data_dir)), [], pytest.fail)
    integrity = {each.rule for each in report.rules if each.group == "integrity"}

    assert [finding.message for finding in report.findings if finding.rule in integrity] == []
    assert {source for source, _ in graph.incomplete()} == {"delta"}
    assert graph.gaps() == set()
    assert graph.edges("mayName") == set()


def test_alerts_of_both_apis_and_saved_queries(graph):
    assert graph.named("Alert") == {"Alert:a1", "Alert:a2", "Alert:a3"}
    assert graph.named("SavedQuery") == {"SavedQuery:q1", "SavedQuery:q2", "SavedQuery:q4"}
    assert {edge for edge in graph.edges("queries") if not edge[0].startswith("Dashboard")} == {
        ("Alert:a1", "c.s.alerted"),
        ("SavedQuery:q1", "c.s.saved"),
        ("SavedQuery:q2", "c.s.chosen"),
    }
    assert ends(graph, "uses", "Alert:a2") == {"SavedQuery:q1"}
    assert ends(graph, "uses", "SavedQuery:q1") == {"SavedQuery:q2"}


def test_what_is_in_the_trash_is_gone(graph):
    stubs = graph.values("lg:stub")

    assert (stubs["Alert:a4"], stubs["SavedQuery:q3"]) == ("not-visible", "not-visible")


def test_schedules_and_pauses(graph):
    assert graph.values("lg:isPaused") == {
        "Alert:a1": False,
        "Alert:a3": True,
        "Job:1": False,
        "Job:2": True,
        "Job:3": False,
        "Job:4": False,
        "Job:5": False,
    }
    schedules = graph.values("lg:schedule")
    assert [schedules[f"Job:{n}"] for n in (1, 2, 3, 5)] == [
        *["0 0 2 * * ?"] * 2,
        "file_arrival",
        "sql_condition",
    ]


def test_triggers_and_tasks_name_what_they_need(graph):
    assert {edge for edge in graph.edges("readsFrom") if edge[0].startswith("Job")} == {
        *(("Job:1", "c.s.watched"), ("Job:1", "c.s.watched_too")),
        *(("Job:3", "c.s.inbox"), ("Job:3", "c.s.landing"), ("Job:3", "StoragePath:s3://elsewhere/in")),
        *(("Job:4", "c.s.inbox"), ("Job:6", "c.s.exported")),
    }
    assert ends(graph, "triggers", "Job:5") == {"SavedQuery:q2"}
    assert ends(graph, "triggers", "Job:6") == {
        *("SavedQuery:q1", "SavedQuery:q3", "Alert:a1", "Alert:a2", "Alert:a4", "Dashboard:local")
    }


def test_declared_outside_lineage(graph):
    assert graph.named("OutsideAsset") == {"sales_model", "board_report"}
    assert ends(graph, "dependsOn", "sales_model") == {"c.s.reported", "c.s.inbox", "c.s.churn"}
    assert ends(graph, "dependsOn", "board_report") == {"sales_model"}


def test_a_monitor_is_found_though_the_service_lists_none(graph):
    assert graph.named("Monitor") == {"Monitor:c.s.profiled"}
    assert ends(graph, "dependsOn", "Monitor:c.s.profiled") == {"c.s.profiled", "c.s.baseline"}


def test_synced_tables_of_each_api(graph):
    assert graph.values("lg:isSynced") == {f"c.pg.copy_{n}": True for n in (1, 2, 3)}
    assert [ends(graph, "dependsOn", f"c.pg.copy_{n}") for n in (1, 2, 3)] == [
        {"c.s.synced_1"},
        {"c.s.synced_2"},
        {"c.s.synced_3"},
    ]


def test_a_synced_table_is_in_use_for_impact_too_and_its_columns_cannot_be_judged(graph):
    of_column = impact(graph.store, "c.pg.copy_1.id")

    assert graph.values("lg:useStatus")["c.pg.copy_1"] == "in-use"
    assert [impact(graph.store, name).verdict for name in ("c.pg.copy_1", "c.pg")] == ["breaks", "breaks"]
    assert (of_column.verdict, "Ask the table's owner." in of_column.settle) == ("unknown", True)


def test_an_endpoint_needs_the_features_of_the_version_that_it_serves(graph):
    assert ends(graph, "uses", "ServingEndpoint:scorer") == {"c.s.old_features", "c.s.distance"}
    assert ends(graph, "hasFeatureTable", "c.s.churn") == {"c.s.old_features", "c.s.new_features"}
    assert ends(graph, "dependsOn", "ServingEndpoint:features") == {"c.s.spec"}
    assert ends(graph, "dependsOn", "c.s.spec") == {"c.s.specified"}


def test_tables_that_belong_to_an_owner_and_none_of_a_similar_name(graph):
    backing = f"c.s.__materialization_mat_{spelt(PIPELINE)}"

    assert graph.edges("belongsTo") == {
        (f"{backing}_stream_1_1", "c.s.stream_1"),
        (f"{backing}_private_1", f"Pipeline:{PIPELINE}"),
        (f"c.s.event_log_{spelt(PIPELINE)}", f"Pipeline:{PIPELINE}"),
        (f"c.s.event_log_{spelt(HIDDEN_PIPELINE)}", f"Pipeline:{HIDDEN_PIPELINE}"),
        ("c.s.load_events", f"Pipeline:{PIPELINE}"),
        ("c.s.scorer_payload", "ServingEndpoint:scorer"),
        ("c.s.captured", "ServingEndpoint:features"),
        ("c.quality.profiled_profile_metrics", "Monitor:c.s.profiled"),
        ("c.quality.profiled_drift_metrics", "Monitor:c.s.profiled"),
    }


def test_metric_views_in_the_catalog_and_in_a_dashboard(graph):
    assert ends(graph, "derivedFrom", "c.s.metrics") == {
        "c.s.facts",
        "c.s.dims",
        "c.s.regions",
        "c.s.allowed",
    }
    assert ends(graph, "queries", "Dashboard:local") == {"c.s.local_facts", "c.s.local_dims"}


def test_no_secret_is_kept(scanned):
    workspace, graph = scanned
    records = [gzip.decompress(path.read_bytes()).decode() for path in workspace.data_dir.rglob("*.jsonl.gz")]

    assert any("alerted" in text for text in records)
    assert not any(SECRET_MARKER.lower() in text.lower() for text in (*records, *map(str, graph.store)))


@pytest.mark.parametrize(
    ("asset", "affected"),
    [
        ("c.s.alerted", {"alert:a1", "job:6"}),
        ("savedquery:q1", {"alert:a2", "job:6"}),
        ("alert:a1", {"job:6"}),
        ("c.s.baseline", {"monitor:c.s.profiled"}),
        ("outsideasset:sales_model", {"board_report"}),
    ],
)
def test_impact_reaches_the_new_kinds(scanned, run, asset, affected):
    result = run("impact", asset, "--format", "json", env=scanned[0].environment())
    answer = json.loads(result.stdout)

    assert answer["verdict"] == "breaks"
    assert affected <= {row["ref"] for row in answer["affected"]}


@pytest.mark.parametrize("format_", ["json", "mermaid", "drawio", "turtle"])
def test_exports_hold_the_new_kinds(scanned, run, format_):
    result = run("export", format_, "-o", "-", env=scanned[0].environment())

    assert result.returncode == 0, result.stderr
    assert all(
        name in result.stdout for name in ("Late", "Choices", "Monitor of c.s.profiled", "Sales_Model")
    )


def test_search_finds_a_saved_query(scanned, run):
    result = run(
        "search", "choices", "--type", "SavedQuery", "--format", "json", env=scanned[0].environment()
    )

    assert [hit["ref"] for hit in json.loads(result.stdout)["hits"]] == ["savedquery:q2"]
