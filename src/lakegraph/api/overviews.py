"""The answers about the whole estate. A snapshot never changes, so each is worked out once for it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pyoxigraph import Store

from lakegraph.answers.cost.breakdown import Cost, cost
from lakegraph.answers.cost.months import CostMonths, cost_months
from lakegraph.answers.estate.summary import Summary, summary
from lakegraph.answers.scorecard.counts import DEFAULT_STALENESS_DAYS
from lakegraph.answers.scorecard.history import ScoreHistory
from lakegraph.answers.scorecard.scorecard import Scorecard, scorecard
from lakegraph.answers.use.orphans import Orphans, orphans
from lakegraph.chargeback.policy import CostPolicy
from lakegraph.curation.holds import holds_of
from lakegraph.curation.notes import dimensions_left_out, scorecard_note
from lakegraph.store.kept import Kept, kept
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.user_state import UserState

_T = TypeVar("_T")


class Overviews:
    """An edit or a change of the rules makes another snapshot. What else an answer rests on is in its key."""

    def __init__(self, snapshot: Snapshot, store: Store, policy: CostPolicy) -> None:
        self._snapshot, self._store, self._policy = snapshot, store, policy

    def orphans(self, scope: str | None = None, owner: str | None = None) -> Kept[Orphans]:
        # A hold ends by the calendar.
        holds = holds_of(self._store)
        return self._kept(Orphans, orphans, scope, owner, self._policy.storage_per_tb_month, also=holds)

    def cost(self, by: str | None = None, **asked: Any) -> Kept[Cost]:
        asked = {name: value for name, value in sorted(asked.items()) if value is not None}
        return self._kept(Cost, lambda *given: cost(*given, **asked), by, self._policy, also=asked)

    def cost_months(self, by: str | None = None) -> Kept[CostMonths]:
        return self._kept(CostMonths, cost_months, self._policy, by)

    def summary(self) -> Kept[Summary]:
        return self._kept(Summary, summary)

    def scorecard(
        self,
        history: ScoreHistory,
        catalog: str | None = None,
        without: Sequence[str] = (),
        staleness_days: int = DEFAULT_STALENESS_DAYS,
        top_offenders: int | None = None,
    ) -> Kept[Scorecard]:
        """`without` stands in for the dimensions that the workspace leaves out."""
        without = without or dimensions_left_out(UserState(history.workspace))

        def work(store: Store) -> Scorecard:
            if top_offenders is None:
                return scorecard(store, history, catalog, without, staleness_days)
            card = self.scorecard(history, catalog, without, staleness_days).value()
            return replace(
                card, offenders=[replace(g, items=g.items[:top_offenders]) for g in card.offenders]
            )

        asked = (catalog, list(without), staleness_days, top_offenders)
        note = scorecard_note(UserState(history.workspace))
        return self._kept(Scorecard, work, also=(asked, history.scans, note))

    def _kept(self, kind: type[_T], work: Callable[..., _T], *asked: object, also: object = None) -> Kept[_T]:
        return kept(self._snapshot, kind, (asked, also), lambda: work(self._store, *asked))
