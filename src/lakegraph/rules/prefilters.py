"""Clearing a shape's targets inside the store, so that only its suspects become Python objects.

Oxigraph scans, groups and subtracts on internal ids, far faster than it hands a term over. A prefilter may
suspect a node that conforms, since the compiled check has the last word. It never clears one that does not.
Without prefilters, `validate` takes twice the time and twice the memory on 2,000 tables.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pyoxigraph import NamedNode
from pyshacl.constraints import CONSTRAINT_PARAMETERS_MAP
from pyshacl.shape import Shape
from rdflib import SH
from rdflib.term import Node

from lakegraph.rules.compiler import constraints_of, test_of_one_term
from lakegraph.rules.facts import StoredFacts, Term
from lakegraph.rules.literals import Test, is_at_most
from lakegraph.rules.patterns import NoPattern, PathStep, instance_patterns, iri, steps_of, union


@dataclass(frozen=True)
class Targets:
    facts: StoredFacts
    patterns: set[str]
    # Its subjects need not be suspected.
    exempt: NamedNode | None

    @property
    def pattern(self) -> str:
        minus = f"MINUS {{ ?this {self.exempt} ?reason }}" if self.exempt else ""
        return f"{{ {union(self.patterns)} }} {minus}"

    def count(self) -> int:
        return self.facts.count(self.pattern).nodes

    def without(self, pattern: str) -> Iterable[Term]:
        # Subtracting costs twice as much as seeing that the targets add nothing.
        if self.facts.count(union([self.pattern, pattern])).nodes == self.facts.count(pattern).nodes:
            return ()
        return self.matching(f"{{ {union(self.patterns)} }} MINUS {{ {pattern} }}")

    def matching(self, pattern: str) -> Iterator[Term]:
        return (row[0] for row in self.facts.select(f"SELECT DISTINCT ?this {{ {pattern} }}"))

    def joined(self, pattern: str) -> str:
        """Subqueries are joined by hash. Bare patterns would cost a seek for each node."""
        if pattern in self.patterns:
            return f"{{ SELECT ?this ?value {{ {pattern} }} }}"
        return (
            f"{{ SELECT DISTINCT ?this {{ {union(self.patterns)} }} }} "
            f"{{ SELECT ?this ?value {{ {pattern} }} }}"
        )

    def values(self, path: str) -> Iterator[Term]:
        """Perhaps those of other nodes too: where these are few, reading them costs less than the join."""
        are_most = path in self.patterns or self.facts.count(path).rows <= 2 * self.count()
        rows = self.facts.select(f"SELECT DISTINCT ?value {{ {path if are_most else self.joined(path)} }}")
        return (row[0] for row in rows)

    def holding(self, steps: list[PathStep], values: set[Term]) -> Iterator[Term]:
        for predicate, inverse in steps if values else ():
            holders = self.facts.links(predicate, values, inverse=not inverse)
            yield from self._among({node for value in values for node in holders.get(value, ())})

    def _among(self, nodes: set[Term]) -> Iterable[Term]:
        if not nodes:
            return ()
        # Only an IRI is sure to mean the same in a query.
        kept = "!isIRI(?this)" if any(not isinstance(node, NamedNode) for node in nodes) else "false"
        iris = " ".join(str(node) for node in nodes if isinstance(node, NamedNode))
        targets = f"{{ SELECT DISTINCT ?this {{ {union(self.patterns)} }} }}"
        named = self.matching(f"{targets} {{ SELECT ?this {{ VALUES ?this {{ {iris} }} }} }}")
        return nodes & {*named, *self.matching(f"{targets} FILTER({kept})")}


# Gives targets only, and at least those that break one constraint.
Prefilter = Callable[[Targets], Iterable[Term]]


def prefilters_of(shape: Shape) -> list[Prefilter] | None:
    """For a shape that compiled. None unless each of its constraints has a prefilter."""
    try:
        return list(_prefilters(shape))
    except NoPattern:
        return None


def _prefilters(shape: Shape) -> Iterator[Prefilter]:
    if shape.deactivated:
        return
    if shape.is_property_shape:
        yield from _on_values(shape)
        return
    for parameter, argument in constraints_of(shape):
        if parameter == SH.property:
            yield from _prefilters(_other(shape, argument))
        else:
            yield _outside(_classes(shape, parameter, argument))


def _on_values(shape: Shape) -> Iterator[Prefilter]:
    steps = steps_of(shape.sg.graph, shape.path())
    path, tests = union(step.pattern() for step in steps), []
    for parameter, argument in constraints_of(shape):
        if parameter == SH.minCount:
            yield _too_few(path, argument.value)
        elif parameter == SH.maxCount and argument.value >= 0:
            yield _too_many(path, argument.value)
        elif parameter == SH.lessThanOrEquals:
            yield _above(steps, path, iri(argument))
        elif test := test_of_one_term(CONSTRAINT_PARAMETERS_MAP[parameter](shape), parameter, argument):
            tests.append(test)
        else:
            yield _leading_outside(path, _classes(shape, parameter, argument))
    if tests:
        yield _failing(steps, path, tests)


def _classes(shape: Shape, parameter: Node, argument: Node) -> list[NamedNode]:
    """An instance of any of them meets the constraint."""
    if parameter == SH["class"]:
        return [iri(argument)]
    if parameter != SH["or"]:
        raise NoPattern
    classes = []
    for member in (_other(shape, node) for node in shape.sg.graph.items(argument)):
        if member.is_property_shape or len(asked := constraints_of(member)) != 1:
            raise NoPattern
        classes += _classes(member, *asked[0])
    return classes


def _other(shape: Shape, node: Any) -> Shape:
    other: Shape | None = shape.get_other_shape(node)
    if other is None:
        raise NoPattern
    return other


def _outside(classes: list[NamedNode]) -> Prefilter:
    return lambda targets: targets.without(union(instance_patterns(targets.facts, "?this", classes)))


def _leading_outside(path: str, classes: list[NamedNode]) -> Prefilter:
    def suspects(targets: Targets) -> Iterable[Term]:
        members = union(instance_patterns(targets.facts, "?value", classes))
        return targets.matching(f"{targets.joined(path)} MINUS {{ {members} }}")

    return suspects


def _too_few(path: str, least: int) -> Prefilter:
    enough = f"SELECT ?this {{ {path} }} GROUP BY ?this HAVING (COUNT(DISTINCT ?value) >= {least})"
    return lambda targets: targets.without(path if least == 1 else enough) if least > 0 else ()


def _too_many(path: str, most: int) -> Prefilter:
    def suspects(targets: Targets) -> Iterable[Term]:
        # Grouping costs twice as much as seeing that no node comes up twice.
        if most and (count := targets.facts.count(path)).rows == count.nodes:
            return ()
        crowded = f"SELECT ?this {{ {path} }} GROUP BY ?this HAVING (COUNT(*) > {most})"
        return targets.matching(targets.joined(crowded))

    return suspects


def _failing(steps: list[PathStep], path: str, tests: list[Test]) -> Prefilter:
    """Distinct values are tested in Python: SPARQL differs on patterns and on ill-typed literals."""

    def suspects(targets: Targets) -> Iterable[Term]:
        return targets.holding(steps, {v for v in targets.values(path) for test in tests if not test(v)})

    return suspects


def _above(steps: list[PathStep], path: str, predicate: NamedNode) -> Prefilter:
    def suspects(targets: Targets) -> Iterable[Term]:
        limits = f"{{ SELECT ?this ?limit {{ ?this {predicate} ?limit }} }}"
        rows = targets.facts.select(f"SELECT DISTINCT ?value ?limit {{ {targets.joined(path)} {limits} }}")
        return targets.holding(steps, {value for value, limit in rows if not is_at_most(value, limit)})

    return suspects
