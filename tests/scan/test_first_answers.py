"""A first scan of many tables publishes all else before it describes them."""

import re
from contextlib import closing
from datetime import UTC, datetime

import pytest

import lakegraph
from lakegraph.scan import run
from lakegraph.server.state.notifying import notify
from lakegraph.settings import Settings
from lakegraph.sources.databricks.client.connection import connect
from lakegraph.sources.databricks.delta import descriptions
from lakegraph.sources.failure import Failure
from lakegraph.store.workspaces import WorkspaceStore
from tests.scan.test_kept_days import at
from tests.support.importing import imported
from tests.support.scanning import Graph, Workspace, plain_triples

pytestmark = pytest.mark.scenario

CHEAP, COSTLY, UNUSED, OTHER = (f"c.s.{name}" for name in ("cheap", "costly", "unused", "other"))


@pytest.fixture
def store(estate, workspace, monkeypatch):
    monkeypatch.setattr(descriptions, "WORTH_DEFERRING", 3)
    estate.steady_lineage()
    estate.price("JOBS", 1)
    for name in (CHEAP, COSTLY, UNUSED, OTHER):
        estate.table(name)
        estate.detail(name, size_bytes=100)
    for job, (name, quantity) in enumerate([(CHEAP, 1), (COSTLY, 50)], 1):
        estate.job(job, f"load {job}")
        estate.lineage(None, name, 2, ("JOB", job))
        estate.usage(quantity, 2, "JOBS", job_id=str(job))
    for name in (CHEAP, COSTLY, OTHER):
        estate.lineage(name, days_ago=1)
    return WorkspaceStore.of(workspace.data_dir, estate.workspace_id)


def described(workspace):
    found = (re.fullmatch("DESCRIBE DETAIL (.*)", sql) for sql in workspace.simulator.statements)
    return [each[1].replace("`", "") for each in found if each]


def test_answers_come_first_and_then_the_unused_and_the_costly(
    estate, workspace, store, monkeypatch, tmp_path
):
    seen = []

    def published(self, early):
        answers, graph = lakegraph.open(workspace.data_dir), Graph(early.snapshot.open())
        seen.append((described(workspace), answers.impact(UNUSED).verdict, graph.values("lg:sizeBytes")))
        assert "still to be described" in graph.coverage("delta")["reason"]
        assert b"could not be evaluated withholds its points" in answers.overviews().summary().json
        assert set(graph.values("lg:allocatedCost")) == {CHEAP, COSTLY}

    monkeypatch.setattr(run.Progress, "published", published)
    estate.statement = lambda *reads, **row: None  # Or one scan would see the statements of the other.
    with at(datetime.now(UTC)):
        in_two = workspace.scan(concurrency=1)
        assert seen == [([], "no-use-observed", {})]
        assert described(workspace) == [UNUSED, COSTLY, CHEAP, OTHER]
        assert store.scan_ids() == [in_two.manifest.scan_id]
        monkeypatch.setattr(descriptions, "WORTH_DEFERRING", 5)
        in_one = Workspace(workspace.simulator, tmp_path / "in-one").scan()

    differing = plain_triples(in_two) ^ plain_triples(in_one)
    assert {each for each in differing if not re.search(r"00000[12]-", str(each))} == set()
    assert len(seen) == 1


def test_an_interruption_leaves_the_early_answers_and_nothing_excluded(workspace, store, monkeypatch):
    def interrupt(self, early):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run.Progress, "published", interrupt)
        workspace.scan(exclude=["other"])

    assert lakegraph.open(workspace.data_dir).impact(UNUSED).verdict == "no-use-observed"
    named = {store.scans_dir / file.path for file in store.latest_manifest().files}
    assert set(store.scans_dir.glob("*/*.gz")) == named
    assert set(workspace.scan().values("lg:sizeBytes")) == {CHEAP, COSTLY, UNUSED}
    monkeypatch.setattr(run.Progress, "published", interrupt)
    workspace.scan(full=True)  # The last scan has descriptions, and so goes on answering.


def test_early_answers_guess_no_base_of_a_clone_and_tell_nobody(
    estate, workspace, store, monkeypatch, tmp_path
):
    # Lineage missed the cloning, and saw an insert just after it.
    estate.shallow_clone("c.s.clone", UNUSED, created_at=estate.millis_ago(20))
    estate.lineage(OTHER, "c.s.clone", 19.99)
    estate.lineage("c.s.clone", days_ago=1)
    (policy := tmp_path / "lakegraph.toml").write_text('format = 1\n[[notify]]\nurl_env = "HOOK"\n')
    settings, verdicts = Settings(data_dir=workspace.data_dir, config=policy), []

    def published(self, early):
        verdicts.append(lakegraph.open(workspace.data_dir).impact(UNUSED).verdict)
        assert notify(settings, store) == []

    monkeypatch.setattr(run.Progress, "published", published)
    workspace.scan()

    assert [*verdicts, lakegraph.open(workspace.data_dir).impact(UNUSED).verdict] == ["unknown", "breaks"]
    # The first half is deleted by now, and no change went untold with it.
    assert notify(settings, store, dry_run=True) == []


def test_a_first_half_takes_earlier_imports_over_for_good(workspace, store, monkeypatch):
    def interrupt(self, early):
        raise KeyboardInterrupt

    imported(workspace.data_dir, "edges", {"board.csv": f"source,target\n{UNUSED},Board pack\n"})
    monkeypatch.setattr(run.Progress, "published", interrupt)
    with pytest.raises(KeyboardInterrupt):
        workspace.scan()

    assert lakegraph.open(workspace.data_dir).impact(UNUSED).verdict == "breaks"
    # Or the first scan of another workspace would take them too.
    assert not WorkspaceStore.of_imports(workspace.data_dir).pointer.exists()


def test_a_session_that_failed_to_open_does_not_cost_the_second_half(workspace):
    simulator = workspace.simulator
    credentials = {"host": simulator.host, "token": simulator.token, "warehouse_id": simulator.warehouse_id}
    with closing(connect(credentials, Settings(data_dir=workspace.data_dir)).warehouse) as warehouse:
        next(busy := warehouse.rows("SELECT 1 AS n"))
        workspace.faults.deny("/sql/1.0/warehouses", times=1)
        with pytest.raises(Failure):
            warehouse.run("SELECT 2")
        assert list(busy) == []
        warehouse.close()

        assert list(warehouse.rows("SELECT 3 AS n")) == [{"n": 3}]
