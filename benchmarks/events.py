"""`import openlineage` of ten times the events: more runs of the same jobs, and more jobs."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

import lakegraph
from benchmarks.measure import Figure, isolated, peak_gib, timed

_SIZES = (10_000, 100_000)
_COLUMNS = [f"c{number}" for number in range(5)]


def growth(scratch: Path) -> Iterator[Figure]:
    times = _SIZES[1] // _SIZES[0]
    for what, jobs, kept in (("more runs", (200, 200), 1.2), ("more jobs", (200, 2_000), times)):
        small, large = (
            isolated(_import, _write(scratch / f"{what} {size}.jsonl", size, count), count)
            for size, count in zip(_SIZES, jobs, strict=True)
        )
        parts = (("time", "s", times), ("peak memory", "MiB", times), ("records", "kB", kept))
        for (part, unit, target), less, more in zip(parts, small, large, strict=True):
            against = f"{more:,.1f} {unit} against {less:,.1f}"
            yield Figure(f"{what}: {part}, larger / smaller", more / less, "x", target, against)


def _write(path: Path, events: int, jobs: int) -> Path:
    """Each job reads two tables, which its START names, and writes one, which its COMPLETE does."""

    def table(number: int) -> dict[str, str]:
        return {"namespace": "postgres://db:5432", "name": f"shop.public.t{number}"}

    now = datetime.now(UTC)
    with path.open("w", encoding="utf-8") as stream:
        for run in range(events // 2):
            job = run % jobs
            common = {
                "eventTime": (now - timedelta(seconds=run)).isoformat(),
                "run": {"runId": str(UUID(int=run))},
                "job": {"namespace": "airflow", "name": f"job{job}"},
            }
            made = {name: {"inputFields": [table(job) | {"field": name}]} for name in _COLUMNS}
            schema = {"fields": [{"name": name, "type": "int"} for name in _COLUMNS]}
            output = table(job + 1) | {"facets": {"schema": schema, "columnLineage": {"fields": made}}}
            start = {"eventType": "START", "inputs": [table(job), table(job // 2)]}
            for event in (start, {"eventType": "COMPLETE", "outputs": [output]}):
                stream.write(f"{json.dumps(common | event)}\n")
    return path


def _import(path: Path, jobs: int) -> tuple[float, float, float]:
    data_dir = path.with_suffix("")
    report, seconds = timed(lambda: lakegraph.add_import("openlineage", path, data_dir=data_dir))
    if report.outside != 2 * jobs + 1:
        raise RuntimeError(f"{report.outside} jobs and datasets were imported, of {2 * jobs + 1}.")
    return (
        seconds,
        peak_gib() * 1024,
        sum(each.stat().st_size for each in data_dir.rglob("*.jsonl.gz")) / 1000,
    )
