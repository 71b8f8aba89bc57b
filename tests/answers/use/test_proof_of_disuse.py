"""What it takes to be called an orphan. `test_seeing_less.py` has the same at random."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from pyoxigraph import Store

from lakegraph.answers.impact.impact import impact
from lakegraph.answers.use.orphans import orphans
from lakegraph.building.current import current_snapshot
from lakegraph.model.errors import UnknownName
from lakegraph.model.vocab import PREFIXES
from lakegraph.rules.policy import Policy
from lakegraph.rules.stated_use import state_use
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.sparql.derivation import changing
from tests.support.lives import LIVES, NIGHTLY
from tests.support.scanning import Graph, Workspace
from tests.support.serving import serving

PIPELINE = "0a1b2c3d-0000-4000-8000-00000000000a"
SPELT = PIPELINE.replace("-", "_")
UNKNOWN = {
    "external": "it is external, so its files may be read directly",
    "external_too": "it is external, so its files may be read directly",
    "lakeside": "it is external, so its files may be read directly",
    "foreign": "it is foreign, and its own database may have readers",
    "novel": "it is of a type that lakegraph does not know",
    "in_a_share": "it is in the Delta Share",
    "on_a_broken_dashboard": "the dashboard Broken",
    "half_named_by_a_task": "the job Vague",
    "selected": "lineage",
}


def estate_of_cases():
    estate = Estate()
    estate.steady_lineage()
    estate.audit()
    for n, (name, plant) in enumerate(LIVES.items(), 100):
        estate.table(f"c.s.{name}")
        plant(estate, f"c.s.{name}", n)
    for name, place in (("external", "lake/a"), ("external_too", "lake/b/c"), ("lakeside", "lakeside/a")):
        estate.table(f"c.s.{name}", table_type="EXTERNAL", storage_location=f"s3://{place}")
    estate.table("c.s.foreign", table_type="FOREIGN")
    estate.table("c.s.novel", table_type="HOLOGRAM")
    estate.table("c.s.selected")
    for day in (2, 9, 20):
        estate.statement(days_ago=day, statement_text="SELECT * FROM c.s.selected")

    for schema in "ab":
        estate.table(f"c.{schema}.staff", owner="ann@example.com")
    namespace = {"numParts": "2", "part.0": "c", "part.1": "b"}
    estate.view(
        "c.a.v",
        view_definition="SELECT id FROM staff",
        view_dependencies=None,
        properties={f"view.catalogAndNamespace.{key}": value for key, value in namespace.items()},
    )
    estate.dashboard("staff", "Staff", ["SELECT * FROM c.a.v"])

    estate.pipeline(PIPELINE, "Loads", catalog="c", schema="p")
    for name in ("read", "unread"):
        estate.table(f"c.p.{name}", table_type="STREAMING_TABLE", pipeline_id=PIPELINE)
        estate.backing_table(f"c.p.{name}", size_bytes=500)
    estate.table(f"c.p.event_log_{SPELT}")
    estate.lineage("c.p.read")
    estate.table("c.p.logger_payload")
    logged = {"catalog_name": "c", "schema_name": "p", "enabled": True}
    estate.serving_endpoint("logger", ai_gateway={"inference_table_config": logged})

    estate.job(1, "Fills the lake", schedule=NIGHTLY)
    estate.lineage(None, "c.s.external", entity=("JOB", 1))
    estate.price("JOBS", 2)
    estate.usage(35, sku="JOBS", job_id=1)
    return estate


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    with Simulator(estate_of_cases()) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        return workspace, workspace.scan()


@pytest.fixture(scope="module")
def answer(scanned):
    return orphans(scanned[1].store)


def verdicts(graph, table):
    return graph.values("lg:useStatus")[table], impact(graph.store, table).verdict


@pytest.mark.parametrize("name", sorted(LIVES.keys() - UNKNOWN.keys()))
def test_a_live_table_is_in_use(scanned, name):
    assert verdicts(scanned[1], f"c.s.{name}") == ("in-use", "breaks")


@pytest.mark.parametrize("name", UNKNOWN)
def test_what_may_be_used_unseen_is_unknown_and_says_why(scanned, answer, name):
    [row] = [row for row in answer.unknown if row["fqn"] == f"c.s.{name}"]
    asked = impact(scanned[1].store, f"c.s.{name}")

    assert UNKNOWN[name] in row["reason"]
    assert (asked.verdict, asked.settle) == (
        ("breaks", []) if name == "in_a_share" else ("unknown", [row["step"]])
    )


def test_a_key_column_that_a_used_table_refers_to_is_needed(scanned):
    parent = "c.s.parent_of_a_read_table"
    columns = ("id", "c_s_parent_of_a_read_table_0")

    assert [impact(scanned[1].store, f"{parent}.{name}").verdict for name in columns] == [
        "breaks",
        "no-use-observed",
    ]


def test_what_is_read_without_lineage_is_not_cold(scanned):
    heat = scanned[1].values("lg:heat")
    unseen = ("features_of_a_served_model", "synced", "indexed", "in_a_power_bi_task", "in_outside_lineage")

    assert {heat[f"c.s.{name}"] for name in unseen} == {"unknown"}
    assert heat["c.s.on_a_dashboard"] == heat["c.a.staff"] == "cold"


def test_a_doubt_reaches_only_the_tables_that_it_can_touch(answer):
    assert {each.fqn for each in answer.orphans} == {"c.a.staff", "c.p.unread"}
    assert {row["fqn"] for row in answer.unknown} == {
        "twin.s.half_named_by_a_task",
        *(f"c.s.{name}" for name in UNKNOWN),
    }


def test_a_table_that_belongs_to_another_shares_its_fate_and_adds_to_its_size(scanned, answer):
    graph = scanned[1]

    assert verdicts(graph, f"c.p.__materialization_mat_{SPELT}_read_1") == ("in-use", "breaks")
    assert verdicts(graph, f"c.p.__materialization_mat_{SPELT}_unread_1") == ("orphan", "breaks")
    assert verdicts(graph, f"c.p.event_log_{SPELT}") == ("in-use", "breaks")
    assert verdicts(graph, "c.p.logger_payload") == ("in-use", "breaks")
    assert {each.fqn: each.size_bytes for each in answer.orphans}["c.p.unread"] == 500


def test_unknown_tables_are_ranked_by_cost_and_grouped_by_the_step_that_settles_them(answer):
    first = answer.settle[0]

    assert (answer.unknown[0]["fqn"], answer.unknown[0]["cost"]) == ("c.s.external", 70)
    assert (first.tables, first.cost) == (["c.s.external", "c.s.external_too"], 70)
    assert first.step.endswith('only_through_databricks = ["s3://lake/"]')
    assert sorted(table for each in answer.settle for table in each.tables) == sorted(
        row["fqn"] for row in answer.unknown
    )


def test_the_policy_settles_external_tables_without_a_new_scan(scanned, run, tmp_path):
    policy = tmp_path / "lakegraph.toml"
    policy.write_text('format = 1\n[use]\nonly_through_databricks = ["S3A://lake/"]\n')

    def ask(*command):
        return json.loads(run(*command, "--format", "json", "--data-dir", scanned[0].data_dir).stdout)

    answer = ask("orphans", "--config", policy)

    found = {each["fqn"]: each for each in answer["orphans"]}
    assert found.keys() == {"c.a.staff", "c.p.unread", "c.s.external", "c.s.external_too"}
    assert (found["c.s.external"]["cost"], answer["savings"]) == (70, 70)
    quoted = "Direct reads of its files: the policy says that s3://lake/ is read only through Databricks."
    assert quoted in found["c.s.external"]["evidence"]
    assert ask("impact", "c.s.external", "--config", policy)["verdict"] == "no-use-observed"
    assert ask("impact", "c.s.external")["verdict"] == "unknown"


def test_taking_the_policy_back_leaves_no_trace(scanned):
    store = Store()
    store.extend(scanned[1].store)
    before = set(store)

    state_use(store, Policy(only_through_databricks=frozenset({"s3://lake"})))
    assert Graph(store).values("lg:useStatus")["c.s.external"] == "orphan"
    state_use(store, Policy())

    assert set(store) == before


def test_a_table_from_another_source_is_not_judged_by_databricks_lineage(scanned):
    store = Store()
    store.extend(scanned[1].store)

    with ThreadPoolExecutor(1) as threads, changing(store, "lg:isDescribedBy", threads):
        store.update(
            'DELETE { ?t lg:isDescribedBy ?s } INSERT { ?t lg:isDescribedBy "elsewhere" }'
            ' WHERE { ?t lg:fqn "c.a.staff" ; lg:isDescribedBy ?s }',
            prefixes=PREFIXES,
        )

    assert verdicts(Graph(store), "c.a.staff") == ("unknown", "unknown")
    assert Graph(store).values("lg:whyUnknown")["c.a.staff"] == "no source of this scan shows who reads it"


def test_orphans_can_be_asked_for_by_scope_and_owner(scanned):
    workspace, graph = scanned
    with serving(lambda: current_snapshot(Settings(data_dir=workspace.data_dir))) as url:
        served = httpx.get(f"{url}/api/v1/orphans", params={"scope": "C.p"}, trust_env=False).json()
    anns = orphans(graph.store, owner="Ann@example.com")

    assert ([each["fqn"] for each in served["orphans"]], served["unknown"]) == (["c.p.unread"], [])
    assert ([each.fqn for each in anns.orphans], anns.counts) == (["c.a.staff"], {"in-use": 1, "orphan": 1})
    for mistyped in ({"scope": "c.a.staf"}, {"owner": "anne@example.com"}):
        with pytest.raises(UnknownName, match="Did you mean"):
            orphans(graph.store, **mistyped)


@pytest.fixture
def silent(estate):
    """An estate in which c.s.t is an orphan."""
    estate.table("c.s.t")
    estate.steady_lineage()
    return estate


def settle(workspace):
    """The step for c.s.t, of which neither answer may say that it is unused."""
    graph = workspace.scan(shallow=True)
    assert verdicts(graph, "c.s.t") == ("unknown", "unknown")
    assert graph.values("lg:heat")["c.s.t"] == "unknown"
    return graph.values("lg:settlingStep")["c.s.t"]


def test_the_silent_table_is_an_orphan(silent, workspace):
    assert verdicts(workspace.scan(shallow=True), "c.s.t") == ("orphan", "no-use-observed")


def test_denied_shares_settle_nothing(silent, workspace):
    workspace.faults.deny("unity-catalog/shares")

    assert "GRANT USE SHARE" in settle(workspace)


def demote(estate):
    estate.admin = False
    estate.price("STANDARD", 1)
    estate.usage(1, warehouse_id=estate.warehouse_id)


def shared_view(estate):
    estate.view("d.s.x", ["c.s.t"])
    estate.share("out", objects=["d.s.x"])


def shared_schema(estate):
    estate.view("d.s.x", ["c.s.t"])
    estate.share("out", objects=["d.s"])


def row_filter(estate):
    estate.function("d.s.x", ["c.s.t"])
    estate.table("c.s.filtered", row_filter={"function_name": "d.s.x", "input_column_names": ["id"]})
    estate.lineage("c.s.filtered")


def foreign_key(estate):
    estate.table("c.s.t", primary_key=["id"])
    estate.table("d.s.x", foreign_keys=[(["id"], "c.s.t", ["id"])])
    estate.lineage("d.s.x")


@pytest.mark.scenario
@pytest.mark.parametrize("veil", ["hide", "browse_only"])
@pytest.mark.parametrize("plant", [shared_view, shared_schema, row_filter, foreign_key])
def test_what_needs_it_without_lineage_from_behind_a_veil_leaves_it_unknown(silent, workspace, plant, veil):
    demote(silent)
    silent.grant(silent.me, "USE SHARE", silent.metastore_id)
    plant(silent)
    getattr(silent, veil)("d")

    assert settle(workspace)


def test_a_shared_schema_outside_the_scope_leaves_it_unknown(silent, workspace):
    shared_schema(silent)

    assert workspace.scan("c", shallow=True).values("lg:settlingStep")["c.s.t"].startswith("Scan d.s too")


def test_an_excluded_shared_table_and_a_function_that_is_gone_cloud_nothing(silent, workspace):
    silent.table("d.s.x")
    silent.share("out", objects=["d.s.x"])
    silent.dashboard("d", "D", ["SELECT c.s.gone(1)"])

    assert verdicts(workspace.scan(exclude=["d"], shallow=True), "c.s.t") == ("orphan", "no-use-observed")


def test_an_identity_that_sees_only_its_own_shares_settles_nothing(silent, workspace):
    demote(silent)

    assert "GRANT USE SHARE" in settle(workspace)
    silent.grant(silent.me, "USE SHARE", silent.metastore_id)
    assert verdicts(workspace.scan(shallow=True), "c.s.t") == ("orphan", "no-use-observed")


@pytest.mark.parametrize(("kind", "api"), [("JOB", "/jobs/"), ("DASHBOARD_V3", "lakeview")])
def test_a_consumer_that_could_not_be_listed_clouds_what_it_once_read(silent, workspace, kind, api):
    silent.table("c.s.bystander")
    silent.lineage("c.s.t", days_ago=50, entity=(kind, 7))
    workspace.faults.deny(api)

    assert settle(workspace)
    assert workspace.scan(shallow=True).values("lg:useStatus")["c.s.bystander"] == "orphan"


@pytest.mark.parametrize(("days", "is_whole_in"), [(range(11), 21), ([*range(8), *range(14, 41)], 24)])
def test_lineage_that_begins_late_or_has_a_hole_gives_a_date(estate, workspace, days, is_whole_in):
    estate.table("c.s.t")
    estate.steady_lineage(days)

    assert settle(workspace).startswith(f"Wait until {estate.ago(0.2 - is_whole_in).date()},")


def test_lineage_that_has_stopped_settles_nothing(estate, workspace):
    estate.table("c.s.t")
    estate.steady_lineage(range(5, 41))

    assert settle(workspace).startswith("Check that lineage is being recorded")


def test_a_result_that_arrives_empty_is_no_silence(silent, workspace):
    silent.lineage("c.s.t")
    workspace.faults.lose_rows("system.access.table_lineage")

    assert settle(workspace)


@pytest.mark.scenario
def test_an_outside_engine_is_ruled_out_by_the_audit_log_or_by_grants(silent, workspace):
    silent.external_access = True
    silent.table("c.closed.t")
    silent.grant("trino@example.com", "EXTERNAL USE SCHEMA", "c.s")
    workspace.faults.deny("system.access.audit")

    assert "GRANT SELECT ON TABLE system.access.audit" in settle(workspace)
    [closed] = orphans(workspace.scan(shallow=True).store).orphans
    assert "Outside engines: nobody holds EXTERNAL USE SCHEMA on its schema." in closed.evidence
    workspace.faults.clear()
    silent.audit()
    assert verdicts(workspace.scan(shallow=True), "c.s.t") == ("orphan", "no-use-observed")


def test_without_query_history_lineage_decides_and_a_missing_api_is_silent(silent, workspace):
    workspace.faults.deny("system.query.history")
    workspace.faults.missing("serving-endpoints")

    [orphan] = orphans(workspace.scan(shallow=True).store).orphans

    assert "Reads without lineage: query history is denied, so lineage decides." in orphan.evidence


def test_a_new_table_says_when_it_can_be_judged(silent, workspace):
    silent.table("c.s.t", created_at=silent.millis_ago(10))

    graph = workspace.scan(shallow=True)

    assert verdicts(graph, "c.s.t") == ("too-new", "unknown")
    assert impact(graph.store, "c.s.t").settle[0].startswith(f"Wait until {silent.ago(-21).date()},")
