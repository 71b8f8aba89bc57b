"""Whether a diff proves that nothing broke."""

from dataclasses import dataclass

from lakegraph.answers.history.diff import ACCESS_IS_CUT, Diff
from lakegraph.model.kinds import listings_of, namespace_listings
from lakegraph.model.phrases import counted, listed


@dataclass(frozen=True)
class BreakingGate:
    exit_status: int
    reason: str


def breaking_gate(diff: Diff) -> BreakingGate:
    """1 if a change breaks something, else 4 if one may have, else 0."""
    verdicts = [(each.ref, each.impact and each.impact.verdict) for each in diff.breaking]
    if breaks := [ref for ref, verdict in verdicts if verdict == "breaks"]:
        return BreakingGate(1, f"The gate failed: something needed {listed(breaks)}.")
    unknown = [ref for ref, verdict in verdicts if verdict != "no-use-observed"]
    lost = [c for c in diff.unseen if c.what in ("asset", "column") and c.change == "no-longer-seen"]
    # Where neither scan could list the tables, a drop leaves no trace in the diff.
    listings = {*namespace_listings(), *listings_of("Table")}
    unread = [g for g in diff.gaps if g.source in listings and g.state in ("partial", "denied", "failed")]
    doubts = [
        *[f"It is unknown what needed {listed(unknown)}; `lakegraph impact --scan` says why."]
        * bool(unknown),
        *[f"The later scan could not see {counted(len(lost), 'asset')} that the earlier saw."] * bool(lost),
        *(f"{gap.source} in {gap.scope} is {gap.state}; see `lakegraph doctor`." for gap in unread[:1]),
        *(note for note in diff.notes if note != ACCESS_IS_CUT),
        *["A scan was compared with itself."] * (diff.old.clock == diff.new.clock),
    ]
    if doubts:
        return BreakingGate(4, f"The gate could not be evaluated. {' '.join(doubts)}")
    return BreakingGate(0, "The gate passed: nothing that was in use was removed, renamed or retyped.")
