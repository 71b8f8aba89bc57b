"""Who gained or lost the ability to read a relation: by a grant, a group, a view or a share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from pyoxigraph import Store

from lakegraph.answers.history.changes import Change, Pair, Side
from lakegraph.answers.history.view import ComparedEdge, Fact, key_in, name_in
from lakegraph.sparql.catalogue import each_row

MOST_ACCESS_CHANGES = 20_000
_NOBODY: frozenset[str] = frozenset()


@dataclass(frozen=True)
class AccessChange:
    """The route is one that was gained or lost. There may be others."""

    fqn: str | None
    type: str | None
    name: str
    ref: str
    iri: str
    change: str
    principal: str
    kind: str
    via: str | None
    granted_on: str
    granted_to: str
    sensitive_columns: list[str]


class AccessChanges(NamedTuple):
    listed: list[AccessChange]
    unseen: list[Change]
    is_cut: bool


class _Route(NamedTuple):
    entry: str
    securable: str
    holder: str


class _Door(NamedTuple):
    """What decides who can read one relation directly. Most relations of a schema have the same."""

    selectors: frozenset[str]
    containers: tuple[str, ...]
    recipients: frozenset[str]


class _Access:
    def __init__(self, store: Store) -> None:
        self._links: dict[tuple[str, str], set[str]] = defaultdict(set)
        for row in each_row(store, "diff/access"):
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
            key_in(column)[3]: self.of("views", column) | {relation}
            for column in self.of("sensitive", relation)
        }
        return ways | {None: self.of("entries", relation)}

    def readers(self, entries: frozenset[str]) -> frozenset[str]:
        return self._readers(frozenset(map(self._door, entries)))

    def routes(self, relation: str, entries: frozenset[str], principal: str) -> Iterator[_Route]:
        for entry in sorted(entries, key=lambda entry: (entry != relation, entry)):
            if principal in self._let_in(self._door(entry)):
                for securable in (entry, *self.containers(entry), *sorted(self.of("shares", entry))):
                    for holder in sorted(self.of("selectors", securable)):
                        if principal in self._links["members", holder]:
                            yield _Route(entry, securable, holder)

    def _door(self, entry: str) -> _Door:
        containers = self.containers(entry)
        selectors, recipients = (
            _NOBODY.union(*(self.of("selectors", each) for each in securables))
            for securables in ((entry, *containers), self.of("shares", entry))
        )
        return _Door(selectors, containers, recipients)

    def _all_members(self, holders: frozenset[str]) -> frozenset[str]:
        return _NOBODY.union(*(self.of("members", holder) for holder in holders))

    def _by_door(self, door: _Door) -> frozenset[str]:
        with_use = (self._members(self.of("users", container)) for container in door.containers)
        readers = self._members(door.selectors).intersection(*with_use)
        # A name that the directory lacks, such as a former owner's, is no proof of an account.
        known = {each for each in readers if each in door.selectors or self.kind(each) != "unresolved"}
        return door.recipients | known

    def _by_any(self, doors: frozenset[_Door]) -> frozenset[str]:
        return _NOBODY.union(*map(self._let_in, doors))


def access_changes(sides: Mapping[Side, Store], pairs: list[Pair]) -> AccessChanges:
    """Relations with sensitive columns come first. One that came or went is listed as such, and not here."""
    unseen: dict[tuple[str, str, str], Change] = {}
    changes = _changes({side: _Access(store) for side, store in sides.items()}, pairs, unseen)
    listed = list(islice(changes, MOST_ACCESS_CHANGES + 1))
    return AccessChanges(listed[:MOST_ACCESS_CHANGES], [*unseen.values()], len(listed) > MOST_ACCESS_CHANGES)


def _changes(
    access: Mapping[Side, _Access], pairs: list[Pair], unseen: dict[tuple[str, str, str], Change]
) -> Iterator[AccessChange]:
    old, new = access
    relations = [(a.iri, b.iri) for a, b in pairs if access[new].of("entries", b.iri)]
    relations.sort(key=lambda pair: (not access[new].of("sensitive", pair[1]), pair[1]))
    for before, after in relations:
        ways = {side: access[side].ways_in(iri) for side, iri in ((old, before), (new, after))}
        readers = {
            side: {part: access[side].readers(entries) for part, entries in ways[side].items()}
            for side in ways
        }
        if readers[old] == readers[new]:
            continue
        asset = new.change(after, "access", "")
        for verb, side, other, iri in (("gained", new, old, after), ("lost", old, new, before)):
            doubt_of = cache(lambda route, s=side, o=other, i=iri: _doubt(s, o, access, i, route))
            # A tag gives nobody access, so a column that is sensitive on one side only goes by its table.
            only_here = {
                part: some - readers[other].get(part, readers[other][None])
                for part, some in readers[side].items()
            }
            for principal in sorted(_NOBODY.union(*only_here.values())):
                columns = sorted(part for part, some in only_here.items() if part and principal in some)
                route = next(access[side].routes(iri, ways[side][min(columns, default=None)], principal))
                if doubt := doubt_of(route):
                    unseen[after, verb, doubt] = replace(asset, change=side.unseen_verb, reason=doubt)
                    continue
                yield AccessChange(
                    **{name: vars(asset)[name] for name in ("fqn", "type", "name", "ref", "iri")},
                    change=verb,
                    principal=name_in(principal),
                    kind=access[side].kind(principal),
                    via=None if route.entry == iri else name_in(route.entry),
                    granted_on=name_in(route.securable),
                    granted_to=name_in(route.holder),
                    sensitive_columns=columns,
                )


def _doubt(
    side: Side, other: Side, access: Mapping[Side, _Access], relation: str, route: _Route
) -> str | None:
    """Why the graph that lacks the route may only have missed it."""
    here, limits = access[side], other.limits
    doubts = []
    for view in here.of("entries", relation) - {relation}:
        if route.entry in here.of("entries", view):
            twin = other.view.described(side.there(view))
            doubts.append(limits.misses_details(twin) if twin else limits.misses_node(view))
    if route.securable in here.of("shares", route.entry):
        doubts.append(limits.misses_definition(ComparedEdge(route.securable, "sharedWith", route.holder)))
        doubts.append(
            limits.misses_definition(ComparedEdge(route.securable, "includes", side.there(route.entry)))
        )
    else:
        for securable in (route.entry, *here.containers(route.entry)):
            if twin := other.view.described(side.there(securable)):
                doubts.append(limits.misses_fact(twin, Fact("grant"), side.view.assets[securable]))
        directories = [each.limits.misses_source("principals") for each in (side, other)]
        doubts += [] if all(directories) else directories
    return min(filter(None, doubts), default=None)
