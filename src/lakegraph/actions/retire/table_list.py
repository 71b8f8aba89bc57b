"""The tables that a CSV names: what `orphans` wrote and a spreadsheet saved, or one name on each line."""

import csv
import io
import re

from pyoxigraph import Store

from lakegraph.curation.holds import one_table
from lakegraph.model.csv_files import GUARD, TITLE_ROWS, csv_text
from lakegraph.model.errors import BadInput

# The first of these that a file has names its tables.
_HEADINGS = (
    ("fqn",),
    ("full name",),
    ("catalog", "schema", "table"),
    ("table catalog", "table schema", "table name"),
    ("table",),
    ("table name",),
    ("asset",),
    ("name",),
)


def tables_in(store: Store, content: bytes, source: str) -> list[str]:
    """Their IRIs. One wrong row refuses the file."""
    lines = list(io.StringIO(csv_text(content, source), newline=""))
    start, delimiter, columns, width = _layout(lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    tables = []
    try:
        for row in reader:
            if not any(cells := [GUARD.sub("", cell).strip() for cell in row]):
                continue
            cells += [""] * width
            if any(cells[width:]) or not all(cells[column] for column in columns):
                raise BadInput("Each row must name one table, in a column with the heading `fqn`.")
            tables.append(one_table(store, ".".join(cells[column] for column in columns))[1:-1])
    except (BadInput, csv.Error) as error:
        raise BadInput(f"{source}, line {start + reader.line_num}: {error}") from None
    if not tables:
        raise BadInput(f"{source} names no table.")
    return tables


def _layout(lines: list[str]) -> tuple[int, str, list[int], int]:
    """The line on which the rows start, their delimiter, the columns of the name, and how many there are."""
    for number, line in enumerate(lines[:TITLE_ROWS], 1):
        delimiter = max(",;\t|", key=line.count)
        headings = [" ".join(re.findall("[a-z0-9]+", cell.lower())) for cell in line.split(delimiter)]
        for wanted in _HEADINGS:
            if set(wanted) <= set(headings):
                return number, delimiter, [headings.index(each) for each in wanted], len(headings)
    return 0, ",", [0], 1
