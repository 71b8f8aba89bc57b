"""Warnings for a named query whose input was not read, since no rows would read as good news."""

from collections import defaultdict

from pyoxigraph import Store

from lakegraph.model.kinds import listings_of, sources_of
from lakegraph.sparql.catalogue import NamedQuery, ask
from lakegraph.sparql.coverage import CoverageMap
from lakegraph.store.manifest import NOT_SCANNED

_WARNING = "The answer may be incomplete or out of date: "


def unmet_needs(store: Store, query: NamedQuery) -> list[str]:
    """One line for each cause that kept this scan from reading the query's `needs` whole."""
    if not query.needs:
        return []
    coverage, sources_by_cause = CoverageMap(store), defaultdict(list)
    for source in _with_imported(store, query.needs):
        gaps = [extent for extent in coverage.of(source) if extent.shortfall]
        if not gaps:
            continue
        # What was denied or failed matters more than what the user chose to skip, or not to read again.
        gaps.sort(key=lambda gap: (gap.state == "complete", gap.state == "skipped"))
        first, where = gaps[0], gaps[0].where
        if first.reason == NOT_SCANNED[0]:
            return [_WARNING + ". ".join(NOT_SCANNED)]
        if len(gaps) > 1:
            where += f", and incomplete in {len(gaps) - 1:,} more (see `lakegraph query coverage`)"
        grant = next((" ".join(gap.grant.splitlines()) for gap in gaps if gap.grant), None)
        reason = f": {first.reason.rstrip('.')}." if first.reason else "."
        step = f" To read it: {grant}" if grant else ""
        sources_by_cause[f"{first.shortfall}{where}{reason}{step}"].append(source)
    return [
        f"{_WARNING}{', '.join(sources)} {'is' if len(sources) == 1 else 'are'} {cause}"
        for cause, sources in sources_by_cause.items()
    ]


def _with_imported(store: Store, needs: list[str]) -> list[str]:
    """No header can name what a package adds. Such a source tells of lineage, and of assets outside."""
    if {*sources_of("readsFrom"), *listings_of("OutsideAsset")}.isdisjoint(needs):
        return needs
    return list(dict.fromkeys([*needs, *(row["source"] for row in ask(store, "internal/imported-sources"))]))
