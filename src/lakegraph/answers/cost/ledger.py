"""The bill and its shares as the graph has them, and how far they can be trusted."""

from collections import defaultdict
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

from pyoxigraph import Store

from lakegraph.answers.basis import coverage_gaps
from lakegraph.answers.labels import Label, labels_of
from lakegraph.chargeback.books import Books, Piece
from lakegraph.chargeback.periods import Period, find_month, window_of
from lakegraph.chargeback.placing import Placed
from lakegraph.model.errors import BadInput
from lakegraph.model.kinds import sources_of
from lakegraph.sparql.catalogue import ask

SOURCES = sources_of("hasCharge", "fraction")
# A share of the bill goes by what a job wrote, or else by the statements that ran on a warehouse.
_OF_JOBS = set(sources_of("wroteInWindow"))
_OF_STATEMENTS = set(sources_of("fraction")) - _OF_JOBS


@dataclass(frozen=True)
class Share:
    """`asset` and `resource` are IRIs. The amount is not rounded."""

    asset: str | None
    resource: str
    kind: str
    rule: str
    amount: float
    fraction: float


class CostLedger:
    """Of a month, or else of the window."""

    def __init__(self, store: Store, month: Period | None = None, books: Books | None = None) -> None:
        self.books, self.bill = books or Books(store), month or window_of(store)
        self.has_amounts = self.bill.total is not None
        # The teams of the pieces, where those were settled before the bill was narrowed.
        self.placed: list[Placed] | None = None
        self.is_narrowed = False
        if month:
            unread = set(SOURCES) - month.divided_by
            self._take(self._shares_of(self.pieces))
        else:
            unread = {gap.source for gap in coverage_gaps(store, *SOURCES)}
            self._take([Share(**row) for row in self.books.shares])
        self.saw_statements = self.has_amounts and unread.isdisjoint(_OF_STATEMENTS)
        self.saw_jobs = self.has_amounts and unread.isdisjoint(_OF_JOBS)
        pending = ask(store, "cost/pending") if self.bill.state in (None, "open") else []
        self.pending_statements = {row["iri"]: row["statements"] for row in pending if row["statements"]}
        self._pending = {(row["iri"], row["kind"]) for row in pending}

    @cached_property
    def pieces(self) -> list[Piece]:
        return self.books.pieces(self.bill.month)

    def only(self, placed: list[Placed], total: float, *, is_by_team: bool) -> "CostLedger":
        part = copy(self)
        part.bill, part.pieces = replace(self.bill, total=total), [each.piece for each in placed]
        part.is_narrowed, kept = True, set(part.pieces)
        part.placed = placed if is_by_team else self.placed and [e for e in self.placed if e.piece in kept]
        part._take(self._shares_of(part.pieces))
        return part

    def _take(self, shares: list[Share]) -> None:
        self.shares = shares
        self.by_asset: dict[str, list[Share]] = defaultdict(list)
        for share in shares:
            if share.asset:
                self.by_asset[share.asset].append(share)

    def _shares_of(self, pieces: list[Piece]) -> list[Share]:
        bills: dict[str, float] = defaultdict(float)
        amounts: dict[tuple[str | None, str, str, str], float] = defaultdict(float)
        for piece in self.pieces:
            bills[piece.line.resource] += piece.amount
        for piece in pieces:
            if piece.line.cost is not None:
                amounts[piece.asset, piece.line.resource, piece.kind, piece.rule] += piece.amount
        shares = [
            Share(*key, amount, bills[key[1]] and amount / bills[key[1]]) for key, amount in amounts.items()
        ]
        return sorted(
            shares, key=lambda share: (-share.amount, share.resource, share.asset or "", share.rule)
        )

    def labels(self, iris: Collection[str]) -> dict[str, Label]:
        """Also of what only a month's bill names."""
        labels = labels_of(self.books.store, iris)
        for iri in (iri for iri in iris if iri not in labels):
            gone = self.books.about(iri)
            labels[iri] = Label(gone.fqn or iri, gone.fqn, gone.name, gone.type, gone.owner, gone.stub, iri)
        return labels

    def pending_for(self, assets: Collection[str]) -> list[str]:
        """The kinds of cost that these assets will get from statements that are not billed yet."""
        return [kind for kind in ("producing", "querying") if any((a, kind) in self._pending for a in assets)]

    def total(self, *kinds: str) -> float:
        return sum(share.amount for share in self.shares if share.kind in kinds)

    def producing(self) -> dict[str, float]:
        return {
            asset: sum(share.amount for share in shares if share.kind == "producing")
            for asset, shares in self.by_asset.items()
        }

    def known(self, amount: float, kind: str = "producing", asset: str | None = None) -> float | None:
        """Zero only where the evidence for this kind of cost was read, and none of it is pending."""
        was_seen = self.saw_statements and (self.saw_jobs or kind == "querying")
        is_pending = self.bill.is_awaited or (asset, kind) in self._pending
        return amount if amount or (was_seen and not is_pending) else None


def month_in(books: Books, given: str | None) -> Period:
    """Without a name, the last month that has ended."""
    if not books.months:
        gaps = coverage_gaps(books.store, *sources_of("hasCharge", "hasLine"))
        why = "".join(
            f"\n{gap.source} is {gap.state}: {gap.reason}\n{gap.grant or ''}".rstrip() for gap in gaps
        )
        raise BadInput(f"No month's bill has been read. Scan again once billing can be read.{why}")
    return find_month(books.months, given)
