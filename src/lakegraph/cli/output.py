"""Printing: results to standard output, everything else to standard error."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lakegraph.cli.common import Format
from lakegraph.exports.csv_rows import write_csv

# Names and comments are other people's text, and must not drive the terminal.
_CONTROL_CHARACTERS = {code: "\N{REPLACEMENT CHARACTER}" for code in (*range(32), *range(127, 160))} | {
    9: " ",
    10: "\n",
    13: "",
}
_UNWRAPPED = 100_000


def plain(value: object, style: str = "") -> Text:
    """A value as terminal text, with no markup or control codes acted on."""
    if isinstance(value, bool):
        value = str(value).lower()
    return Text("" if value is None else str(value).translate(_CONTROL_CHARACTERS), style=style)


def results_console() -> Console:
    # Piped output keeps each row on one line, for grep.
    return Console(highlight=False, width=None if sys.stdout.isatty() else _UNWRAPPED)


def note(message: str, style: str = "") -> None:
    Console(stderr=True, highlight=False, soft_wrap=True).print(plain(message, style))


def warn(message: str) -> None:
    note(f"Warning: {message}", "yellow")


def print_json(document: object) -> None:
    json.dump(document, sys.stdout, indent=2, ensure_ascii=False)
    sys.stdout.write("\n")


def print_table(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(plain(column), overflow="fold")
    for row in rows:
        table.add_row(*(plain(row.get(column)) for column in columns))
    results_console().print(table)


def print_rows(columns: Sequence[str], rows: Iterable[Mapping[str, object]], format: Format) -> None:
    if format is Format.JSON:
        print_json([{column: row.get(column) for column in columns} for row in rows])
    elif format is Format.CSV:
        write_csv(sys.stdout, columns, rows)
    else:
        print_table(columns, rows)
