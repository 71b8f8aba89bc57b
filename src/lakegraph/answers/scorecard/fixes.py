"""What would raise the score: for each dimension, the fewest assets that take it to a higher step."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

from lakegraph.answers.scorecard.counts import COST, ScoreCounts, exact


@dataclass(frozen=True)
class Fix:
    """`assets` and `points` are for the dimension's top step, and `first_…` for the first gain on the way."""

    dimension: str
    action: str
    assets: int
    points: float
    first_assets: int
    first_points: float


def fixes(
    counts: ScoreCounts, catalog: str | None, without: Collection[str], wasted_dbus: Sequence[float]
) -> list[Fix]:
    """The most points first, then the least work. `wasted_dbus` is of each cold table, costliest first."""
    weights = sum(definition.weight for definition in counts.points(catalog, without))
    found = []
    for definition, score in counts.scores(catalog, without).items():
        good, total = counts.good_and_total(definition.key, catalog)
        offenders = (
            wasted_dbus if definition.key == COST else [1] * counts.count(definition.key, "bad", catalog)
        )
        # With nothing good, removing offenders would end with nothing to score.
        shrink = definition.shrink if good > 0 else None
        gains: dict[int, int] = {}
        for assets, fixed in enumerate(accumulate(map(exact, offenders)), 1):
            share = good / max(total - fixed, good) if shrink else (good + fixed) / total
            if (reached := definition.score(100 * share)) > score:
                gains.setdefault(reached - score, assets)
        if gains:
            points = {gain: float(round(Fraction(gain * definition.weight, weights), 1)) for gain in gains}
            first, last = min(gains), max(gains)
            action = shrink or definition.mend
            found.append(Fix(definition.key, action, gains[last], points[last], gains[first], points[first]))
    return sorted(found, key=lambda fix: (-fix.points, fix.assets))
