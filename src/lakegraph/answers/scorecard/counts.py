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

from lakegraph.model.kinds import listings_of
from lakegraph.sparql.catalogue import ask
from lakegraph.store.manifest import scope_key

DEFAULT_STALENESS_DAYS = 30
COST = "cost_efficiency"
_OF_TABLES = ("freshness", COST, "orphan_rate", "connection", "tag_coverage", "documentation")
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
    listed_by: tuple[str, ...]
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
class ScoreCounts:
    """Small enough to keep for every scan. Two are comparable only if their `terms` are equal."""

    scan: str
    clock: str
    terms: dict[str, str]
    workspace_dbus: float
    tallies: list[Tally]
    # The source and scope of each listing that was never read to its end.
    unlisted: Sequence[Sequence[str]] = ()

    def test_of(self, key: str) -> str:
        """The test that a dimension or a group of offenders goes by."""
        return key

    def count(self, test: str, verdict: str, catalog: str | None) -> int:
        return sum(tally.assets for tally in self._tallies(test, verdict, catalog))

    def table_count(self, catalog: str | None) -> int:
        return sum(self.count("documentation", verdict, catalog) for verdict in ("good", "bad", "unknown"))

    def good_and_total(self, key: str, catalog: str | None) -> tuple[Fraction, Fraction]:
        """In assets, or for cost in DBUs. What could not be judged is in the total, and is not good."""
        bad, unknown = (self.amount(key, verdict, catalog) for verdict in ("bad", "unknown"))
        good = (
            exact(self.workspace_dbus) - bad - unknown if key == COST else self.amount(key, "good", catalog)
        )
        return good, good + bad + unknown

    def amount(self, key: str, verdict: str, catalog: str | None) -> Fraction:
        return exact(sum(t.dbus if key == COST else t.assets for t in self._tallies(key, verdict, catalog)))

    def has_judged(self, key: str, catalog: str | None) -> bool:
        return any(self.count(key, verdict, catalog) for verdict in ("good", "bad"))

    def may_miss_assets(self, definition: Definition, catalog: str | None) -> bool:
        return any(
            source in definition.listed_by
            and (
                catalog is None
                or (source not in listings_of("Catalog") and scope_key(scope)[:1] in ((), (catalog,)))
            )
            for source, scope in self.unlisted
        )

    def wanted(self, catalog: str | None, without: Collection[str]) -> list[Definition]:
        return [d for d in definitions() if d.key not in without and (d.per_catalog or catalog is None)]

    def scores(self, catalog: str | None, without: Collection[str] = ()) -> dict[Definition, int]:
        """The points that are proven, of the dimensions that have data."""
        found = {}
        for definition in self.wanted(catalog, without):
            good, total = self.good_and_total(definition.key, catalog)
            if (
                total
                and self.has_judged(definition.key, catalog)
                and not self.may_miss_assets(definition, catalog)
            ):
                found[definition] = definition.score(100 * good / total)
        return found

    def unproven(self, catalog: str | None, without: Collection[str]) -> list[Definition]:
        """The dimensions that lack data only because it could not be seen. They keep their weight."""
        scores = self.scores(catalog, without)
        return [
            each
            for each in self.wanted(catalog, without)
            if each not in scores
            and (
                self.may_miss_assets(each, catalog)
                or (self.count(each.key, "unknown", catalog) and not self.has_judged(each.key, catalog))
            )
        ]

    def points(self, catalog: str | None, without: Collection[str]) -> dict[Definition, int]:
        """Of every dimension that weighs in the composite."""
        return self.scores(catalog, without) | dict.fromkeys(self.unproven(catalog, without), 0)

    def at_most(self, catalog: str | None, without: Collection[str]) -> int:
        """The composite if all that could not be seen were good."""
        best = dict.fromkeys(self.unproven(catalog, without), _STEP_SCORES[0])
        for definition in self.scores(catalog, without):
            _, total = self.good_and_total(definition.key, catalog)
            best[definition] = definition.score(
                100 - 100 * self.amount(definition.key, "bad", catalog) / total
            )
        return round(weighted(best))

    def catalog_grade(self, catalog: str, without: Collection[str]) -> tuple[int, str, int] | None:
        """Its composite, grade and `at_most` in the list of catalogs: those of its own scorecard."""
        if not self.scores(catalog, without):
            return None
        composite = round(weighted(self.points(catalog, without)))
        return composite, graded(composite)[0], self.at_most(catalog, without)

    def _tallies(self, test: str, verdict: str, catalog: str | None) -> list[Tally]:
        wanted = self.test_of(test), verdict
        return [t for t in self.tallies if (t.test, t.verdict) == wanted and is_in(t.catalog, catalog)]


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


def read_counts(
    store: Store, staleness_days: int
) -> tuple[ScoreCounts, list[Offending], list[dict[str, Any]]]:
    """The last is what keeps every table from being found cold, each as `doubt` and `step`."""
    scan, workspace = ask(store, "scan")[0], ask(store, "scorecard/workspace")[0]
    # Standard SPARQL has no arithmetic on times.
    since = datetime.fromisoformat(scan["clock"]) - timedelta(days=min(staleness_days, _MOST_DAYS))
    doubts = ask(store, "scorecard/reads", since=since)
    groups: dict[tuple[str, str | None, str], list[dict[str, Any]]] = defaultdict(list)
    for row in ask(store, "scorecard/table-verdicts", days=staleness_days, since=since, doubts=len(doubts)):
        for test in _OF_TABLES:
            if row[test]:
                groups[test, row["catalog"], row[test]].append(row)
    for row in ask(store, "scorecard/work-verdicts"):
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
        "locations read only through Databricks": workspace["locations"],
    }
    counts = ScoreCounts(
        scan["scan"],
        scan["clock"],
        {name: value or "none" for name, value in terms.items()},
        workspace["dbus"],
        [Tally(*key, len(groups[key]), fsum(row.get("spent") or 0 for row in groups[key])) for key in keys],
        [(row["source"], row["scope"]) for row in ask(store, "scorecard/unlisted")],
    )
    bad = (key for key in keys if key[2] == "bad")
    return counts, [Offending(*key[:2], sorted(row["asset"] for row in groups[key])) for key in bad], doubts


def weighted(scores: dict[Definition, int]) -> Fraction:
    return Fraction(sum(d.weight * score for d, score in scores.items()), sum(d.weight for d in scores))


def graded(composite: Fraction | int) -> tuple[str, str]:
    return next((grade, label) for lowest, grade, label in _grades() if composite >= lowest)


@cache
def definitions() -> tuple[Definition, ...]:
    rows = ask(Store(), "scorecard/dimensions")
    for row in rows:
        row["steps"] = tuple(zip(map(int, row["steps"].split()), _STEP_SCORES, strict=True))
        row |= {name: tuple(row[name].split()) for name in ("sources", "listed_by")}
    return tuple(Definition(**row) for row in rows)


@cache
def _grades() -> list[tuple[int, str, str]]:
    return [(row["lowest"], row["grade"], row["label"]) for row in ask(Store(), "scorecard/grades")]
