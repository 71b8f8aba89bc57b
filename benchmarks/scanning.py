"""A scan of the simulated company, against a bare bulk load of the triples that it gave."""

import time
from collections.abc import Iterator
from pathlib import Path

from pyoxigraph import DefaultGraph, RdfFormat, Store

from benchmarks.measure import Figure, isolated, peak_gib
from lakegraph.connectors.scope import Scope
from lakegraph.scan import run
from lakegraph.settings import Settings
from lakegraph.simulator import simulator_process
from lakegraph.simulator.retailer import SMALLEST
from lakegraph.store.snapshot import Snapshot

_BUILD_PHASES = ("load", "compact", "derive", "insights", "judge")


def scan_company(tables: int, data_dir: Path, *, shallow: bool) -> tuple[run.ScanResult, float]:
    """The result, and the scanning process's peak memory."""
    with simulator_process(tables) as workspace:
        credentials = {
            "host": workspace.host,
            "token": workspace.token,
            "warehouse_id": workspace.warehouse_id,
        }
        return isolated(checked_scan, credentials, Settings(data_dir=data_dir, shallow=shallow))


def shallow_scan(tables: int, scratch: Path) -> Iterator[Figure]:
    result, memory = scan_company(tables, scratch / "data", shallow=True)
    phases = result.seconds_by_phase
    triples, bare = isolated(_bare_load, result.snapshot, scratch)
    for phase, seconds in phases.items():
        yield Figure(f"phase: {phase}", seconds, "s")
    yield Figure("REST calls", result.manifest.rest_calls)
    yield Figure("SQL statements", result.manifest.statements)
    yield Figure("triples", triples)
    yield Figure("bare bulk_load of them", bare, "s")
    yield Figure("peak memory of the scan", memory, "GiB", 2.5)
    build, whole = sum(phases[phase] for phase in _BUILD_PHASES), sum(phases.values())
    yield Figure("records to snapshot / bulk_load", build / bare, "x", 4, f"{build:.1f} s")
    yield Figure("whole scan / bulk_load", whole / bare, "x", 6, f"{whole:.1f} s")
    insights = phases["insights"]
    yield Figure("default insights / bulk_load", insights / bare, "x", 1, f"{insights:.1f} s")
    if (fewer := max(tables // 10, SMALLEST)) < tables:
        small = scan_company(fewer, scratch / "tenth", shallow=True)[0].seconds_by_phase["insights"]
        growth = (insights / tables) / (small / fewer)
        yield Figure(f"their time for each table / that at {fewer:,}", growth, "x", 1.5, "1 is linear")


def checked_scan(credentials: dict[str, str], settings: Settings) -> tuple[run.ScanResult, float]:
    result = run.scan(credentials, settings, Scope.parse([]), run.Progress())
    # A scan that gave up on a source would look fast.
    if broken := [
        row for row in result.manifest.coverage if row.state in ("failed", "denied", "unavailable")
    ]:
        raise RuntimeError(f"The scan did not read everything: {broken[0]}")
    return result, peak_gib()


def _bare_load(snapshot: Snapshot, scratch: Path) -> tuple[int, float]:
    dump = scratch / "graph.nt"
    snapshot.open().dump(dump, RdfFormat.N_TRIPLES, from_graph=DefaultGraph())
    start = time.perf_counter()
    store = Store(str(scratch / "bare"))
    store.bulk_load(path=dump, format=RdfFormat.N_TRIPLES)
    seconds = time.perf_counter() - start
    dump.unlink()
    return len(store), seconds
