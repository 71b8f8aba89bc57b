"""Whether a rule's input was collected: for the workspace's scopes, and for each asset."""

from collections.abc import Iterable, Set
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from lakegraph.connectors.listed_by import LISTED_BY
from lakegraph.connectors.scope import Scope
from lakegraph.rules.facts import Facts, Term, lg
from lakegraph.rules.naming import FQN, Names, rule_vocabulary
from lakegraph.rules.rulebook import Rule
from lakegraph.store.manifest import Request

_EVERYWHERE = "*"
_SOURCE, _SCOPE = lg("source"), lg("scope")
# Each listing of the namespace, and those above it.
_NAMESPACE: dict[str, tuple[str, ...]] = {
    "catalogs": (),
    "schemas": ("catalogs",),
    **dict.fromkeys(("tables", "volumes", "models", "functions"), ("schemas", "catalogs")),
}


class _Coverage(NamedTuple):
    state: str
    reason: str
    is_stale: bool


class _Situation(NamedTuple):
    """All about an asset that decides whether it can be judged. Most assets of a schema share one."""

    obstacle: str | None
    scopes: tuple[str, ...]
    is_stale: bool
    gaps: frozenset[str | None]


class Inputs:
    """What the graph says of its own blind spots."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._names = Names(facts)
        self.stubs = set(facts.all_links(lg("stub")))
        self._browse_only = self._flagged("isBrowseOnly")
        self._backfilled = self._flagged("isBackfilled")
        self._stale = self._flagged("isStale")
        gaps = facts.all_links(lg("hasGap"))
        facts.links(_SOURCE, [gap for each in gaps.values() for gap in each])
        self._gaps = {asset: frozenset(facts.text(g, _SOURCE) for g in each) for asset, each in gaps.items()}
        self._coverage = self._read_coverage()
        self._scopes = {scope for scopes in self._coverage.values() for scope in scopes}
        self._situations: dict[Term, _Situation] = {}

    @property
    def is_a_scan(self) -> bool:
        return bool(self._coverage)

    def unlisted(self, sources: Iterable[str]) -> list[str]:
        """Why there may be things that these sources list and the graph lacks."""
        reasons = []
        for source in sources:
            scopes = self._coverage.get(source, {})
            reasons += [c.reason for _, c in sorted(scopes.items()) if c.state != "complete"]
            reasons += [] if scopes else [f"{source} was not read"]
        return reasons

    def would_have_listed(self, rule: Rule, kind: str | None, fqn: str | None) -> bool:
        """Whether the graph's lack of an asset means that there was none."""
        sources = LISTED_BY.get(kind or "", rule.listed_by)
        if fqn and sources and sources[0] in _NAMESPACE:
            if not self._scope.covers(tuple(fqn.split("."))):
                return False
            # Nothing is listed in a schema that was not there, so the listing above it speaks.
            above = _NAMESPACE[sources[0]]
            found = (self._narrowest(source, _scopes_over(fqn)) for source in (sources[0], *above))
            return next((coverage.state == "complete" for coverage in found if coverage), True)
        return not self.unlisted(sources)

    def lacking_sources(self, rule: Rule, nodes: Set[Term]) -> dict[Term, str]:
        """Those nodes for which a source that the rule needs was not read, each with the reason."""
        if not rule.needs:
            return {}
        known = self._situations
        assets = self._names.assets_of(nodes - known.keys())
        self._facts.links(FQN, set(assets.values()))
        known.update((node, self._situation(asset)) for node, asset in assets.items())
        missing = cache(lambda situation: self._missing(rule, situation))
        return {node: reason for node in nodes if (reason := missing(known[node]))}

    def lacking_values(self, rule: Rule, nodes: Set[Term]) -> dict[Term, str]:
        lacking: dict[Term, str] = {}
        for spelling, predicate in reversed(rule.needs_values):
            links = self._facts.links(predicate, nodes)
            reason = rule_vocabulary().text(predicate, lg("whenAbsent")) or f"they have no {spelling}"
            lacking |= dict.fromkeys((n for n in nodes if not links.get(n)), reason)
        return lacking

    def possible_targets(self, rule: Rule, targets: Set[Term]) -> dict[Term, str]:
        """Those that may be no targets only for want of input, each with the reason."""
        nodes = {node for predicate in rule.may_target for node in self._facts.all_links(predicate)}
        nodes.difference_update(targets, self.stubs)
        targeting = replace(rule, needs=rule.target_needs, needs_values=rule.target_needs_values)
        return self.lacking_values(targeting, nodes) | self.lacking_sources(targeting, nodes)

    @cached_property
    def _scope(self) -> Scope:
        """The graph does not say which pattern went with which scope, so each counts for all."""
        scans = self._facts.instances(lg("Scan"))
        names, patterns = (
            tuple(value.value for scan in scans for value in self._facts.values(scan, predicate))
            for predicate in (_SCOPE, lg("excludes"))
        )
        keys = [() if name == _EVERYWHERE else tuple(name.lower().split(".")) for name in names]
        return Scope(tuple(Request(scope=key, exclude=patterns) for key in keys or [()]))

    def _situation(self, asset: Term) -> _Situation:
        obstacle = None
        if asset in self.stubs:
            obstacle = "their table is a stub"
        elif asset in self._browse_only:
            obstacle = "they are visible by BROWSE alone"
        elif asset in self._backfilled:
            obstacle = "they were fetched by name, outside what the scan listed"
        scopes = tuple(filter(self._scopes.__contains__, _scopes_over(self._facts.text(asset, FQN))))
        return _Situation(obstacle, scopes, asset in self._stale, self._gaps.get(asset, frozenset()))

    def _missing(self, rule: Rule, situation: _Situation) -> str | None:
        obstacle, scopes, is_stale, gaps = situation
        if obstacle:
            return obstacle
        for source in rule.needs:
            if (coverage := self._narrowest(source, scopes)) is None:
                return f"{source} was not read" + (" in their scope" if source in self._coverage else "")
            # A listing that was cut short still told all about what it did return.
            returned = coverage.state == "partial" and source in rule.listed_by and not is_stale
            if coverage.state != "complete" and not returned:
                return coverage.reason
            # Only an asset's own listing is sure to be of the same age as the asset.
            if source not in rule.listed_by and (coverage.is_stale or is_stale):
                return f"they, or {source}, were carried forward from an earlier scan"
            if source in gaps:
                return f"they have a gap in {source} (see `lakegraph query gaps`)"
        return None

    def _narrowest(self, source: str, scopes: Iterable[str]) -> _Coverage | None:
        covered = self._coverage.get(source, {})
        return next((covered[scope] for scope in scopes if scope in covered), None)

    def _flagged(self, flag: str) -> set[Term]:
        links = self._facts.all_links(lg(flag))
        return {node for node, values in links.items() if any(v.value in ("true", "1") for v in values)}

    def _read_coverage(self) -> dict[str, dict[str, _Coverage]]:
        nodes = self._facts.instances(lg("Coverage"))
        fields = (_SOURCE, _SCOPE, lg("coverageState"), lg("reason"))
        for predicate in fields:
            self._facts.links(predicate, nodes)
        only_gaps = self._flagged("hasOnlyGaps")
        coverage: dict[str, dict[str, _Coverage]] = {}
        for node in nodes:
            source, scope, state, why = (self._facts.text(node, predicate) or "" for predicate in fields)
            # Each asset that such a source missed has a gap of its own.
            state = "complete" if state == "partial" and node in only_gaps else state or "unknown"
            where = "" if scope == _EVERYWHERE else f" in {scope}"
            reason = f"{source} is {state}{where}" + (f" ({why})" if why else "")
            scopes = coverage.setdefault(source, {})
            # Where merged graphs disagree, the doubt wins.
            if state != "complete" or scope.lower() not in scopes:
                scopes[scope.lower()] = _Coverage(state, reason, node in self._stale)
        return coverage


def _scopes_over(fqn: str | None) -> list[str]:
    """The narrowest first."""
    parts = fqn.split(".") if fqn else []
    return [*(".".join(parts[:n]) for n in range(len(parts), 0, -1)), _EVERYWHERE]
