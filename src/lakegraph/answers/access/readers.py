"""Who can read each relation of a graph: by a grant, a group, a view or a share.

`queries/derive/` says who holds what. `who-can-read.rq` joins that for one table, and this for all at once.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from pyoxigraph import Store

from lakegraph.model.iris import parse
from lakegraph.sparql.catalogue import each_row

_NOBODY: frozenset[str] = frozenset()


class ReadRoute(NamedTuple):
    entry: str
    securable: str
    holder: str


class _AccessPaths(NamedTuple):
    """What decides who can read one relation directly. Most relations of a schema have the same."""

    selectors: frozenset[str]
    containers: tuple[str, ...]
    recipients: frozenset[str]


class Readers:
    def __init__(self, store: Store) -> None:
        self._links: dict[tuple[str, str], set[str]] = defaultdict(set)
        for row in each_row(store, "access/links"):
            self._links[row["link"], row["start"]].add(row["end"])
        self._members = cache(self._all_members)
        self._let_in = cache(self._by_door)
        self._readers = cache(self._by_any)

    def of(self, link: str, start: str) -> frozenset[str]:
        return frozenset(self._links.get((link, start), ()))

    def kind(self, principal: str) -> str:
        return min(self.of("kinds", principal), default="recipient")

    def containers(self, iri: str) -> tuple[str, ...]:
        return tuple(
            each for parent in self.of("parents", iri) for each in (parent, *self.containers(parent))
        )

    def ways_in(self, relation: str) -> dict[str | None, frozenset[str]]:
        """What each sensitive column is read through, by its name, and under None the relation itself."""
        ways: dict[str | None, frozenset[str]] = {
            parse(f"<{column}>").key[3]: self.of("views", column) | {relation}
            for column in self.of("sensitive", relation)
        }
        return ways | {None: self.of("entries", relation)}

    def readers(self, entries: frozenset[str]) -> frozenset[str]:
        return self._readers(frozenset(map(self._door, entries)))

    def routes(self, relation: str, entries: frozenset[str], principal: str) -> Iterator[ReadRoute]:
        for entry in sorted(entries, key=lambda entry: (entry != relation, entry)):
            if principal in self._let_in(self._door(entry)):
                for securable in (entry, *self.containers(entry), *sorted(self.of("shares", entry))):
                    for holder in sorted(self.of("selectors", securable)):
                        if principal in self._links["members", holder]:
                            yield ReadRoute(entry, securable, holder)

    def _door(self, entry: str) -> _AccessPaths:
        containers = self.containers(entry)
        selectors, recipients = (
            _NOBODY.union(*(self.of("selectors", each) for each in securables))
            for securables in ((entry, *containers), self.of("shares", entry))
        )
        return _AccessPaths(selectors, containers, recipients)

    def _all_members(self, holders: frozenset[str]) -> frozenset[str]:
        return _NOBODY.union(*(self.of("members", holder) for holder in holders))

    def _by_door(self, door: _AccessPaths) -> frozenset[str]:
        with_use = (self._members(self.of("users", container)) for container in door.containers)
        readers = self._members(door.selectors).intersection(*with_use)
        # A name that the directory lacks, such as a former owner's, is no proof of an account.
        known = {each for each in readers if each in door.selectors or self.kind(each) != "unresolved"}
        return door.recipients | known

    def _by_any(self, doors: frozenset[_AccessPaths]) -> frozenset[str]:
        return _NOBODY.union(*map(self._let_in, doors))
