"""dbt projects against a scan that is worked by hand, and the public artifacts."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

import lakegraph
from lakegraph.model.errors import BadInput, Conflict
from lakegraph.simulator import Estate, Simulator
from lakegraph.sources.imports.dbt.project import read
from lakegraph.sources.imports.family import redacted
from tests.support.importing import as_files, imported
from tests.support.paths import SHARED_DATA
from tests.support.scanning import Workspace

COLUMNS = ["id int", "price double", "status string", "note string"]
DBT_TASK, NOTEBOOK_TASK = {"dbt_task": {"commands": ["dbt run"]}}, {"notebook_task": {"notebook_path": "/n"}}


def artifact(kind, days_ago=0, adapter="databricks", **body):
    at = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    version = f"https://schemas.getdbt.com/dbt/{kind}/v12.json"
    return json.dumps(
        {"metadata": {"dbt_schema_version": version, "generated_at": at, "adapter_type": adapter}, **body}
    )


def node(name, kind="model", needs=(), **fields):
    common = {"resource_type": kind, "name": name, "database": "c", "schema": "s"}
    common |= {"original_file_path": f"models/{name}.sql", "depends_on": {"nodes": list(needs)}}
    return {f"{kind}.p.{name}": common | fields}


def project(*names, days_ago=0, adapter="databricks", **changes):
    """For each name, the model NAME_mart on the source NAME."""
    nodes, sources = {}, {}
    for name in names:
        sql = f"with t as (select * from `c`.`s`.`{name}`) select id, price from t where status = 'paid'"
        sources |= node(name, "source")
        nodes |= node(
            f"{name}_mart", needs=[f"source.p.{name}"], **{"compiled_code": sql} | changes.get(name, {})
        )
    return artifact("manifest", days_ago, adapter, nodes=nodes, sources=sources)


# Each source, with whether dbt's SQL settles that its column `note` is unused.
CASES = {
    "by_dbt_job": True,
    "by_dbt_client": True,
    "by_the_only_writer_of_a_built_model": True,
    "through_a_temporary_table": True,
    "by_a_legacy_job": False,
    "also_by_another_writer": False,
    "also_into_another_table": False,
    "also_just_read": False,
    "branch_not_compiled": False,
    "with_a_hook": False,
    "with_a_macro_as_its_hook": False,
    "built_in_a_way_of_its_own": False,
    "not_parsed": False,
}
CHANGES = {
    "branch_not_compiled": {
        "raw_code": "select id, price {% if is_incremental() %} where note > '' {% endif %}"
    },
    "with_a_hook": {
        "config": {"post-hook": [{"sql": "insert into log select note from {{ source('a', 'b') }}"}]}
    },
    "with_a_macro_as_its_hook": {"config": {"post-hook": [{"sql": "{{ mend(this) }}"}]}},
    "built_in_a_way_of_its_own": {"config": {"materialized": "insert_by_period"}},
    "by_dbt_job": {"config": {"materialized": "table", "post-hook": [{"sql": "optimize {{ this }}"}]}},
    "not_parsed": {"compiled_code": "select from where"},
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    estate = Estate()
    estate.steady_lineage()
    estate.audit()
    estate.job(1, "dbt", [DBT_TASK])
    estate.job(2, "legacy", [NOTEBOOK_TASK])
    for name in (*CASES, "idle"):
        source, mart = f"c.s.{name}", f"c.s.{name}_mart"
        estate.table(source, COLUMNS)
        estate.table(mart, COLUMNS[:2], comment="From Unity Catalog.")
        pairs = [("id", "id"), ("price", "price")]
        if name == "by_dbt_client":
            estate.statement([source], [mart], columns={source: pairs}, client_application="Databricks dbt")
        else:
            job = 2 if name in ("by_a_legacy_job", "by_the_only_writer_of_a_built_model") else 1
            written = mart + "__dbt_tmp" * (name == "through_a_temporary_table")
            estate.lineage(source, written, entity=("JOB", job), columns=pairs)
        if name != "idle":
            estate.lineage(mart)
    estate.table("c.s.copy", COLUMNS)
    estate.lineage("c.s.also_by_another_writer", "c.s.also_by_another_writer_mart", entity=("JOB", 2))
    estate.lineage("c.s.also_into_another_table", "c.s.copy", entity=("JOB", 1))
    estate.lineage("c.s.also_just_read", entity=("JOB", 1))
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("dbt"))
        workspace.scan()
        yield workspace


@pytest.fixture
def scanned(shop):
    return shop.data_dir


def results(*names, which="build", days_ago=1):
    rows = [{"unique_id": f"model.p.{name}_mart", "status": "success"} for name in names]
    return artifact("run-results", days_ago, results=rows, args={"which": which})


def verdicts(data_dir, column):
    graph = lakegraph.open(data_dir)
    return {name: graph.impact(f"c.s.{name}.{column}").verdict for name in CASES}


@pytest.mark.scenario
def test_a_models_sql_settles_a_column_only_for_the_reader_whose_sql_it_is(scanned):
    built = results("by_the_only_writer_of_a_built_model", "also_by_another_writer")
    files = {"manifest.json": project(*CASES, **CHANGES), "run_results.json": built}
    report, _ = imported(scanned, "dbt", files)

    assert (report.name, report.matched, report.unmatched) == ("p", 2 * len(CASES), [])
    assert verdicts(scanned, "note") == {
        n: "no-use-observed" if yes else "unknown" for n, yes in CASES.items()
    }
    assert verdicts(scanned, "status") == dict.fromkeys(CASES, "breaks") | {"not_parsed": "unknown"}


@pytest.mark.scenario
def test_an_old_manifest_or_a_run_that_only_compiled_or_followed_the_scan_settles_nothing(scanned):
    imported(scanned, "dbt", {"manifest.json": project(*CASES, days_ago=40)})
    assert set(verdicts(scanned, "note").values()) == {"unknown"}
    assert set(verdicts(scanned, "status").values()) == {"breaks"}

    for run in (results("by_a_legacy_job", which="generate"), results("by_a_legacy_job", days_ago=0)):
        imported(scanned, "dbt", {"manifest.json": project(*CASES), "run_results.json": run})
        assert verdicts(scanned, "note")["by_a_legacy_job"] == "unknown"


@pytest.mark.scenario
def test_an_orphan_names_its_model_until_an_exposure_needs_it(shop, scanned, run, tmp_path):
    advice = (
        "dbt builds it: delete the model idle_mart in models/idle_mart.sql, or the next run brings it back."
    )
    _, graph = imported(scanned, "dbt", {"manifest.json": project("idle", idle={"description": "From dbt."})})
    orphans = {each.fqn: each.evidence for each in lakegraph.open(scanned).orphans().orphans}

    assert advice in orphans["c.s.idle_mart"]
    assert not any("dbt" in line for line in orphans["c.s.idle"])
    assert graph.values("lg:comment")["c.s.idle_mart"] == "From Unity Catalog."
    steps = [
        ["plan", "q1", "c.s.idle_mart", "--wait", 0],
        ["announce", "q1"],
        ["script", "q1", "-o", tmp_path],
    ]
    plan, _, script = (run("retire", *step, "--format", "json", env=shop.environment()) for step in steps)
    assert f"c.s.idle_mart: {advice}" in json.loads(plan.stdout)["notes"]
    assert f"c.s.idle_mart: {advice}" in json.loads(script.stdout)["warnings"]

    manifest = json.loads(project("idle")) | {
        "metrics": {"metric.p.sales": {"name": "sales", "depends_on": {"nodes": ["model.p.idle_mart"]}}},
        "exposures": {"exposure.p.pack": {"name": "pack", "depends_on": {"nodes": ["metric.p.sales"]}}},
    }
    _, graph = imported(scanned, "dbt", {"manifest.json": json.dumps(manifest)})
    assert [graph.values("lg:useStatus")[name] for name in ("c.s.idle", "c.s.idle_mart")] == ["in-use"] * 2


@pytest.mark.scenario
def test_a_dev_target_or_another_system_is_not_taken_for_the_scanned_tables(scanned):
    report, graph = imported(
        scanned, "dbt", {"manifest.json": project("idle", idle={"schema": "dbt_ann"})}, "p"
    )
    [unmatched] = report.unmatched
    assert unmatched.name == "c.dbt_ann.idle_mart" and "c.s.idle_mart" in unmatched.reason
    assert "c.s.idle_mart" not in graph.values("lg:dbtNode")
    assert graph.values("lg:useStatus")["c.s.idle_mart"] == "orphan"

    report, _ = imported(scanned, "dbt", {"manifest.json": project("idle", adapter="snowflake")}, "p")
    assert (report.matched, report.outside, report.unmatched) == (0, 2, [])


def records(**files):
    return {each["key"][0]: each for each in read(as_files({f"{n}.json": text for n, text in files.items()}))}


def test_a_table_that_the_sql_names_outright_is_needed_too(tmp_path):
    sql = "select a.id from c.s.orders a join c.other.rates b using (id)"
    _, graph = imported(tmp_path, "dbt", {"manifest.json": project("orders", orders={"compiled_code": sql})})
    assert {needed for model, needed in graph.edges("dependsOn") if model == "c.s.orders_mart"} == {
        "c.s.orders",
        "c.other.rates",
    }


@pytest.mark.parametrize("selected", ["id, address.*", "id, upper(email)", "*, id as key"])
def test_a_table_of_which_some_columns_pass_unseen_has_no_column_edges(selected):
    manifest = project("a", a={"compiled_code": f"select {selected} from c.s.a"})
    [source] = records(manifest=manifest)["model.p.a_mart"]["details"]["inputs"]
    assert "id" in source["needs"] and source["feeds"] == []


@pytest.mark.scenario
def test_tagged_data_is_followed_through_a_model_and_an_exclusion_drops_what_describes_it(workspace, estate):
    estate.table("c.s.a", COLUMNS)
    estate.table("c.s.a_mart", COLUMNS[:2])
    estate.column_tags["c.s.a"] = {"price": {"pii": "true"}, "note": {"pii": "true"}}
    workspace.scan()
    _, graph = imported(
        workspace.data_dir, "dbt", {"manifest.json": project("a", a={"description": "Paid."})}
    )
    assert {pair for pair in graph.edges("reaches") if pair[0] != pair[1]} == {
        ("c.s.a.price", "c.s.a_mart.price")
    }
    assert graph.values("lg:comment")["c.s.a_mart"] == "Paid."

    record = records(manifest=project("a", a={"description": "Paid."}))["model.p.a_mart"]
    assert not re.search("Paid|price", json.dumps(redacted(["c.s.a_mart"], record)))


def test_a_catalog_or_a_run_of_another_target_is_left_out():
    relation = {
        "columns": {"x": {"name": "x"}},
        "metadata": {"database": "c", "schema": "dev", "name": "a_mart"},
    }
    run = json.loads(results("a"))
    run["results"][0]["relation_name"] = "`c`.`dev`.`a_mart`"
    catalog = artifact("catalog", nodes={"model.p.a_mart": relation})
    details = records(manifest=project("a"), catalog=catalog, run_results=json.dumps(run))["model.p.a_mart"][
        "details"
    ]
    assert ([name for name, *_ in details["columns"]], details.get("status")) == (["id", "price"], None)


def test_secrets_in_descriptions_paths_and_tests_are_not_kept():
    manifest = json.loads(project("a", adapter="duckdb"))
    manifest["nodes"]["model.p.a_mart"] |= {
        "description": "From postgres://ann:hunter2@db/x and jdbc:sqlserver://db;password=hunter2",
        "compiled_code": "select 'hunter2' from \"https://host/x.csv?key=hunter2\"",
    }
    test = {"name": "accepted_values", "kwargs": {"values": ["hunter2"], "column_name": "id = 'hunter2'"}}
    manifest["nodes"] |= node("accepted_values_hunter2", "test", ["model.p.a_mart"], test_metadata=test)
    assert "hunter2" not in json.dumps(records(manifest=json.dumps(manifest)))


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"manifest": project("a")[:-40]}, r"manifest.json, line 1, column \d+ is cut short"),
        ({"manifest": "[]"}, "manifest.json is no dbt manifest"),
        ({"catalog": artifact("catalog", nodes={})}, "catalog.json is no dbt manifest"),
        ({"manifest": project("a"), "catalog": "{}"}, "catalog.json is no dbt catalog"),
        ({"manifest": project("a"), "other": project("a")}, "other.json is a second dbt manifest"),
        ({"manifest": project("a").replace("v12", "v8")}, "version 8.*dbt 1.5"),
        ({"manifest": project("a", a={"schema": 5})}, "faulty at nodes.model.p.a_mart.schema"),
        ({"manifest": project()}, "has no model"),
        ({"manifest": artifact("manifest", nodes=node("a", needs=["model.p.a"]))}, "cycle through model.p.a"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(files, said):
    with pytest.raises(BadInput, match=said):
        records(**files)


@pytest.mark.parametrize(("manifest", "catalog"), [("1.12", "1.12"), ("1.12", None), ("v10", None)])
def test_the_public_projects_have_the_edges_of_dbts_own_map_of_children(tmp_path, manifest, catalog):
    if not (folder := SHARED_DATA / "dbt").is_dir():
        pytest.skip(f"the public artifacts are not in {folder}")
    files = {"manifest.json": (folder / f"manifest-{manifest}.json").read_bytes()}
    files |= {"catalog.json": (folder / f"catalog-{catalog}.json").read_bytes()} if catalog else {}
    document = json.loads(files["manifest.json"])
    names = {
        key: each["relation_name"].replace('"', "").replace("`", "")
        for key, each in (document["nodes"] | document["sources"]).items()
        if each["resource_type"] != "test"
    }
    theirs = {(names[a], names[b]) for a in names for b in document["child_map"][a] if b in names}
    report, graph = imported(tmp_path, "dbt", files)

    assert {pair for pair in graph.edges("feedsInto") if pair[0] in names.values()} == theirs
    assert (report.name, report.outside, report.unmatched) == ("jaffle_shop", len(set(names.values())), [])
    whole = (each for each in read(as_files(files)) if each.get("details", {}).get("is_whole"))
    inputs = ((source, each) for each in whole for source in each["details"].get("inputs", ()))
    assert {(".".join(source["table"]), ".".join(each["table"])) for source, each in inputs} == theirs
    if manifest == "1.12":
        listed = json.loads((folder / "catalog-1.12.json").read_bytes())["nodes"]
        selected = {
            names[key]: set(each["columns"])
            for key, each in listed.items()
            if "customers" in key and "model" in key
        }
        for table, columns in selected.items():
            assert {c.rpartition(".")[2] for t, c in graph.edges("hasColumn") if t == table} == columns


@pytest.mark.scenario
def test_the_imported_project_is_the_base_of_a_check(workspace, estate, tmp_path):
    for name in ("c.s.kept", "c.s.not_dbts", "c.last.gone", "c.dev.kept"):
        estate.table(name, ["id int"])
    estate.table("c.s.newer", created_at=round((datetime.now(UTC) + timedelta(hours=1)).timestamp() * 1000))
    estate.steady_lineage()
    estate.lineage("c.last.gone")
    workspace.scan()
    kept = node("kept", compiled_code="select cast(1 as int) as id")
    for name, nodes in (("prod", kept | node("gone", schema="last")), ("dev", node("kept", schema="dev"))):
        imported(workspace.data_dir, "dbt", {"manifest.json": artifact("manifest", nodes=nodes)}, name)
    (changed := tmp_path / "manifest.json").write_text(artifact("manifest", nodes=kept))

    answer = lakegraph.open(workspace.data_dir).check(dbt=changed)
    assert [each.target for each in answer.changes] == ["c.last.gone", "c.s.newer"]
    assert (answer.changes[0].verdict, answer.exit_status) == ("breaks", 1)


@pytest.mark.scenario
def test_another_target_replaces_an_import_only_by_its_name(scanned):
    production = {"manifest.json": project("idle")}
    local = {"manifest.json": project("idle", idle={"schema": "dbt_ann"})}
    imported(scanned, "dbt", production, "p")
    with pytest.raises(Conflict, match=r"builds c\.s\.idle_mart, and this one c\.dbt_ann\.idle_mart"):
        imported(scanned, "dbt", local)
    assert lakegraph.open(scanned).imports()[0].unmatched == []
    assert imported(scanned, "dbt", local, "p")[0].unmatched != []
    imported(scanned, "dbt", production, "p")


def test_a_model_without_a_name_is_refused():
    with pytest.raises(BadInput, match=r"gives model\.p\. no name"):
        list(read(as_files({"manifest.json": artifact("manifest", nodes=node(""))})))


def test_with_no_scan_a_view_has_its_source_and_a_model_that_is_gone_is_noticed(tmp_path):
    view = node("v", needs=["model.p.t"], schema="last", config={"materialized": "view"})
    table = node("t", compiled_code="select cast(1 as int) as id")
    _, graph = imported(tmp_path, "dbt", {"manifest.json": artifact("manifest", nodes=view | table)})
    (changed := tmp_path / "manifest.json").write_text(artifact("manifest", nodes=table))

    figures = {row["figure"]: row["value"] for row in graph.query("estate-figures")}
    assert figures["views_with_sources"] == 1
    changes = lakegraph.open(tmp_path).check(dbt=changed).changes
    assert [(each.target, each.verdict) for each in changes if each.kind == "drop"] == [
        ("c.last.v", "unknown")
    ]
