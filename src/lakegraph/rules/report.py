"""What a validation found, and what it could not judge."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields

from pyoxigraph import RdfFormat, parse, serialize
from rdflib import RDF, SH, BNode, Graph, Literal
from rdflib.term import Node

from lakegraph.graph.vocab import PREFIXES
from lakegraph.rules.graphs import LG, to_oxigraph

# Gravest first. A severity of a user's own invention counts as a violation.
SEVERITIES = ("violation", "warning", "info")

Properties = list[tuple[Node, Node]]


def gravity(severity: str) -> int:
    return SEVERITIES.index(severity) if severity in SEVERITIES else 0


@dataclass(frozen=True)
class Finding:
    """All that one rule has against one node on one path."""

    rule: str
    fqn: str | None
    severity: str
    message: str
    remedy: str | None
    name: str | None
    type: str | None
    focus: str
    path: str | None
    id: str


FINDING_COLUMNS = tuple(field.name for field in fields(Finding))


@dataclass(frozen=True)
class NotEvaluated:
    rule: str
    reason: str
    nodes: int


@dataclass(frozen=True)
class RuleOutcome:
    """Counts of nodes. Those that failed are among those checked."""

    rule: str
    category: str | None
    checked: int
    failed: int
    not_evaluated: int


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    not_evaluated: list[NotEvaluated]
    rules: list[RuleOutcome]
    # The properties of each sh:ValidationResult, and the shapes that their paths are spelt out in.
    results: list[Properties]
    shapes: Graph

    @property
    def conforms(self) -> bool:
        """As SHACL has it: there is no finding of any severity. It says nothing of `not_evaluated`."""
        return not self.findings

    def fails(self, threshold: str) -> bool:
        return any(gravity(finding.severity) <= gravity(threshold) for finding in self.findings)

    def as_json(self) -> dict[str, object]:
        return {
            "conforms": self.conforms,
            "complete": not self.not_evaluated,
            "findings": [vars(finding) for finding in self.findings],
            "not_evaluated": [asdict(each) for each in self.not_evaluated],
            "rules": [asdict(each) for each in self.rules],
        }

    def as_ntriples(self) -> bytes:
        """The W3C validation report, with each subject's triples together."""
        lines = (" ".join(str(to_oxigraph(term)) for term in triple) + " .\n" for triple in self._triples())
        return "".join(lines).encode()

    def as_turtle(self) -> bytes:
        prefixes = {name: PREFIXES[name] for name in ("sh", "lg", "rdf", "xsd")}
        triples = parse(self.as_ntriples(), RdfFormat.N_TRIPLES)
        return serialize(triples, format=RdfFormat.TURTLE, prefixes=prefixes) or b""

    def _triples(self) -> Iterator[tuple[Node, Node, Node]]:
        results = {BNode(f"result{n}"): result for n, result in enumerate(self.results)}
        outcomes = {BNode(f"outcome{n}"): self._outcome(each) for n, each in enumerate(self.rules)}
        report: Properties = [(RDF.type, SH.ValidationReport), (SH.conforms, Literal(self.conforms))]
        report += [(SH.result, node) for node in results] + [(LG.hasOutcome, node) for node in outcomes]
        for node, properties in {BNode("report"): report, **results, **outcomes}.items():
            yield from ((node, predicate, value) for predicate, value in properties)
        pending = [o for result in self.results for p, o in result if p == SH.resultPath]
        written: set[Node] = set()
        while pending:
            if isinstance(step := pending.pop(), BNode) and step not in written:
                written.add(step)
                for predicate, value in self.shapes.predicate_objects(step):
                    pending.append(value)
                    yield step, predicate, value

    def _outcome(self, outcome: RuleOutcome) -> Properties:
        return [
            (RDF.type, LG.RuleOutcome),
            (LG.ruleId, Literal(outcome.rule)),
            (LG.checkedCount, Literal(outcome.checked)),
            *((LG.notEvaluated, Literal(e.reason)) for e in self.not_evaluated if e.rule == outcome.rule),
        ]
