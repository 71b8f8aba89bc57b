"""The triple patterns of a query in a shape, wherever in it they stand."""

from functools import partial
from typing import NamedTuple

from rdflib import RDF, Literal, URIRef
from rdflib.paths import Path
from rdflib.plugins.sparql import algebra, parser
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.term import Node

from lakegraph.rules.graphs import LG


class Pattern(NamedTuple):
    subject: Node
    path: Node | Path
    value: Node
    # Only those of its own group: a class that is stated in another may be negated, or one of several.
    classes: tuple[tuple[Node, str], ...]

    def classes_of(self, node: Node) -> frozenset[str]:
        return frozenset(name for each, name in self.classes if each == node)


def patterns_of(query: str, prefixes: dict[str, str]) -> list[Pattern]:
    """There are none in a query that does not parse, which is refused when it runs."""
    patterns: list[Pattern] = []

    def collect(group: object) -> None:
        if isinstance(group, CompValue) and group.name == "GroupGraphPatternSub":
            blocks = [part.triples for part in group.part or () if part.name == "TriplesBlock"]
            triples = [triple for block in blocks for triple in algebra.triples(block)]
            classes = tuple((s, name) for s, p, o in triples if (name := _class_in(p, o)))
            patterns.extend(Pattern(*triple, classes) for triple in triples)

    try:
        declarations, tree = parser.parseQuery(query)
        prologue = algebra.translatePrologue(declarations, None, prefixes)
        tree = algebra.traverse(tree, visitPost=partial(algebra.translatePName, prologue=prologue))
    except Exception:  # rdflib has no narrower error for a prefix that was not declared.
        return []
    algebra.traverse(algebra.traverse(tree, visitPost=algebra.translatePath), visitPost=collect)
    return patterns


def _class_in(predicate: object, value: Node) -> str | None:
    if predicate == RDF.type and isinstance(value, URIRef) and value.startswith(LG):
        return value.removeprefix(LG)
    return str(value) if predicate == LG.kind and isinstance(value, Literal) else None
