"""The terms that a shape asks about, as steps outwards from its focus node."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pyoxigraph import NamedNode
from rdflib import RDF, SH, BNode, Graph, URIRef, Variable, paths
from rdflib.term import Node

from lakegraph.model.vocab import PREFIXES
from lakegraph.rules.query_patterns import Pattern, patterns_of
from lakegraph.rules.shape_terms import prefixes_in, terms_of_query
from lakegraph.rules.term_sources import leads_to_literals

_ONE_SHAPE = (SH.node, SH.property, SH["not"], SH.qualifiedValueShape)
_LISTS_OF_SHAPES = (SH["and"], SH["or"], SH.xone)
_COMPARISONS = (SH.equals, SH.disjoint, SH.lessThan, SH.lessThanOrEquals)
_VALIDATORS = SH.validator | SH.nodeValidator | SH.propertyValidator
_THIS, _VALUE, _PATH = map(Variable, ("this", "value", "PATH"))


class TermStep(NamedTuple):
    """`class` is a test of the node itself. `somewhere` is a term of a query, asked of any node.

    `apart` is one that a query asks of nodes to which none of its patterns lead from the focus node.
    """

    term: NamedNode
    way: Literal["forward", "inverse", "class", "somewhere", "apart"]
    then: tuple["TermStep", ...] = ()
    # It is asked only of nodes that are of all these classes.
    classes: frozenset[str] = frozenset()


def steps_of(graph: Graph, shape: Node, outer: frozenset[Node] = frozenset()) -> tuple[TermStep, ...]:
    if shape in outer:
        return ()
    inner = [each for link in _ONE_SHAPE for each in graph.objects(shape, link)]
    inner += [
        each
        for link in _LISTS_OF_SHAPES
        for items in graph.objects(shape, link)
        for each in graph.items(items)
    ]
    of_values = (
        *(step for each in inner for step in steps_of(graph, each, outer | {shape})),
        *(TermStep(term, "class") for term in _iris(graph, shape, SH["class"])),
    )
    path = graph.value(shape, SH.path)
    return (
        *(of_values if path is None else _along(graph, path, of_values, inverse=False)),
        *(TermStep(term, "forward") for link in _COMPARISONS for term in _iris(graph, shape, link)),
        *_in_queries(graph, shape),
    )


def _along(graph: Graph, path: Node, then: tuple[TermStep, ...], *, inverse: bool) -> tuple[TermStep, ...]:
    """A repeated path is followed once, as its sources are the same at each turn."""
    if isinstance(path, URIRef):
        return (TermStep(NamedNode(path), "inverse" if inverse else "forward", then),)
    if (path, RDF.first, None) in graph:
        for part in list(graph.items(path))[:: 1 if inverse else -1]:
            then = _along(graph, part, then, inverse=inverse)
        return then
    steps: tuple[TermStep, ...] = ()
    for kind, inner in graph.predicate_objects(path):
        for part in graph.items(inner) if kind == SH.alternativePath else [inner]:
            steps += _along(graph, part, then, inverse=inverse != (kind == SH.inversePath))
        if kind in (SH.zeroOrMorePath, SH.zeroOrOnePath):
            steps += then
    return steps


def _in_queries(graph: Graph, shape: Node) -> Iterator[TermStep]:
    path = graph.value(shape, SH.path)
    for query, is_ask in _queries_of(graph, shape):
        for iri, is_of_this in terms_of_query(query, graph):
            if iri.startswith(tuple(PREFIXES.values())):
                yield TermStep(NamedNode(iri), "forward" if is_of_this else "somewhere")
        patterns, reached = patterns_of(query, prefixes_in(graph)), set[Node]()
        yield from _outwards(patterns, (_THIS,), reached)
        starts = [each.value for each in patterns if (each.subject, each.path) == (_THIS, _PATH)]
        for start in [_VALUE] if is_ask else starts:
            of_values = _outwards(patterns, (_THIS, start), reached)
            yield from of_values if path is None else _along(graph, path, of_values, inverse=False)
        for pattern in patterns:
            if pattern.subject not in reached:
                stated = [
                    each.classes_of(pattern.subject) for each in patterns if each.subject == pattern.subject
                ]
                for step in _through(pattern.path, (), inverse=False):
                    for classes in set(filter(None, stated)) or [frozenset[str]()]:
                        yield from _apart(step._replace(classes=classes))


def _queries_of(graph: Graph, shape: Node) -> Iterator[tuple[str, bool]]:
    """Its own, and those of the constraint components that it uses. Each with whether it is an ASK."""
    holders = list(graph.objects(shape, SH.sparql))
    for component, parameter in graph.subject_objects(SH.parameter / SH.path):
        if (shape, parameter, None) in graph:
            holders += graph.objects(component, _VALIDATORS)
    for holder in holders:
        for form in (SH.select, SH.ask):
            yield from ((str(query), form == SH.ask) for query in graph.objects(holder, form))


def _outwards(
    patterns: list[Pattern], trail: tuple[Node, ...], reached: set[Node], way_in: Pattern | None = None
) -> tuple[TermStep, ...]:
    """What the patterns ask of the last variable of the trail, and of those that they join to it."""
    reached.add(here := trail[-1])
    steps: tuple[TermStep, ...] = ()
    for pattern in patterns:
        if (
            pattern is way_in
            or here not in (pattern.subject, pattern.value)
            or isinstance(pattern.path, Variable)
        ):
            continue
        inverse = here != pattern.subject
        there, then = pattern.subject if inverse else pattern.value, tuple[TermStep, ...]()
        is_a_link = not (isinstance(pattern.path, URIRef) and leads_to_literals(NamedNode(pattern.path)))
        if is_a_link and isinstance(there, Variable | BNode) and there not in trail:
            beyond = _outwards(patterns, (*trail, there), reached, pattern)
            then = tuple(step._replace(classes=pattern.classes_of(there)) for step in beyond)
        steps += _through(pattern.path, then, inverse=inverse)
    return steps


def _through(path: object, then: tuple[TermStep, ...], *, inverse: bool) -> tuple[TermStep, ...]:
    """As `_along`, for a path of SPARQL."""
    match path:
        case URIRef():
            return (TermStep(NamedNode(path), "inverse" if inverse else "forward", then),)
        case paths.InvPath():
            return _through(path.arg, then, inverse=not inverse)
        case paths.AlternativePath():
            return tuple(step for part in path.args for step in _through(part, then, inverse=inverse))
        case paths.MulPath():
            return _through(path.path, then, inverse=inverse) + (then if path.zero else ())
        case paths.SequencePath():
            for part in path.args[:: 1 if inverse else -1]:
                then = _through(part, then, inverse=inverse)
            return then
    return ()


def _apart(step: TermStep) -> Iterator[TermStep]:
    if step.way == "forward":
        yield TermStep(step.term, "apart", classes=step.classes)
    for each in step.then:
        yield from _apart(each)


def _iris(graph: Graph, shape: Node, predicate: Node) -> list[NamedNode]:
    return [NamedNode(each) for each in graph.objects(shape, predicate) if isinstance(each, URIRef)]
