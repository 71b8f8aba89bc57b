"""What changed between two scans. docs/reference/history.md says what each part means."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from operator import attrgetter

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap, basis_of, coverage_gaps
from lakegraph.answers.history.access import MOST_ACCESS_CHANGES, AccessChange, access_changes
from lakegraph.answers.history.breaking import Breaking, is_breaking, with_impact
from lakegraph.answers.history.changes import Change, Named, Pair, ScanComparison, paired
from lakegraph.answers.history.column_edges import column_edge_changes
from lakegraph.answers.history.view import Asset, ComparedScan, add_columns, column_digests, spelt, view_of
from lakegraph.model.results import Result
from lakegraph.store.manifest import scope_key

_SCOPE = ("scope", "excludes", "window_days", "lookback_days", "metastore")
ACCESS_IS_CUT = (
    f"Only the first {MOST_ACCESS_CHANGES:,} changes of access are listed. For the rest, compare the "
    "answers of `lakegraph query who-can-read` on both scans."
)


@dataclass(frozen=True)
class Detail:
    what: str
    change: str
    column: str | None
    item: str | None
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Changed(Named):
    changes: list[Detail]


@dataclass(frozen=True)
class Setting:
    what: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class CoverageChange:
    source: str
    scope: str
    old: str | None
    new: str | None
    reason: str | None


@dataclass(frozen=True, repr=False)
class Diff(Result):
    main_list = "changed"

    added: list[Named]
    removed: list[Named]
    changed: list[Changed]
    breaking: list[Breaking]
    edges: list[Change]
    column_edges: list[Change]
    findings: list[Change]
    access: list[AccessChange]
    # The rest is no change of the workspace.
    aged: list[Change]
    unseen: list[Change]
    coverage: list[CoverageChange]
    scope: list[Setting]
    identity: list[Setting]
    gaps: list[Gap]
    notes: list[str]
    old: Basis
    new: Basis


def diff(old_store: Store, new_store: Store) -> Diff:
    old, new, pairs = _read(old_store, new_store)
    sections = defaultdict(list)
    comparison = ScanComparison(old, new, pairs)
    sides = dict(zip(comparison.sides, (old_store, new_store), strict=True))
    access = access_changes(sides, pairs)
    column_edges = sorted(column_edge_changes(sides), key=attrgetter("ref", "column", "target"))
    for change in (*comparison.changes(), *column_edges, *access.unseen):
        sections[_section(change)].append(change)
    details = defaultdict(list)
    for change in sections["changed"]:
        details[change.asset].append(Detail(**{name: vars(change)[name] for name in Detail.__annotations__}))
    as_it_was = {after.iri: before for before, after in pairs}
    breaking = with_impact(
        old_store,
        [
            (old.assets[change.iri], change)
            for change in sections["removed"]
            if not _is_outside(old.assets[change.iri])
        ]
        + [(as_it_was[change.iri], change) for change in filter(is_breaking, sections["changed"])],
    )
    scope, identity = _settings(old, new, _SCOPE), _settings(old, new, ("identity", "admin"))
    return Diff(
        added=[change.asset for change in sections["added"]],
        removed=[change.asset for change in sections["removed"]],
        changed=[Changed(**vars(asset), changes=several) for asset, several in details.items()],
        breaking=breaking,
        edges=sections["edge"],
        column_edges=sections["column_edge"],
        findings=sections["finding"],
        access=access.listed,
        aged=sections["aged"],
        unseen=sections["unseen"],
        coverage=list(_coverage_changes(old, new)),
        scope=scope,
        identity=identity,
        gaps=coverage_gaps(new_store),
        notes=_notes(old, new, [*scope, *identity], breaking) + [ACCESS_IS_CUT] * access.is_cut,
        old=basis_of(old_store),
        new=basis_of(new_store),
    )


def _is_outside(asset: Asset) -> bool:
    """That an import no longer tells of it breaks nothing."""
    return bool(asset.imported_from and not asset.fqn)


def _read(old_store: Store, new_store: Store) -> tuple[ComparedScan, ComparedScan, list[Pair]]:
    # The store writes out the columns without holding the GIL.
    with ThreadPoolExecutor(1) as thread:
        digests = thread.map(column_digests, (old_store, new_store))
        old, new = view_of(old_store), view_of(new_store)
        before, after = digests
    pairs = paired(old, new)
    differing = [(a.iri, b.iri) for a, b in pairs if before[a.iri] != after[b.iri]]
    add_columns(old, old_store, [iri for iri, _ in differing])
    add_columns(new, new_store, [iri for _, iri in differing])
    return old, new, pairs


def _section(change: Change) -> str:
    if change.reason:
        return "unseen"
    if change.change == "aged" or (change.what == "asset" and change.change in ("added", "removed")):
        return change.change
    return change.what if change.what in ("edge", "column_edge", "finding") else "changed"


def _settings(old: ComparedScan, new: ComparedScan, names: tuple[str, ...]) -> list[Setting]:
    def value(view: ComparedScan, name: str) -> str | None:
        return ", ".join(map(spelt, view.setup.get(name, ()))) or None

    both = (Setting(name, value(old, name), value(new, name)) for name in names)
    return [setting for setting in both if setting.old != setting.new]


def _coverage_changes(old: ComparedScan, new: ComparedScan) -> Iterator[CoverageChange]:
    for source, scope in sorted(old.coverage.places() | new.coverage.places()):
        extents = [view.coverage.narrowest(source, scope_key(scope)) for view in (old, new)]
        before, after = (extent.state if extent else None for extent in extents)
        # A schema that came or went takes its coverage with it, and a wider row speaks for a narrower.
        is_told = any(each and each.state != "complete" and each.scope == scope for each in extents)
        if before != after and is_told:
            reason = next((each.reason for each in reversed(extents) if each and each.reason), None)
            yield CoverageChange(source, scope, before, after, reason)


def _notes(
    old: ComparedScan, new: ComparedScan, settings: list[Setting], breaking: list[Breaking]
) -> list[str]:
    differing = {setting.what for setting in settings}
    stale = sum(asset.is_stale for asset in new.assets.values())
    unassessed = sum(each.impact is None for each in breaking)
    notes = [
        not differing.isdisjoint(("identity", "admin"))
        and "The scanning identity or its rights changed. What is hidden looks like dropped, so what is "
        "listed as removed or added may only have gone out of sight or come into it.",
        "metastore" in differing and "The scans read different metastores, whose assets are all different.",
        old.clock > new.clock and "The first scan is the later one, so the changes run backwards in time.",
        stale > 0
        and f"Carried forward and not read again, so that changes do not show: {stale:,} of the assets.",
        unassessed > 0
        and f"The impact of {unassessed:,} of the breaking changes was not worked out. "
        "`lakegraph impact ASSET --scan OLD` gives it.",
    ]
    return [note for note in notes if isinstance(note, str)]
