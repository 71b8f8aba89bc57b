"""A report as triples of the vocabulary, so that scores and reports can be queries."""

from collections.abc import Iterator
from urllib.parse import quote

from pyoxigraph import Literal
from rdflib import URIRef

from lakegraph.model.vocab import LG, PREFIXES, TRUE, TYPE, XSD, Namespace, Term, Triple, literal, text
from lakegraph.rules.report import Finding, Report, RuleOutcome
from lakegraph.rules.rulebook import Rule

_RULES = "urn:lakegraph:rule:"
_DESCRIPTION = Namespace(PREFIXES["sh"]).description


def report_triples(report: Report, rules: list[Rule]) -> Iterator[Triple]:
    every = {each.id: each for rule in rules for each in rule.family}
    iris = {name: _iri(rule) for name, rule in every.items()}
    for outcome in (*report.rules, *report.aliases):
        rule, iri = every[outcome.rule], iris[outcome.rule]
        yield from ((iris[alias], LG.aliasOf, iri) for alias in outcome.aliases)
        yield from ((iri, predicate, value) for predicate, value in _rule_properties(rule, outcome))
        yield from ((iri, LG.notEvaluated, text(e.reason)) for e in report.not_evaluated if e.rule == rule.id)
        for node in report.unjudged[rule.id]:
            if not isinstance(node, Literal):
                yield str(node), LG.isNotJudgedBy, iri
    for finding in report.findings:
        iri = f"<urn:lakegraph:finding:{finding.id}>"
        yield iri, TYPE, LG.Finding
        yield iri, LG.findingOf, str(finding.node)
        yield iri, LG.rule, iris[finding.rule]
        yield from ((iri, LG.countsFor, iris[name]) for name in finding.counts_for)
        yield iri, LG.findingId, text(finding.id)
        yield iri, LG.severity, text(finding.severity)
        yield iri, LG.message, text(finding.message)
        if finding.remedy:
            yield iri, LG.remedy, text(finding.remedy)
        yield from ((iri, predicate, value) for predicate, value in waiver_properties(finding))


def waiver_properties(finding: Finding) -> list[tuple[Term, Term]]:
    if not finding.waived:
        return []
    return [
        (LG.isWaived, TRUE),
        (LG.waiverReason, text(finding.waiver_reason or "")),
        (LG.waiverExpires, f'"{finding.waiver_expires}"^^{XSD.date}'),
    ]


def _iri(rule: Rule) -> Term:
    return f"<{rule.node if isinstance(rule.node, URIRef) else _RULES + quote(rule.id, safe='')}>"


def _rule_properties(rule: Rule, outcome: RuleOutcome) -> Iterator[tuple[Term, Term]]:
    yield TYPE, LG.Rule
    values: dict[Term, str | int | None] = {
        LG.ruleId: rule.id,
        LG.ruleGroup: rule.group,
        LG.severity: outcome.severity,
        LG.deduction: rule.deduction,
        LG.isEnabled: outcome.enabled,
        LG.checkedCount: outcome.checked,
        LG.failedCount: outcome.failed,
        LG.notEvaluatedCount: outcome.not_evaluated,
        _DESCRIPTION: rule.description,
        LG.difference: rule.difference,
        LG.remedy: rule.remedy,
    }
    yield from ((predicate, literal(value)) for predicate, value in values.items() if value is not None)
