"""The graph that answers: a snapshot, judged by today's policy, with what people said laid over it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from lakegraph.curation import annotations, decisions, domains, holds, waivers
from lakegraph.curation.overlay import overlaid
from lakegraph.model.vocab import Triple
from lakegraph.rules.judged import judged
from lakegraph.rules.policy import Policy
from lakegraph.rules.stated_use import follows
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.user_state import UserState


@dataclass(frozen=True)
class View:
    """Judging takes seconds and laying over takes milliseconds, so a server does the two apart."""

    snapshot: Snapshot
    # With the typed waivers, and with those of the statements that a rule could read.
    policy: Policy
    statements: frozenset[str]

    @classmethod
    def of(cls, snapshot: Snapshot, policy: Policy) -> "View":
        snapshot, state = snapshot.origin, UserState.beside(snapshot)
        if not state.revision():
            return cls(snapshot, policy, frozenset())
        statements, sensitivity = _statements(snapshot, state)
        # The shipped rules read sensitivity alone. A team's own shapes may read anything.
        premises = statements if policy.shapes else sensitivity
        if state.entries(waivers.KIND):
            policy = waivers.with_typed_waivers(policy, judged(snapshot, policy).open(), state)
        return cls(snapshot, replace(policy, statements=premises), statements)

    def graph(self, judged_by: Policy | None = None) -> Snapshot:
        """With the findings of an earlier view's policy, if one is given."""
        policy = judged_by or self.policy
        base = judged(self.snapshot, policy)
        return overlaid(base, self.statements - policy.statements, policy.statements - self.statements)

    def premises(self) -> Snapshot:
        """For running the rules afresh, which needs no stored findings."""
        if self.policy.statements or not follows(self.snapshot.open(), self.policy):
            return self.graph()
        return overlaid(self.snapshot, self.statements, frozenset())


def unjudged(snapshot: Snapshot, state: UserState) -> Snapshot:
    """For a reader that needs no findings."""
    return overlaid(snapshot, _statements(snapshot, state)[0], frozenset())


def _statements(snapshot: Snapshot, state: UserState) -> tuple[frozenset[str], frozenset[str]]:
    """All that people said, and the part of it that is about sensitivity."""
    store = snapshot.open()
    decided = list(decisions.decision_triples(store, state.entries(decisions.KIND)))
    others = [
        *annotations.annotation_triples(store, state.entries(annotations.KIND)),
        *domains.domain_triples(store, state),
        *holds.hold_triples(store, state.entries(holds.KIND)),
    ]
    return _lines([*others, *(t for _, t in decided)]), _lines(
        t for kind, t in decided if kind == "sensitivity"
    )


def _lines(triples: Iterable[Triple]) -> frozenset[str]:
    return frozenset(f"{s} {p} {o} .\n" for s, p, o in triples)
