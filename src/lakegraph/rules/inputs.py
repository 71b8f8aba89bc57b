"""Whether a rule's input was collected: for the workspace's scopes, and for each asset."""

from collections import defaultdict
from typing import NamedTuple

from rdflib import RDF, Graph, Literal
from rdflib.term import Node

from lakegraph.rules.graphs import LG
from lakegraph.rules.rulebook import Rule
from lakegraph.rules.wording import fact, parent_of_column

_EVERYWHERE = "*"
# How the reason starts when a source was read to its end, and each asset that it missed has a gap.
_ONLY_GAPS = "gaps in "


class _Coverage(NamedTuple):
    state: str
    reason: str
    is_stale: bool


class Inputs:
    """What the graph says of its own blind spots."""

    def __init__(self, data: Graph) -> None:
        self._data = data
        self.stubs = set(data.subjects(LG.stub))
        self._browse_only = self._flagged(LG.isBrowseOnly)
        self._backfilled = self._flagged(LG.isBackfilled)
        self._stale = self._flagged(LG.isStale)
        self._gaps = {(asset, fact(data, gap, LG.source)) for asset, gap in data.subject_objects(LG.hasGap)}
        self._coverage: dict[str, dict[str, _Coverage]] = defaultdict(dict)
        for node in data.subjects(RDF.type, LG.Coverage):
            source, scope = fact(data, node, LG.source) or "", fact(data, node, LG.scope) or ""
            state, why = fact(data, node, LG.coverageState) or "unknown", fact(data, node, LG.reason)
            if state == "partial" and why and why.startswith(_ONLY_GAPS):
                state = "complete"
            where = "" if scope == _EVERYWHERE else f" in {scope}"
            reason = f"{source} is {state}{where}" + (f" ({why})" if why else "")
            # Where merged graphs disagree, the doubt wins.
            if state != "complete" or scope.lower() not in self._coverage[source]:
                self._coverage[source][scope.lower()] = _Coverage(state, reason, node in self._stale)

    def _flagged(self, flag: Node) -> set[Node]:
        return set(self._data.subjects(flag, Literal(True)))

    def unlisted(self, rule: Rule) -> list[str]:
        """Why the rule may have targets that are not in the graph at all."""
        reasons = []
        for source in rule.listed_by:
            scopes = self._coverage.get(source, {})
            reasons += [c.reason for _, c in sorted(scopes.items()) if c.state != "complete"]
            reasons += [] if scopes else [f"{source} was not read"]
        return reasons

    def missing(self, rule: Rule, node: Node) -> str | None:
        """Why the rule cannot judge the node, or None if it can."""
        if not rule.needs:
            return None
        asset = self._asset_of(node)
        if asset in self.stubs:
            return "their table is a stub"
        if asset in self._browse_only:
            return "they are visible by BROWSE alone"
        if asset in self._backfilled:
            return "they were fetched by name, outside what the scan listed"
        parts = fqn.split(".") if (fqn := fact(self._data, asset, LG.fqn)) else []
        narrowest_first = [*(".".join(parts[:n]) for n in range(len(parts), 0, -1)), _EVERYWHERE]
        for source in rule.needs:
            scopes = self._coverage.get(source, {})
            coverage = next((scopes[scope] for scope in narrowest_first if scope in scopes), None)
            if coverage is None:
                return f"{source} was not read" + (" in their scope" if scopes else "")
            # A listing that was cut short still told all about what it did return.
            returned = coverage.state == "partial" and source in rule.listed_by and asset not in self._stale
            if coverage.state != "complete" and not returned:
                return coverage.reason
            # Only an asset's own listing is sure to be of the same age as the asset.
            if source not in rule.listed_by and (coverage.is_stale or asset in self._stale):
                return f"they, or {source}, were carried forward from an earlier scan"
            if (asset, source) in self._gaps:
                return f"they have a gap in {source} (see `lakegraph query gaps`)"
        return None

    def _asset_of(self, node: Node) -> Node:
        seen = {node}
        while (parent := parent_of_column(self._data, node)) and parent not in seen:
            seen.add(node := parent)
        return node
