"""What each asset, schema, catalog and resource costs, to the cent. Every answer in cents reads this.

The sums are in the `cost-by-…` queries. Each list of them is rounded so that it still adds up.
"""

from collections import defaultdict
from functools import cached_property
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.cost.cents import apportion, split
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.sparql.catalogue import ask

Row = dict[str, Any]


class Allocation:
    def __init__(self, store: Store, ledger: CostLedger) -> None:
        self._store = store
        self.billed = round(ledger.bill.total or 0.0, 2)
        self.allocated, self.idle, self.unallocated = apportion(
            self.billed,
            [ledger.total("producing", "querying"), ledger.total("idle"), ledger.total("unallocated")],
        )
        self._exact = {iri: sum(s.amount for s in shares) for iri, shares in sorted(ledger.by_asset.items())}
        self.of_asset = dict(
            zip(self._exact, apportion(self.allocated, list(self._exact.values())), strict=True)
        )

    def roll_up(self, by: str) -> list[Row]:
        """By catalog, schema, owner or tag. Tags overlap, so their rows add up to nothing."""
        rows = cost_rows(self._store, f"cost-by-{by}")
        if by == "schema":
            self._round_within_catalogs(rows)
        total = sum(round(row["allocated"], 2) for row in rows) if by == "tag" else self.allocated
        return [
            split(row, "allocated", "producing", "querying") for row in _rounded(total, "allocated", rows)
        ]

    def _round_within_catalogs(self, schemas: list[Row]) -> None:
        """So that a catalog is the sum of its schemas."""
        catalogs, parts = cost_rows(self._store, "cost-by-catalog"), defaultdict(list)
        for row in schemas:
            parts[row["schema"] and row["schema"].partition(".")[0]].append(row)
        amounts = apportion(self.allocated, [row["allocated"] for row in catalogs])
        for catalog, amount in zip(catalogs, amounts, strict=True):
            rows = parts[catalog["catalog"]]
            # What is billed to a schema itself lies in its catalog, and in no schema.
            in_none = catalog["allocated"] - sum(row["allocated"] for row in rows)
            _rounded(amount - in_none, "allocated", rows)

    def resources(self) -> list[Row]:
        rows = _rounded(self.billed, "billed", cost_rows(self._store, "cost-by-resource"))
        return [split(row, "billed", "allocated", "idle", "unallocated") for row in rows]

    def products(self) -> list[Row]:
        return _rounded(self.billed, "billed", cost_rows(self._store, "cost-by-product"))

    def of_container(self) -> dict[str, float]:
        """By IRI, each catalog's and schema's row of its roll-up."""
        rows = {row[by]: row for by in ("catalog", "schema") for row in self.roll_up(by)}
        return {
            # Namesakes in several metastores share a row, and then each has only its own part of it.
            iri: rows[name]["allocated"]
            if rows[name]["assets"] == len(assets)
            else round(sum(self._exact[asset] for asset in sorted(assets)), 2)
            for (iri, name), assets in self._contents.items()
        }

    def within(self, container: str) -> set[str]:
        """The assets in a catalog or schema that bear cost."""
        return next((assets for (iri, _), assets in self._contents.items() if iri == container), set())

    @cached_property
    def _contents(self) -> dict[tuple[str, str], set[str]]:
        found = defaultdict(set)
        for row in ask(self._store, "cost/places"):
            found[row["container"], row["name"]].add(row["asset"])
        return found


def cost_rows(store: Store, query: str) -> list[Row]:
    """Without the rows that stand for gaps, and the currency: an answer states both once."""
    return [
        {name: value for name, value in row.items() if name not in ("note", "currency")}
        for row in ask(store, query)
        if row["note"] is None
    ]


def _rounded(total: float, column: str, rows: list[Row]) -> list[Row]:
    known = [row for row in rows if row[column] is not None]
    for row, amount in zip(known, apportion(total, [row[column] for row in known]), strict=True):
        row[column] = amount
    return rows
