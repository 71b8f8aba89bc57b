"""Whether a rule's input was collected: for the workspace's scopes, and for each asset."""

from collections.abc import Collection, Iterable, Set
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from pyoxigraph import Literal, NamedNode, Quad

from lakegraph.model.kinds import listed_by, namespace_listings
from lakegraph.rules.facts import TYPE, Facts, Term, lg
from lakegraph.rules.naming import FQN, KIND, NodeNames, rule_vocabulary
from lakegraph.rules.rulebook import Rule
from lakegraph.rules.steps import TermStep
from lakegraph.rules.term_sources import is_always_known, is_of_class, listings_of, needs_of
from lakegraph.sparql.coverage import CoverageMap, Extent
from lakegraph.store.manifest import scope_key
from lakegraph.store.records import Key
from lakegraph.store.scope import Scope

_SOURCE, _SCOPE = lg("source"), lg("scope")
_NAMESPACE = set(namespace_listings())
_BEYOND = "of what they link to, "
_SAY_WHICH = ", and the query may ask it of others (give its variable a class, as in `?x a lg:Table`)"


class _Situation(NamedTuple):
    """All about an asset that decides whether it can be judged. Most assets of a schema share one."""

    kind: str | None
    obstacle: str | None
    place: Key
    is_stale: bool
    gaps: frozenset[str | None]


