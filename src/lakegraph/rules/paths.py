"""Compiling SHACL paths: predicates, their inverses, sequences and alternatives."""

from collections.abc import Collection, Sequence

from pyoxigraph import NamedNode
from rdflib import RDF, SH, BNode, Graph, URIRef
from rdflib.term import Node

from lakegraph.rules.checks import Path, Values, value_nodes
from lakegraph.rules.facts import Facts, Term

_DEEPEST = 8


class NotCompiled(Exception):
    """The shape is left to pySHACL."""


def compile_path(shapes: Graph, path: Node, depth: int = 0, *, any_will_do: bool = False) -> Path:
    """With `any_will_do`, a node that has values may get only some of them."""
    if isinstance(path, URIRef):
        return _step(NamedNode(path), inverse=False)
    if not isinstance(path, BNode) or depth > _DEEPEST:
        raise NotCompiled

    def parts(members: Node) -> list[Path]:
        if len(items := list(shapes.items(members))) < 2:
            raise NotCompiled
        return [compile_path(shapes, item, depth + 1) for item in items]

    said = sorted(shapes.predicate_objects(path))
    kinds = [kind for kind, _ in said]
    if kinds == [RDF.first, RDF.rest]:
        return _sequence(parts(path))
    if kinds == [SH.alternativePath]:
        return _alternatives(parts(said[0][1]), any_will_do)
    if kinds == [SH.inversePath] and isinstance(predicate := said[0][1], URIRef):
        return _step(NamedNode(predicate), inverse=True)
    raise NotCompiled


def _step(predicate: NamedNode, *, inverse: bool) -> Path:
    def follow(facts: Facts, nodes: Collection[Term]) -> Values:
        links = facts.links(predicate, nodes, inverse=inverse)
        return {node: links.get(node, ()) for node in nodes}

    return follow


def _sequence(steps: Sequence[Path]) -> Path:
    def follow(facts: Facts, nodes: Collection[Term]) -> Values:
        reached = steps[0](facts, nodes)
        for step in steps[1:]:
            onward = step(facts, value_nodes(reached))
            reached = {node: {end for via in each for end in onward[via]} for node, each in reached.items()}
        return reached

    return follow


def _alternatives(options: Sequence[Path], any_will_do: bool) -> Path:
    def follow(facts: Facts, nodes: Collection[Term]) -> Values:
        reached = dict(options[0](facts, nodes))
        for option in options[1:]:
            pending = [node for node in nodes if not reached[node]] if any_will_do else nodes
            for node, each in option(facts, pending).items():
                if each:
                    reached[node] = {*reached[node], *each}
        return reached

    return follow
