"""Retirements on the simulator, as days pass and the estate changes."""

from copy import deepcopy
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

import lakegraph
from lakegraph.actions.retire import steps
from lakegraph.actions.retire.notices import notices_to_send
from lakegraph.actions.retire.scripts import scripts
from lakegraph.actions.writeback import drafts
from lakegraph.actions.writeback.publishing import publish
from lakegraph.curation import holds
from lakegraph.model.errors import Conflict, WorkspaceUnreadable
from lakegraph.scan.scoping import ScopeOptions
from lakegraph.settings import Settings
from lakegraph.simulator.wire import millis
from lakegraph.store.user_state import UserState
from tests.support.lives import NIGHTLY
from tests.support.retiring import (
    CHILD,
    CLEAN,
    DEFINITION,
    FILES,
    LEGAL,
    ORDERS,
    RAW,
    REPORT,
    SIDE,
    SPARE,
    execute,
    pass_days,
    reason,
    refs,
    statements,
    states,
    stock,
)

pytestmark = pytest.mark.scenario


@pytest.fixture
def clock():
    with time_machine.travel(datetime.now(UTC)) as clock:
        yield clock


class Retirer:
    """Ann, at work on the plan q1."""

    def __init__(self, workspace):
        self.workspace, simulator = workspace, workspace.simulator
        self.credentials = {"host": simulator.host, "token": simulator.token}
        self.credentials["warehouse_id"] = simulator.warehouse_id
        self.settings = Settings(data_dir=workspace.data_dir, writeback=True)

    @property
    def planner(self):
        snapshot = lakegraph.open(self.workspace.data_dir).scans.view().premises()
        return steps.Planner(snapshot, UserState.beside(snapshot), "ann")

    def scan(self, *scopes, **options):
        self.workspace.scan(*scopes, **options)
        steps.note_scan(self.planner)

    def do(self, step, *arguments, **options):
        return step(self.planner, "q1", *arguments, **options).as_json()

    def status(self):
        return self.do(steps.Planner.status)

    def scripts(self):
        return scripts(self.planner, "q1", self.credentials, self.settings)

    def drafts(self):
        editor = self.planner.editor
        return {(d.asset, d.after) for d in drafts.drafts(editor.store, editor.state.entries(drafts.KIND))}

    def publish(self):
        publish(self.planner.editor, None, self.credentials, self.settings)


@pytest.fixture
def ann(estate, workspace, clock):
    stock(estate)
    return Retirer(workspace)


def what_undoing_restores(estate):
    def facts(fqn):
        table = estate.tables[fqn]
        names = ["owner", "comment", "view_definition", "table_constraints"] + ["table_id"] * (fqn != REPORT)
        columns = [(c["name"], c["type_text"], c.get("comment")) for c in table["columns"]]
        return (
            [table.get(name) or None for name in names],
            columns,
            estate.tags.get(fqn),
            estate.grants.get(fqn),
        )

    return deepcopy({fqn: facts(fqn) for fqn in (RAW, CLEAN, REPORT, SIDE, FILES, CHILD)})


