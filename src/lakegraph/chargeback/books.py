"""A period's bill in its smallest pieces, and what the graph knows of the things that it names."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

from pyoxigraph import Store

from lakegraph.chargeback.periods import Period, months_of
from lakegraph.model.iris import NAMESPACE_KINDS, Iris, parse
from lakegraph.model.kinds import kinds_by_word
from lakegraph.sparql.catalogue import ask

UNREAD = "evidence-unread"


@dataclass(frozen=True, eq=False)
class Line:
    """One resource's usage of one SKU under one set of tags. Its amounts are None if it has no price."""

    iri: str
    resource: str
    workspace: str | None
    product: str
    sku: str | None
    unit: str | None
    quantity: float
    list_price: float | None
    list_cost: float | None
    cost: float | None


class Piece(NamedTuple):
    """A fraction of a line. Every breakdown puts each piece into one row, and so adds up."""

    line: Line
    fraction: float
    rule: str = "no-table-evidence"
    kind: str = "unallocated"
    asset: str | None = None
    runner: str | None = None
    job: str | None = None

    @property
    def amount(self) -> float:
        return (self.line.cost or 0.0) * self.fraction


@dataclass(frozen=True)
class Billable:
    name: str
    type: str
    fqn: str | None
    id: str | None
    owner: str | None
    stub: str | None

    @property
    def schema(self) -> str | None:
        return self.fqn.rpartition(".")[0] if self.fqn and self.fqn.count(".") > 1 else None

    @property
    def catalog(self) -> str | None:
        return self.fqn.partition(".")[0] if self.fqn and "." in self.fqn else None


class Books:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._billables: dict[str, Billable] = {}
        # The assets that bear cost. Few answers ask about any, and those ask about all.
        self._expected: set[str] = set()
        # What billing calls each resource, and its kind.
        self._as_billed: dict[str, tuple[str, str]] = {}

    @cached_property
    def months(self) -> dict[str, Period]:
        return months_of(self.store)

    @cached_property
    def tags(self) -> dict[str, dict[str, str]]:
        """By the IRI of a line or an asset, with the keys in order."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for row in sorted(ask(self.store, "cost/tags"), key=lambda row: (row["key"], row["value"] or "")):
            found[row["subject"]][row["key"]] = row["value"] or ""
        return dict(found)

    @cached_property
    def principals(self) -> list[dict[str, Any]]:
        """A row for each group that each is in."""
        return ask(self.store, "cost/principals")

    @cached_property
    def shares(self) -> list[dict[str, Any]]:
        """Of the window, the largest first."""
        rows = ask(self.store, "cost/shares")
        return sorted(
            rows, key=lambda row: (-row["amount"], row["resource"], row["asset"] or "", row["rule"])
        )

    def lines(self, month: str | None) -> list[tuple[str, Line]]:
        """Each with the node that has its portions."""
        rows = (
            ask(self.store, "cost/month-lines", month=month)
            if month
            else ask(self.store, "cost/window-lines")
        )
        self._as_billed |= {row["resource"]: (row["name"], row["kind"]) for row in rows if month}
        return [
            (
                row["payer"],
                Line(
                    *(row["line"], row["resource"], row.get("workspace")),
                    *(row["product"], row["sku"], row["unit"]),
                    *(row["quantity"] or 0.0, row.get("price"), row["list"], row["cost"]),
                ),
            )
            for row in sorted(rows, key=itemgetter("resource", "line"))
        ]

    def pieces(self, month: str | None) -> list[Piece]:
        """Of a month, or else of the window."""
        lines, portions, shares = self.lines(month), defaultdict(list), defaultdict(list)
        rows = ask(self.store, "cost/portions", payer=sorted({payer for payer, _ in lines})) if lines else []
        for row in sorted(rows, key=lambda row: row.pop("portion")):
            portions[row.pop("payer")].append(row)
        for row in () if month else self.shares:
            shares[row["resource"]].append(
                {name: row[name] for name in ("rule", "kind", "fraction", "asset")}
            )
        pieces = [
            Piece(line, **each)
            for payer, line in lines
            for each in portions[payer] or shares[payer] or [{"fraction": 1.0}]
        ]
        self.look_up(iri for piece in pieces for iri in (piece.line.resource, piece.job) if iri)
        self._expected.update(piece.asset for piece in pieces if piece.asset)
        return pieces

    def about(self, iri: str) -> Billable:
        if iri not in self._billables:
            self.look_up([iri, *self._expected])
        return self._billables[iri]

    def look_up(self, iris: Iterable[str]) -> None:
        """Many at once."""
        facts: dict[str, dict[str, str]] = {iri: {} for iri in set(iris) - self._billables.keys()}
        for row in ask(self.store, "cost/subjects", iri=sorted(facts)) if facts else ():
            facts[row["iri"]][row["term"].partition("#")[2]] = row["value"]
        self._billables |= {iri: self._billable(iri, each) for iri, each in facts.items()}

    def _billable(self, iri: str, facts: dict[str, str]) -> Billable:
        owner = facts.get("ownerName") or facts.get("rememberedOwner")
        if "ownerName" not in facts and owner:
            owner = self._robots.get(owner, owner.lower() if "@" in owner else owner)
        if kind := facts.get("kind") or facts.get("subtype"):
            name = facts.get("rememberedName") or facts.get("name", iri)
            return Billable(name, kind, facts.get("fqn"), facts.get("id"), owner, facts.get("stub"))
        word, _, key = parse(f"<{iri}>")
        name, kind = self._as_billed.get(iri) or (key[-1], kinds_by_word()[word])
        if word in NAMESPACE_KINDS:
            return Billable(key[-1], kind, ".".join(key), None, owner, "not-read")
        is_asset = word in kinds_by_word() and word != "path"
        id_, stub = (key[0], "not-read") if is_asset else (None, None)
        return Billable(facts.get("rememberedName", name), kind, None, id_, owner, stub)

    @cached_property
    def _robots(self) -> dict[str, str]:
        return {row["login"]: row["name"] for row in self.principals if row["kind"] == "service-principal"}


def containers_of(iri: str) -> dict[str, str]:
    """The IRIs of the schema and the catalog that an asset is named within. They may be gone."""
    kind, owner, key = parse(f"<{iri}>")
    if kind not in NAMESPACE_KINDS:
        return {}
    return {word: Iris(owner, owner).of(word, *key[:n])[1:-1] for word, n in (("schema", 2), ("catalog", 1))}
