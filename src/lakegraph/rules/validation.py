"""Running the rules. Each shape is run by pySHACL, on those of its targets that can be judged."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pyshacl.pytypes import SHACLExecutor
from pyshacl.shape import Shape
from rdflib import SH, Graph
from rdflib.term import Node

from lakegraph.errors import BadInput
from lakegraph.knowledge import SHAPES_DIR
from lakegraph.rules.findings import findings_of
from lakegraph.rules.graphs import GuardedGraph, window_on
from lakegraph.rules.inputs import Inputs
from lakegraph.rules.rdf_files import read_triples
from lakegraph.rules.report import Finding, NotEvaluated, Properties, Report, RuleOutcome, gravity
from lakegraph.rules.rulebook import Rule, first_line, rules_in
from lakegraph.rules.shape_files import Warn, read_shapes
from lakegraph.store.snapshot import Snapshot

# pySHACL holds the values of all the focus nodes that it is given at once.
_NODES_PER_CALL = 5_000


def validate_snapshot(snapshot: Snapshot, shapes: Sequence[Path], warn: Warn) -> Report:
    """By the shipped rules and the given shapes."""
    return _validate(read_shapes([SHAPES_DIR, *shapes], warn), window_on(snapshot.open()), warn)


def validate_file(data: Path, shapes: Sequence[Path], warn: Warn) -> Report:
    """By the given shapes alone or, if there are none, by the shipped rules."""
    shapes_graph = read_shapes(shapes or [SHAPES_DIR], warn)
    graph = GuardedGraph()
    for triple in read_triples(data):
        graph.add(triple)
    return _validate(shapes_graph, graph, warn)


def _validate(shapes: Graph, data: Graph, warn: Warn) -> Report:
    rules = rules_in(shapes, warn)
    if not rules:
        raise BadInput("The files given with --shapes hold no SHACL shape. Are --data and --shapes swapped?")
    inputs = Inputs(data)
    found: list[tuple[Finding, list[Properties]]] = []
    not_evaluated: list[NotEvaluated] = []
    outcomes: list[RuleOutcome] = []
    for rule in rules:
        try:
            results, checked, unjudged = _run(rule, data, inputs)
            found += findings_of(rule, results, data, shapes)
        except Exception as error:
            if str(rule.node).startswith("urn:lakegraph:rule:") and not hasattr(error, "message"):
                raise
            # A faulty shape can make pySHACL, rdflib's SPARQL or `re` raise nearly anything.
            raise BadInput(f"The shape of rule {rule.id} cannot be run: {first_line(error)}") from None
        failed = len({dict(result)[SH.focusNode] for result in results})
        outcomes.append(RuleOutcome(rule.id, rule.category, checked, failed, unjudged.total()))
        not_evaluated += _explain(rule, checked, unjudged, inputs)
    found.sort(key=lambda pair: _order(pair[0]))
    results = [result for _, group in found for result in group]
    return Report([finding for finding, _ in found], not_evaluated, outcomes, results, shapes)


def _order(finding: Finding) -> tuple[int, str, str, str]:
    return gravity(finding.severity), finding.rule, finding.fqn or finding.name or finding.focus, finding.id


def _run(rule: Rule, data: Graph, inputs: Inputs) -> tuple[list[Properties], int, Counter[str]]:
    """The results, the number of nodes judged, and the number left unjudged for each reason."""
    results: list[Properties] = []
    targets: set[Node] = set()
    unjudged: dict[Node, str] = {}
    # The checks of one rule often share their targets.
    targets_of: dict[tuple[frozenset[Node], ...], set[Node]] = {}
    for shape in () if rule.is_deactivated else rule.shapes:
        key = tuple(map(frozenset, shape.target()))
        if key not in targets_of:
            nodes = targets_of[key] = shape.focus_nodes(data) - (set() if rule.checks_stubs else inputs.stubs)
            unjudged |= {node: reason for node in nodes - targets if (reason := inputs.missing(rule, node))}
            targets |= nodes
        nodes = targets_of[key]
        results += _results(shape, data, nodes if rule.rests_on_presence else nodes.difference(unjudged))
    for result in results:
        unjudged.pop(dict(result)[SH.focusNode], None)
    return results, len(targets) - len(unjudged), Counter(unjudged.values())


def _results(shape: Shape, data: Graph, nodes: Iterable[Node]) -> Iterator[Properties]:
    focus: list[Any] = list(nodes)
    for start in range(0, len(focus), _NODES_PER_CALL):
        _, reports = shape.validate(SHACLExecutor(), data, focus=focus[start : start + _NODES_PER_CALL])
        for _, result, triples in reports:
            # A value may come as (the graph that it is from, the node). Nested details are left out.
            yield [
                (p, o[1] if isinstance(o, tuple) else o)
                for s, p, o in triples
                if s == result and p != SH.detail
            ]


def _explain(rule: Rule, checked: int, unjudged: Counter[str], inputs: Inputs) -> list[NotEvaluated]:
    if rule.is_deactivated:
        return [NotEvaluated(rule.id, "it is deactivated", 0)]
    if not rule.shapes:
        return [NotEvaluated(rule.id, "its shape has no target", 0)]
    reasons = dict.fromkeys(inputs.unlisted(rule), 0) | dict(sorted(unjudged.items()))
    if not reasons and not checked:
        reasons = {"it targets nothing in this graph": 0}
    return [NotEvaluated(rule.id, reason, nodes) for reason, nodes in reasons.items()]
