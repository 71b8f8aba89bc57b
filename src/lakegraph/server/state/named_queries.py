"""A named query's answer in each front's form. These run in a worker, so that its limits cover the rows."""

import io
import json
from collections.abc import Mapping
from typing import NamedTuple

from lakegraph.exports.csv_rows import write_csv
from lakegraph.sparql.answers import CSV
from lakegraph.sparql.catalogue import named_query, select
from lakegraph.sparql.needs import unmet_needs
from lakegraph.sparql.opening import opened
from lakegraph.sparql.values import Rows
from lakegraph.store.snapshot import Snapshot


class Page(NamedTuple):
    rows: Rows
    total: int
    warnings: list[str]


def page(
    snapshot: Snapshot, name: str, values: Mapping[str, object], start: int = 0, end: int | None = None
) -> Page:
    with opened(snapshot) as store:
        columns, rows = select(store, query := named_query(name), values)
        return Page((columns, rows[start:end]), len(rows), list(unmet_needs(store, query)))


def document(
    snapshot: Snapshot, name: str, values: Mapping[str, object], media_type: str
) -> tuple[bytes, list[str]]:
    """The rows as CSV or else JSON, and the warnings."""
    (columns, rows), _, warnings = page(snapshot, name, values)
    if media_type != CSV:
        return json.dumps(rows, ensure_ascii=False, separators=(",", ":")).encode(), warnings
    write_csv(text := io.StringIO(), columns, rows)
    return text.getvalue().encode(), warnings
