"""Whether a graph's silence about something proves that it was not there.

Each method gives the reason why it does not, or None if it does.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property

from lakegraph.answers.history.view import Asset, ComparedEdge, ComparedScan, Fact, key_in
from lakegraph.model.iris import parse
from lakegraph.model.kinds import listings_of, namespace_listings, sources_of
from lakegraph.store.records import Key
from lakegraph.store.scope import Scope

_NAMESPACE_SOURCES = set(namespace_listings())
_LINEAGE = sources_of("readsFrom")
# These are defined at their end: a table names its pipeline, a recipient its shares, a catalog its source.
_DEFINED_BY_END = ("writesTo", "sharedWith", "exposes")
_BROWSE_ONLY = "it was seen by BROWSE alone"
_OUT_OF_SCOPE = "it is outside the scanned scope"


class ScanLimits:
    """The graph that lacks something, asked about what the `other` has."""

    def __init__(self, view: ComparedScan, other: ComparedScan) -> None:
        self.view, self._other = view, other

    def misses_asset(self, asset: Asset) -> str | None:
        stub = self.view.assets.get(asset.iri)
        if stub and stub.stub == "not-visible":
            return None
        if asset.created and datetime.fromisoformat(asset.created) > self.view.clock:
            return None
        # An import is always read whole.
        if asset.imported_from or not (listings := listings_for(asset)):
            return None
        key = key_in(asset.iri)
        # Of two sources, one that the other scan could not read is not where the asset came from.
        sources = tuple(s for s in listings if not _unlisted(self._other, s, key)) or listings
        if not _NAMESPACE_SOURCES.isdisjoint(listings):
            if not self._scope.covers(key):
                return _OUT_OF_SCOPE
        elif asset.is_backfilled:
            return "no listing has it, and only one of the scans fetched it by name"
        return next(filter(None, (_unlisted(self.view, source, key) for source in sources)), None)

    def misses_fact(self, asset: Asset, fact: Fact, in_other: Asset) -> str | None:
        if fact.what == "grant":
            sees_the_same = in_other.grants_seen == "own" == asset.grants_seen and self._is_same_identity
            if asset.grants_seen in ("all", "earlier") or sees_the_same:
                return None
            return "only the identity's own grants were seen" if asset.grants_seen else "grants were not read"
        if fact.what == "comment" and not fact.column:
            return None
        if asset.is_browse_only:
            return _BROWSE_ONLY
        if fact.what in ("tag", "key"):
            tags = sources_of("hasTag", on="Column" if fact.column else "Relation")
            sources, key = sources_of("hasKey") if fact.what == "key" else tags, key_in(asset.iri)
            return next(
                filter(None, (asset.gaps.get(s) or _unlisted(self.view, s, key) for s in sources)), None
            )
        # A relation's gaps are in its definition. All else comes with the listing.
        return None if asset.fqn else self.misses_details(asset)

    def misses_details(self, asset: Asset) -> str | None:
        sources = listings_for(asset)
        # The listing of tables has indexes too, without what they index.
        own = [source for source in sources if source not in _NAMESPACE_SOURCES]
        if len(own) < len(sources) and (reason := self.misses_sources(own)):
            return reason
        return next((asset.gaps[s] for s in sources if s in asset.gaps), None) or (
            _BROWSE_ONLY if asset.is_browse_only else None
        )

    def misses_node(self, iri: str) -> str | None:
        """For a node of the other graph that this one may not describe."""
        there = self._other.described(iri)
        return self.misses_asset(there) if there and not self.view.described(iri) else None

    def misses_definition(self, link: ComparedEdge) -> str | None:
        definer = link.end if link.edge in _DEFINED_BY_END else link.start
        if not (asset := self.view.described(definer)):
            return self.misses_node(definer)
        # A shared schema includes whatever of its contents was seen.
        return self.misses_details(asset) or (self.misses_node(link.end) if link.edge == "includes" else None)

    def misses_lineage(self, link: ComparedEdge, sources: Iterable[str] = _LINEAGE) -> str | None:
        data = (link.start, link.end) if link.edge == "feedsInto" else (link.end,)
        if not any(self._scope.covers(() if ":path:" in iri else key_in(iri)) for iri in data):
            return _OUT_OF_SCOPE
        return self.misses_sources(sources)

    def misses_sources(self, sources: Iterable[str]) -> str | None:
        return next(filter(None, (_unlisted(self.view, source, ()) for source in sources)), None)

    def looks_back_to(self, moment: str) -> bool:
        days = self.view.setup["lookback_days"][0]
        return self.view.clock - datetime.fromisoformat(moment) <= timedelta(days=days)

    @cached_property
    def _scope(self) -> Scope:
        return Scope.stated(self.view.setup["scope"], self.view.setup.get("excludes", ()))

    @cached_property
    def _is_same_identity(self) -> bool:
        return self.view.setup.get("identity") == self._other.setup.get("identity")


def listings_for(asset: Asset) -> tuple[str, ...]:
    """The sources that would list it. What is imported has its own, whatever its kind."""
    importer = parse(f"<{asset.iri}>").imported_by
    return (importer,) if importer else listings_of(asset.type)


def _unlisted(view: ComparedScan, source: str, key: Key) -> str | None:
    if not (extent := view.coverage.listing(source, key)):
        return f"{source} was not read"
    return None if extent.is_read_to_end else f"{extent.source} is {extent.state}: {extent.reason}"
