"""A CSV file, as a spreadsheet saves it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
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
