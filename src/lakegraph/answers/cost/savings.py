"""What would stop being spent, from now on, if a set of assets were retired."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.answers.cost.cents import add_up, apportion
from lakegraph.answers.cost.flow import CostFlow
from lakegraph.answers.cost.ledger import CostLedger, Share
from lakegraph.sparql.catalogue import ask


@dataclass(frozen=True)
class Savings:
    """For one window. Savings of different assets overlap, so they cannot be added.

    `amount` would stop: what is billed to the tables themselves, and the jobs and pipelines in `stops`,
    which write nothing else. `at_most` adds the tables' shares of `keeps_running`: warehouses, jobs with
    other outputs, and jobs that may not run again. Amounts are None where their evidence was not read.
    The lists hold IRIs.
    """

    amount: float | None
    at_most: float | None
    feeders: list[str]
    stops: list[str]
    keeps_running: list[str]


class Retirements:
    def __init__(self, store: Store, ledger: CostLedger) -> None:
        self._store, self._ledger = store, ledger
        self._outputs: dict[str, set[str]] = defaultdict(set)
        self._stopped: set[str] = set()
        self._unsure: set[str] = set()
        for row in ask(store, "cost/outputs"):
            self._outputs[row["writer"]].add(row["output"])
            if row["stopped"] or row["stub"] or row["once"]:
                (self._stopped if row["stopped"] else self._unsure).add(row["writer"])

    def parts_of(self, retired: Set[str]) -> dict[str, float | None]:
        """Each asset's part of what retiring them all would save. None where that is not known."""
        shares = {asset: self._ongoing(asset) for asset in sorted(retired)}
        sole, _ = self.writers_of(retired)
        parts = [sum(s.amount for s in each if self._stops(s, sole)) for each in shares.values()]
        known = (
            self._ledger.saw_jobs and self._unsure.isdisjoint(share.resource for share in each)
            for each in shares.values()
        )
        return {
            asset: part if is_known else None
            for asset, part, is_known in zip(shares, apportion(sum(parts), parts), known, strict=True)
        }

    def stopped_with(self, asset: str, sole: Set[str]) -> set[str]:
        """The writers that must stop for the asset's part to be saved, of those that `writers_of` lets."""
        return {share.resource for share in self._ongoing(asset) if self._stops(share, sole)}

    def outputs_of(self, writer: str) -> Set[str]:
        return self._outputs.get(writer, set())

    def writers_of(self, retired: Set[str]) -> tuple[set[str], set[str]]:
        """Of the jobs and pipelines that may still write any: those that serve nothing else, and the rest."""
        writers = {
            w for w, outputs in self._outputs.items() if not outputs.isdisjoint(retired)
        } - self._stopped
        sole = {writer for writer in writers if self._outputs[writer] <= retired}
        return sole, writers - sole

    def savings(self, asset: str, flow: CostFlow) -> Savings:
        """Of the asset, together with everything that only feeds it."""
        ledger = self._ledger
        retired = flow.retired_with(asset, {row["asset"] for row in ask(self._store, "cost/retirable")})
        stopping: dict[str, float] = defaultdict(float)
        shared: dict[str, float] = defaultdict(float)
        sole, _ = self.writers_of(retired)
        for each in sorted(retired):
            for share in self._ongoing(each):
                (stopping if self._stops(share, sole) else shared)[share.resource] += share.amount
        amount = round(sum(stopping.values(), 0.0), 2)
        return Savings(
            amount=amount if ledger.saw_jobs else None,
            at_most=add_up(amount, sum(shared.values()))
            if ledger.saw_jobs and ledger.saw_statements
            else None,
            feeders=sorted(retired - {asset}),
            stops=sorted(stopping),
            keeps_running=sorted(shared),
        )

    def _ongoing(self, asset: str) -> list[Share]:
        return [
            share for share in self._ledger.by_asset.get(asset, ()) if share.resource not in self._stopped
        ]

    def _stops(self, share: Share, sole: Set[str]) -> bool:
        if share.rule == "job-wrote":
            return share.resource not in self._unsure and share.resource in sole
        return share.rule == "billed-to-table"
