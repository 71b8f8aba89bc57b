"""Who gained or lost the ability to read a relation: by a grant, a group, a view or a share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from pyoxigraph import Store

from lakegraph.answers.access.readers import Readers, ReadRoute
from lakegraph.answers.history.changes import Change, Named, Pair, Side
from lakegraph.answers.history.view import ComparedEdge, Fact, name_in
from lakegraph.model.kinds import sources_of

MOST_ACCESS_CHANGES = 20_000


@dataclass(frozen=True)
class AccessChange(Named):
    """The route is one that was gained or lost. There may be others."""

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


def access_changes(sides: Mapping[Side, Store], pairs: list[Pair]) -> AccessChanges:
    """Relations with sensitive columns come first. One that came or went is listed as such, and not here."""
    unseen: dict[tuple[str, str, str], Change] = {}
    changes = _changes({side: Readers(store) for side, store in sides.items()}, pairs, unseen)
    listed = list(islice(changes, MOST_ACCESS_CHANGES + 1))
    return AccessChanges(listed[:MOST_ACCESS_CHANGES], [*unseen.values()], len(listed) > MOST_ACCESS_CHANGES)


def _changes(
    access: Mapping[Side, Readers], pairs: list[Pair], unseen: dict[tuple[str, str, str], Change]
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
        change = new.change(after, "access", "")
        for verb, side, other, iri in (("gained", new, old, after), ("lost", old, new, before)):
            doubt_of = cache(lambda route, s=side, o=other, i=iri: _doubt(s, o, access, i, route))
            # A tag gives nobody access, so a column that is sensitive on one side only goes by its table.
            only_here = {
                part: some - readers[other].get(part, readers[other][None])
                for part, some in readers[side].items()
            }
            for principal in sorted(set[str]().union(*only_here.values())):
                columns = sorted(part for part, some in only_here.items() if part and principal in some)
                route = next(access[side].routes(iri, ways[side][min(columns, default=None)], principal))
                if doubt := doubt_of(route):
                    unseen[after, verb, doubt] = replace(change, change=side.unseen_verb, reason=doubt)
                    continue
                yield AccessChange(
                    **vars(change.asset),
                    change=verb,
                    principal=name_in(principal),
                    kind=access[side].kind(principal),
                    via=None if route.entry == iri else name_in(route.entry),
                    granted_on=name_in(route.securable),
                    granted_to=name_in(route.holder),
                    sensitive_columns=columns,
                )


def _doubt(
    side: Side, other: Side, access: Mapping[Side, Readers], relation: str, route: ReadRoute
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
        directories = [each.limits.misses_sources(sources_of("isMemberOf")) for each in (side, other)]
        doubts += [] if all(directories) else directories
    return min(filter(None, doubts), default=None)
