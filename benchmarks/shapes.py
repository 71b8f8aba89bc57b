"""Estates of awkward shapes: each is scanned and asked, and its answers are checked against its plan."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import Figure, isolated, peak_gib, timed
from benchmarks.scanning import bare_load, build_seconds, scan_workspace
from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.impact.impact import impact
from lakegraph.answers.use.orphans import orphans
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


def _hub(estate: Estate) -> None:
    for consumer in _tables(estate, 20_001)[1:]:
        estate.lineage(_SOURCE, consumer, columns=_FLOWING)


def _cycle(estate: Estate) -> None:
    estate.lineage(_chain(estate, 500)[-1], _SOURCE, columns=_FLOWING)


SHAPES = {
    "schema": Shape("One schema of 10,000 tables", _one_schema, "lake.core", 0),
    "wide": Shape("A table of 5,000 columns", _wide_table, "lake.core.wide.measure_4999", 2),
    "chain": Shape("A chain 1,000 deep", _chain, _SOURCE, 1_000),
    "hub": Shape("A hub with 20,000 consumers", _hub, _SOURCE, 20_000),
    "cycle": Shape("A cycle of 500", _cycle, _SOURCE, 499),
}


def awkward(shape: Shape, scratch: Path) -> Iterator[Figure]:
    estate = Estate()
    shape.build(estate)
    with Simulator(estate) as simulator:
        result, memory = scan_workspace(simulator, scratch, shallow=True)
    triples, bare = isolated(bare_load, result.snapshot, scratch)
    build = build_seconds(result)
    slowest = max(result.seconds_by_phase.items(), key=lambda phase: phase[1])
    baseline = (
        f"{build:.1f} s against {bare:.1f} s; {triples:,} triples; {slowest[0]} took {slowest[1]:.1f} s"
    )
    yield Figure("records to snapshot / bulk_load", build / bare, "x", baseline=baseline)
    yield Figure("peak memory of the scan", memory, "GiB")
    yield from isolated(_answers, result.snapshot, shape.asked, shape.affected)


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