def test_a_whole_retirement_through_the_scripts_and_their_undoing(estate, workspace, clock, ann):
    going = [RAW, CLEAN, REPORT, SIDE, FILES]
    ann.scan()
    holds.keep(ann.planner.editor, LEGAL, "Case 7")
    plan = ann.do(steps.plan, [*going, LEGAL, ORDERS])
    assert states(plan) == dict.fromkeys(going, "waiting") | {
        FILES: "blocked",
        ORDERS: "blocked",
        LEGAL: "kept",
    }
    assert "In use by analyst@example.com" in reason(plan, ORDERS)
    assert (plan["savings"], refs(plan["jobs_to_stop"]), refs(plan["jobs_to_edit"])) == (
        30,
        ["job:1"],
        ["job:2"],
    )

    assert states(ann.do(steps.accept, [FILES], "The bucket's log shows no reader."))[FILES] == "waiting"
    ann.do(steps.announce)
    assert {notice.owner: notice.tables for notice in notices_to_send(ann.planner.state)} == {
        "ann@example.com": [CLEAN, FILES, RAW, SIDE],
        "bo@example.com": [REPORT],
    }
    assert ann.drafts() == {(fqn, "deprecated") for fqn in going}
    ann.publish()
    assert estate.tags[RAW] == {"team": "red", "system.certification_status": "deprecated"}
    with pytest.raises(Conflict, match="The wait ends on"):
        ann.scripts()

    pass_days(estate, clock, 15)
    assert "after the last scan" in reason(ann.status(), SIDE)
    estate.lineage(REPORT, days_ago=13, created_by="bo@example.com")
    ann.scan()
    plan = ann.status()
    assert [states(plan)[fqn] for fqn in going] == ["blocked", "blocked", "blocked", "clear", "clear"]
    assert "Read since the notice by bo@example.com" in reason(plan, REPORT)
    plan = ann.do(steps.clear, [REPORT], "Bo only took a look.")
    assert [states(plan)[fqn] for fqn in going] == ["clear"] * 5

    before, made = what_undoing_restores(estate), ann.scripts()
    assert [each.strip() for each in statements(made.drop_sql)] == [
        "DROP TABLE `old`.`s`.`files`",
        "DROP VIEW `old`.`s`.`report`",
        "DROP TABLE `old`.`s`.`clean`",
        "DROP TABLE `old`.`s`.`raw`",
        "DROP TABLE `old`.`s`.`side`",
    ]
    assert made.undo_by == str(datetime.now(UTC).date() + timedelta(days=6)) and made.undo_by in made.undo_sql
    assert made.drop_sql.count("Its files stay") == 1 and made.drop_sql.count("Its files are deleted") == 3
    assert DEFINITION in made.undo_sql and not any("grants" in warning for warning in made.warnings)
    assert not any(b"hush" in path.read_bytes() for path in workspace.data_dir.rglob("user.sqlite*"))
    execute(workspace.simulator, made.drop_sql)
    assert estate.tables.keys().isdisjoint(going) and not estate.tables[CHILD]["table_constraints"]
    ann.scan()
    # Most of this small estate went, which a scan takes for a lost grant.
    assert "--accept-loss" in reason(ann.status(), RAW)
    ann.scan(scope_options=ScopeOptions(accepts_loss=True))
    plan = ann.status()
    assert [states(plan)[fqn] for fqn in going] == ["dropped"] * 5
    assert (refs(plan["still_running"]), plan["spend"]["is_final"]) == (["job:1"], False)

    execute(workspace.simulator, made.undo_sql)
    assert what_undoing_restores(estate) == before
    ann.scan()
    plan = ann.status()
    assert [states(plan)[fqn] for fqn in going] == ["blocked"] * 5
    assert reason(plan, RAW).startswith("It came back: it was restored.")
    assert [(e["author"], e["action"]) for e in plan["log"][:3]] == [
        ("ann", "planned"),
        ("ann", "accepted"),
        ("ann", "announced"),
    ]


def test_the_spend_falls_once_the_writer_is_stopped(estate, workspace, clock, ann):
    ann.scan(window_days=15)
    # Both bills are of the last 10 days, so a window of 15 days counts them twice in 30.
    assert ann.do(steps.plan, [RAW, CLEAN, REPORT, SIDE], wait_days=0)["savings"] == 60
    ann.do(steps.announce)
    execute(workspace.simulator, ann.scripts().drop_sql)
    estate.drop("job:1")
    ann.scan()
    pass_days(estate, clock, 32, with_old_tables=False)
    estate.table(SIDE, table_id="another", created_at=millis(estate.clock()))
    ann.scan()

    plan = ann.status()
    assert states(plan) == {RAW: "dropped", CLEAN: "dropped", REPORT: "dropped", SIDE: "blocked"}
    assert "a new table has its name" in reason(plan, SIDE)
    assert [plan["spend"][name] for name in ("before", "after", "is_final")] == [60, 0, True]
    assert (plan["still_running"], plan["jobs_to_stop"], plan["savings"]) == ([], [], 0)


def test_a_table_is_followed_by_its_id_and_never_by_its_name(estate, clock, ann):
    ann.scan()
    ann.do(steps.plan, [SPARE, LEGAL, CHILD, REPORT], wait_days=0)
    holds.keep(ann.planner.editor, CHILD, "Case 8")
    assert states(ann.do(steps.announce))[LEGAL] == "clear"
    estate.rename(SPARE, "old.t.renamed")
    estate.rename(CHILD, "old.t.child")
    estate.drop(LEGAL)
    estate.table(LEGAL)
    with pytest.raises(Conflict, match="has passed to a different table"):
        ann.scripts()

    ann.scan()
    plan = ann.status()
    assert states(plan) == {
        "old.t.renamed": "clear",
        "old.t.child": "kept",
        LEGAL: "blocked",
        REPORT: "clear",
    }
    assert "passed to a different table" in reason(plan, LEGAL)
    del estate.tables[REPORT]["view_definition"]
    with pytest.raises(WorkspaceUnreadable, match="its definition is hidden"):
        ann.scripts()
    assert "not been announced" in reason(ann.do(steps.plan, [LEGAL]), LEGAL)

    ann.scan(exclude=["old.t"])
    assert states(ann.status())["old.t.renamed"] == "blocked"
    clock.shift(timedelta(hours=25))
    assert states(ann.status())[REPORT] != "clear"


