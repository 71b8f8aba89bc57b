"""What would stop being spent if an asset, and everything that only feeds it, were retired."""

from collections import defaultdict
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.analysis.cost_cents import add_up
from lakegraph.analysis.cost_flow import Flow
from lakegraph.analysis.cost_ledger import Ledger
from lakegraph.sparql.catalogue import ask


@dataclass(frozen=True)
class Savings:
    """For one window. Savings of different assets overlap, so they cannot be added.

    `amount` would stop: what is billed to the tables themselves, and the jobs and pipelines in `stops`,
    which write nothing else. `at_most` adds the tables' shares of `keeps_running`: warehouses, and jobs with
    other outputs. Amounts are None where their evidence was not read. The lists hold IRIs.
    """

    amount: float | None
    at_most: float | None
    feeders: list[str]
    stops: list[str]
    keeps_running: list[str]


class Retirements:
    def __init__(self, store: Store, ledger: Ledger, flow: Flow) -> None:
        self._ledger, self._flow = ledger, flow
        self._retirable = {row["asset"] for row in ask(store, "cost/retirable")}
        self._outputs: dict[str, set[str]] = defaultdict(set)
        for row in ask(store, "cost/outputs"):
            self._outputs[row["writer"]].add(row["output"])

    def savings(self, asset: str) -> Savings:
        ledger = self._ledger
        retired = self._flow.retired_with(asset, self._retirable)
        stopping: dict[str, float] = defaultdict(float)
        shared: dict[str, float] = defaultdict(float)
        for each in sorted(retired):
            for share in ledger.by_asset.get(each, ()):
                stops = share.rule == "billed-to-table" or (
                    share.rule == "job-wrote" and self._outputs[share.resource] <= retired
                )
                (stopping if stops else shared)[share.resource] += share.amount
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
