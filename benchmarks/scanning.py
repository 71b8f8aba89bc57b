"""Scans of the simulated company, against a bare bulk load of the triples that they gave."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pyoxigraph import DefaultGraph, RdfFormat, Store

from benchmarks.measure import Figure, isolated, peak_gib
from lakegraph.scan import run
from lakegraph.settings import Settings
from lakegraph.simulator import simulator_process
from lakegraph.simulator.address import Address
from lakegraph.store.scope import Scope
from lakegraph.store.snapshot import Snapshot

# The targets are set for this size, and for the largest against it.
USUAL, LARGEST = 20_000, 100_000
_LATENCY = 0.05


def scan_workspace(workspace: Address, data_dir: Path, *, shallow: bool) -> tuple[run.ScanResult, float]:
    """The result, and the scanning process's peak memory."""
    return isolated(checked_scan, credentials_of(workspace), Settings(data_dir=data_dir, shallow=shallow))


def build_seconds(result: run.ScanResult) -> float:
    return sum(spent for phase, spent in result.seconds_by_phase.items() if phase not in ("connect", "fetch"))


def shallow_scan(tables: int, data_dir: Path, smaller: dict[int, run.ScanResult]) -> Iterator[Figure]:
    """`smaller` has the run's earlier scans, and gains this one."""
    with simulator_process(tables) as workspace:
        result, memory = scan_workspace(workspace, data_dir, shallow=True)
    phases, build = result.seconds_by_phase, build_seconds(result)
    whole, insights = sum(phases.values()), phases["insights"]
    yield from (Figure(f"phase: {phase}", seconds, "s") for phase, seconds in phases.items())
    yield Figure("REST calls", result.manifest.rest_calls)
    yield Figure("SQL statements", result.manifest.statements)
    yield Figure("peak memory of the scan", memory, "GiB", {USUAL: 1.5, LARGEST: 3.5}.get(tables))
    if fewer := max(smaller, default=0):
        before, most = build_seconds(smaller[fewer]), 5.5 if (fewer, tables) == (USUAL, LARGEST) else None
        against = f"{build:.1f} s against {before:.1f} s"
        yield Figure(f"records to snapshot / that at {fewer:,}", build / before, "x", most, against)
        growth = (insights / tables) / (smaller[fewer].seconds_by_phase["insights"] / fewer)
        yield Figure(f"insights for each table / that at {fewer:,}", growth, "x", 1.5, "1 is linear")
    smaller[tables] = result
    yield Figure("triples", len(result.snapshot.open()))
    yield Figure("the snapshot on disk", _gib_in(result.snapshot.directory), "GiB")
    if tables > USUAL:
        return
    _, bare = isolated(bare_load, result.snapshot, data_dir)
    for what, seconds, target in (
        ("records to snapshot", build, 4),
        ("whole scan", whole, 6),
        ("default insights", insights, 1),
    ):
        against = f"{seconds:.1f} s against {bare:.1f} s"
        yield Figure(f"{what} / bulk_load", seconds / bare, "x", target if tables == USUAL else None, against)


def with_latency(tables: int, data_dir: Path, without: run.ScanResult | None) -> Iterator[Figure]:
    """Only the reading is timed, as all that follows it makes no request."""
    with simulator_process(tables, latency=_LATENCY) as workspace:
        seconds = isolated(
            _reading_time, credentials_of(workspace), Settings(data_dir=data_dir, shallow=True)
        )
        requests = workspace.request_count
    serial = requests * _LATENCY
    against = f"{seconds:.1f} s against {serial:.1f} s for {requests:,} requests"
    yield Figure("reading / its waits, one after another", seconds / serial, "x", baseline=against)
    if without:
        unhurried = without.seconds_by_phase["fetch"]
        yield Figure("reading / that with no latency", seconds / unhurried, "x", None, f"{unhurried:.1f} s")


def checked_scan(credentials: dict[str, str], settings: Settings) -> tuple[run.ScanResult, float]:
    result = run.scan(credentials, settings, Scope.parse([]), run.Progress())
    # A scan that gave up on a source would look fast.
    if broken := [
        row for row in result.manifest.coverage if row.state in ("failed", "denied", "unavailable")
    ]:
        raise RuntimeError(f"The scan did not read everything: {broken[0]}")
    return result, peak_gib()


def bare_load(snapshot: Snapshot, scratch: Path) -> tuple[int, float]:
    dump = scratch / "graph.nt"
    snapshot.open().dump(dump, RdfFormat.N_TRIPLES, from_graph=DefaultGraph())
    start = time.perf_counter()
    store = Store(str(scratch / "bare"))
    store.bulk_load(path=dump, format=RdfFormat.N_TRIPLES)
    seconds = time.perf_counter() - start
    del store
    with dump.open("rb") as lines:
        triples = sum(1 for _ in lines)
    dump.unlink()
    shutil.rmtree(scratch / "bare")
    return triples, seconds


class _AllRead(Exception):
    pass


class _UntilRead(run.Progress):
    began = seconds = 0.0

    def phase(self, name: str) -> None:
        if name == "fetch":
            self.began = time.perf_counter()
        elif self.began:
            self.seconds = time.perf_counter() - self.began
            raise _AllRead


def _reading_time(credentials: dict[str, str], settings: Settings) -> float:
    progress = _UntilRead()
    with suppress(_AllRead):
        run.scan(credentials, settings, Scope.parse([]), progress)
    return progress.seconds


def credentials_of(workspace: Address) -> dict[str, str]:
    return {"host": workspace.host, "token": workspace.token, "warehouse_id": workspace.warehouse_id}


def _gib_in(directory: Path) -> float:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file()) / 2**30
