"""The changes between two graphs. Something came or went only if the graph that lacks it would know."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from lakegraph.answers.history.absence import ScanLimits, listings_for
from lakegraph.answers.history.view import Asset, ComparedEdge, ComparedScan, Evidence, Fact, Focus, name_in

Pair = tuple[Asset, Asset]

# A number, day or time that stands by itself. Digits within a name, as in orders_v2, are part of the name.
_MEASURE = re.compile(r"(?<![\w.])-?\d(?:[\d.,:TZEe+-]*[\dZ])?(?!\w|\.\w)")
# It tells how the scan went, and nothing of the workspace.
_LAST_READ = re.compile(r" Its files and history were last read on [\d-]+\.")
_NO_COLUMNS = "no columns were listed"


@dataclass(frozen=True)
class Named:
    fqn: str | None
    type: str | None
    name: str
    ref: str
    iri: str


@dataclass(frozen=True)
class Change(Named):
    """`what` is asset, edge, finding, column, or a fact such as owner, comment, tag or grant.

    `item` is the edge, rule, tag key, grantee or task, and `target` is where an edge leads.
    """

    what: str
    change: str
    column: str | None = None
    item: str | None = None
    target: str | None = None
    old: str | None = None
    new: str | None = None
    reason: str | None = None

    @property
    def asset(self) -> Named:
        return Named(self.fqn, self.type, self.name, self.ref, self.iri)


def paired(old: ComparedScan, new: ComparedScan) -> list[Pair]:
    """The same asset in both: by its id, and failing that by its name."""
    before, after = _listed(old), _listed(new)
    by_id = _by_unique_id(after.values())
    pairs = [(a, by_id[key]) for key, a in _by_unique_id(before.values()).items() if key in by_id]
    for a, b in pairs:
        del before[a.iri], after[b.iri]
    return pairs + [(asset, after[iri]) for iri, asset in before.items() if iri in after]


def _listed(view: ComparedScan) -> dict[str, Asset]:
    return {iri: asset for iri, asset in view.assets.items() if not asset.stub and listings_for(asset)}


def _by_unique_id(assets: Iterable[Asset]) -> dict[tuple[str, str | None], Asset]:
    with_id = [asset for asset in assets if asset.id]
    counts = Counter(asset.identity for asset in with_id)
    return {asset.identity: asset for asset in with_id if counts[asset.identity] == 1}


class Side:
    """One of the two graphs. Its nodes have keys, which are the same in both for the same asset."""

    def __init__(
        self, view: ComparedScan, other: ComparedScan, twins: list[Pair], keys: list[str], is_old: bool
    ) -> None:
        self.view, self.limits = view, ScanLimits(view, other)
        self.verb, self.unseen_verb = ("removed", "no-longer-seen") if is_old else ("added", "newly-seen")
        self.twins = {own.iri: twin for own, twin in twins}
        # Lineage and broken views go on naming a renamed asset as they did, which leaves a stub.
        self._keys = {twin.iri: key for (_, twin), key in zip(twins, keys, strict=True)}
        self._keys = {iri: key for iri, key in self._keys.items() if not view.described(iri)}
        self._keys |= {own.iri: key for (own, _), key in zip(twins, keys, strict=True)}

    def key(self, link: ComparedEdge) -> ComparedEdge:
        return ComparedEdge(
            self._keys.get(link.start, link.start), link.edge, self._keys.get(link.end, link.end)
        )

    def there(self, iri: str) -> str:
        """What the other graph calls it."""
        return self.twins[iri].iri if iri in self.twins else iri

    def change(self, iri: str, what: str, change: str) -> Change:
        if asset := self.view.assets.get(iri):
            return Change(asset.fqn, asset.type, asset.name, asset.ref, iri, what, change)
        return Change(None, None, name_in(iri), iri, iri, what, change)

    def only_here(self, change: Change, value: str | None, doubt: str | None) -> Change:
        old, new = (value, None) if self.verb == "removed" else (None, value)
        return replace(
            change, change=self.unseen_verb if doubt else self.verb, old=old, new=new, reason=doubt
        )


class ScanComparison:
    def __init__(self, old: ComparedScan, new: ComparedScan, pairs: list[Pair]) -> None:
        self._pairs = pairs
        keys = [a.iri if a.iri == b.iri else f"{a.iri} {b.iri}" for a, b in pairs]
        self._old = Side(old, new, pairs, keys, is_old=True)
        self._new = Side(new, old, [(b, a) for a, b in pairs], keys, is_old=False)
        self.sides = self._old, self._new
        self._both_ways = ((self._old, self._new), (self._new, self._old))

    def changes(self) -> list[Change]:
        found = [*self._assets(), *self._edges(), *self._findings()]
        for before, after in self._pairs:
            found += self._of_pair(before, after)
        return sorted(
            found, key=lambda c: (c.ref, c.what, c.column or "", c.item or "", c.target or "", c.change)
        )

    def _assets(self) -> Iterator[Change]:
        for side, other in self._both_ways:
            for iri, asset in _listed(side.view).items():
                if iri not in side.twins:
                    # If another asset has its name there, it surely did not.
                    doubt = None if other.view.described(iri) else other.limits.misses_asset(asset)
                    yield side.only_here(side.change(iri, "asset", ""), None, doubt)

    def _of_pair(self, before: Asset, after: Asset) -> Iterator[Change]:
        def change(what: str, verb: str, old: str | None, new: str | None) -> Change:
            return replace(self._new.change(after.iri, what, verb), old=old, new=new)

        if before.iri != after.iri:
            yield change("asset", "renamed", before.fqn or before.name, after.fqn or after.name)
        elif before.name != after.name:
            yield change("name", "renamed", before.name, after.name)
        if before.id and after.id and before.id != after.id:
            yield change("asset", "re-created", before.id, after.id)
        if before.type != after.type:
            yield change("type", "changed", before.type, after.type)
        old, new = self._old.view.facts.get(before.iri, {}), self._new.view.facts.get(after.iri, {})
        if old == new:
            return
        for fact in old.keys() & new.keys():
            is_type = fact.what == "column"
            if (old[fact].lower() != new[fact].lower()) if is_type else (old[fact] != new[fact]):
                found = change(fact.what, "retyped" if is_type else "changed", old[fact], new[fact])
                # A workspace asset's owner is its creator until its details are read.
                doubt = None
                if fact.what == "owner" and not after.fqn:
                    doubt = self._old.limits.misses_details(before) or self._new.limits.misses_details(after)
                verb = "in-doubt" if doubt else found.change
                yield replace(found, change=verb, column=fact.column, item=fact.item, reason=doubt)
        for (side, other), (own, twin), (has, lacks) in zip(
            self._both_ways, ((before, after), (after, before)), ((old, new), (new, old)), strict=True
        ):
            has_columns = any(fact.column for fact in lacks)
            for fact in has.keys() - lacks.keys():
                # A column's comment and tags come and go with it.
                if fact.column and fact.what != "column" and Fact("column", fact.column) not in lacks:
                    continue
                doubt = other.limits.misses_fact(twin, fact, own)
                if fact.what == "column":
                    doubt = None if has_columns else _NO_COLUMNS
                found = replace(change(fact.what, "", None, None), column=fact.column, item=fact.item)
                yield side.only_here(found, has[fact], doubt)

    def _edges(self) -> Iterator[Change]:
        links: dict[ComparedEdge, dict[Side, ComparedEdge]] = defaultdict(dict)
        evidence: dict[tuple[ComparedEdge, Side], Evidence] = defaultdict(Evidence)
        for side, other in self._both_ways:
            for link in sorted(side.view.links):
                key = side.key(link)
                # An edge that names the same two things as before is the same, whatever has those names now.
                if link in other.view.links and other.key(link) != key:
                    key = link
                links[key][side] = link
                evidence[key, side] |= side.view.links[link]
        for key, named in links.items():
            if change := self._of_edge(named, evidence[key, self._old], evidence[key, self._new]):
                yield change

    def _of_edge(self, links: dict[Side, ComparedEdge], was: Evidence, now: Evidence) -> Change | None:
        if _standing(was) == _standing(now):
            return None
        shown = self._new if self._new in links else self._old
        link = links[shown]
        change = replace(
            shown.change(link.start, "edge", "aged"),
            item=link.edge,
            target=shown.change(link.end, "", "").ref,
            old=_standing(was),
            new=_standing(now),
        )
        is_old_richer = was.is_defined if was.is_defined != now.is_defined else _standing(now) is None
        side, other = self._both_ways[0 if is_old_richer else 1]
        has, lacks = (was, now) if is_old_richer else (now, was)
        link = links[side]
        if has.is_defined:
            doubt = other.limits.misses_definition(
                ComparedEdge(side.there(link.start), link.edge, side.there(link.end))
            )
            verb = "changed" if lacks.last_seen else side.verb
            return replace(change, change=side.unseen_verb if doubt else verb, reason=doubt)
        if lacks.last_seen or not has.last_seen:
            return change
        if doubt := other.limits.misses_lineage(link):
            return replace(change, change=side.unseen_verb, reason=doubt)
        # Lineage is never taken back: an event that the later scan lacks has expired.
        is_news = side.view.clock > other.view.clock and other.limits.looks_back_to(has.last_seen)
        return replace(change, change=side.verb) if is_news else change

    def _findings(self) -> Iterator[Change]:
        for side, other in self._both_ways:
            for focus, text in side.view.findings.items():
                there = focus._replace(iri=side.there(focus.iri))
                is_same_node = focus.iri in side.twins or focus.iri not in other.twins
                change = replace(side.change(focus.iri, "finding", ""), column=focus.column, item=focus.rule)
                if not is_same_node:
                    yield side.only_here(change, text, None)
                elif there not in other.view.findings:
                    yield side.only_here(change, text, _why_unjudged(other, there))
                elif side is self._new:
                    before = other.view.findings[there]
                    if _gist(before, is_renamed=there != focus) != _gist(text, is_renamed=there != focus):
                        yield replace(change, change="changed", old=before, new=text)


def _standing(evidence: Evidence) -> str | None:
    if evidence.is_defined:
        return "defined"
    if evidence.last_seen:
        return "observed" if evidence.is_current else "observed-earlier"
    return None


def _why_unjudged(side: Side, focus: Focus) -> str | None:
    if {focus, focus._replace(column=None)} & side.view.unjudged:
        return "the rule could not be evaluated"
    return side.limits.misses_node(focus.iri)


def _gist(finding: str, *, is_renamed: bool) -> str:
    """Messages carry names, and ages and counts that move every day."""
    return finding.partition(":")[0] if is_renamed else _MEASURE.sub("0", _LAST_READ.sub("", finding))
