"""The memory that each export takes, for a smaller and a larger graph."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, isolated, peak_gib, timed
from lakegraph.answers.selection import Selection
from lakegraph.building.current import current_snapshot
from lakegraph.exports.formats import ExportFormat
from lakegraph.server.state.exporting import exported
from lakegraph.settings import Settings

_FORMATS = (
    ExportFormat.NTRIPLES,
    ExportFormat.JSONLD,
    ExportFormat.JSON,
    ExportFormat.CSV,
    ExportFormat.XLSX,
)


def memory_of_exports(smaller: Path, larger: Path) -> Iterator[Figure]:
    for format_ in _FORMATS:
        (less, few, _), (more, many, seconds) = (
            isolated(_export, each, format_) for each in (smaller, larger)
        )
        baseline = (
            f"{more:,.0f} MiB against {less:,.0f} MiB, for {many / few:.1f} x the bytes in {seconds:.0f} s"
        )
        yield Figure(f"{format_}: peak memory, larger / smaller", more / less, "x", 1.5, baseline)


def _export(data_dir: Path, format_: ExportFormat) -> tuple[float, int, float]:
    store = current_snapshot(Settings(data_dir=data_dir)).open()
    written, seconds = timed(lambda: sum(map(len, exported(store, format_, Selection()))))
    return peak_gib() * 1024, written, seconds
