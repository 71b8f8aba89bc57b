"""Telling new findings from those that an earlier scan already had."""

from collections import Counter
from dataclasses import replace
from datetime import datetime

from pyoxigraph import NamedNode

from lakegraph.rules.facts import Facts, Term, lg
from lakegraph.rules.inputs import Inputs
from lakegraph.rules.naming import FQN, KIND, NAME, NodeNames
from lakegraph.rules.report import Finding, NotEvaluated, Report, gravity
from lakegraph.rules.rulebook import Rulebook
from lakegraph.rules.validation import validate
from lakegraph.rules.waivers import has_expired_waiver

_UNKNOWN = "the baseline could not judge them, so their findings may or may not be new"
_COLUMN, _RELATION = "urn:lakegraph:column:", "urn:lakegraph:relation:"
# The metastore, catalog, schema and table.
_PARTS_OF_A_RELATION = 4


def against_baseline(report: Report, facts: Facts, baseline: Facts, rulebook: Rulebook) -> Report:
    """`report` is of `facts`. Today's rules judge the baseline, so a change of rules makes nothing new."""
    broken = {finding.rule for finding in report.findings}
    rules = {rule.id: rule for rule in rulebook.rules if rule.id in broken}
    before = validate(baseline, rulebook, lambda warning: None, rules.values(), carry_on=True)
    earlier = {(finding.rule, finding.node, finding.path): finding for finding in before.findings}
    inputs, renames = Inputs(baseline), _Renames(facts, baseline)
    assets = NodeNames(facts).assets_of({finding.node for finding in report.findings})
    clock = max((c.value for each in baseline.all_links(lg("clock")).values() for c in each), default=None)

    def was_judged(finding: Finding) -> bool:
        rule, asset = rules[finding.rule], assets[finding.node]
        created = facts.text(asset, lg("createdAt"))
        if created and clock and datetime.fromisoformat(created) > datetime.fromisoformat(clock):
            return True
        if renames.former(finding.node) in before.unjudged[rule.id]:
            return False
        if baseline.values(former := renames.former(asset), NAME) and former not in inputs.stubs:
            # It may have been no target only because a source was not read.
            return not inputs.lacking_sources(rule, {former})
        return inputs.would_have_listed(rule, facts.text(asset, KIND), facts.text(asset, FQN))

    def marked(finding: Finding) -> Finding:
        if not finding.waived and has_expired_waiver(finding, rules[finding.rule].ids, rulebook.policy):
            return replace(finding, baseline="new")
        if old := earlier.get((finding.rule, renames.former(finding.node), finding.path)):
            had = _offenders(old)
            has_grown = any(had.isdisjoint((new, renames.former(new))) for new in _offenders(finding))
            is_graver = gravity(finding.severity) < gravity(old.severity)
            return replace(finding, baseline="new" if is_graver or has_grown else "known")
        return replace(finding, baseline="new" if was_judged(finding) else "unknown")

    findings = [marked(finding) for finding in report.findings]
    in_doubt = {(f.rule, f.focus) for f in findings if f.baseline == "unknown" and not f.waived}
    doubts = [NotEvaluated(rule, _UNKNOWN, n) for rule, n in sorted(Counter(r for r, _ in in_doubt).items())]
    return replace(report, findings=findings, not_evaluated=[*report.not_evaluated, *doubts])


def _offenders(finding: Finding) -> set[Term]:
    """Literals are left out: an age or a size differs in every scan."""
    return {each.result.value for each in finding.results if isinstance(each.result.value, NamedNode)}


class _Renames:
    """Pairs assets by the id that Databricks gave them."""

    def __init__(self, facts: Facts, baseline: Facts) -> None:
        then = _identities(baseline)
        iris = {identity: iri for iri, identity in sorted(then.items())}
        self._former = {
            iri: iris[identity]
            for iri, identity in _identities(facts).items()
            if identity in iris and then.get(iri) != identity
        }

    def former(self, node: Term) -> Term:
        """What the baseline calls an asset or a column."""
        if not self._former or not isinstance(node, NamedNode):
            return node
        if not node.value.startswith(_COLUMN):
            return NamedNode(self._former.get(node.value, node.value))
        *table, column = node.value.removeprefix(_COLUMN).split("/", _PARTS_OF_A_RELATION)
        former = self._former.get(_RELATION + "/".join(table))
        return NamedNode(f"{_COLUMN}{former.removeprefix(_RELATION)}/{column}") if former else node


def _identities(facts: Facts) -> dict[str, tuple[str, str]]:
    """An id is unique only within one kind and one metastore or workspace, which start the IRI."""
    ids = facts.all_links(lg("id"))
    return {node.value: (node.value.partition("/")[0], values[0].value) for node, values in ids.items()}
