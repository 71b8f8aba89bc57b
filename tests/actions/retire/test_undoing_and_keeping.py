"""What the scripts promise of undoing, and what a hold does to a plan, on one scan."""

import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

import lakegraph
from lakegraph.actions.retire import keeping, steps
from lakegraph.actions.retire.notices import notices_to_send
from lakegraph.actions.retire.scripts import scripts
from lakegraph.actions.writeback import drafts
from lakegraph.actions.writeback.restoring import reversals
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.store.user_state import UserState
from tests.support.importing import imported
from tests.support.retiring import reason, states
from tests.support.scanning import Workspace

PLAIN, LONG, NONE, FILES, VIEW = "c.s.t", "long.s.t", "long.none.t", "long.s.files", "c.s.v"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    estate = Estate()
    estate.catalog("long", custom_max_retention_hours=500)
    estate.schema("long.none", custom_max_retention_hours=0)
    for name in (PLAIN, LONG, NONE):
        estate.table(name)
    estate.table(FILES, table_type="EXTERNAL", storage_location="s3://lake/files")
    estate.table("c.s.mv", table_type="MATERIALIZED_VIEW", primary_key=["id"])
    keyed = estate.table("c.s.keyed", ["id bigint", "at timestamp"], primary_key=["id", "at"])
    keyed["table_constraints"][0]["primary_key_constraint"] |= {
        "name": "p`k",
        "rely": True,
        "timeseries_columns": ["at"],
    }
    estate.view(
        VIEW,
        ["c.s.keyed"],
        ["id bigint"],
        view_definition="SELECT id FROM c.s.keyed",
        column_tags={"id": {"pii": "it's"}},
        properties={"view.schemaMode": "EVOLUTION"},
    )
    estate.steady_lineage()
    with Simulator(estate) as simulator:
        (workspace := Workspace(simulator, tmp_path_factory.mktemp("data"))).scan()
        yield estate, workspace, {"host": simulator.host, "token": simulator.token}


@pytest.fixture
def planner(site, tmp_path):
    """Gives a planner with the edits so far."""
    shutil.copytree(site[1].data_dir, tmp_path, dirs_exist_ok=True)

    def planner(author="ann"):
        snapshot = lakegraph.open(tmp_path).scans.view().premises()
        return steps.Planner(snapshot, UserState.beside(snapshot), author)

    return planner


def reversal(site, name):
    estate, _, credentials = site
    [step], keys = reversals(credentials, Settings(), {name: estate.tables[name]["table_id"]}, ())
    return step, keys


def scripted(site, planner, *tables):
    steps.plan(planner(), "q1", tables, wait_days=0)
    steps.announce(planner(), "q1")
    return scripts(planner(), "q1", site[2], Settings())


@pytest.mark.parametrize(("name", "days"), [(PLAIN, 7), (LONG, 20), (FILES, 7), (NONE, 0), ("c.s.mv", 0)])
def test_the_recovery_period_is_the_schemas_or_else_the_catalogs(site, name, days):
    step, _ = reversal(site, name)
    assert (step.days, step.caveat is None) == (days, days > 0)


def test_no_day_is_promised_if_a_table_cannot_be_undropped(site, planner):
    today = datetime.now(UTC).date()
    assert scripted(site, planner, LONG).undo_by == str(today + timedelta(days=19))
    assert scripted(site, planner, PLAIN).undo_by == str(today + timedelta(days=6))

    made = scripted(site, planner, NONE)
    assert made.undo_by is None and "last day" not in made.drop_sql + made.undo_sql
    assert [warning.partition(". ")[0] for warning in made.warnings] == [
        f"{NONE}: Its schema or catalog reports a recovery period of 0"
    ]


def test_a_materialized_view_has_its_own_words_and_keeps_its_keys(site):
    step, keys = reversal(site, "c.s.mv")
    assert step.drop == "DROP MATERIALIZED VIEW `c`.`s`.`mv`"
    assert step.undo == [f"UNDROP MATERIALIZED VIEW WITH ID '{site[0].tables['c.s.mv']['table_id']}'"]
    assert keys == []


def test_a_key_is_restored_with_its_options(site):
    assert reversal(site, "c.s.keyed")[1] == [
        "ALTER TABLE `c`.`s`.`keyed` ADD CONSTRAINT `p``k` PRIMARY KEY (`id`, `at` TIMESERIES) RELY"
    ]


def test_a_view_is_restored_with_its_schema_mode_and_the_tags_of_its_columns(site):
    assert reversal(site, VIEW)[0].undo[2:4] == [
        "CREATE VIEW `c`.`s`.`v` WITH SCHEMA EVOLUTION AS\nSELECT id FROM c.s.keyed\n",
        "ALTER TABLE `c`.`s`.`v` ALTER COLUMN `id` SET TAGS ('pii' = 'it\\'s')",
    ]


def test_a_hold_takes_back_the_notice_and_the_tag(site, planner, run, tmp_path):
    scripted(site, planner, PLAIN, LONG)

    _, [warning] = keeping.keep(planner("bo").editor, PLAIN, "Case 7")
    assert warning.startswith("It is in the drop.sql of q1")
    assert (
        f"Do not run the drop.sql that was written: {PLAIN} may no longer go." in planner().status("q1").notes
    )
    assert [entry.body["subject"]["name"] for entry in planner().state.entries(drafts.KIND)] == [LONG]

    keeping.release(planner("cy").editor, PLAIN)
    plan = planner().status("q1").as_json()
    assert states(plan) == {PLAIN: "waiting", LONG: "clear"} and "not been announced" in reason(plan, PLAIN)
    assert [(e["author"], e["action"]) for e in plan["log"][-2:]] == [("bo", "kept"), ("cy", "released")]
    log = run("retire", "holds", "--log", "--format", "csv", "--data-dir", tmp_path).stdout
    assert log.splitlines()[-1].endswith(f",cy,released,The hold of bo on {PLAIN}: Case 7")
    steps.announce(planner(), "q1")
    assert [notice.tables for notice in notices_to_send(planner().state)] == [[PLAIN]]


def test_a_plan_outlives_a_kill_in_the_middle_of_a_step(planner):
    steps.plan(planner(), "q1", [PLAIN], wait_days=0)
    steps.announce(planner(), "q1")
    before = planner().status("q1").as_json()
    script = """if True:
        import os, pathlib, sys
        from lakegraph.store.user_state import UserState
        from lakegraph.store.workspaces import WorkspaceStore
        with UserState(WorkspaceStore(pathlib.Path(sys.argv[1]))).editing("x") as edit:
            for entry in edit.entries("retirement-table"):
                edit.remove(entry.kind, entry.key)
            edit.put("retirement-log", "q1/spills to disk", {"action": "x", "detail": "x" * 9_000_000})
            os.kill(os.getpid(), 9)"""
    killed = subprocess.run([sys.executable, "-c", script, planner().state.path.parent])

    assert killed.returncode == -signal.SIGKILL
    assert planner().status("q1").as_json() == before and states(before) == {PLAIN: "clear"}


def test_an_import_blocks_a_table_that_was_clear_until_it_is_removed(site, planner, tmp_path):
    scripted(site, planner, PLAIN, LONG)
    imported(tmp_path, "edges", {"board.csv": f"source,target\n{PLAIN},Board pack\n"})

    plan = planner().status("q1").as_json()
    assert states(plan) == {PLAIN: "blocked", LONG: "clear"} and "Board pack" in reason(plan, PLAIN)
    lakegraph.remove_import("board", data_dir=tmp_path)
    assert states(planner().status("q1").as_json())[PLAIN] != "blocked"
