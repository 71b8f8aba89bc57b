"""A CSV file, as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from lakegraph.model.errors import BadInput
from lakegraph.model.text import decoded, with_plain_line_ends

LARGEST_FILE = 16 * 2**20
TITLE_ROWS = 10
# What an export puts before a cell that a spreadsheet would run.
GUARD = re.compile(r"^'(?=[=+@\t\r-])")


def csv_text(content: bytes, source: str) -> str:
    if len(content) > LARGEST_FILE:
        raise BadInput(f"{source} is larger than {LARGEST_FILE // 2**20} MiB. Split it.")
    if content.startswith(b"PK\x03\x04"):
        raise BadInput(f"{source} is a workbook. Save it as CSV UTF-8.")
    with suppress(BadInput):
        if "\0" not in (text := decoded(content, source)):
            return with_plain_line_ends(text)
    raise BadInput(f"{source} is not UTF-8 text. Save it as CSV UTF-8.")


def heading_words(heading: str) -> list[str]:
    """Without remarks in brackets, such as in "Note (optional)"."""
    return re.findall(r"[a-z0-9]+", re.sub(r"[(\[][^()\[\]]*[)\]]", " ", heading.lower()))


def headed_rows(
    content: bytes, source: str, headings: Mapping[str, str], required: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the first line with the required columns. `headings` gives each spelling's column."""
    lines = list(io.StringIO(csv_text(content, source), newline=""))
    for number, line in enumerate(lines[:TITLE_ROWS], 1):
        for delimiter in ",;\t|":
            columns = [column_named(cell, headings) for cell in line[:2_000].split(delimiter)]
            if set(required) <= set(columns):
                if twice := next((name for name in columns if name and columns.count(name) > 1), None):
                    raise BadInput(f"{source}, line {number} has two columns for the {twice}. Keep one.")
                return rows_below(lines[number:], source, number, delimiter, columns)
    example = ",".join(dict.fromkeys(headings.values()))
    raise BadInput(f"{source} has no line of headings. Start it with `{example}`.")


def column_named(heading: str, headings: Mapping[str, str]) -> str | None:
    return headings.get(" ".join(heading_words(heading)))


def rows_below(
    lines: Iterable[str], source: str, start: int, delimiter: str, columns: Sequence[str | None]
) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows that are not empty, each with its line. `lines` follow the headings, which are on `start`."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in filter(any, reader):
            line = start + reader.line_num
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise BadInput(
                    f"{source}, line {line} has more cells than there are headings. "
                    f"Put quotes around a cell that holds {delimiter!r}."
                )
            row = {
                name: GUARD.sub("", cell).strip() for name, cell in zip(columns, cells, strict=False) if name
            }
            if any(row.values()):
                yield line, row
    except csv.Error as error:
        raise BadInput(
            f"{source}, line {start + reader.line_num} is not CSV: {error}. Check its quotes."
        ) from None
