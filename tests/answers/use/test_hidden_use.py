"""Use that is easy to miss. Calling any of these unused would get something dropped that is needed."""

import subprocess
import sys

import pytest

from lakegraph.answers.cost.of_asset import cost_of
from lakegraph.answers.impact.impact import impact
from lakegraph.answers.use.orphans import orphans
from lakegraph.model.storage_paths import normal_path
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

COLUMNS = ["id bigint", "email string"]
QUARTERS = [60, 151, 242, 333]
IN_USE = """by_child_job by_child_pipeline submitted_runs one_extra_read clone_source behind_empty_list
    behind_path behind_function my-t renamed""".split()
IN_DOUBT = ["under_folder", "browsed"]
COLUMN_CASES = ["behind_hidden_view", "no_column_rows", "old_columns", "also_by_path", "half_parsed"]


def estate_of_cases():
    estate = Estate()
    estate.steady_lineage()
    read = estate.lineage
    for name in (*IN_USE, *COLUMN_CASES, "old_name", "dead", "parent", "live", "quarantine", "unpriced"):
        estate.table(f"c.s.{name}", COLUMNS)
    for name in ("behind_path", "under_folder", "browsed", "also_by_path"):
        estate.table(f"c.s.{name}", COLUMNS, table_type="EXTERNAL", storage_location=f"s3://{name}/t/")
    estate.browse_only("c.s.browsed")
    read("s3://browsed/t")
    read("s3://under_folder")
    read("c.s.old_name")
    read("c.s.`my-t`")

    tasks = [{"run_job_task": {"job_id": 2}}, {"pipeline_task": {"pipeline_id": "p"}}]
    estate.job(1, "Half-yearly", tasks, schedule={"quartz_cron_expression": "0 0 0 1 1,7 ?"})
    estate.job(2, "Child")
    estate.pipeline("p", "Child")
    read("c.s.by_child_job", days_ago=[60, 242], entity=("JOB", 2))
    read("c.s.by_child_pipeline", days_ago=[60, 242], entity=("PIPELINE", "p"))
    for day in QUARTERS:
        read("c.s.submitted_runs", days_ago=day, entity=("JOB", 1000 + day))
    read("c.s.one_extra_read", days_ago=[*QUARTERS, 320])
    # With columns of its own, or it would put each table here in doubt.
    estate.table(
        "c.s.clone", ["shelf string"], table_type="MANAGED_SHALLOW_CLONE", created_at=estate.millis_ago(90)
    )
    read("c.s.clone_source", "c.s.clone", 90)
    estate.view(
        "c.s.stored", table_type="MATERIALIZED_VIEW", view_definition="SELECT * FROM a_temporary_view"
    )
    read("c.s.behind_empty_list", "c.s.stored")
    read("c.s.behind_empty_list", "c.s.dead")
    estate.view("c.s.over_path", view_definition="SELECT * FROM delta.`s3a://behind_path/t`")
    estate.function(
        "c.s.f", routine_dependencies=None, routine_definition="SELECT max(id) FROM behind_function"
    )
    estate.dashboard("d", "D", ["SELECT c.s.f() FROM c.s.clone, c.s.stored, c.s.over_path"])

    estate.view("h.s.v", sources=["c.s.behind_hidden_view", "c.s.no_column_rows"])
    estate.hide("h")
    read("h.s.v")
    read("c.s.behind_hidden_view", columns=[("email", None)], direct_access=False)
    read("c.s.old_columns", days_ago=200, columns=[("id", None)])
    read("c.s.old_columns")
    read("c.s.also_by_path", columns=[("id", None)])
    read("s3://also_by_path/t")
    estate.dashboard("half", "Half", ["SELECT id FROM c.s.half_parsed", "SELEC email FROM c.s.half_parsed ("])

    estate.table("c.hidden.secret")
    estate.hide("c.hidden.secret")
    read("c.hidden.secret")
    estate.table("c.s.parent", primary_key=["id"])
    estate.table("c.s.live", foreign_keys=[(["id"], "c.s.parent", ["id"])], pipeline_id="q")
    read("c.s.live")
    estate.pipeline("q", "Owns a live table")
    read(None, "c.s.quarantine", entity=("PIPELINE", "q"))
    estate.job(3, "Unpriced")
    read(None, "c.s.unpriced", entity=("JOB", 3))
    estate.price("DLT", 2)
    estate.usage(100, sku="DLT", dlt_pipeline_id="q")
    estate.usage(5000, sku="PREVIEW", job_id=3)
    return estate


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    estate = estate_of_cases()
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        workspace.scan("c.s", shallow=True)
        table_id = estate.tables["c.s.old_name"]["table_id"]
        estate.drop("c.s.old_name")
        estate.table("c.s.renamed", table_id=table_id)
        workspace.scan("c.s", shallow=True)
        simulator.faults.deny("lakeflow.jobs")
        return workspace, workspace.scan(shallow=True)


