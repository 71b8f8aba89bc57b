"""What `compiler` makes of a shape. Each step takes the whole set of nodes that is still in question."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from rdflib.term import Node

from lakegraph.rules.facts import Facts, Term

# For each focus node, its value nodes, each once.
Values = Mapping[Term, Collection[Term]]
Path = Callable[[Facts, Collection[Term]], Values]
# Each focus node that breaks a constraint, with the value to blame if there is one.
Breaches = Iterable[tuple[Term, Term | None]]


@dataclass(frozen=True, eq=False)
class ResultSource:
    """What all results of one constraint have in common."""

    shape: Node
    component: Node
    severity: Node
    path: Node | None
    messages: Callable[[Term, Term | None], Collection[Node]]
    constraint: Node | None = None


class ShaclResult(NamedTuple):
    focus: Term
    value: Term | None
    source: ResultSource


class Constraint(NamedTuple):
    source: ResultSource
    breaches: Callable[[Facts, Values], Breaches]


@dataclass(frozen=True)
class CompiledShape:
    path: Path | None = None
    constraints: tuple[Constraint, ...] = ()
    properties: tuple["CompiledShape", ...] = ()

    def results(self, facts: Facts, nodes: Set[Term]) -> Iterator[ShaclResult]:
        values = self._values(facts, nodes)
        for source, breaches in self.constraints:
            yield from (ShaclResult(focus, value, source) for focus, value in breaches(facts, values))
        if self.properties:
            # SHACL reports a value's faults once for each focus node that leads to it.
            times = Counter(chain.from_iterable(values.values()))
            for check in self.properties:
                for value, results in check._results_by_node(facts, times.keys()):
                    yield from results * times[value]

    def violators(self, facts: Facts, nodes: Set[Term]) -> set[Term]:
        values = self._values(facts, nodes)
        found = {focus for _, breaches in self.constraints for focus, _ in breaches(facts, values)}
        for check in self.properties:
            pending = {focus: each for focus, each in values.items() if focus not in found}
            found.update(focus for focus, _ in blamed(pending, check.violators(facts, value_nodes(pending))))
        return found

    def _results_by_node(self, facts: Facts, nodes: Set[Term]) -> Iterator[tuple[Term, list[ShaclResult]]]:
        if self.properties:
            # A nested result does not say which of these nodes it came from.
            for node in self.violators(facts, nodes):
                yield node, list(self.results(facts, {node}))
        else:
            yield from ((result.focus, [result]) for result in self.results(facts, nodes))

    def _values(self, facts: Facts, nodes: Set[Term]) -> Values:
        return self.path(facts, nodes) if self.path and nodes else {node: (node,) for node in nodes}


def value_nodes(values: Values) -> set[Term]:
    return set(chain.from_iterable(values.values()))


def blamed(values: Values, rejected: Set[Term]) -> Breaches:
    if not rejected:
        return ()
    return ((focus, value) for focus, each in values.items() for value in each if value in rejected)
