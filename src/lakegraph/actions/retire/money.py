"""What a plan would save, and what its tables cost before and after the drop. All is for 30 days."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pyoxigraph import Store

from lakegraph.actions.retire.judging import JudgedTable
from lakegraph.answers.basis import basis_of
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.answers.cost.savings import Retirements
from lakegraph.curation.subjects import value_of

_DAYS = 30


@dataclass(frozen=True)
class Spend:
    """The whole bills of the dropped tables' writers, and what was billed to the tables themselves.

    `before` is from the scan that each was planned from. `after` is from the last scan, whose window has
    days from before the drop until `final_on`. Either is None if its evidence was not read.
    """

    before: float | None
    after: float | None
    final_on: str
    is_final: bool


class PlanCosts:
    def __init__(self, store: Store) -> None:
        self._store, self._basis = store, basis_of(store)
        self.ledger = CostLedger(store)
        self.retirements = Retirements(store, self.ledger)
        self._scale = _DAYS / self._basis.window_days
        self._bills: dict[str, float] = {}
        for share in self.ledger.shares:
            payer = share.asset if share.rule == "billed-to-table" and share.asset else share.resource
            self._bills[payer] = self._bills.get(payer, 0.0) + share.amount * self._scale

    def bills(self, payers: Sequence[str]) -> dict[str, float] | None:
        return {iri: self._bills.get(iri, 0.0) for iri in payers} if self.ledger.saw_jobs else None

    def savings(self, tables: Sequence[JudgedTable]) -> tuple[float | None, int]:
        """As `orphans` gives it: the sum of the parts that are known, and how many are not."""
        parts = self.retirements.parts_of({table.place.iri for table in tables})
        known = [
            part
            for table in tables
            if (part := parts[table.place.iri]) or (part == 0 and self._has_known_cost(table))
        ]
        is_known = self.ledger.saw_jobs and (known or not tables)
        return round(sum(known) * self._scale, 2) if is_known else None, len(tables) - len(known)

    def spend(self, dropped: Sequence[JudgedTable]) -> Spend | None:
        if not dropped:
            return None
        bills = [table.planned["bills"] for table in dropped]
        before = {payer: amount for each in bills for payer, amount in (each or {}).items()}
        payers = {iri for table in dropped for iri in (table.place.iri, *table.planned["writers"])}
        after = self.bills(sorted(payers))
        gone = max(datetime.fromisoformat(t.planned.get("gone_at", self._basis.clock)) for t in dropped)
        # The window is of whole days.
        final = gone + timedelta(days=self._basis.window_days + 1)
        return Spend(
            before=None if None in bills else round(sum(before.values()), 2),
            after=None if after is None else round(sum(after.values()), 2),
            final_on=final.date().isoformat(),
            is_final=datetime.fromisoformat(self._basis.clock).date() >= final.date(),
        )

    def _has_known_cost(self, table: JudgedTable) -> bool:
        """A writer without a bill of its own may save any amount."""
        costs = (value_of(self._store, table.place.node, name) for name in ("orphanCost", "unjudgedCost"))
        return not table.place.is_there or any(costs)
