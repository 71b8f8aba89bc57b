import argparse
import os
import platform
import sys
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    against_datahub,
    answering,
    canvas,
    checking,
    events,
    exporting,
    first_answers,
    importing_dbt,
    key_quality,
    release,
    rescanning,
    rules,
    scanning,
    sensitive_quality,
    shapes,
)
from benchmarks.measure import Figure
from lakegraph.scan.run import ScanResult

PARTS = (
    "quality",
    "scans",
    "release",
    "latency",
    "answers",
    "check",
    "exports",
    "rescan",
    "rows",
    "days",
    "first",
    "datahub",
    "rules",
    "shapes",
    "dbt",
    "canvas",
    "events",
)
# The part whose scans each of these reads.
_NEEDS = {"answers": ["scans"], "check": ["scans"], "exports": ["scans"], "rules": ["scans", "rescan"]}


def sections(sizes: list[int], scratch: Path) -> Iterator[tuple[str, str, Iterable[Figure]]]:
    """Each with its part and title. The figures are measured as they are asked for."""
    scans: dict[int, ScanResult] = {}
    yield "quality", "Implicit keys on public schemas", key_quality.key_quality()
    yield "quality", "Sensitive columns on public labels", sensitive_quality.sensitive_quality()
    for size in sizes:
        tables, data_dir = f"{size:,} tables", scratch / str(size)
        yield "scans", f"scan --shallow, {tables}", scanning.shallow_scan(size, data_dir, scans)
        if size > scanning.USUAL:
            continue
        yield "release", f"Against {release.RELEASE}, {tables}", release.against_release(size, scratch)
        slow = scanning.with_latency(size, scratch / f"{size}-slow", scans.get(size))
        yield "latency", f"With 50 ms for each request, {tables}", slow
        yield "answers", f"Answers, {tables}", answering.answers(data_dir, has_targets=size == scanning.USUAL)
        yield "check", f"check, {tables}", checking.many_changes(data_dir, has_target=size == scanning.USUAL)
    # Of a larger estate, only the scan is measured: the rest would take hours.
    sizes = [size for size in sizes if size <= scanning.USUAL] or sizes
    smallest, largest, deep = scratch / str(sizes[0]), scratch / str(sizes[-1]), scratch / "deep"
    if len(sizes) > 1:
        title = f"Exports of {sizes[-1]:,} tables against {sizes[0]:,}"
        yield "exports", title, exporting.memory_of_exports(smallest, largest)
    yield "rescan", "1,800 tables and 200 views", rescanning.first_scan_and_rescan(deep)
    yield (
        "rows",
        "200 tables with a whole year of history",
        rescanning.rows_read_a_day_later(scratch / "year"),
    )
    yield "days", "A rescan on each of 30 days, 2,000 tables, 2% written", rescanning.day_after_day()
    yield (
        "first",
        "A first scan, 2,000 tables, 200 ms a request, 1 s a statement",
        first_answers.first_answers(),
    )
    yield "datahub", "Against DataHub, 2,000 tables", against_datahub.side_by_side(scratch)
    yield "rules", "Shipped rules, 2,000 tables, in CPU time", rules.against_pyshacl(deep)
    yield "rules", f"Shipped rules, {sizes[-1]:,} tables", rules.growth(deep, largest)
    for name, shape in shapes.SHAPES.items():
        yield "shapes", shape.title, shapes.awkward(shape, scratch / name)
    yield "dbt", "import dbt", importing_dbt.growth(scratch)
    yield "canvas", "The canvas, 50,000 assets", canvas.canvas(scratch)
    yield "events", "import openlineage, 100,000 events against 10,000", events.growth(scratch)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument(
        "--tables",
        type=int,
        nargs="+",
        default=[2_000, scanning.USUAL, scanning.LARGEST],
        help="the sizes to scan",
    )
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS)
    )
    parser.add_argument(
        "--keep", type=Path, help="a folder to leave the scans in, for later parts or profiling"
    )
    options = parser.parse_args()
    needed = {need for part in options.only for need in _NEEDS.get(part, ())}
    wanted = {*options.only, *(() if options.keep and options.keep.exists() else needed)}
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    failed = []
    with TemporaryDirectory(prefix="lakegraph-bench-") as directory:
        for part, title, figures in sections(sorted(options.tables), options.keep or Path(directory)):
            if part in wanted:
                print(f"\n{title}", flush=True)
                try:
                    for figure in figures:
                        print(figure, flush=True)
                except Exception:
                    # The other parts are an hour's work, and most do not depend on this one.
                    traceback.print_exc()
                    failed.append(title)
    if failed:
        sys.exit(f"Not measured: {'; '.join(failed)}.")


if __name__ == "__main__":
    main()
