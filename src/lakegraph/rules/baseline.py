"""Telling new findings from those that an earlier scan already had."""

from collections import Counter
from dataclasses import replace

from lakegraph.rules.facts import Facts
from lakegraph.rules.inputs import Inputs
from lakegraph.rules.naming import NAME
from lakegraph.rules.report import Finding, NotEvaluated, Report, gravity
from lakegraph.rules.rulebook import Rulebook
from lakegraph.rules.validation import validate

_UNKNOWN = "the baseline could not judge them, so their findings may or may not be new"


def against_baseline(report: Report, baseline: Facts, rulebook: Rulebook) -> Report:
    """The baseline is judged by today's rulebook, so that a change of policy makes no finding new."""
    broken = {finding.rule for finding in report.findings}
    rules = {rule.id: rule for rule in rulebook.rules if rule.id in broken}
    before = validate(baseline, rulebook, lambda warning: None, rules.values(), carry_on=True)
    gravities = {finding.id: gravity(finding.severity) for finding in before.findings}
    inputs = Inputs(baseline)

    def was_judged(finding: Finding) -> bool:
        rule, node = rules[finding.rule], finding.node
        if node in before.unjudged[rule.id]:
            return False
        if baseline.values(node, NAME) and node not in inputs.stubs:
            # It may have been no target only because a source was not read.
            return not inputs.lacking_sources(rule, {node})
        return inputs.would_have_listed(rule, finding.fqn)

    def marked(finding: Finding) -> Finding:
        if finding.id in gravities:
            is_graver = gravity(finding.severity) < gravities[finding.id]
            return replace(finding, baseline="new" if is_graver else "known")
        return replace(finding, baseline="new" if was_judged(finding) else "unknown")

    findings = [marked(finding) for finding in report.findings]
    in_doubt = {(f.rule, f.focus) for f in findings if f.baseline == "unknown" and not f.waived}
    doubts = [NotEvaluated(rule, _UNKNOWN, n) for rule, n in sorted(Counter(r for r, _ in in_doubt).items())]
    return replace(report, findings=findings, not_evaluated=[*report.not_evaluated, *doubts])
