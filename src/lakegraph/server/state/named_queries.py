"""A named query's answer in each front's form. These run in a worker, so that its limits cover the rows."""

import io
import json

from lakegraph.exports.csv_rows import write_csv
from lakegraph.model.results import Table
from lakegraph.sparql.answers import CSV


def page(start: int, end: int, found: Table) -> tuple[Table, int]:
    """With the number of all rows."""
    return Table(found.columns, found.rows[start:end], found.warnings), len(found)


def document(media_type: str, found: Table) -> tuple[bytes, list[str]]:
    """The rows as CSV or else JSON, and the warnings."""
    if media_type != CSV:
        return json.dumps(found.rows, ensure_ascii=False, separators=(",", ":")).encode(), found.warnings
    write_csv(text := io.StringIO(), found.columns, found.rows)
    return text.getvalue().encode(), found.warnings
