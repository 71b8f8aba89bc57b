"""What each asset, schema, catalog and resource costs, to the cent. Every answer in cents reads this.

Each list is rounded so that it still adds up.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.cost.cents import apportion, costliest_first, rounded, split
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.chargeback.books import Piece, containers_of
from lakegraph.sparql.catalogue import ask

Row = dict[str, Any]
_KINDS = ("producing", "querying")


class Allocation:
    def __init__(self, store: Store, ledger: CostLedger) -> None:
        self._store, self._ledger, self._books = store, ledger, ledger.books
        self.billed = round(ledger.bill.total or 0.0, 2) + 0.0
        self.allocated, self.idle, self.unallocated = apportion(
            self.billed,
            [ledger.total(*_KINDS), ledger.total("idle"), ledger.total("unallocated")],
        )
        self._exact = {iri: sum(s.amount for s in shares) for iri, shares in sorted(ledger.by_asset.items())}
        self.of_asset = dict(
            zip(self._exact, apportion(self.allocated, list(self._exact.values())), strict=True)
        )

    def roll_up(self, by: str) -> list[Row]:
        """By catalog, schema, owner or tag. Tags overlap, so their rows add up to nothing."""
        rows = self._sums(by)
        if by == "schema":
            self._round_within_catalogs(rows)
        total = sum(round(row["allocated"], 2) for row in rows) if by == "tag" else self.allocated
        return [split(row, "allocated", *_KINDS) for row in rounded(total, "allocated", rows)]

    def _sums(self, by: str) -> list[Row]:
        ledger = self._ledger
        members: dict[tuple[tuple[str, str | None], ...], list[str]] = defaultdict(list)
        self._books.look_up(self._exact)
        for iri in self._exact:
            if by == "tag":
                for key, value in (self._books.tags.get(iri) or {"": ""}).items():
                    members[("key", key or None), ("value", value or None)].append(iri)
            else:
                members[((by, getattr(self._books.about(iri), by)),)].append(iri)

        def total(assets: list[str], kind: str) -> float | None:
            sums = (sum(s.amount for s in ledger.by_asset[iri] if s.kind == kind) for iri in assets)
            known = [
                a
                for iri, s in zip(assets, sums, strict=True)
                if (a := ledger.known(s, kind, iri)) is not None
            ]
            return round(sum(known, 0.0), 4) if len(known) == len(assets) else None

        rows = [
            dict(names)
            | {"allocated": round(sum(self._exact[iri] for iri in assets), 6)}
            | {kind: total(assets, kind) for kind in _KINDS}
            | {"assets": len(assets)}
            for names, assets in members.items()
        ]
        return costliest_first(rows, "allocated", *(("key", "value") if by == "tag" else (by,)))

    def _round_within_catalogs(self, schemas: list[Row]) -> None:
        """So that a catalog is the sum of its schemas."""
        catalogs, parts = self._sums("catalog"), defaultdict(list)
        for row in schemas:
            parts[row["schema"] and row["schema"].partition(".")[0]].append(row)
        amounts = apportion(self.allocated, [row["allocated"] for row in catalogs])
        for catalog, amount in zip(catalogs, amounts, strict=True):
            rows = parts[catalog["catalog"]]
            # What is billed to a schema itself lies in its catalog, and in no schema.
            in_none = catalog["allocated"] - sum(row["allocated"] for row in rows)
            rounded(amount - in_none, "allocated", rows)

    def resources(self) -> list[Row]:
        rows = []
        for iri, pieces in _grouped(self._ledger.pieces, "resource").items():
            about, billed = self._books.about(iri), _cost(pieces)
            row = {
                "name": about.name,
                "type": about.type,
                "id": about.id,
                "owner": about.owner,
                "billed": billed,
            }
            for part, kinds in (("allocated", _KINDS), ("idle", ["idle"]), ("unallocated", ["unallocated"])):
                row[part] = None if billed is None else _cost(p for p in pieces if p.kind in kinds) or 0.0
            rows.append(row | {"dbus": _dbus(pieces), "stub": about.stub, "iri": iri})
        rows = rounded(self.billed, "billed", costliest_first(rows, "billed", "name", "iri"))
        return [split(row, "billed", "allocated", "idle", "unallocated") for row in rows]

    def products(self) -> list[Row]:
        rows = [
            {"product": product, "billed": _cost(pieces), "dbus": _dbus(pieces) or 0.0}
            | {"has_unpriced": any(piece.line.cost is None for piece in pieces)}
            for product, pieces in _grouped(self._ledger.pieces, "product").items()
        ]
        return rounded(self.billed, "billed", costliest_first(rows, "billed", "product"))

    def unpriced(self) -> list[Row]:
        quantities: dict[tuple[str, str | None, str, str | None], float] = defaultdict(float)
        for line, fraction, *_ in self._ledger.pieces:
            if line.cost is None:
                quantities[line.resource, line.sku, line.product, line.unit] += line.quantity * fraction
        rows: list[Row] = [
            {"sku": sku, "product": product, "quantity": round(quantity, 4), "unit": unit}
            | {"name": about.name, "type": about.type, "id": about.id, "iri": iri}
            for (iri, sku, product, unit), quantity in quantities.items()
            for about in [self._books.about(iri)]
        ]
        return sorted(rows, key=lambda row: (row["sku"] or "", -row["quantity"], row["iri"]))

    def estimates(self) -> list[Row]:
        """Each job's part in the bill of an all-purpose cluster."""
        amounts: dict[tuple[str, str], float] = defaultdict(float)
        for piece in self._ledger.pieces:
            if piece.job:
                amounts[piece.job, piece.line.resource] += piece.amount
        rows = [
            {"job": self._books.about(job).name, "cluster": self._books.about(cluster).name}
            | {"amount": round(amount, 2), "is_estimate": True, "job_iri": job, "cluster_iri": cluster}
            for (job, cluster), amount in amounts.items()
        ]
        return costliest_first(rows, "amount", "job_iri", "cluster_iri")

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
        if self._ledger.bill.month:  # Its tables may be gone from the graph.
            for asset in self._exact:
                for word, container in containers_of(asset).items():
                    found[container, getattr(self._books.about(asset), word)].add(asset)
        else:
            for row in ask(self._store, "cost/places"):
                found[row["container"], row["name"]].add(row["asset"])
        return found


def _grouped(pieces: Iterable[Piece], field: str) -> dict[str, list[Piece]]:
    groups = defaultdict(list)
    for piece in pieces:
        groups[getattr(piece.line, field)].append(piece)
    return groups


def _cost(pieces: Iterable[Piece]) -> float | None:
    amounts = [piece.amount for piece in pieces if piece.line.cost is not None]
    return round(sum(amounts), 6) if amounts else None


def _dbus(pieces: Iterable[Piece]) -> float | None:
    quantities = [piece.line.quantity * piece.fraction for piece in pieces if piece.line.unit == "DBU"]
    return round(sum(quantities), 4) if quantities else None
