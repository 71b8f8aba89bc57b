"""Looking up what `queries/derive/05-coverage.rq` says of a source in a place."""

from collections.abc import Iterable
from dataclasses import dataclass

from pyoxigraph import Quad, RdfFormat, Store, parse

from lakegraph.model.kinds import listed_within
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.derivation import coverage_step
from lakegraph.store.manifest import scope_text
from lakegraph.store.records import Key


@dataclass(frozen=True)
class Extent:
    """How far one source was read in one scope."""

    source: str
    scope: str
    state: str
    reason: str | None
    grant: str | None
    shortfall: str | None
    is_read_to_end: bool
    is_stale: bool

    @property
    def where(self) -> str:
        return "" if self.scope in ("*", "") else f" in {self.scope}"


class CoverageMap:
    def __init__(self, store: Store) -> None:
        self._sources: dict[str, dict[str, Extent]] = {}
        extents = [Extent(**row) for row in ask(store, "internal/coverage")]
        # Where merged graphs disagree, the doubt wins.
        for extent in sorted(extents, key=lambda each: (not each.is_read_to_end, bool(each.shortfall))):
            self._sources.setdefault(extent.source, {})[extent.scope] = extent

    @classmethod
    def derived_from(cls, coverage: Iterable[Quad]) -> "CoverageMap":
        """For a graph that may never have been derived."""
        store = Store()
        store.extend(coverage)
        store.extend(parse(coverage_step().run(store), RdfFormat.N_TRIPLES, lenient=True))
        return cls(store)

    def places(self) -> set[tuple[str, str]]:
        """Each source with each of its scopes."""
        return {(source, scope) for source, scopes in self._sources.items() for scope in scopes}

    def of(self, source: str) -> list[Extent]:
        return [extent for _, extent in sorted(self._sources.get(source, {}).items())]

    def narrowest(self, source: str, key: Key) -> Extent | None:
        scopes = self._sources.get(source, {})
        over = (scope_text(key[:length]) for length in range(len(key), -1, -1))
        return next((scopes[scope] for scope in over if scope in scopes), None)

    def listing(self, source: str, key: Key) -> Extent | None:
        """Nothing is listed in a schema that was not there, so the listing above it then speaks."""
        found = self.narrowest(source, key)
        return found if found or source not in listed_within() else self.listing(listed_within()[source], key)
