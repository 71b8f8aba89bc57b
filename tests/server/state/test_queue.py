"""Heavy requests take turns, are refused when there is no room, and end when their client leaves."""

import threading
import time
from contextlib import ExitStack
from itertools import repeat
from urllib.parse import urlencode

import pytest

from lakegraph.exports.sheets import Heading, Sheet
from tests.sparql.test_workers import workers_of
from tests.support.clients import MCP_HEADERS, tool_call, waiting_for
from tests.support.graphs import snapshot_of
from tests.support.serving import ENDLESS, SHOP, client_of, command_line, eventually, service_of

pytestmark = pytest.mark.faults

IDLE = {"answer": 0, "query": 0, "report": 0}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """One asset has so many names that the named query `assets` has more than 10^8 rows."""
    names = ", ".join(f'"n{n}"' for n in range(500))
    many = f":many a lg:Asset ; lg:kind {names} ; lg:name {names} ; lg:fqn {names} ."
    return snapshot_of(SHOP + many, tmp_path_factory.mktemp("shop"))


def test_exports_fill_their_share_alone_and_end_when_their_clients_leave(shop, monkeypatch):
    def endless(*_):
        # Slow enough that no test lives to see the end of the sheet.
        yield Sheet("Endless", [Heading("A")], (time.sleep(0.01) or row for row in repeat(("x",))))

    monkeypatch.setattr("lakegraph.server.state.exporting.estate_sheets", endless)
    with client_of(service := service_of(lambda: shop)) as http:
        with ExitStack() as clients:
            for _ in range(18):
                clients.enter_context(waiting_for(http, "/api/v1/export/xlsx"))
            eventually(lambda: service.queue.counts()["report"] == 18)

            for path in ("v1/export/csv", "v1/validate", "v1/diff", "export", "environment/aggregate/export"):
                reply = http.get(f"/api/{path}")
                assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5"), path
                assert "busy with other exports" in reply.text
            for path in ("/healthz", "/readyz", "/api/v1/queries/scan", "/sparql?query=ASK{}"):
                assert http.get(path).status_code == 200
            assert 'lakegraph_queued_requests{kind="report"} 18' in http.get("/metrics").text

        eventually(lambda: service.queue.counts() == IDLE)
        assert http.get("/api/v1/export/ntriples").status_code == 200


def test_a_server_that_stops_gives_up_what_it_was_preparing(shop):
    def preparing():
        return {thread for thread in threading.enumerate() if thread.name == "prepare"} - others

    others = set(threading.enumerate())
    with client_of(service_of(lambda: shop)):
        eventually(preparing)

    eventually(lambda: not preparing())


def test_a_download_that_is_not_read_gives_up_its_place(shop, monkeypatch):
    monkeypatch.setattr("lakegraph.server.routes.export._MOST_SECONDS_UNREAD", 0.2)
    monkeypatch.setattr(
        "lakegraph.server.routes.export.exported", lambda *_: (chunk for chunk in repeat(b"x" * 2**20))
    )
    with (
        client_of(service := service_of(lambda: shop)) as http,
        waiting_for(http, "/api/v1/export/csv") as client,
    ):
        assert client.recv(12) == b"HTTP/1.1 200"
        eventually(lambda: service.queue.counts() == IDLE)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (f"/sparql?{urlencode({'query': ENDLESS})}", None),
        ("/api/v1/queries/assets", None),
        ("/mcp", tool_call("sparql", query=ENDLESS)),
        ("/mcp", tool_call("query", name="assets")),
    ],
    ids=["sparql", "named", "agent's sparql", "agent's named"],
)
def test_a_querys_worker_is_killed_when_its_client_leaves(shop, path, body):
    others, service = workers_of(), service_of(lambda: shop, query_timeout=3_600)
    with client_of(service) as http:
        with waiting_for(http, path, body):
            eventually(lambda: workers_of() - others)

        # Sooner than the limit of memory could end it.
        eventually(lambda: service.queue.counts() == IDLE and workers_of() <= others, seconds=15)


@pytest.mark.parametrize(
    ("limit", "value", "status", "cause"),
    [("query_timeout", 0.5, 504, "stopped after 0.5 s"), ("query_max_memory_mb", 120, 422, "at 120 MB")],
)
def test_a_named_query_is_stopped_at_its_limits(shop, monkeypatch, capsys, limit, value, status, cause):
    with client_of(service_of(lambda: shop, **{limit: value})) as http:
        reply = http.get("/api/v1/queries/assets")
        assert reply.status_code == status and cause in reply.text
        assert cause in http.post("/mcp", json=tool_call("query", name="assets"), headers=MCP_HEADERS).text

    monkeypatch.setenv(f"LAKEGRAPH_{limit.upper()}", str(value))
    exit_status, _, error = command_line(shop, monkeypatch, capsys)("query", "assets")
    assert exit_status == 2 and cause in " ".join(error.split())


def test_a_query_that_waits_too_long_is_told_when_to_try_again(shop, monkeypatch):
    monkeypatch.setattr("lakegraph.server.state.work_queue._MOST_ANSWERS_AT_ONCE", 0)
    monkeypatch.setattr("lakegraph.server.state.work_queue._MOST_SECONDS_WAITING", 0.05)
    with client_of(service := service_of(lambda: shop)) as http:
        for path in ("v1/scorecard", "v1/orphans", "v1/queries/scan", "graph", "environment/aggregate"):
            reply = http.get(f"/api/{path}")
            assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5"), path
        assert http.post("/api/v1/annotations/import", content="asset,note").status_code == 503
        assert "is busy" in http.post("/mcp", json=tool_call("orphans"), headers=MCP_HEADERS).text
        assert service.queue.counts() == IDLE