def test_a_table_rebuilt_each_night_stays_one_table(estate, clock, ann):
    def rebuild():
        estate.drop(SIDE)
        estate.table(SIDE, created_at=estate.millis_ago(1))

    estate.lineage(None, SIDE, range(11, 41), ("JOB", 2))
    rebuild()
    ann.scan()
    ann.do(steps.plan, [SIDE], wait_days=2)
    ann.do(steps.announce)
    pass_days(estate, clock, 3)
    rebuild()
    ann.scan()

    assert f"WITH ID '{estate.tables[SIDE]['table_id']}'" in ann.scripts().undo_sql
    clock.shift(timedelta(hours=25))
    assert reason(ann.status(), SIDE) == "The last scan is over 24 hours old. Scan again."


def test_clearing_and_accepting_cover_only_what_the_person_saw(estate, clock, ann):
    ann.scan()
    ann.do(steps.plan, [SPARE, LEGAL, FILES, CHILD], wait_days=2)
    ann.do(steps.accept, [FILES], "Nobody reads the bucket.")
    ann.do(steps.announce)
    # Lineage lags: its last event is from before the end of the wait.
    pass_days(estate, clock, 2)
    clock.shift(timedelta(minutes=1))
    for table in (SPARE, LEGAL):
        estate.lineage(table, days_ago=1)
    estate.lineage(CHILD, days_ago=1, entity=("JOB", 2))
    estate.share("partners", [LEGAL, FILES])
    ann.scan()

    plan = ann.do(steps.clear, [SPARE, LEGAL], "Only a look.")
    assert states(plan) == {SPARE: "waiting", LEGAL: "blocked", FILES: "blocked", CHILD: "blocked"}
    assert reason(plan, SPARE).startswith("Lineage ends on")
    assert all("partners" in reason(plan, table) for table in (LEGAL, FILES))
    with pytest.raises(Conflict, match="scheduled or reads it regularly"):
        ann.do(steps.clear, [CHILD], "Only a look.")

    pass_days(estate, clock, 1)
    estate.lineage(SPARE, days_ago=0.5)
    estate.job(2, "Orders", schedule=NIGHTLY | {"pause_status": "PAUSED"})
    ann.scan()
    assert states(ann.do(steps.clear, [CHILD], "The job is paused."))[CHILD] == "clear"
    assert reason(ann.status(), SPARE).startswith("Read since the notice by analyst@example.com")


def test_a_persons_copy_into_another_orphan_is_a_read(estate, ann):
    ann.scan()
    ann.do(steps.plan, [SPARE, LEGAL], wait_days=0)
    ann.do(steps.announce)
    estate.lineage(SPARE, LEGAL, event_time=estate.clock())
    ann.scan()

    assert SPARE in [orphan.fqn for orphan in lakegraph.open(ann.workspace.data_dir).orphans().orphans]
    assert reason(ann.status(), SPARE).startswith("Read since the notice by analyst@example.com")


def test_cancelling_takes_the_tags_back(estate, ann):
    estate.tags[SPARE] = {"system.certification_status": "certified"}
    ann.scan()
    ann.do(steps.plan, [SPARE], wait_days=0)
    ann.do(steps.announce)
    ann.publish()
    ann.do(steps.plan, [LEGAL])
    assert len(ann.do(steps.announce)["notices"]) == 2

    assert set(states(ann.do(steps.cancel)).values()) == {"blocked"}
    assert ann.drafts() == {(SPARE, "certified")}
    assert notices_to_send(ann.planner.state) == []
    with pytest.raises(Conflict, match="was cancelled"):
        ann.scripts()


def test_a_hold_covers_the_backup_that_a_swap_leaves(estate, ann):
    ann.scan()
    holds.keep(ann.planner.editor, LEGAL, "Case 7")
    estate.rename(LEGAL, f"{LEGAL}_old")
    estate.table(LEGAL, created_at=millis(estate.clock()))
    ann.scan()

    assert states(ann.do(steps.plan, [f"{LEGAL}_old"])) == {f"{LEGAL}_old": "kept"}


def test_a_view_whose_grants_are_not_all_seen_has_a_warning(estate, ann):
    estate.admin = False
    ann.scan()
    ann.do(steps.plan, [REPORT], wait_days=0)
    ann.do(steps.accept, [REPORT], "It is in no share.")
    ann.do(steps.announce)

    [warning] = ann.scripts().warnings
    assert warning.startswith(f"{REPORT}: The scan did not see all its grants")


def test_a_table_that_takes_the_name_of_another_planned_one_keeps_its_own_notice(estate, ann):
    ann.scan()
    ann.do(steps.plan, [SPARE], wait_days=0)
    ann.do(steps.announce)
    ann.do(steps.plan, [LEGAL])
    estate.drop(LEGAL)
    estate.rename(SPARE, LEGAL)
    estate.lineage(LEGAL, SIDE, event_time=estate.clock())
    ann.scan()

    tables = ann.status()["tables"]
    assert [table["state"] for table in tables] == ["blocked"] * 2
    assert any(table["reason"].startswith("Read since the notice") for table in tables)