class Inputs:
    """What the graph says of its own blind spots."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._names = NodeNames(facts)
        self.stubs = set(facts.all_links(lg("stub")))
        self._browse_only = self._flagged("isBrowseOnly")
        self._backfilled = self._flagged("isBackfilled")
        self._stale = self._flagged("isStale")
        gaps = facts.all_links(lg("hasGap"))
        facts.links(_SOURCE, [gap for each in gaps.values() for gap in each])
        self._gaps = {asset: frozenset(facts.text(g, _SOURCE) for g in each) for asset, each in gaps.items()}
        self._coverage = self._read_coverage()
        self._scopes = {scope_key(scope) for _, scope in self._coverage.places()}
        self._situations: dict[Term, _Situation] = {}

    @property
    def is_a_scan(self) -> bool:
        return bool(self._scopes)

    @property
    def unseen(self) -> int:
        """The assets that vanished in a mass."""
        counts = (
            each.value for values in self._facts.all_links(lg("unseenCount")).values() for each in values
        )
        return sum(int(count) for count in counts if count.isdecimal())

    def unlisted(self, sources: Iterable[str]) -> list[str]:
        """Why there may be things that these sources list and the graph lacks."""
        reasons = []
        for source in sources:
            extents = self._coverage.of(source)
            reasons += [_reason(extent) for extent in extents if not extent.is_read_to_end]
            reasons += [] if extents else [f"{source} was not read"]
        return reasons

    def would_have_listed(self, rule: Rule, kind: str | None, fqn: str | None) -> bool:
        """Whether the graph's lack of an asset means that there was none."""
        sources = listed_by().get(kind or "", rule.listed_by)
        if fqn and sources and sources[0] in _NAMESPACE:
            extent = self._coverage.listing(sources[0], key := scope_key(fqn))
            return self._scope.covers(key) and (not extent or extent.is_read_to_end)
        return not self.unlisted(sources)

    def lacking_sources(self, rule: Rule, nodes: Set[Term]) -> dict[Term, str]:
        """Those nodes for which a source that the rule needs was not read, each with the reason."""
        lacking = self._lacking_along(rule.steps, nodes) if self.is_a_scan else {}
        if not rule.needs:
            return lacking
        known = self._situations_of(nodes)
        missing = cache(lambda situation: self._missing(rule.needs, rule.listed_by, situation))
        return lacking | {node: reason for node in nodes if (reason := missing(known[node]))}

    def _lacking_along(self, steps: Iterable[TermStep], nodes: Set[Term]) -> dict[Term, str]:
        """A node cannot be judged if a term was not read for it, or for any node that its paths lead to."""
        every = {node for node in nodes if not isinstance(node, Literal)}
        lacking: dict[Term, str] = {}
        for step in steps:
            nodes = every
            if step.way == "apart":
                reasons = [needs_of(step.term, name).never_read or "" for name in step.classes or ["Asset"]]
                lacking |= dict.fromkeys(nodes if all(reasons) else (), reasons[0] + _SAY_WHICH)
                continue
            if step.classes:
                known = self._situations_of(every)
                nodes = {n for n in every if all(is_of_class(known[n].kind, name) for name in step.classes)}
            if step.then:
                links = self._facts.links(step.term, nodes, inverse=step.way == "inverse")
                beyond = self._lacking_along(step.then, {end for n in nodes for end in links.get(n, ())})
                for node in nodes:
                    if reasons := [beyond[end] for end in links.get(node, ()) if end in beyond]:
                        lacking[node] = _BEYOND + min(reasons).removeprefix(_BEYOND)
            if not is_always_known(step.term):
                known = self._situations_of(nodes)
                unread = {each: self._unread(step, each) for each in {known[node] for node in nodes}}
                lacking |= {node: reason for node in nodes if (reason := unread[known[node]])}
        return lacking

    def _unread(self, step: TermStep, situation: _Situation) -> str | None:
        if step.way == "class":
            # What kind an asset is comes with it, even if it is a stub.
            sources = needs_of(step.term, None).sources
            return self._missing(sources, (), situation._replace(obstacle=None))
        kind = None if step.way == "somewhere" else situation.kind
        needs = needs_of(step.term, kind, inverse=step.way == "inverse")
        others = {*needs.sources, *(listings_of(step.term) if step.way == "somewhere" else ())}
        for source in sorted(others & _NAMESPACE):
            # These are listed place by place, so only the places above and below the node count.
            for extent in self._coverage.of(source):
                shared = zip(scope_key(extent.scope), situation.place, strict=False)
                if not extent.is_read_to_end and all(a == b for a, b in shared):
                    return _reason(extent)
        own = listed_by().get("Table" if situation.kind == "Column" else situation.kind or "", ())[-1:]
        return needs.never_read or self._missing((*own, *sorted(others - _NAMESPACE)), own, situation)

    def _situations_of(self, nodes: Set[Term]) -> dict[Term, _Situation]:
        assets = self._names.assets_of(nodes - self._situations.keys())
        self._facts.links(FQN, set(assets.values()))
        self._situations.update((node, self._situation(node, asset)) for node, asset in assets.items())
        return self._situations

    def absent(self, nodes: Set[Term]) -> dict[Term, str]:
        """Those that a shape names and the scan lacks. A misspelt one would pass most checks."""
        named = {node for node in nodes if self.is_a_scan and isinstance(node, NamedNode)}
        types = self._facts.links(TYPE, named)
        return {
            node: "the scan has nothing with the IRI in sh:targetNode"
            for node in named
            if not types.get(node)
        }

    def lacking_values(self, rule: Rule, nodes: Set[Term]) -> dict[Term, str]:
        lacking: dict[Term, str] = {}
        for spelling, predicate in reversed(rule.needs_values):
            links = self._facts.links(predicate, nodes)
            reason = rule_vocabulary().text(predicate, lg("whenAbsent")) or f"they have no {spelling}"
            lacking |= dict.fromkeys((n for n in nodes if not links.get(n)), reason)
        return lacking

    def candidates(self, rule: Rule) -> set[Term]:
        return {
            node for predicate in rule.may_target for node in self._facts.all_links(predicate)
        } - self.stubs

    def possible_targets(self, rule: Rule, nodes: Set[Term]) -> dict[Term, str]:
        """Those that may be no targets only for want of input, each with the reason."""
        targeting = replace(rule, steps=(), needs=rule.target_needs, needs_values=rule.target_needs_values)
        return self.lacking_values(targeting, nodes) | self.lacking_sources(targeting, nodes)

    @cached_property
    def _scope(self) -> Scope:
        scans = self._facts.instances(lg("Scan"))
        names, patterns = (
            tuple(value.value for scan in scans for value in self._facts.values(scan, predicate))
            for predicate in (_SCOPE, lg("excludes"))
        )
        return Scope.stated(names or ["*"], patterns)

    def _situation(self, node: Term, asset: Term) -> _Situation:
        kind = self._facts.text(node, KIND) if node == asset else "Column"
        obstacle = None
        if asset in self.stubs:
            obstacle = "their table is a stub"
        elif asset in self._browse_only:
            obstacle = "they are visible by BROWSE alone"
        elif asset in self._backfilled:
            obstacle = "they were fetched by name, outside what the scan listed"
        place = scope_key(self._facts.text(asset, FQN) or "*")
        while place and place not in self._scopes:
            place = place[:-1]
        return _Situation(kind, obstacle, place, asset in self._stale, self._gaps.get(asset, frozenset()))

    def _missing(self, needs: Iterable[str], listed_by: Collection[str], situation: _Situation) -> str | None:
        _, obstacle, place, is_stale, gaps = situation
        if obstacle:
            return obstacle
        for source in needs:
            if (coverage := self._coverage.narrowest(source, place)) is None:
                return f"{source} was not read" + (" in their scope" if self._coverage.of(source) else "")
            # A listing that was cut short still told all about what it did return.
            returned = coverage.state == "partial" and source in listed_by and not is_stale
            if not coverage.is_read_to_end and not returned:
                return _reason(coverage)
            # Only an asset's own listing is sure to be of the same age as the asset.
            if source not in listed_by and (coverage.is_stale or is_stale):
                return f"they, or {source}, were carried forward from an earlier scan"
            if source in gaps:
                return f"they have a gap in {source} (see `lakegraph query gaps`)"
        return None

    def _flagged(self, flag: str) -> set[Term]:
        links = self._facts.all_links(lg(flag))
        return {node for node, values in links.items() if any(v.value in ("true", "1") for v in values)}

    def _read_coverage(self) -> CoverageMap:
        """From what the scan stated, since a file need not hold what was derived from that."""
        nodes = [node for node in self._facts.instances(lg("Coverage")) if not isinstance(node, Literal)]
        quads = [Quad(node, TYPE, lg("Coverage")) for node in nodes]
        for predicate in map(lg, ("source", "scope", "coverageState", "reason", "hasOnlyGaps", "isStale")):
            links = self._facts.links(predicate, nodes)
            quads += [Quad(node, predicate, value) for node in nodes for value in links.get(node, ())]
        return CoverageMap.derived_from(quads)


def _reason(extent: Extent) -> str:
    return f"{extent.source} is {extent.state}{extent.where}" + (
        f" ({extent.reason})" if extent.reason else ""
    )
