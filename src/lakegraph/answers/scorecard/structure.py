"""Observations on how tables are spread over schemas and catalogs. They do not count in the score."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.scorecard.counts import is_in
from lakegraph.model.phrases import counted
from lakegraph.sparql.catalogue import ask

_OVERSIZED_FROM = 200
_WELL_SIZED = range(5, 101)
_SINGLES_WORTH_NOTING = 3
_CONCENTRATED_OVER_PERCENT = 80
_MOST_DETAILS = 10


@dataclass(frozen=True)
class Observation:
    observation: str
    severity: str
    message: str
    details: list[dict[str, Any]]


def observations(store: Store, catalog: str | None) -> list[Observation]:
    schemas = [row for row in ask(store, "scorecard/schemas") if is_in(row["catalog"], catalog)]
    oversized = [row for row in schemas if row["table_count"] >= _OVERSIZED_FROM]
    defaults = [row for row in schemas if row["schema"].endswith(".default") and row["table_count"]]
    empty = [row for row in schemas if row["empty"]]
    singles = [row for row in schemas if row["listed"] and row["table_count"] == 1]
    well_sized = [row for row in schemas if row["listed"] and row["table_count"] in _WELL_SIZED]
    found = []

    def observe(name: str, severity: str, message: str, rows: list[dict[str, Any]], *fields: str) -> None:
        if rows:
            details = [{field: row[field] for field in fields} for row in rows[:_MOST_DETAILS] if fields]
            found.append(Observation(name, severity, message, details))

    message = f"{counted(len(oversized), 'schema')} with {_OVERSIZED_FROM} or more tables"
    observe("oversized_schemas", "warning", message, oversized, "schema", "table_count")
    message = f"{counted(sum(row['table_count'] for row in defaults), 'table')} in a schema named default"
    observe("default_schema_tables", "warning", message, defaults, "catalog", "table_count")
    observe("empty_schemas", "info", counted(len(empty), "empty schema"), empty, "schema")
    if len(singles) >= _SINGLES_WORTH_NOTING:
        observe("single_table_schemas", "info", f"{len(singles):,} schemas with one table", singles, "schema")
    if largest := _concentration(schemas):
        message = f"{largest['catalog']} holds {largest['pct']}% of all tables"
        observe("catalog_concentration", "info", message, [largest], *largest)
    message = f"{counted(len(well_sized), 'schema')} with {_WELL_SIZED[0]} to {_WELL_SIZED[-1]} tables"
    observe("well_sized_schemas", "positive", message, well_sized)
    return found


def _concentration(schemas: list[dict[str, Any]]) -> dict[str, Any] | None:
    tables = Counter[str]()
    for row in schemas:
        tables[row["catalog"]] += row["table_count"]
    if len(+tables) < 2:
        return None
    [(catalog, count)] = tables.most_common(1)
    if 100 * count <= _CONCENTRATED_OVER_PERCENT * tables.total():
        return None
    return {"catalog": catalog, "table_count": count, "pct": round(100 * count / tables.total(), 1)}
