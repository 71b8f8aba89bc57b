"""SHACL targets, classes and paths as SPARQL patterns. `?this` is the focus node."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyoxigraph import NamedNode
from pyshacl.shape import Shape
from rdflib import SH, Graph, URIRef
from rdflib.term import Node

from lakegraph.rules.facts import Facts


class NoPattern(Exception):
    """The shape is checked on every one of its targets instead."""


class PathStep(NamedTuple):
    predicate: NamedNode
    inverse: bool

    def pattern(self) -> str:
        return f"?value {self.predicate} ?this" if self.inverse else f"?this {self.predicate} ?value"


def iri(node: Node) -> NamedNode:
    if not isinstance(node, URIRef):
        raise NoPattern
    return NamedNode(node)


def steps_of(shapes: Graph, path: Node) -> list[PathStep]:
    """The alternatives of a path that is one step long."""
    if isinstance(path, URIRef):
        return [PathStep(iri(path), inverse=False)]
    if (inverted := shapes.value(path, SH.inversePath)) is not None:
        return [PathStep(iri(inverted), inverse=True)]
    if (options := shapes.value(path, SH.alternativePath)) is not None:
        return [step for option in shapes.items(options) for step in steps_of(shapes, option)]
    raise NoPattern


def target_patterns(facts: Facts, shape: Shape) -> set[str]:
    named, classes, implicit_classes, objects_of, subjects_of = shape.target()
    if list(named):
        raise NoPattern
    return {
        *instance_patterns(facts, "?this", map(iri, (*classes, *implicit_classes))),
        *(PathStep(iri(predicate), inverse=False).pattern() for predicate in subjects_of),
        *(PathStep(iri(predicate), inverse=True).pattern() for predicate in objects_of),
    }


def instance_patterns(facts: Facts, variable: str, classes: Iterable[NamedNode]) -> Iterator[str]:
    for each in {subclass for named in classes for subclass in facts.subclasses(named)}:
        # A query cannot name a blank node.
        if not isinstance(each, NamedNode):
            raise NoPattern
        yield f"{variable} a {each}"


def union(patterns: Iterable[str]) -> str:
    """Halved at each level, so that a long list does not nest deeply."""
    if len(parts := sorted(patterns)) < 2:
        return parts[0] if parts else "FILTER(false)"
    half = len(parts) // 2
    return f"{{ {union(parts[:half])} }} UNION {{ {union(parts[half:])} }}"
