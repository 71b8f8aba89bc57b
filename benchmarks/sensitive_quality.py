"""Precision and recall of the sensitive-columns pass on columns that their publishers labelled.

Run it alone with `python -m benchmarks.sensitive_quality [labels.csv]`.
"""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Figure
from lakegraph.insights.inventory import Column, Inventory, ScannedTable
from lakegraph.insights.sensitivity import sensitive_columns
from lakegraph.insights.words import lexicon

LABELS = Path(__file__).parents[2] / "shared" / "data" / "sensitive" / "labels.csv"
TARGET = 0.80
# Chosen before any label was read.
SET_ASIDE = ("register-trainee-teachers", "adobe_campaign", "segment_dataset", "sentry_dataset")
# Copies of the Postgres example and of Mailchimp.
REPEATS = re.compile(r"data/dataset/(?!postgres)|mailchimp_override|saas_example")
NEVER_JUDGED = ("blocklist", "unlisted")
NAIVE = re.compile(r"email|phone|address|name|birth|dob|ssn|zip|postcode|postal|passw|gender", re.IGNORECASE)


class Row(NamedTuple):
    source: str
    table: str
    column: str
    type: str
    is_pii: str
    category: str

    @property
    def iri(self) -> str:
        return f"{self.source} {self.table} {self.column}"


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return [Row(**row) for row in csv.DictReader(file)]


def inventory_of(rows: Iterable[Row]) -> Inventory:
    """As a scan gives it: all columns, each struct before its fields, and no comments, tags or lineage."""
    inventory, seen = Inventory(), set()
    for row in rows:
        key = f"{row.source} {row.table}"
        table = inventory.tables.setdefault(key, ScannedTable(key, "c", "s", row.table))
        steps = row.column.split(".")
        for depth in range(1, len(steps) + 1):
            name = ".".join(steps[:depth])
            if (iri := f"{key} {name}") not in seen:
                seen.add(iri)
                data_type = row.type if depth == len(steps) else "struct"
                table.columns.append(Column(iri, name, data_type.lower(), is_nested=depth > 1))
    return inventory


def parts(rows: list[Row]) -> dict[str, list[Row]]:
    judged = [row for row in rows if row.category not in NEVER_JUDGED]
    distinct = [row for row in judged if not REPEATS.search(row.source)]
    aside = {row.source for row in distinct if any(name in row.source for name in SET_ASIDE)}
    return {
        "pooled": judged,
        "tuned on": [row for row in distinct if row.source not in aside],
        "set aside": [row for row in distinct if row.source in aside],
    }


def flagged(rows: list[Row]) -> set[str]:
    return {insight.subject for insight in sensitive_columns(inventory_of(rows), lexicon())}


def score(rows: list[Row], chosen: set[str]) -> Score:
    said = [row.is_pii == "1" for row in rows if row.iri in chosen]
    right, wanted = sum(said), sum(row.is_pii == "1" for row in rows)
    return Score(right / max(len(said), 1), right / max(wanted, 1), 2 * right / max(len(said) + wanted, 1))


def sensitive_quality(path: Path = LABELS) -> Iterator[Figure]:
    """Nothing if there is no such file."""
    if not path.is_file():
        return
    rows = read(path)
    ours, naive = flagged(rows), {row.iri for row in rows if NAIVE.search(row.column)}
    for name, part in parts(rows).items():
        precision, recall, f1 = score(part, ours)
        notes = f"precision {precision:.2f}, recall {recall:.2f}; a regex {score(part, naive).f1:.2f}"
        if name == "pooled":
            notes += f"; target >= {TARGET:.2f}: {'met' if f1 >= TARGET else 'MISSED'}"
        yield Figure(f"sensitive columns, {name}", f1, "F1", baseline=notes)


if __name__ == "__main__":
    lines = map(str, sensitive_quality(*map(Path, sys.argv[1:2])))
    print("\n".join(lines) or "No labels were found: name their file.")
