"""The workspace's scorecard. The counting is in `queries/scorecard/`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap, basis_of, coverage_gaps
from lakegraph.answers.blind_spots import blind_spots_of
from lakegraph.answers.scorecard.counts import (
    COST,
    DEFAULT_STALENESS_DAYS,
    Definition,
    ScoreCounts,
    definitions,
    graded,
    read_counts,
    weighted,
)
from lakegraph.answers.scorecard.fixes import Fix, fixes
from lakegraph.answers.scorecard.history import ScoreHistory, UnreadableScan
from lakegraph.answers.scorecard.offenders import OffenderGroup, Offenders
from lakegraph.answers.scorecard.structure import Observation, observations
from lakegraph.curation.notes import scorecard_note
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.kinds import listings_of, sources_of
from lakegraph.model.names import did_you_mean
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.parameters import normalise_fqn
from lakegraph.store.user_state import UserState

_OTHER_SOURCES = (
    *listings_of("Catalog", "Schema", "Table", "Job", "Pipeline", "Dashboard", "GenieSpace"),
    *sources_of("runCount"),
)
# What each dimension calls its judged, good and bad assets.
_COUNTS = {
    "freshness": ("total_tables", "fresh_tables", "cold_tables"),
    "orphan_rate": ("total_tables", "connected_tables", "orphaned_tables"),
    "tag_coverage": ("total_tables", "tagged_tables", "untagged_tables"),
    "compute_utilization": ("total_compute", "active_compute", "idle_compute"),
}
_MOST_IDLE_NAMES = 10


@dataclass(frozen=True)
class Score:
    """`composite` is what is proven, and `at_most` what it would be if all that is unseen were good.

    Where there is no delta, `delta_note` says why.
    """

    composite: int
    grade: str
    label: str
    delta: int | None
    delta_direction: str | None
    previous_composite: int | None
    delta_note: str | None
    computed_at: str
    at_most: int


@dataclass(frozen=True)
class Dimension:
    """`weight` is as defined. `not_evaluated` counts the assets that are neither good nor bad."""

    name: str
    key: str
    score: int
    weight: float
    weighted_contribution: float
    available: bool
    detail: dict[str, Any]
    percent: float
    not_evaluated: int


@dataclass(frozen=True)
class LeftOut:
    key: str
    name: str
    reason: str
    grant: str | None = None
    # It could not be seen, so it keeps its weight and earns no points.
    counts_as_zero: bool = False


@dataclass(frozen=True)
class CatalogScore:
    catalog_name: str
    composite: int
    grade: str
    at_most: int
    table_count: int


@dataclass(frozen=True)
class TrendPoint:
    """`note` says why it cannot be compared with this scorecard, or has no score."""

    scan: str
    computed_at: str | None
    composite: int | None
    grade: str | None
    comparable: bool
    note: str | None


@dataclass(frozen=True)
class Scorecard:
    """If no dimension has data it is not `available`, has no `score`, and gives the `reason`."""

    available: bool
    reason: str | None
    score: Score | None
    dimensions: list[Dimension]
    left_out: list[LeftOut]
    fixes: list[Fix]
    offenders: list[OffenderGroup]
    workspace_structure: list[Observation]
    by_catalog: list[CatalogScore]
    trend: list[TrendPoint]
    notes: str
    notes_updated_at: str | None
    catalog: str | None
    table_count: int
    compute_count: int
    enrichment_available: bool
    gaps: list[Gap]
    caveats: list[str]
    basis: Basis
    # The keys of the dimensions that are turned off.
    without: list[str]


def scorecard(
    store: Store,
    history: ScoreHistory,
    catalog: str | None = None,
    without: Collection[str] = (),
    staleness_days: int = DEFAULT_STALENESS_DAYS,
    top_offenders: int | None = None,
    formulas: type[ScoreCounts] = ScoreCounts,
) -> Scorecard:
    basis, without = basis_of(store), dimension_keys(without)
    catalog = None if catalog is None else _catalog_name(store, catalog)
    _check_staleness(staleness_days, basis)
    counts, offending, doubts = read_counts(store, staleness_days)
    if staleness_days == DEFAULT_STALENESS_DAYS:
        history.keep(counts)
    counts = formulas(**vars(counts))
    earlier = [formulas(**vars(s)) if isinstance(s, ScoreCounts) else s for s in history.before(basis.scan)]
    offenders = Offenders(store, counts, offending, catalog)
    scores, points = counts.scores(catalog, without), counts.points(catalog, without)
    gaps = coverage_gaps(
        store, *_OTHER_SOURCES, *(s for d in definitions() for s in (*d.sources, *d.listed_by))
    )
    left_out = [
        _left_out(d, counts, catalog, without, gaps, doubts) for d in definitions() if d not in scores
    ]
    trend = [_point(each, counts, catalog, without) for each in (*earlier, counts)]
    # Cold and costly tables go with freshness.
    hidden = {definition.category for definition in definitions() if definition.key in without}
    notes, notes_updated_at = scorecard_note(UserState(history.workspace)) or ("", None)
    return Scorecard(
        available=bool(scores),
        reason=None if scores else "No dimension has data to be scored on.",
        score=_score(counts, catalog, trend, without, basis) if scores else None,
        dimensions=[_dimension(d, points, counts, catalog, offenders, staleness_days) for d in scores],
        left_out=left_out,
        fixes=fixes(counts, catalog, without, offenders.wasted_dbus()),
        offenders=offenders.groups(hidden, top_offenders),
        workspace_structure=observations(store, catalog),
        by_catalog=[] if catalog else _by_catalog(counts, without),
        trend=trend,
        notes=notes,
        notes_updated_at=notes_updated_at,
        catalog=catalog,
        table_count=counts.table_count(catalog),
        compute_count=sum(t.assets for t in counts.tallies if t.test == "compute_utilization"),
        enrichment_available=any(definition.key == "freshness" for definition in counts.scores(catalog)),
        gaps=gaps,
        caveats=blind_spots_of(store).notes,
        basis=basis,
        without=sorted(without),
    )


def dimension_keys(typed: Collection[str]) -> set[str]:
    """`none` says that all count, whatever the workspace leaves out."""
    keys = [definition.key for definition in definitions()]
    chosen = {name.strip().lower().replace("-", "_") for name in typed} - {"none"}
    for name in sorted(chosen.difference(keys)):
        raise BadInput(
            f"There is no dimension {name!r}.{did_you_mean(name, keys)} They are {', '.join(keys)}."
        )
    if len(chosen) == len(keys):
        raise BadInput("Without any dimension there is nothing to score. Keep at least one.")
    return chosen


def _catalog_name(store: Store, typed: str) -> str:
    names = [row["name"] for row in ask(store, "scorecard/catalogs")]
    if (name := normalise_fqn(typed)) not in names:
        raise UnknownName(
            f"The scan has no catalog {typed!r}.{did_you_mean(name, names)} "
            "`lakegraph query assets type=Catalog` lists them."
        )
    return name


def _check_staleness(days: int, basis: Basis) -> None:
    if not 1 <= days <= basis.lookback_days and days != DEFAULT_STALENESS_DAYS:
        raise BadInput(
            f"The staleness must be from 1 to {basis.lookback_days} days, as far back as the scan read "
            f"lineage, and not {days}. For more, scan with a higher LAKEGRAPH_LOOKBACK_DAYS."
        )


def _left_out(
    definition: Definition,
    counts: ScoreCounts,
    catalog: str | None,
    without: Collection[str],
    gaps: Sequence[Gap],
    doubts: Sequence[dict[str, Any]],
) -> LeftOut:
    if definition.key in without:
        return LeftOut(definition.key, definition.name, "it was turned off")
    if definition not in counts.wanted(catalog, without):
        return LeftOut(definition.key, definition.name, "it is of the whole workspace, and not of a catalog")
    own = [gap for gap in gaps if gap.source in (*definition.sources, *definition.listed_by)]
    states = {
        why: [f"{g.source} is {g.state}" for g in own if g.reason == why] for why in (g.reason for g in own)
    }
    reason = "; ".join(f"{', '.join(dict.fromkeys(its))}: {why}" for why, its in states.items())
    grant = "\n".join(dict.fromkeys(line for gap in own for line in (gap.grant or "").splitlines()))
    if not own and set(sources_of("hasReader", on="Relation")).intersection(definition.sources):
        reason = "; ".join(dict.fromkeys(each["doubt"] for each in doubts))
        grant = "\n".join(dict.fromkeys(each["step"] for each in doubts if each["step"]))
    is_unproven = definition in counts.unproven(catalog, without)
    reason = reason or "there is nothing it can judge"
    return LeftOut(definition.key, definition.name, reason, grant or None, is_unproven)


def _dimension(
    definition: Definition,
    scores: dict[Definition, int],
    counts: ScoreCounts,
    catalog: str | None,
    offenders: Offenders,
    staleness_days: int,
) -> Dimension:
    key, score = definition.key, scores[definition]
    good, total = counts.good_and_total(key, catalog)
    bad = counts.amount(key, "bad", catalog)
    detail: dict[str, Any]
    if key == COST:
        detail = {
            "total_monthly_dbu": float(round(total, 4)),
            "wasteful_monthly_dbu": float(round(bad, 4)),
            "wasteful_table_count": counts.count(key, "bad", catalog),
            "unjudged_monthly_dbu": float(round(total - good - bad, 4)),
        }
    else:
        detail = dict(zip(_COUNTS[key], map(int, (total, good, bad)), strict=True))
    if key == "freshness":
        detail["staleness_window_days"] = staleness_days
    elif key == "compute_utilization":
        detail["idle_names"] = offenders.idle_names(_MOST_IDLE_NAMES)
    return Dimension(
        name=definition.name,
        key=key,
        score=score,
        weight=definition.weight / 100,
        weighted_contribution=float(
            round(Fraction(score * definition.weight, sum(d.weight for d in scores)), 1)
        ),
        available=True,
        detail=detail,
        # Rounded down, so that it never shows a step that was not reached.
        percent=1000 * good // total / 10,
        not_evaluated=sum(counts.count(key, verdict, catalog) for verdict in ("unknown", "young")),
    )


def _score(
    counts: ScoreCounts,
    catalog: str | None,
    trend: Sequence[TrendPoint],
    without: Collection[str],
    basis: Basis,
) -> Score:
    composite, at_most = (
        round(weighted(counts.points(catalog, without))),
        counts.at_most(catalog, without),
    )
    grade, label = graded(composite)
    if counts.unproven(catalog, without) and graded(at_most)[0] != grade:
        # The grade's own label would blame the workspace for what the scan lacked.
        label = "Partly unknown"
    previous, note = None, None
    if without:
        note = "a dimension is turned off"
    elif len(trend) < 2:
        note = "there is no earlier scan"
    elif not trend[-2].comparable:
        note = f"the scan before cannot be compared: {trend[-2].note}"
    else:
        previous = trend[-2].composite
    delta = None if previous is None else composite - previous
    direction = None if delta is None else "up" if delta > 0 else "down" if delta < 0 else "flat"
    return Score(composite, grade, label, delta, direction, previous, note, basis.clock, at_most)


def _point(
    then: ScoreCounts | UnreadableScan, now: ScoreCounts, catalog: str | None, without: Collection[str]
) -> TrendPoint:
    if isinstance(then, UnreadableScan):
        return TrendPoint(then.scan, None, None, None, False, then.reason)
    scores = then.scores(catalog, without)
    terms_then = then.terms | {"dimensions": _keys(scores)}
    terms_now = now.terms | {"dimensions": _keys(now.scores(catalog, without))}
    note = "; ".join(
        f"{name}: {terms_then.get(name)} then, {value} now"
        for name, value in terms_now.items()
        if terms_then.get(name) != value
    )
    composite = round(weighted(then.points(catalog, without))) if scores else None
    grade = None if composite is None else graded(composite)[0]
    return TrendPoint(then.scan, then.clock, composite, grade, not note, note or None)


def _keys(scores: dict[Definition, int]) -> str:
    return ", ".join(definition.key for definition in scores) or "none"


def _by_catalog(counts: ScoreCounts, without: Collection[str]) -> list[CatalogScore]:
    catalogs = {tally.catalog for tally in counts.tallies if tally.catalog}
    grades = {name: grade for name in catalogs if (grade := counts.catalog_grade(name, without))}
    return [
        CatalogScore(name, *grade, counts.table_count(name))
        for name, grade in sorted(grades.items(), key=lambda pair: (pair[1][0], pair[0]))
        if len(catalogs) > 1
    ]
