"""Running one shape: set-wise if it compiled, else by pySHACL."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pyoxigraph import NamedNode
from pyshacl.pytypes import SHACLExecutor
from pyshacl.shape import Shape
from rdflib import SH, URIRef

from lakegraph.rules.checks import CompiledShape, ResultSource, ShaclResult
from lakegraph.rules.compiler import compile_shape
from lakegraph.rules.facts import Facts, StoredFacts, Term
from lakegraph.rules.graphs import GuardedGraph, as_rdflib, from_oxigraph, to_oxigraph
from lakegraph.rules.patterns import NoPattern, target_patterns
from lakegraph.rules.prefilters import Prefilter, Targets, prefilters_of
from lakegraph.rules.shape_worker import ShapeWorker, has_risky_pattern
from lakegraph.stopping import stop_if_asked

# pySHACL holds the values of all the focus nodes that it is given at once.
_NODES_PER_CALL = 5_000


@dataclass(frozen=True)
class TargetedShape:
    shape: Shape
    compiled: CompiledShape | None

    @cached_property
    def prefilters(self) -> list[Prefilter] | None:
        return prefilters_of(self.shape) if self.compiled else None

    @cached_property
    def may_run_away(self) -> bool:
        return not self.compiled or has_risky_pattern(self.shape)


class Prefiltered(NamedTuple):
    # For each shape, those of its targets that may break it.
    suspects: dict[Shape, set[Term]]
    # How many other nodes the shapes target. These conform.
    cleared: int


class Engine:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts

    def named_targets(self, shape: Shape) -> set[Term]:
        return set(map(to_oxigraph, shape.target_nodes()))

    def targets(self, shape: Shape) -> set[Term]:
        _, classes, implicit_classes, objects_of, subjects_of = shape.target()
        nodes = self.named_targets(shape)
        for each in (*classes, *implicit_classes):
            nodes |= self.facts.instances(to_oxigraph(each))
        for predicates, inverse in ((subjects_of, False), (objects_of, True)):
            for predicate in predicates:
                if isinstance(predicate, URIRef):
                    nodes.update(self.facts.all_links(NamedNode(predicate), inverse=inverse))
        return nodes

    def prefilter(
        self, shapes: Sequence[TargetedShape], exempt: NamedNode | None = None
    ) -> Prefiltered | None:
        """None if SPARQL cannot tell. The subjects of `exempt` are no targets."""
        facts = self.facts
        if (
            not isinstance(facts, StoredFacts)
            or not shapes
            or any(each.prefilters is None for each in shapes)
        ):
            return None
        exempted = facts.all_links(exempt).keys() if exempt else set[Term]()
        exempt = exempt if exempted else None
        suspects, patterns = {}, set[str]()
        try:
            for each in shapes:
                targets = Targets(facts, target_patterns(facts, each.shape), exempt)
                found = {node for prefilter in each.prefilters or () for node in prefilter(targets)}
                suspects[each.shape] = found.difference(exempted)
                patterns |= targets.patterns
        except (NoPattern, ValueError, TypeError, ArithmeticError):
            # Values that cannot be compared are for the check to report.
            return None
        return Prefiltered(
            suspects, Targets(facts, patterns, exempt).count() - len(set().union(*suspects.values()))
        )

    def results(self, targeted: TargetedShape, nodes: Set[Term], deadline: float) -> list[ShaclResult]:
        """Raises `OutOfTime` if a shape that may run away is at work at the deadline, by `time.monotonic`."""
        stop_if_asked()
        if targeted.compiled and not targeted.may_run_away:
            return list(targeted.compiled.results(self.facts, nodes))
        return self._worker.results(targeted.shape, nodes, deadline) if nodes else []

    def __call__(self, shape: Shape, nodes: Set[Term], deadline: float) -> list[ShaclResult]:
        """What the worker runs."""
        if compiled := compile_shape(shape):
            return list(compiled.results(self.facts, nodes))
        self._graph.deadline = deadline
        return list(self._by_pyshacl(shape, nodes))

    @cached_property
    def _worker(self) -> ShapeWorker:
        return ShapeWorker(self.facts, Engine)

    @cached_property
    def _graph(self) -> GuardedGraph:
        return as_rdflib(self.facts)

    def _by_pyshacl(self, shape: Shape, nodes: Set[Term]) -> Iterator[ShaclResult]:
        focus: list[Any] = [from_oxigraph(node) for node in nodes]
        for start in range(0, len(focus), _NODES_PER_CALL):
            batch = focus[start : start + _NODES_PER_CALL]
            for _, result, triples in shape.validate(SHACLExecutor(), self._graph, focus=batch)[1]:
                # A value may come as (the graph that it is from, the node). Nested details are left out.
                yield _result(
                    [(p, o[1] if isinstance(o, tuple) else o) for s, p, o in triples if s == result]
                )


def _result(properties: list[tuple[Any, Any]]) -> ShaclResult:
    one = dict(properties)
    messages = [text for predicate, text in properties if predicate == SH.resultMessage]
    source = ResultSource(
        shape=one[SH.sourceShape],
        component=one[SH.sourceConstraintComponent],
        severity=one[SH.resultSeverity],
        path=one.get(SH.resultPath),
        messages=lambda focus, value: messages,
        constraint=one.get(SH.sourceConstraint),
    )
    return ShaclResult(
        to_oxigraph(one[SH.focusNode]), to_oxigraph(one[SH.value]) if SH.value in one else None, source
    )
