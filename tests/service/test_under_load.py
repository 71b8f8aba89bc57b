"""A real server, asked by sixteen clients while scans replace its graph and runaway queries are stopped."""

import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import httpx
import psutil

from tests.support.served_shop import ORDERS, stock
from tests.support.serving import ENDLESS, eventually

SWITCHES, WARM_UP, VIEWS = 12, 6, 5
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
def server_process(data_dir):
    command = [sys.executable, "-m", "lakegraph", "serve", "--port", "0", "--data-dir", str(data_dir)]
    log = data_dir.with_name("server.log")
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stderr=errors, env=os.environ | {"LAKEGRAPH_QUERY_TIMEOUT": "5"}) as server,
    ):
        try:
            yield eventually(lambda: re.search(r"Serving on (\S+)", log.read_text()))[1], server.pid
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

    with server_process(workspace.data_dir) as (url, pid), ThreadPoolExecutor(17) as threads:
        work = [threads.submit(keep_running_away), *(threads.submit(keep_asking, n) for n in range(16))]
        try:
            for edition in range(2, SWITCHES + 2):
                publish(estate, workspace, edition)
                eventually(lambda e=edition: min(newest) == e or any(each.done() for each in work))
                if edition == WARM_UP:
                    early = usage(pid, workspace.data_dir)
            memory, open_files, disk = usage(pid, workspace.data_dir)
        finally:
            done.set()
        for each in work:
            each.result()

    assert set(newest) == {SWITCHES + 1} and set(stopped) == {504}
    # One graph that stayed open, or stayed on disk, for each switch would pass these bounds.
    assert memory < 1.25 * early[0] and open_files < early[1] + 40 and disk < 1.25 * early[2]
