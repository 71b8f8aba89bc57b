"""The counts that a scorecard is worked from, and the arithmetic from counts to a grade."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cache
from math import fsum
from typing import Any, NamedTuple

from pyoxigraph import Store

from lakegraph.sparql.catalogue import ask

DEFAULT_STALENESS_DAYS = 30
COST = "cost_efficiency"
_OF_TABLES = ("freshness", COST, "orphan_rate", "tag_coverage", "documentation")
_MOST_DAYS = 36_500
_STEP_SCORES = (100, 75, 50, 25)


@dataclass(frozen=True)
class Definition:
    """A row of queries/scorecard/dimensions.rq. `steps` pairs each percentage with its score, best first."""

    key: str
    name: str
    weight: int
    steps: tuple[tuple[int, int], ...]
    sources: tuple[str, ...]
    category: str | None
    per_catalog: bool
    shrink: str | None
    mend: str

    def score(self, percent: Fraction) -> int:
        return next((score for lowest, score in self.steps if percent >= lowest), 0)


class Tally(NamedTuple):
    test: str
    catalog: str | None
    verdict: str
    assets: int
    dbus: float


@dataclass(frozen=True)
class Standing:
    """Small enough to keep for every scan. Two are comparable only if their `terms` are equal."""

    scan: str
    clock: str
    terms: dict[str, str]
    workspace_dbus: float
    tallies: list[Tally]

    def count(self, test: str, verdict: str, catalog: str | None) -> int:
        return sum(tally.assets for tally in self._tallies(test, verdict, catalog))

    def wasted_dbus(self, catalog: str | None) -> float:
        return sum(tally.dbus for tally in self._tallies(COST, "bad", catalog))

    def table_count(self, catalog: str | None) -> int:
        return sum(self.count("documentation", verdict, catalog) for verdict in ("good", "bad", "unknown"))

    def good_and_total(self, key: str, catalog: str | None) -> tuple[Fraction, Fraction]:
        """In assets, or for cost in DBUs. What could not be judged is in neither."""
        good, bad = self.count(key, "good", catalog), self.count(key, "bad", catalog)
        if key == COST and good + bad:
            unjudged = sum(tally.dbus for tally in self._tallies(COST, "unknown", catalog))
            total = exact(self.workspace_dbus) - exact(unjudged)
            return total - exact(self.wasted_dbus(catalog)), total
        return Fraction(good), Fraction(good + bad)

    def scores(self, catalog: str | None, without: Collection[str] = ()) -> dict[Definition, int]:
        """Of the dimensions that have data."""
        found = {}
        for definition in definitions():
            good, total = self.good_and_total(definition.key, catalog)
            if total > 0 and definition.key not in without:
                found[definition] = definition.score(100 * good / total)
        return found

    def _tallies(self, test: str, verdict: str, catalog: str | None) -> list[Tally]:
        return [
            t for t in self.tallies if (t.test, t.verdict) == (test, verdict) and is_in(t.catalog, catalog)
        ]


class Offending(NamedTuple):
    """The IRIs of one catalog's assets that fail one test."""

    test: str
    catalog: str | None
    assets: Sequence[str]


def is_in(own: str | None, chosen: str | None) -> bool:
    """Compute and jobs are in no catalog, so choosing one does not narrow them."""
    return chosen is None or own in (None, chosen)


def exact(dbus: float) -> Fraction:
    """To the precision of the bill, so that a sum of doubles cannot fall just short of a step."""
    return Fraction(f"{dbus:.6f}")


def doubts_about_cold(store: Store, clock: str, staleness_days: int) -> list[dict[str, Any]]:
    """What keeps every table from being found cold, each as `doubt` and `step`."""
    return ask(store, "scorecard/reads", since=_since(clock, staleness_days))


def _since(clock: str, staleness_days: int) -> datetime:
    """Standard SPARQL has no arithmetic on times."""
    return datetime.fromisoformat(clock) - timedelta(days=min(staleness_days, _MOST_DAYS))


def read_standing(store: Store, staleness_days: int) -> tuple[Standing, list[Offending]]:
    scan, workspace = ask(store, "scan")[0], ask(store, "scorecard/workspace")[0]
    since = _since(scan["clock"], staleness_days)
    doubts = doubts_about_cold(store, scan["clock"], staleness_days)
    groups: dict[tuple[str, str | None, str], list[dict[str, Any]]] = defaultdict(list)
    for row in ask(store, "scorecard/table-verdicts", days=staleness_days, since=since, doubts=len(doubts)):
        for test in _OF_TABLES:
            if row[test]:
                groups[test, row["catalog"], row[test]].append(row)
    for row in ask(store, "scorecard/standing"):
        groups[row["test"], None, row["verdict"]].append(row)
    keys = sorted(groups, key=str)
    terms = {
        "scope": scan["scope"],
        "exclusions": scan["excludes"],
        "scanning identity": scan["identity"],
        "window": f"{scan['window_days']} days",
        "look-back": f"{scan['lookback_days']} days",
        "staleness": f"{staleness_days} days",
        "listings not read": workspace["unlisted"],
        "catalogs seen partly by BROWSE alone": workspace["browsed"],
    }
    standing = Standing(
        scan["scan"],
        scan["clock"],
        {name: value or "none" for name, value in terms.items()},
        workspace["dbus"],
        [Tally(*key, len(groups[key]), fsum(row.get("spent") or 0 for row in groups[key])) for key in keys],
    )
    bad = (key for key in keys if key[2] == "bad")
    return standing, [Offending(*key[:2], sorted(row["asset"] for row in groups[key])) for key in bad]


def weighted(scores: dict[Definition, int]) -> Fraction:
    return Fraction(sum(d.weight * score for d, score in scores.items()), sum(d.weight for d in scores))


def graded(composite: Fraction | int) -> tuple[str, str]:
    return next((grade, label) for lowest, grade, label in _grades() if composite >= lowest)


@cache
def definitions() -> tuple[Definition, ...]:
    rows = ask(Store(), "scorecard/dimensions")
    for row in rows:
        row["steps"] = tuple(zip(map(int, row["steps"].split()), _STEP_SCORES, strict=True))
        row["sources"] = tuple(row["sources"].split())
    return tuple(Definition(**row) for row in rows)


@cache
def _grades() -> list[tuple[int, str, str]]:
    return [(row["lowest"], row["grade"], row["label"]) for row in ask(Store(), "scorecard/grades")]
