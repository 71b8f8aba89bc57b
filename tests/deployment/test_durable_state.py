"""User state in a Delta table, brought back on an empty disk."""

import gzip
import itertools
from datetime import UTC, datetime

import pytest

from lakegraph.model.errors import BadInput, CannotSave
from lakegraph.scan.exclusions import exclusions
from lakegraph.server.state.durable.state import user_state
from lakegraph.settings import Settings, load_settings
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore
from tests.support.scanning import Workspace
from tests.support.served_shop import CUSTOMERS, ORDERS, answer, ended, served, stock
from tests.support.serving import eventually

TABLE = "ops.app.lakegraph_state"
DURABLE = {"state_volume": "/Volumes/ops/app/state", "retry_timeout": 1}


@pytest.fixture(autouse=True)
def _home(estate, workspace, monkeypatch):
    estate.volume("ops.app.state")
    for name, value in workspace.simulator.environment().items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def on_empty_disk(tmp_path):
    numbers = itertools.count()

    def state():
        directory = tmp_path / str(next(numbers))
        return user_state(Settings(data_dir=directory, **DURABLE), WorkspaceStore.of(directory, "1"))

    return state


def put(state, **notes):
    with state.editing("ada") as edit:
        for key, text in notes.items():
            edit.put("note", key, {"text": text} if text else {})


def notes(state):
    return {entry.key: entry.body["text"] for entry in state.entries("note")}


def ready(http):
    eventually(lambda: http.get("/readyz").is_success)
    return http


def test_edits_come_back_in_order_with_their_authors_and_never_as_sql(on_empty_disk, workspace):
    put(state := on_empty_disk(), a="first", b="gone")
    workspace.simulator.restart_warehouse()
    put(state, a="it's \\ ${x} :name 😀\n", b=None)

    assert on_empty_disk().entries("note") == state.entries("note")
    assert notes(state) == {"a": "it's \\ ${x} :name 😀\n"}
    assert not any("first" in statement for statement in workspace.simulator.statements)


def test_a_bulk_edit_takes_a_few_statements_and_counts_only_whole(on_empty_disk, workspace):
    bulk, state = {str(number): "x" * 400 for number in range(5000)}, on_empty_disk()
    workspace.faults.fail("INSERT", after=1)
    with pytest.raises(CannotSave, match=TABLE):
        put(state, **bulk)
    assert notes(state) == notes(on_empty_disk()) == {}

    workspace.faults.clear()
    state, before = on_empty_disk(), len(workspace.simulator.statements)
    put(state, **bulk)

    assert len(workspace.simulator.statements) - before == 3
    assert notes(on_empty_disk()) == bulk


def test_an_edit_whose_answer_was_lost_fails_and_does_not_come_back(on_empty_disk, workspace):
    put(state := on_empty_disk(), a="kept")
    workspace.faults.lose_reply("INSERT", times=2)
    with pytest.raises(CannotSave):
        put(state, a="lost")

    assert notes(state) == notes(on_empty_disk()) == {"a": "kept"}


@pytest.mark.parametrize("fault", ["deny", "fail", "cut_result", "missing"])
def test_a_table_that_cannot_be_read_is_not_an_empty_one(on_empty_disk, workspace, fault):
    put(on_empty_disk(), a="kept")
    getattr(workspace.faults, fault)(f"FROM {TABLE}")

    with pytest.raises(CannotSave, match=f"read {TABLE}"):
        on_empty_disk()


def test_what_was_typed_before_the_table_was_set_goes_to_it(on_empty_disk, tmp_path):
    put(UserState(WorkspaceStore.of(tmp_path / "0", "1")), a="early")

    assert notes(on_empty_disk()) == notes(on_empty_disk()) == {"a": "early"}


