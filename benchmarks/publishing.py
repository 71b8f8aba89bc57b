"""`python -m benchmarks.publishing DATA_DIR`: what a scan takes in a new Virtuoso."""

import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.impact.impact import impact
from lakegraph.answers.use.orphans import orphans
from lakegraph.building.current import current_snapshot
from lakegraph.cli.policy import under_policy
from lakegraph.remote.store.endpoint import StoreConnection
from lakegraph.remote.store.loading import load
from lakegraph.remote.store.remote import RemoteStore
from lakegraph.settings import Settings
from lakegraph.sparql.catalogue import rows
from tests.support.virtuoso import Virtuoso

_MB = 2**20
_ANSWERS = {
    "impact": lambda store: impact(store, "silver.customers.customers"),
    "orphans": orphans,
    "cost": cost,
    "assets": lambda store: rows(store, "assets"),
}


def main(data_dir: Path) -> None:
    settings = Settings(data_dir=data_dir)
    local = under_policy(current_snapshot(settings), settings).open()
    with TemporaryDirectory() as directory, Virtuoso(Path(directory), most_rows=1_000_000) as virtuoso:
        server, connection = psutil.Process(virtuoso.process.pid), StoreConnection(virtuoso.settings())

        def report(when: str) -> None:
            virtuoso.sql("checkpoint;")
            disk = (Path(directory) / "virtuoso.db").stat().st_size / _MB
            print(f"{when}: database file {disk:.0f} MB, resident {server.memory_info().rss / _MB:.0f} MB")

        report("Empty")
        start, before = time.monotonic(), sum(server.cpu_times()[:2]) + time.process_time()
        loaded = load(connection, local, "bench", print)
        seconds, cpu = time.monotonic() - start, sum(server.cpu_times()[:2]) + time.process_time() - before
        report(f"{loaded.triples:,} triples in {seconds:.1f} s ({cpu:.1f} s of CPU in both processes)")
        print(f"The publisher's peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
        remote = RemoteStore(connection, loaded.graph, 30)
        for name, answer in _ANSWERS.items():
            times = []
            for store in (local, remote):
                before = sum(server.cpu_times()[:2]) + time.process_time()
                answer(store)
                times.append(sum(server.cpu_times()[:2]) + time.process_time() - before)
            print(f"{name}, in CPU time: Oxigraph {times[0]:.2f} s, Virtuoso {times[1]:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
