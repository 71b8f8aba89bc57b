"""How well implicit keys recover the declared foreign keys of public schemas, with those and comments hidden.

Run alone as `python -m benchmarks.key_quality [FOLDER]`.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measure import Figure
from lakegraph.insights.inventory import Column, Inventory, ScannedTable
from lakegraph.insights.keys import implicit_keys
from lakegraph.insights.words import lexicon
from lakegraph.model.iris import Iris, column_of, parse

SCHEMAS = Path(__file__).parents[2] / "shared" / "data" / "schemas"
SET_ASIDE = ("adventureworks", "northwind", "teaching-vacancies")

Schema = dict[str, Any]
# Table, column, referenced table and referenced column.
Link = tuple[str, ...]


class Score(NamedTuple):
    right: int
    suggested: int
    declared: int

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.suggested + self.declared, 1)

    def __str__(self) -> str:
        return f"P {self.right / max(self.suggested, 1):.2f}, R {self.right / max(self.declared, 1):.2f}"


def read_schemas(folder: Path = SCHEMAS) -> dict[str, Schema]:
    return {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.glob("*.json"))}


def _stored(name: str) -> str:
    """As Unity Catalog would keep a table's name, which loses the capitals between its words."""
    return re.sub(r"[ ./]", "_", name.lower())


def declared(schema: Schema) -> set[Link]:
    return {
        (_stored(key["table"]), column.lower(), _stored(key["ref_table"]), target.lower())
        for key in schema["foreign_keys"]
        for column, target in zip(key["columns"], key["ref_columns"], strict=True)
    }


def suggested(schema: Schema, *, primary_keys: bool = True) -> set[Link]:
    inventory = Inventory()
    for table in schema["tables"]:
        name = _stored(table["name"])
        iri = Iris("m", "w").of("relation", "c", "s", name)
        columns = [Column(column_of(iri, c["name"]), c["name"], c["type"].lower()) for c in table["columns"]]
        key = tuple(column.lower() for column in table["primary_key"] or ()) if primary_keys else ()
        inventory.tables[iri] = ScannedTable(iri, "c", "s", name, columns=columns, primary_key=key)
    return {
        (*parse(insight.subject).key[2:], *parse(insight.target or "").key[2:])
        for insight in implicit_keys(inventory, lexicon())
    }


def by_name_matching(schema: Schema) -> set[Link]:
    """The baseline: `x_id` refers to the one-column primary key of the table `x` or `xs`."""
    keys = {
        _stored(table["name"]): table["primary_key"][0].lower()
        for table in schema["tables"]
        if len(table["primary_key"] or ()) == 1
    }
    return {
        (_stored(table["name"]), column["name"].lower(), parent, keys[parent])
        for table in schema["tables"]
        for column in table["columns"]
        if (stem := re.fullmatch(r"(.+?)_?id", column["name"].lower()))
        for parent in (stem[1], stem[1] + "s", stem[1] + "es", stem[1][:-1] + "ies")
        if parent in keys and parent != _stored(table["name"])
    }


def score(schemas: list[Schema], find: Callable[[Schema], set[Link]] = suggested) -> Score:
    pairs = [(find(schema), declared(schema)) for schema in schemas]
    return Score(
        right=sum(len(found & true) for found, true in pairs),
        suggested=sum(len(found) for found, _ in pairs),
        declared=sum(len(true) for _, true in pairs),
    )


def key_quality(folder: Path = SCHEMAS) -> Iterator[Figure]:
    """Nothing if the folder has no schemas."""
    schemas = read_schemas(folder)
    groups = {
        "pooled": list(schemas.values()),
        "tuned on": [schema for name, schema in schemas.items() if name not in SET_ASIDE],
        "set aside": [schema for name, schema in schemas.items() if name in SET_ASIDE],
    } | {name: [schema] for name, schema in schemas.items()}
    for name, group in groups.items():
        if group:
            ours, naive = score(group), score(group, by_name_matching)
            keyless = score(group, lambda schema: suggested(schema, primary_keys=False))
            notes = f"{ours}; without primary keys {keyless.f1:.2f}; name matching {naive.f1:.2f}"
            if name == "pooled":
                notes += f"; target >= 0.85: {'met' if ours.f1 >= 0.85 else 'MISSED'}"
            yield Figure(f"implicit keys, {name}", ours.f1, "F1", baseline=notes)


if __name__ == "__main__":
    figures = list(key_quality(*map(Path, sys.argv[1:2])))
    print("\n".join(map(str, figures)) or "No schemas were found: name a folder of them.")