@pytest.mark.scenario
def test_a_server_waits_for_its_state_and_reads_lattice_once(estate, workspace, tmp_path):
    stock(estate)
    columns = [
        "fqn string",
        "tags array<string>",
        "note string",
        "created_at timestamp",
        "updated_at timestamp",
    ]
    estate.table(lattice := "lattice.metadata.annotations", columns)
    times = dict.fromkeys(("created_at", "updated_at"), datetime(2025, 3, 1, tzinfo=UTC))
    estate.rows[lattice] = [
        {"fqn": fqn, "tags": ["pii"], "note": "Old", **times} for fqn in (CUSTOMERS, ORDERS, "7", "a.b.gone")
    ]
    workspace.scan("shop")
    with served(workspace, DURABLE) as http:
        answer(ready(http).post("/api/v1/annotations", json={"assets": [ORDERS], "replace": True}))
        eventually(lambda: any(path.endswith("index.json") for path in estate.files))
    files = dict(estate.files)

    workspace.faults.deny("index.json")
    with served(Workspace(workspace.simulator, tmp_path / "empty"), DURABLE, refresh_on_start=True) as http:
        eventually(lambda: "not restored yet" in http.get("/api/v1/annotations").text)
        for path in ("/readyz", "/api/v1/annotations", "/api/v1/settings", "/api/graph"):
            assert http.get(path).status_code == 503, path
        assert http.post("/api/v1/scan-jobs", json={}).status_code == 503
        assert http.get("/healthz").is_success
        assert (estate.files, answer(http.get("/api/v1/scan-jobs"))) == (files, [])
        workspace.faults.clear()

        found = answer(ready(http).get("/api/v1/annotations"))

    assert [(a["asset"], bool(a["iri"])) for a in found] == [
        ("Job:7", True),
        ("a.b.gone", False),
        (CUSTOMERS, True),
    ]
    assert {(a["note"], a["author"], a["updated"]) for a in found} == {
        ("Old", "Lattice", "2025-03-01T00:00:00.000Z")
    }
    assert [s.split()[0] for s in workspace.simulator.statements if "`annotations`" in s] == ["SELECT"]


@pytest.mark.parametrize(
    "name", ["LAKEGRAPH_STATE_SCHEMA", "LAKEGRAPH_STATE_VOLUME", "LATTICE_ANNOTATIONS_SCHEMA"]
)
def test_a_misshapen_setting_says_what_it_should_look_like(monkeypatch, name):
    monkeypatch.setenv(name, "ops.app.state")

    with pytest.raises(BadInput, match=f"{name} .* must look like"):
        load_settings()


@pytest.mark.scenario
def test_a_purge_reaches_the_volume_and_exclusions_outlast_the_disk(estate, workspace, tmp_path):
    estate.table("hr.s.pay", comment="A secret")
    workspace.scan(warehouse=False)

    def copied_secrets():
        files = [content for content in list(estate.files.values()) if content[:2] == b"\x1f\x8b"]
        return sum(b"A secret" in gzip.decompress(content) for content in files)

    with served(workspace, DURABLE) as http:
        eventually(copied_secrets)
        ended(http, answer(ready(http).post("/api/v1/scan-jobs", json={"exclude": ["hr"], "shallow": True})))
        answer(http.post("/api/v1/exclusions/purge", json={"pattern": "hr"}))
        eventually(lambda: not copied_secrets())

    store = WorkspaceStore.of(tmp_path / "new", str(estate.workspace_id))
    user_state(Settings(data_dir=tmp_path / "new", **DURABLE), store)
    assert [each.pattern for each in exclusions(store)] == ["hr"]


@pytest.mark.scenario
def test_a_plan_with_what_a_scan_found_and_a_hold_outlast_the_disk(estate, workspace, tmp_path):
    stock(estate)
    estate.steady_lineage()
    workspace.scan()
    with served(workspace, DURABLE) as http:
        answer(ready(http).post("/api/v1/holds", json={"table": CUSTOMERS, "reason": "Case 7"}))
        answer(http.post("/api/v1/retirements", json={"name": "q1", "tables": [CUSTOMERS, ORDERS]}))
        answer(http.post("/api/v1/retirements/q1/announce"))
        estate.lineage(ORDERS, event_time=estate.clock())
        ended(http, answer(http.post("/api/v1/scan-jobs", json={})))
        before = answer(http.get("/api/v1/retirements/q1"))

    (elsewhere := Workspace(workspace.simulator, tmp_path / "empty")).scan()
    with served(elsewhere, DURABLE) as http:
        after = answer(ready(http).get("/api/v1/retirements/q1"))

    assert [event["action"] for event in after["log"]] == ["planned", "announced", "kept", "blocked"]
    assert [table["state"] for table in after["tables"]] == ["kept", "blocked"]
    assert all(after[name] == before[name] for name in ("tables", "notices", "log"))


@pytest.mark.scenario
def test_imports_and_events_outlast_the_disk_even_before_any_scan(estate, workspace, tmp_path):
    event = {"eventTime": "2026-01-31T09:30:00Z", "job": {"namespace": "airflow", "name": "export"}}
    with served(workspace, DURABLE) as http:
        files = {"board.csv": f"source,target\n{ORDERS},Board pack\n"}
        eventually(lambda: http.get("/api/v1/imports").is_success)
        answer(http.post("/api/v1/imports/edges", json={"files": files}))
        answer(http.post("/api/v1/lineage", json=event))
        eventually(
            lambda: any(b"openlineage-0" in estate.files[p] for p in list(estate.files) if "index" in p)
        )

    with served(Workspace(workspace.simulator, tmp_path / "empty"), DURABLE) as http:
        kept = answer(ready(http).get("/api/v1/imports"))

    assert [(each["name"], each["outside"]) for each in kept] == [("board", 2), ("http-events", 1)]
