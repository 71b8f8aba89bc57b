import argparse
import os
import platform
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import answering, canvas, key_quality, rescanning, rules, scanning, sensitive_quality
from benchmarks.measure import Figure


def report(title: str, figures: Iterable[Figure]) -> None:
    print(f"\n{title}", flush=True)
    for figure in figures:
        print(figure, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("--tables", type=int, default=20_000, help="the targets are set for 20,000")
    parser.add_argument("--keep", type=Path, help="an empty folder to leave the scans in, for profiling")
    options = parser.parse_args()
    tables = options.tables
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    report("Implicit keys on public schemas", key_quality.key_quality())
    report("Sensitive columns on public labels", sensitive_quality.sensitive_quality())
    with TemporaryDirectory(prefix="lakegraph-bench-") as directory:
        scratch = options.keep or Path(directory)
        report(f"scan --shallow, {tables:,} tables", scanning.shallow_scan(tables, scratch))
        report(f"Answers, {tables:,} tables", answering.answers(scratch / "data"))
        report("1,800 tables and 200 views", rescanning.first_scan_and_rescan(scratch / "deep"))
        report("Shipped rules, 2,000 tables, in CPU time", rules.against_pyshacl(scratch / "deep"))
        report(f"Shipped rules, {tables:,} tables", rules.growth(scratch / "deep", scratch / "data"))
        report("The canvas, 50,000 assets", canvas.canvas(scratch))


if __name__ == "__main__":
    main()
