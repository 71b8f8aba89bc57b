"""Printing: results to standard output, everything else to standard error."""

import io
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lakegraph.cli.common import Format
from lakegraph.exports.csv_rows import write_csv

# Names and comments are other people's text, and must not drive the terminal.
_CONTROL_CHARACTERS = dict.fromkeys((*range(32), *range(127, 160)), "�") | {
    9: " ",
    10: "\n",
    13: "",
}
_UNWRAPPED = 100_000
# Fitting cells to the terminal costs about a millisecond a row.
_MOST_WRAPPED_ROWS = 500
_WIDEST_COLUMN = 100


def plain(value: object, style: str = "") -> Text:
    """A value as terminal text, with no markup or control codes acted on."""
    return Text(_printable(value), style=style)


def _printable(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = "" if value is None else str(value)
    return text if text.isprintable() else text.translate(_CONTROL_CHARACTERS)


def _stdout() -> TextIO:
    """Results are UTF-8 whatever the locale, and CSV's own line ends are not translated."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    return sys.stdout


def results_console() -> Console:
    # Piped output keeps each row on one line, for grep.
    return Console(file=_stdout(), highlight=False, width=None if sys.stdout.isatty() else _UNWRAPPED)


def say(message: str, style: str = "") -> None:
    results_console().print(plain(message, style), soft_wrap=True)


def note(message: str, style: str = "") -> None:
    Console(stderr=True, highlight=False, soft_wrap=True).print(plain(message, style))


def warn(message: str) -> None:
    note(f"Warning: {message}", "yellow")


def print_json(document: object) -> None:
    print_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def print_text(text: str) -> None:
    _stdout().write(text)


def print_table(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    cells = [[_printable(row.get(column)) for column in columns] for row in rows]
    if len(cells) > _MOST_WRAPPED_ROWS or not sys.stdout.isatty():
        _print_lines([[_printable(column) for column in columns], *cells])
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(plain(column), overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    results_console().print(table)


def _print_lines(cells: list[list[str]]) -> None:
    """A header and rows, one to a line. A cell that is very long pushes its row out instead of all rows."""
    widths = [min(max(map(_width, column)), _WIDEST_COLUMN) for column in zip(*cells, strict=True)]
    stream = _stdout()
    rule = ["\N{BOX DRAWINGS LIGHT HORIZONTAL}" * width for width in widths]
    for row in (cells[0], rule, *cells[1:]):
        padded = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        stream.write("   ".join(padded).replace("\n", " ").rstrip() + "\n")


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text.replace("\n", " "))


def print_rows(columns: Sequence[str], rows: Iterable[Mapping[str, object]], format: Format) -> None:
    if format is Format.JSON:
        print_json([{column: row.get(column) for column in columns} for row in rows])
    elif format is Format.CSV:
        write_csv(_stdout(), columns, rows)
    else:
        print_table(columns, rows)
