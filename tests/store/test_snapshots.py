import json
import shutil

import pytest

from lakegraph.building.current import current_snapshot
from lakegraph.model.errors import BadInput, NoSnapshot
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.store.workspaces import WorkspaceStore
from tests.support.scanning import Graph, Workspace


def answering(workspace, **settings):
    return current_snapshot(Settings(data_dir=workspace.data_dir).model_copy(update=settings))


def store_of(workspace):
    return WorkspaceStore.of(workspace.data_dir, workspace.simulator.estate.workspace_id)


def test_a_lost_graph_is_rebuilt_from_records_offline_and_the_same(estate, tmp_path):
    estate.table("c.s.a")
    estate.lineage("c.s.a", "c.s.b", [1, 40], columns=[("id", "id")])
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path)
        before = set(workspace.scan().store)
    shutil.rmtree(store_of(workspace).directory / "snapshots")

    after = set(answering(workspace).open())

    def named(quads):
        return {quad for quad in quads if "_:" not in str(quad)}

    assert named(after) == named(before)
    assert len(after) == len(before)


def test_a_reader_keeps_its_snapshot_while_the_next_is_built(estate, workspace):
    estate.table("c.s.old")
    old = workspace.scan()
    estate.drop("c.s.old")
    estate.table("c.s.new")

    workspace.scan()

    assert old.named("Table") == {"c.s.old"}
    assert Graph(answering(workspace).open()).named("Table") == {"c.s.new"}


@pytest.mark.scenario
def test_retention_keeps_the_files_that_later_scans_inherit(estate, workspace):
    estate.table("a.s.t")
    estate.table("b.s.t")
    workspace.keep_newest(1)
    for scope in ("a", "b", "b"):
        workspace.scan(scope)
    store = store_of(workspace)
    assert len(list((store.directory / "snapshots").iterdir())) == 2
    shutil.rmtree(store.directory / "snapshots")

    assert [scan_id[:6] for scan_id in store.scan_ids()] == ["000003"]
    assert Graph(answering(workspace).open()).named("Table") == {"a.s.t", "b.s.t"}


def test_damaged_records_do_not_stop_the_next_scan_and_their_loss_is_reported(estate, workspace):
    estate.table("a.s.t")
    estate.table("b.s.t")
    workspace.scan()
    for path in store_of(workspace).scans_dir.glob("*/tables-*"):
        path.write_bytes(path.read_bytes()[:20])

    graph = workspace.scan("a")

    assert graph.named("Table") == {"a.s.t"}
    assert "damaged" in graph.coverage("tables", "b.s")["reason"]


def test_a_newer_format_is_refused_and_left_alone(estate, workspace):
    workspace.scan()
    store = store_of(workspace)
    store.pointer.write_text(json.dumps({"format": 99}))

    for attempt in (lambda: answering(workspace), workspace.scan):
        with pytest.raises(BadInput, match=r"format 99.*Upgrade"):
            attempt()

    assert json.loads(store.pointer.read_text()) == {"format": 99}
    assert len(store.scan_ids()) == 1


def test_a_second_scan_at_once_is_refused(workspace):
    with store_of(workspace).writing(), pytest.raises(BadInput, match="Another scan"):
        workspace.scan()


def test_with_several_workspaces_one_must_be_chosen(estate, workspace, monkeypatch):
    estate.table("first.s.t")
    workspace.scan(profile="prod")
    other = Estate(workspace_id=2)
    other.table("second.s.t")
    with Simulator(other) as simulator:
        Workspace(simulator, workspace.data_dir).scan()

    with pytest.raises(NoSnapshot, match=f"--profile prod or DATABRICKS_HOST={simulator.host}"):
        answering(workspace)
    assert Graph(answering(workspace, profile="prod").open()).named("Table") == {"first.s.t"}
    monkeypatch.setenv("DATABRICKS_HOST", simulator.host)
    assert Graph(answering(workspace).open()).named("Table") == {"second.s.t"}