@pytest.mark.parametrize("name", IN_USE + IN_DOUBT)
def test_the_table_is_not_called_unused(scanned, name):
    graph = scanned[1]

    answer = graph.values("lg:useStatus")[f"c.s.{name}"], impact(graph.store, f"c.s.{name}").verdict

    assert answer == (("in-use", "breaks") if name in IN_USE else ("unknown", "unknown"))


@pytest.mark.parametrize("name", COLUMN_CASES)
def test_the_column_is_not_called_unused(scanned, name):
    verdict = impact(scanned[1].store, f"c.s.{name}.email").verdict

    assert verdict == ("breaks" if name == "behind_hidden_view" else "unknown")


def test_a_schema_answers_for_a_table_that_only_lineage_sees(scanned):
    answer = impact(scanned[1].store, "c.hidden")

    assert (answer.verdict, answer.contains) == ("breaks", [])
    assert [reader.reads for reader in answer.readers] == ["c.hidden.secret"]
    assert scanned[1].values("lg:stub")["c.hidden.secret"] == "not-visible"


def test_an_orphan_carries_no_false_zero(scanned):
    found = {each.fqn.removeprefix("c.s."): each for each in orphans(scanned[1].store).orphans}

    assert found.keys() == {"dead", "quarantine", "unpriced"}
    assert (found["unpriced"].cost, found["unpriced"].savings) == (None, None)
    assert (found["quarantine"].cost, found["quarantine"].savings) == (200, 0)
    assert cost_of(scanned[1].store, "c.s.quarantine").savings.stops == []


def test_csv_comes_with_its_gaps(scanned, run):
    for command in (["orphans"], ["impact", "c.s.dead"]):
        assert (
            "system.lakeflow.jobs"
            in run(*command, "--format", "csv", "--data-dir", scanned[0].data_dir).stderr
        )


def test_a_scope_that_was_not_scanned_again_is_a_gap(estate, workspace):
    estate.steady_lineage()
    estate.table("a.s.t")
    estate.table("b.s.t")
    workspace.scan(shallow=True)

    store = workspace.scan("a", shallow=True).store

    assert any(gap.state == "stale" and "such as b.s" in gap.reason for gap in impact(store, "a.s.t").gaps)
    assert any("by an earlier scan" in note for note in impact(store, "b.s.t").notes)
    assert any(note.startswith("Of its table: It was last seen") for note in impact(store, "b.s.t.id").notes)


def test_a_url_keeps_no_fragment_but_a_bucket_key_keeps_its_hash_sign():
    assert normal_path("https://h/x#token=secret") == "https://h/x"
    assert normal_path("s3://b/q1#returns/") == "s3://b/q1#returns"


def test_a_closed_pipe_is_not_a_failed_gate(demo_dir):
    command = [
        sys.executable,
        "-m",
        "lakegraph",
        "sparql",
        "SELECT * { ?s lg:fqn ?o }",
        "--data-dir",
        demo_dir,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        errors = process.stderr.read()

    assert (process.returncode, errors) == (141, b"")
