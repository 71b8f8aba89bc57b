"""The terms that a shape asks about, as steps outwards from its focus node."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pyoxigraph import NamedNode
from rdflib import RDF, SH, Graph, URIRef
from rdflib.term import Node

from lakegraph.graph.vocab import PREFIXES
from lakegraph.rules.shape_terms import terms_of_query

_ONE_SHAPE = (SH.node, SH.property, SH["not"], SH.qualifiedValueShape)
_LISTS_OF_SHAPES = (SH["and"], SH["or"], SH.xone)
_COMPARISONS = (SH.equals, SH.disjoint, SH.lessThan, SH.lessThanOrEquals)


class Step(NamedTuple):
    """`class` is a test of the node itself. `somewhere` is a term of a query, asked of any node."""

    term: NamedNode
    way: Literal["forward", "inverse", "class", "somewhere"]
    then: tuple["Step", ...] = ()


def steps_of(graph: Graph, shape: Node, outer: frozenset[Node] = frozenset()) -> tuple[Step, ...]:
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
        *(Step(term, "class") for term in _iris(graph, shape, SH["class"])),
    )
    path = graph.value(shape, SH.path)
    return (
        *(of_values if path is None else _along(graph, path, of_values, inverse=False)),
        *(Step(term, "forward") for link in _COMPARISONS for term in _iris(graph, shape, link)),
        *_in_queries(graph, shape),
    )


def _along(graph: Graph, path: Node, then: tuple[Step, ...], *, inverse: bool) -> tuple[Step, ...]:
    """A repeated path is followed once, as its sources are the same at each turn."""
    if isinstance(path, URIRef):
        return (Step(NamedNode(path), "inverse" if inverse else "forward", then),)
    if (path, RDF.first, None) in graph:
        for part in list(graph.items(path))[:: 1 if inverse else -1]:
            then = _along(graph, part, then, inverse=inverse)
        return then
    steps: tuple[Step, ...] = ()
    for kind, inner in graph.predicate_objects(path):
        for part in graph.items(inner) if kind == SH.alternativePath else [inner]:
            steps += _along(graph, part, then, inverse=inverse != (kind == SH.inversePath))
        if kind in (SH.zeroOrMorePath, SH.zeroOrOnePath):
            steps += then
    return steps


def _in_queries(graph: Graph, shape: Node) -> Iterator[Step]:
    for query in graph.objects(shape, SH.sparql / SH.select):
        for iri, is_of_this in terms_of_query(str(query), graph):
            if iri.startswith(tuple(PREFIXES.values())):
                yield Step(NamedNode(iri), "forward" if is_of_this else "somewhere")


def _iris(graph: Graph, shape: Node, predicate: Node) -> list[NamedNode]:
    return [NamedNode(each) for each in graph.objects(shape, predicate) if isinstance(each, URIRef)]
