"""The report as an `sh:ValidationReport`."""

from collections.abc import Iterator
from functools import lru_cache

from pyoxigraph import Literal, RdfFormat, parse, serialize
from rdflib import BNode
from rdflib.term import Node

from lakegraph.model.vocab import LG, PREFIXES, TYPE, Namespace, Term, Triple, literal, text
from lakegraph.rules.graph_findings import waiver_properties
from lakegraph.rules.graphs import to_oxigraph
from lakegraph.rules.report import Finding, Report, WordedResult

_SH = Namespace(PREFIXES["sh"])


def as_ntriples(report: Report) -> bytes:
    """With each subject's triples together."""
    return "".join(f"{s} {p} {o} .\n" for s, p, o in _triples(report)).encode()


def as_turtle(report: Report) -> bytes:
    prefixes = {name: PREFIXES[name] for name in ("sh", "lg", "rdf", "xsd")}
    triples = parse(as_ntriples(report), RdfFormat.N_TRIPLES)
    return serialize(triples, format=RdfFormat.TURTLE, prefixes=prefixes) or b""


def _triples(report: Report) -> Iterator[Triple]:
    results = [(finding, worded) for finding in report.findings for worded in finding.results]
    yield "_:report", TYPE, _SH.ValidationReport
    yield "_:report", _SH.conforms, literal(report.conforms)
    yield from (("_:report", _SH.result, f"_:result{n}") for n in range(len(results)))
    yield from (("_:report", LG.hasOutcome, f"_:outcome{n}") for n in range(len(report.rules)))
    for n, (finding, worded) in enumerate(results):
        yield from ((f"_:result{n}", predicate, value) for predicate, value in _result(finding, worded))
    for n, outcome in enumerate(report.rules):
        node = f"_:outcome{n}"
        yield node, TYPE, LG.RuleOutcome
        yield node, LG.ruleId, text(outcome.rule)
        yield node, LG.isEnabled, literal(outcome.enabled)
        yield node, LG.checkedCount, literal(outcome.checked)
        yield from (
            (node, LG.notEvaluated, text(e.reason)) for e in report.not_evaluated if e.rule == outcome.rule
        )
    pending = list(dict.fromkeys(worded.result.source.path for _, worded in results))
    written: set[Node] = set()
    while pending:
        if isinstance(step := pending.pop(), BNode) and step not in written:
            written.add(step)
            for predicate, value in report.shapes.predicate_objects(step):
                pending.append(value)
                yield _term(step), _term(predicate), _term(value)


def _result(finding: Finding, worded: WordedResult) -> Iterator[tuple[Term, Term]]:
    focus, value, source = worded.result
    yield TYPE, _SH.ValidationResult
    yield _SH.focusNode, str(focus)
    if value is not None:
        yield _SH.value, str(value)
    for predicate, node in (
        (_SH.resultPath, source.path),
        (_SH.resultSeverity, source.severity),
        (_SH.sourceShape, source.shape),
        (_SH.sourceConstraintComponent, source.component),
        (_SH.sourceConstraint, source.constraint),
    ):
        if node is not None:
            yield predicate, _term(node)
    for message, language in worded.messages:
        yield _SH.resultMessage, str(Literal(message, language=language))
    yield LG.ruleId, text(finding.rule)
    yield LG.findingId, text(finding.id)
    if worded.remedy:
        yield LG.remedy, text(worded.remedy)
    yield from waiver_properties(finding)


@lru_cache(maxsize=1_000)
def _term(node: Node) -> Term:
    return str(to_oxigraph(node))
