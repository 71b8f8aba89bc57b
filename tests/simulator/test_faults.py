"""Each fault, as the real clients experience it."""

import itertools

import pytest
import requests
from databricks.sdk.errors import InternalError, NotFound, PermissionDenied
from databricks.sql.backend.types import CommandState
from databricks.sql.exc import DatabaseError, ServerOperationError

from lakegraph.simulator import Simulator
from tests.simulator.clients import connect, rows

READ_LINEAGE = "SELECT count(event_id) AS events FROM `system`.`access`.`table_lineage`"


def get(simulator, path="/api/2.0/apps", session=requests, timeout=10):
    headers = {"Authorization": f"Bearer {simulator.token}"}
    return session.get(simulator.host + path, headers=headers, timeout=timeout)


@pytest.mark.parametrize(
    ("fault", "error"), [("deny", PermissionDenied), ("missing", NotFound), ("fail", InternalError)]
)
def test_a_rest_fault_hits_only_the_calls_that_match(estate, simulator, client, fault, error):
    estate.table("c.ad-hoc.t")
    estate.table("c.other.t")
    getattr(simulator.faults, fault)("schema_name=other")

    with pytest.raises(error):
        list(client.tables.list("c", "other"))
    assert [table.name for table in client.tables.list("c", "ad-hoc")] == ["t"]


def test_after_and_times_choose_the_calls(simulator):
    fault = simulator.faults.throttle("/apps", status=503, after=1, times=2)

    replies = [get(simulator) for _ in range(4)]

    assert [reply.status_code for reply in replies] == [200, 503, 503, 200]
    assert (replies[1].headers["Retry-After"], fault.fired) == ("1", 2)


def test_a_dropped_connection_and_a_stall_give_no_reply_until_cleared(simulator):
    simulator.faults.drop("/apps")
    simulator.faults.stall("/pipelines", seconds=600)

    with pytest.raises(requests.ConnectionError):
        get(simulator)
    with pytest.raises(requests.Timeout):
        get(simulator, "/api/2.0/pipelines", timeout=0.05)
    simulator.faults.clear()
    assert get(simulator).status_code == 200


def test_a_repeated_token_makes_a_listing_endless(estate, simulator, client):
    simulator.awkward_paging = False
    for name in "abcd":
        estate.app(name)
    simulator.faults.repeat_token("/apps")

    assert "".join(app.name for app in itertools.islice(client.apps.list(), 7)) == "abcdddd"


@pytest.mark.parametrize(
    ("fault", "text"),
    [
        ("deny", "INSUFFICIENT_PERMISSIONS(.|\n)*42501"),
        ("missing", "TABLE_OR_VIEW_NOT_FOUND.*42P01"),
        ("fail", "INTERNAL_ERROR"),
    ],
)
def test_a_sql_fault_matches_the_text_whatever_its_quoting(simulator, fault, text):
    getattr(simulator.faults, fault)("system.access.table_lineage", times=1)

    with pytest.raises(ServerOperationError, match=text):
        rows(simulator, READ_LINEAGE)
    assert rows(simulator, READ_LINEAGE) == [(0,)]


@pytest.mark.parametrize("kind", ["throttle", "drop"])
def test_the_connector_resends_a_statement_that_http_turned_away(simulator, monkeypatch, kind):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # It waits at least five seconds after a 429.
    fault = getattr(simulator.faults, kind)("table_lineage", times=1)

    assert rows(simulator, READ_LINEAGE) == [(0,)]
    assert (fault.matched, simulator.statements) == (2, [READ_LINEAGE])


def test_a_cut_result_dies_after_its_first_chunk(simulator):
    simulator.faults.cut_result("explode")

    with connect(simulator) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT explode(array(1, 2, 3, 4)) AS n")
        assert [row.n for row in cursor.fetchmany(2)] == [1, 2]
        with pytest.raises(DatabaseError, match="no longer available"):
            cursor.fetchall()


def test_a_stalled_statement_runs_until_it_is_cancelled(simulator):
    simulator.faults.stall("table_lineage", seconds=600)

    with connect(simulator) as connection, connection.cursor() as cursor:
        cursor.execute_async(READ_LINEAGE)
        assert cursor.get_query_state() == CommandState.RUNNING
        cursor.cancel()
        assert cursor.get_query_state() == CommandState.CANCELLED


def test_old_system_tables_lack_the_newer_columns(simulator):
    simulator.faults.old_system_tables()

    with pytest.raises(ServerOperationError, match="UNRESOLVED_COLUMN"):
        rows(simulator, READ_LINEAGE)
    assert rows(simulator, "SELECT entity_id FROM system.access.table_lineage") == []


def test_a_stopped_simulator_ends_kept_alive_connections(estate):
    with requests.Session() as session:
        with Simulator(estate) as simulator:
            assert get(simulator, session=session).status_code == 200
        with pytest.raises(requests.ConnectionError):
            get(simulator, session=session)
