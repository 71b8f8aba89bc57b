"""Impact over HTTP, against a trivial query on the same server and a bare property path."""

import random
import re
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
from pyoxigraph import Store

from benchmarks.measure import Figure, timed
from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.search.index import index_of
from lakegraph.answers.search.search import search
from lakegraph.answers.use.orphans import orphans
from lakegraph.building.current import current_snapshot
from lakegraph.model.vocab import PREFIXES
from lakegraph.settings import Settings
from lakegraph.store.snapshot import Snapshot

_SAMPLE = 300
_HUB = "silver.reference.calendar"
_PATH = f'SELECT ?x {{ ?hub lg:fqn "{_HUB}" . LATERAL {{ ?hub (^lg:dependsOn|^lg:mayDependOn)+ ?x }} }}'
_WORDS = ("revenue", "customer", "id", "email", "nosuchword")
_CONTAINS = """SELECT DISTINCT ?x {
    VALUES ?field { lg:name lg:comment lg:ownerName lg:tagKey lg:tagValue }
    ?x ?field ?text FILTER CONTAINS(LCASE(?text), "WORD") }"""


def answers(data_dir: Path, *, has_targets: bool) -> Iterator[Figure]:
    snapshot = current_snapshot(Settings(data_dir=data_dir))
    store = snapshot.open()
    yield Figure("search index, made once for each scan", _seconds(lambda: index_of(snapshot)), "s")
    names = sorted(_column(store, "SELECT ?x { [ a lg:Relation ; lg:fqn ?x ] }"))
    with served(data_dir) as client:

        def ask() -> httpx.Response:
            return client.get("/sparql", params={"query": "ASK {}"}).raise_for_status()

        def impact(name: str) -> httpx.Response:
            return client.get("/api/v1/impact", params={"asset": name}).raise_for_status()

        # The server makes this in the background when it starts, which is no part of an answer's time.
        client.get("/api/v1/graph").raise_for_status()
        ask(), impact(names[0])
        trivial, small = [], []
        for name in random.Random(0).sample(names, min(_SAMPLE, len(names))):
            trivial.append(_seconds(ask))
            reply, seconds = timed(partial(impact, name))
            if (affected := len(reply.json()["affected"])) <= 500:
                small.append((seconds, affected))
        hub_size = len(impact(_HUB).json()["affected"])
        hub = statistics.median(_seconds(lambda: impact(_HUB)) for _ in range(3))
    path = statistics.median(_seconds(lambda: _column(store, _PATH)) for _ in range(4))

    ours, baseline = _p95([seconds for seconds, _ in small]), _p95(trivial)
    sizes = sorted(affected for _, affected in small)
    spread = f"{len(small)} tables, median {statistics.median(sizes):.0f} and at most {sizes[-1]} affected"
    of_small, of_hub = (5, 10) if has_targets else (None, None)
    yield Figure(
        "impact p95 / ASK {} p95", ours / baseline, "x", of_small, f"{_ms(ours, baseline)}; {spread}"
    )
    yield Figure(
        "impact of the hub / bare path", hub / path, "x", of_hub, f"{_ms(hub, path)}; {hub_size:,} affected"
    )
    yield from _searching(snapshot, store, has_targets)
    yield Figure("orphans, in process", _seconds(lambda: orphans(store)), "s")
    yield Figure("cost, in process", _seconds(lambda: cost(store)), "s")


def _searching(snapshot: Snapshot, store: Store, has_target: bool) -> Iterator[Figure]:
    ours = [_seconds(partial(search, snapshot, store, word)) for word in _WORDS]
    scans = [_seconds(partial(_column, store, _CONTAINS.replace("WORD", word))) for word in _WORDS]
    ratio, slowest = min((scan / own, (own, scan)) for own, scan in zip(ours, scans, strict=True))
    verdict = f"; target >= 10: {'met' if ratio >= 10 else 'MISSED'}" if has_target else ""
    yield Figure(
        "CONTAINS scan / search, the worst of 5 words", ratio, "x", None, f"{_ms(*slowest)}{verdict}"
    )


@contextmanager
def served(data_dir: Path, python: str = sys.executable) -> Iterator[httpx.Client]:
    command = [python, "-I", "-m", "lakegraph", "serve", "--port", "0", "--data-dir", str(data_dir)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            url = next(found[1] for line in server.stderr if (found := re.search(r"Serving on (\S+)", line)))
            with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def _column(store: Store, query: str) -> list[str]:
    return [row["x"].value for row in store.query(query, prefixes=PREFIXES)]


def _seconds(step: Callable[[], object]) -> float:
    return timed(step)[1]


def _p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def _ms(ours: float, baseline: float) -> str:
    return f"{ours * 1000:,.1f} ms against {baseline * 1000:,.1f} ms"
