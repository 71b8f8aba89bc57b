"""The bill and its shares as the graph has them, and how far they can be trusted."""

from collections import defaultdict
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.answers.basis import coverage_gaps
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


@dataclass(frozen=True)
class Bill:
    """`total` is None if usage or prices were not read; `since` only if usage was not."""

    currency: str | None = None
    total: float | None = None
    discount: float = 0.0
    since: str | None = None
    through: str | None = None


class CostLedger:
    def __init__(self, store: Store) -> None:
        self.bill = next((Bill(**row) for row in ask(store, "cost/bill")), Bill())
        self.shares = [Share(**row) for row in ask(store, "cost/shares")]
        self.by_asset: dict[str, list[Share]] = defaultdict(list)
        for share in self.shares:
            if share.asset:
                self.by_asset[share.asset].append(share)
        unread = {gap.source for gap in coverage_gaps(store, *SOURCES)}
        self.has_amounts = self.bill.total is not None
        self.saw_statements = self.has_amounts and unread.isdisjoint(_OF_STATEMENTS)
        self.saw_jobs = self.has_amounts and unread.isdisjoint(_OF_JOBS)

    def total(self, *kinds: str) -> float:
        return sum(share.amount for share in self.shares if share.kind in kinds)

    def producing(self) -> dict[str, float]:
        return {
            asset: sum(share.amount for share in shares if share.kind == "producing")
            for asset, shares in self.by_asset.items()
        }

    def known(self, amount: float, kind: str = "producing") -> float | None:
        """Zero only where the evidence for this kind of cost was read."""
        was_seen = self.saw_statements and (self.saw_jobs or kind == "querying")
        return amount if amount or was_seen else None
