"""Estates of awkward shapes: each is scanned and asked, and its answers are checked against its plan."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.measure import Figure, isolated, peak_gib, timed
from benchmarks.scanning import bare_load, build_seconds, scan_workspace
from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.impact.impact import impact
from lakegraph.answers.use.orphans import orphans
from lakegraph.scan.run import ScanResult
from lakegraph.simulator import Estate, Simulator
from lakegraph.store.snapshot import Snapshot

_COLUMNS = ("id bigint", "email string", "amount double", "created_at timestamp")
_FLOWING = [("id", "id"), ("email", "email")]
_SOURCE = "lake.core.t0"


@dataclass(frozen=True)
class Shape:
    title: str
    build: Callable[[Estate], object]
    asked: str
    affected: int
    build_a_tenth: Callable[[Estate], object] | None = None


def _tables(estate: Estate, count: int) -> list[str]:
    """A job that is billed, and failing, writes the first, and its `email` is tagged: these spread too."""
    names = [f"lake.core.t{number}" for number in range(count)]
    for name in names:
        estate.table(name, _COLUMNS, column_tags={"email": {"pii": "email"}} if name == _SOURCE else None)
    estate.steady_lineage()  # Or no table could be shown to be an orphan.
    estate.job(1, "Load")
    estate.lineage(None, _SOURCE, 2, ("JOB", 1))
    estate.job_run(1, 1, "FAILED")
    estate.price("JOBS", 1)
    estate.usage(1000, sku="JOBS", job_id=1)
    return names


def _one_schema(estate: Estate) -> None:
    _tables(estate, 10_000)


def _wide_table(estate: Estate) -> None:
    names = [f"measure_{number}" for number in range(5_000)]
    for table in ("lake.core.wide", "lake.core.wide_copy"):
        estate.table(table, [f"{name} double" for name in names])
    estate.lineage("lake.core.wide", "lake.core.wide_copy", columns=[(name, name) for name in names])


def _chain(estate: Estate, length: int = 1_001) -> list[str]:
    names = _tables(estate, length)
    for number, target in enumerate(names[1:]):
        estate.lineage(names[number], target, columns=_FLOWING)
    return names


def _hub(estate: Estate, consumers: int = 20_000) -> None:
    for consumer in _tables(estate, consumers + 1)[1:]:
        estate.lineage(_SOURCE, consumer, columns=_FLOWING)


def _cycle(estate: Estate) -> None:
    estate.lineage(_chain(estate, 500)[-1], _SOURCE, columns=_FLOWING)


SHAPES = {
    "schema": Shape("One schema of 10,000 tables", _one_schema, "lake.core", 0),
    "wide": Shape("A table of 5,000 columns", _wide_table, "lake.core.wide.measure_4999", 2),
    "chain": Shape("A chain 1,000 deep", _chain, _SOURCE, 1_000, partial(_chain, length=101)),
    "hub": Shape("A hub with 20,000 consumers", _hub, _SOURCE, 20_000, partial(_hub, consumers=2_000)),
    "cycle": Shape("A cycle of 500", _cycle, _SOURCE, 499),
}


def awkward(shape: Shape, scratch: Path) -> Iterator[Figure]:
    result, memory = _scanned(shape.build, scratch)
    triples, bare = isolated(bare_load, result.snapshot, scratch)
    build = build_seconds(result)
    slowest = max(result.seconds_by_phase.items(), key=lambda phase: phase[1])
    baseline = (
        f"{build:.1f} s against {bare:.1f} s; {triples:,} triples; {slowest[0]} took {slowest[1]:.1f} s"
    )
    yield Figure("records to snapshot / bulk_load", build / bare, "x", baseline=baseline)
    yield Figure("peak memory of the scan", memory, "GiB")
    yield from isolated(_answers, result.snapshot, shape.asked, shape.affected)
    if shape.build_a_tenth:
        tenth, _ = _scanned(shape.build_a_tenth, scratch.with_name(f"{scratch.name}-tenth"))
        small, large = (isolated(_orphans_seconds, each.snapshot) for each in (tenth, result))
        against = f"{large:.2f} s against {small:.2f} s; 10 is linear, and 100 the square"
        yield Figure("orphans / that of a tenth", large / small, "x", 20, against)


def _scanned(build: Callable[[Estate], object], data_dir: Path) -> tuple[ScanResult, float]:
    build(estate := Estate())
    with Simulator(estate) as simulator:
        return scan_workspace(simulator, data_dir, shallow=True)


def _orphans_seconds(snapshot: Snapshot) -> float:
    """The best of three, as the first also reads the queries."""
    store = snapshot.open()
    return min(timed(lambda: orphans(store))[1] for _ in range(3))


def _answers(snapshot: Snapshot, asked: str, expected: int) -> list[Figure]:
    store = snapshot.open()
    answer, seconds = timed(lambda: impact(store, asked))
    if len(answer.affected) != expected:
        raise RuntimeError(f"{asked} affects {expected:,} assets, and impact gave {len(answer.affected):,}")
    unused, searched = timed(lambda: orphans(store))
    return [
        Figure(f"impact, {expected:,} affected", seconds, "s"),
        Figure(f"orphans, {len(unused.orphans):,} found", searched, "s"),
        Figure("cost", timed(lambda: cost(store))[1], "s"),
        Figure("peak memory of these", peak_gib(), "GiB"),
    ]
