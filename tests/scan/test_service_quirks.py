"""Results that lose rows, warehouses that refuse tags, and hosts that serve several workspaces."""

from contextlib import closing

import pytest

from lakegraph.model.errors import WorkspaceUnreadable
from lakegraph.scan import run
from lakegraph.settings import Settings
from lakegraph.sources.databricks.client.connection import connect
from lakegraph.sources.databricks.client.credentials import configured_credentials
from lakegraph.store.scope import Scope

pytestmark = pytest.mark.faults


@pytest.fixture(autouse=True)
def _tables(estate):
    estate.steady_lineage()
    for name in ("a", "b", "read"):
        estate.table(f"c.s.{name}", tags={"team": name}, size_bytes=7)
    estate.lineage("c.s.read", days_ago=2)


def credentials(workspace, query=""):
    simulator = workspace.simulator
    return {"host": simulator.host + query, "token": simulator.token, "warehouse_id": simulator.warehouse_id}


def test_a_result_that_loses_rows_fails_its_source_and_an_empty_one_does_not(workspace):
    workspace.faults.lose_rows("system.access.table_lineage")
    workspace.faults.lose_rows("information_schema.table_tags", keep=2)
    workspace.faults.lose_rows("DESCRIBE DETAIL c.s.a")

    graph = workspace.scan()

    states = {source: graph.coverage(source)["state"] for source in ("table_lineage", "table_use")}
    assert states == {"table_lineage": "failed", "table_use": "failed"}
    assert "no rows, not even its count" in graph.coverage("table_use")["reason"]
    assert graph.values("lg:useStatus")["c.s.read"] == "unknown"
    assert graph.coverage("table_tags")["state"] == "failed"
    assert "sent 2 rows of a result of 3" in graph.coverage("table_tags")["reason"]
    assert graph.coverage("column_tags")["state"] == "complete"
    assert sum("information_schema.column_tags" in sql for sql in workspace.simulator.statements) == 1
    assert graph.coverage("delta")["state"] == "partial"
    assert ("c.s.a", "unread") in graph.gaps()
    assert graph.values("lg:sizeBytes") == {"c.s.b": 7, "c.s.read": 7}


def test_a_warehouse_that_refuses_tags_gets_marked_statements(estate, workspace):
    workspace.faults.refuse_query_tags()

    graph = workspace.scan()

    assert graph.incomplete() == {}
    history = estate.system["query.history"].rows
    assert sum("DESCRIBE DETAIL" in row["statement_text"] for row in history) == 3
    assert {(row["statement_text"][:16], row["query_tags"]) for row in history} == {
        ("/* lakegraph */ ", None)
    }


def test_marked_statements_are_not_taken_for_use(estate, workspace):
    workspace.faults.refuse_query_tags()
    workspace.scan()
    assert "c.s.a" in {
        row.get("source_table_full_name") for row in estate.system["access.table_lineage"].rows
    }
    estate.statement(["c.s.b"], days_ago=0.01, executed_by=estate.me)

    graph = workspace.scan()

    read = graph.select("SELECT ?fqn { ?table lg:hasReader|lg:hasDoubtfulReader ?reader ; lg:fqn ?fqn }")
    assert read & {"c.s.a", "c.s.b", "c.s.read"} == {"c.s.b", "c.s.read"}


def test_a_write_that_is_refused_for_its_tags_is_made_once(estate, workspace):
    workspace.faults.refuse_query_tags()

    with closing(connect(credentials(workspace), Settings()).warehouse) as warehouse:
        warehouse.run("COMMENT ON TABLE c.s.a IS 'Orders'")

    assert estate.tables["c.s.a"]["comment"] == "Orders"
    assert [
        (row["statement_type"], row["statement_text"]) for row in estate.system["query.history"].rows
    ] == [("COMMENT", "/* lakegraph */ COMMENT ON TABLE c.s.a IS 'Orders'")]


@pytest.mark.parametrize("is_pasted", [True, False])
def test_a_shared_host_is_told_the_workspace(estate, workspace, is_pasted):
    workspace.simulator.is_shared_host = True
    given = credentials(workspace, f"/explore/data?o={estate.workspace_id}#top" if is_pasted else "")
    given["workspace_id"] = "99" if is_pasted else estate.workspace_id

    manifest = run.scan(
        given, Settings(data_dir=workspace.data_dir), Scope.parse([]), run.Progress()
    ).manifest

    assert {row.state for row in manifest.coverage} == {"complete"}
    assert manifest.identity.host == workspace.simulator.host


def test_a_missing_or_wrong_workspace_is_refused(workspace):
    with pytest.raises(WorkspaceUnreadable, match="as workspace 1234567890123456, and not as 99"):
        connect(credentials(workspace, "?o=99"), Settings())

    workspace.simulator.is_shared_host = True
    with pytest.raises(WorkspaceUnreadable, match=r"several workspaces must end in \?o="):
        connect(credentials(workspace), Settings())


def test_a_profile_takes_nothing_from_another_workspace_of_its_host(tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[two]\nhost = http://127.0.0.1:1?o=2\n")
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("DATABRICKS_HOST", "http://127.0.0.1:1?o=1")
    monkeypatch.setenv("DATABRICKS_TOKEN", "of-the-first")

    assert configured_credentials("two") == {"host": "http://127.0.0.1:1?o=2", "profile": "two"}
