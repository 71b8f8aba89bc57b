"""What an interrupted scan had described is not described again. tests/faults kills real processes."""

import pytest

from lakegraph.store.workspaces import WorkspaceStore
from tests.scan.test_rescans import build, days_pass, rescan, write  # noqa: F401

pytestmark = pytest.mark.faults


@pytest.fixture
def store(workspace, estate):
    build(estate, "a", "b", "c")
    return WorkspaceStore.of(workspace.data_dir, estate.workspace_id)


def interrupt(*_):
    raise KeyboardInterrupt


def lose_the_build(workspace, **settings):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("lakegraph.building.loading.build_store", interrupt)
        workspace.scan(**settings)


def test_only_what_changed_or_was_torn_off_is_described_again(estate, workspace, store):
    lose_the_build(workspace)
    assert store.scan_ids() == []
    lines = sorted(store.journal_path.read_text().strip().splitlines())
    store.journal_path.write_text("\n".join(lines)[:-9])
    write(estate, "a")
    workspace.scan(shallow=True)

    graph, described = rescan(workspace, rotation_tables=15)

    assert described == {"a", "c"}
    assert graph.values("lg:historyReadAt")["c.s.b"] < graph.query("scan")[0]["clock"]
    assert "1 of them from an interrupted scan" in graph.coverage("delta")["reason"]
    assert not store.journal_path.exists()


def test_a_full_scan_resumes_only_a_full_scan(workspace, store):
    lose_the_build(workspace)
    assert rescan(workspace, full=True)[1] == {"a", "b", "c"}
    lose_the_build(workspace, full=True)
    assert rescan(workspace, full=True)[1] == set()


def test_nothing_is_resumed_a_day_later(workspace, store, days_pass):  # noqa: F811
    lose_the_build(workspace)
    days_pass(1.1)
    assert rescan(workspace)[1] == {"a", "b", "c"}


def test_nothing_is_resumed_by_another_identity(estate, workspace, store):
    lose_the_build(workspace)
    estate.me = estate.user("other@example.com")["userName"]
    assert rescan(workspace)[1] == {"a", "b", "c"}


def test_an_interruption_just_after_the_publish_keeps_the_scan(workspace, store, monkeypatch):
    from lakegraph.store import workspaces

    write_pointer = workspaces.write_versioned
    monkeypatch.setattr(workspaces, "write_versioned", lambda *given: interrupt(write_pointer(*given)))

    with pytest.raises(KeyboardInterrupt):
        workspace.scan()

    manifest = store.manifest(store.current().scan_id)
    assert manifest.files and all((store.scans_dir / file.path).exists() for file in manifest.files)
