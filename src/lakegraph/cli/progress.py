"""The progress of a scan, on standard error."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from lakegraph.cli.output import note
from lakegraph.scan.run import Progress, ScanResult
from lakegraph.sources.reading import Reading

_PHASES = {
    "connect": "Signing in",
    "fetch": "Reading the workspace",
    "load": "Loading the graph",
    "compact": "Compacting it",
    "derive": "Deriving dependencies, use and cost",
    "insights": "Suggesting domains, keys and more",
    "model": "Asking the language model",
    "judge": "Applying the rules",
    "answers": "Preparing the answers",
}


class _Announcing(Progress):
    def published(self, early: ScanResult) -> None:
        note("Impact, orphans and cost answer from now on. The tables are described next.", "green")


class _Lines(_Announcing):
    """For a log: one line for each phase."""

    def phase(self, name: str) -> None:
        # Signing in stays silent, so that a refusal is the only thing printed.
        if name not in ("connect", "compact"):
            note(f"{_PHASES.get(name, name)}…", "dim")


class _TerminalProgress(_Announcing):
    """For a terminal: every source with its count, redrawn in place."""

    def __init__(self) -> None:
        self._spinner = Spinner("dots")
        self._cells: list[Text] = []

    def phase(self, name: str) -> None:
        self._spinner.update(text=f"{_PHASES.get(name, name)}…")

    def sources(self, readings: Mapping[str, Reading]) -> None:
        self._cells = [_cell(source, reading) for source, reading in readings.items()]

    def __rich__(self) -> RenderableType:
        return Group(self._spinner, Columns(self._cells, width=32))


def _cell(source: str, reading: Reading) -> Text:
    if not reading.finished.is_set():
        mark, style = ("·", "dim") if reading.is_waiting else ("…", "cyan")
    elif all(coverage.state == "complete" for coverage in reading.ledger.coverage):
        mark, style = "✓", "green"
    else:
        mark, style = "!", "yellow"
    return Text.assemble((f"{mark} ", style), f"{source:<19}", (f"{reading.count:>9,}", "dim"))


@contextmanager
def progress_display() -> Iterator[Progress]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Lines()
        return
    board = _TerminalProgress()
    with Live(board, console=console, transient=True, refresh_per_second=8):
        yield board
