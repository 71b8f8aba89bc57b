"""A real server under many clients: while scans replace its graph, and while some ask for too much."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from threading import Event

import httpx
import psutil
import pytest

from tests.support.clients import MCP_HEADERS, tool_call, waiting_for
from tests.support.served_shop import ORDERS, stock
from tests.support.serving import ENDLESS, eventually

pytestmark = pytest.mark.faults

SWITCHES, WARM_UP, VIEWS = 12, 6, 5
# For the server and its workers together. One 4 MB body once took more than twice this.
MEMORY_CAP = 1_000 * 2**20
QUESTIONS = [
    ("/api/v1/impact", {"asset": ORDERS}),
    ("/api/v1/queries/assets", {"type": "View"}),
    ("/api/v1/search", {"q": "edition"}),
    ("/sparql", {"query": "SELECT ?name ?scan { [] a lg:View ; lg:name ?name . [] lg:scanId ?scan }"}),
]


def publish(estate, workspace, edition):
    """Scan number N sees five views named for edition N, and no others."""
    for name in [name for name in estate.tables if "edition" in name]:
        estate.drop(name)
    for view in range(VIEWS):
        estate.view(f"shop.sales.edition_{edition}_{view}", [ORDERS])
    workspace.scan(warehouse=False)


def edition_of(reply):
    """The one edition that all of an answer is from."""
    assert reply.status_code == 200, reply.text
    views = set(re.findall(r"edition_(\d+)_(\d)", reply.text))
    editions = {int(n) for n, _ in views} | {int(n) for n in re.findall(r'"(\d{6})-\d{8}T', reply.text)}
    assert len(editions) == 1 and len(views) == VIEWS, reply.text
    return editions.pop()


@contextmanager
def server_process(data_dir, program=("-m", "lakegraph")):
    command = [sys.executable, *program, "serve", "--port", "0", "--data-dir", str(data_dir)]
    log = data_dir.with_name("server.log")
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stderr=errors, env=os.environ | {"LAKEGRAPH_QUERY_TIMEOUT": "5"}) as server,
    ):
        try:
            yield eventually(lambda: re.search(r"Serving on (\S+)", log.read_text()))[1], server
        finally:
            server.terminate()


def usage(pid, data_dir):
    """The least of a few looks, since a request under way holds things for a moment."""
    server, looks = psutil.Process(pid), []
    for _ in range(10):
        files = [path for path in data_dir.rglob("*") if path.is_file()]
        looks.append((server.memory_info().rss, server.num_fds(), sum(f.stat().st_size for f in files)))
        time.sleep(0.1)
    return [min(each) for each in zip(*looks, strict=True)]


def test_no_answer_fails_or_mixes_two_scans_and_nothing_piles_up(estate, workspace):
    workspace.keep_newest(2)
    stock(estate)
    publish(estate, workspace, 1)
    done, newest, stopped = Event(), [0] * 16, Counter()

    def keep_asking(client):
        path, params = QUESTIONS[client % len(QUESTIONS)]
        with httpx.Client(base_url=url, trust_env=False, timeout=120) as http:
            while not done.wait(0.2):
                edition = edition_of(http.get(path, params=params))
                assert edition >= newest[client], "an answer went back to an older scan"
                newest[client] = edition

    def keep_running_away():
        while not done.is_set():
            reply = httpx.get(f"{url}/sparql", params={"query": ENDLESS}, trust_env=False, timeout=120)
            stopped[reply.status_code] += 1

    with server_process(workspace.data_dir) as (url, server), ThreadPoolExecutor(17) as threads:
        work = [threads.submit(keep_running_away), *(threads.submit(keep_asking, n) for n in range(16))]
        try:
            for edition in range(2, SWITCHES + 2):
                publish(estate, workspace, edition)
                eventually(lambda e=edition: min(newest) == e or any(each.done() for each in work))
                if edition == WARM_UP:
                    early = usage(server.pid, workspace.data_dir)
            memory, open_files, disk = usage(server.pid, workspace.data_dir)
        finally:
            done.set()
        for each in work:
            each.result()

    assert set(newest) == {SWITCHES + 1} and set(stopped) == {504}
    # One graph that stayed open, or stayed on disk, for each switch would pass these bounds.
    assert memory < 1.25 * early[0] and open_files < early[1] + 40 and disk < 1.25 * early[2]


def keep_under_the_cap(server):
    """Kills the server at the cap, as a container would. Gives the most that it took."""
    peak, process = 0, psutil.Process(server.pid)
    while server.returncode is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        if peak > MEMORY_CAP:
            server.kill()
            break
        time.sleep(0.05)
    return peak


def test_probes_are_answered_among_the_worst_requests_and_sigterm_ends_them_all(demo_dir, tmp_path):
    shutil.copytree(demo_dir, data_dir := tmp_path / "data")
    ones = '{"assets":[' + "1," * 2_000_000 + "1]}"
    half = r'{"assets":["a.b.c"],"note":"\ud83d"}'
    # It takes time and next to no memory.
    digits = " ".join(f"VALUES ?v{n} {{ 0 1 2 3 4 5 6 7 8 9 }}" for n in range(12))
    endless = f"SELECT (COUNT(*) AS ?n) {{ {digits} }}"
    heavy = ["v1/validate", "v1/export/jsonld", "environment/aggregate/export", *["v1/export/xlsx"] * 45]

    def post(path, body):
        return http.post(path, content=body, headers=MCP_HEADERS)

    def queued():
        return sum(
            map(float, re.findall(r"^lakegraph_queued.* (\S+)$", http.get("/metrics").text, re.MULTILINE))
        )

    def crowd(clients):
        for path in heavy:
            clients.enter_context(waiting_for(http, f"/api/{path}"))
        clients.enter_context(waiting_for(http, "/mcp", tool_call("sparql", query=endless)))
        eventually(lambda: queued() >= 10)

    with (
        server_process(data_dir) as (url, server),
        # A kept connection may be closed by the server just as it is used again.
        httpx.Client(
            base_url=url, trust_env=False, timeout=120, limits=httpx.Limits(max_keepalive_connections=0)
        ) as http,
        ThreadPoolExecutor(9) as threads,
    ):
        peak = threads.submit(keep_under_the_cap, server)
        try:
            with ExitStack() as clients:
                crowd(clients)
                runaway = threads.submit(http.get, "/sparql", params={"query": endless})
                big = [
                    threads.submit(post, path, ones)
                    for path in (
                        "/api/v1/annotations",
                        "/api/annotations/bulk",
                        "/api/environment-scan",
                        "/mcp",
                    )
                    * 3
                ]
                for path in (
                    "/healthz",
                    "/readyz",
                    "/api/v1/status",
                    "/api/v1/queries/scan",
                    "/api/v1/summary",
                ) * 3:
                    assert http.get(path).status_code == 200, path
                assert post("/api/v1/annotations", half).status_code == 400
                assert {(each.result().status_code, len(each.result().content) < 200) for each in big} == {
                    (413, True)
                }
                assert runaway.result().status_code == 504
            eventually(lambda: queued() == 0)

            with ExitStack() as clients:
                crowd(clients)
                workers = psutil.Process(server.pid).children()
                server.terminate()
                assert server.wait(60) == 0
            assert not [
                each for each in workers if each.is_running() and each.status() != psutil.STATUS_ZOMBIE
            ]
        finally:
            server.kill()
            server.wait()

    assert 0 < peak.result() <= MEMORY_CAP
    assert "Error" not in data_dir.with_name("server.log").read_text()


def test_work_that_cannot_be_stopped_does_not_outlast_sigterm(tmp_path):
    stuck = f"""
import pathlib, time
from lakegraph.server.routes import history
from lakegraph.cli.main import main
history.kept_scans = lambda _: pathlib.Path({str(tmp_path / "stuck")!r}).touch() or time.sleep(300)
main()
"""
    with (
        server_process(tmp_path / "data", ("-c", stuck)) as (url, server),
        httpx.Client(base_url=url, trust_env=False) as http,
        waiting_for(http, "/api/v1/scans"),
    ):
        eventually((tmp_path / "stuck").exists)
        server.terminate()
        try:
            assert server.wait(60) == 0
        finally:
            server.kill()
