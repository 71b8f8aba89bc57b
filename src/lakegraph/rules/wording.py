"""Putting names and values into a rule's message and remedy."""

import re
from collections.abc import Iterable
from functools import cache

from rdflib import RDF, SH, BNode, Graph, Literal
from rdflib.term import Node

from lakegraph.graph.vocab import PREFIXES
from lakegraph.knowledge import ONTOLOGY_DIR
from lakegraph.names import quoted
from lakegraph.rules.graphs import LG
from lakegraph.rules.rdf_files import read_triples

_PLACEHOLDER = re.compile(r"\{[?$](this|value|sqlName|sqlKind)(?: lg:(\w+))?\}")
_REPEATS: dict[Node, str] = {SH.zeroOrMorePath: "*", SH.oneOrMorePath: "+", SH.zeroOrOnePath: "?"}


def local_name(node: Node) -> str:
    return re.split(r"[#/:]", str(node).rstrip("/#"))[-1]


def preferred_text(texts: Iterable[Node]) -> str | None:
    """Of one text in several languages, the English or untagged one."""

    def rank(text: Node) -> tuple[bool, str]:
        return not (getattr(text, "language", None) or "en").startswith("en"), str(text)

    best = min(texts, key=rank, default=None)
    return None if best is None else str(best)


def spell_path(shapes: Graph, path: Node) -> str:
    """A SHACL path in SPARQL's notation, which does not depend on the labels of blank nodes."""
    if not isinstance(path, BNode):
        prefix = next((name for name, iri in PREFIXES.items() if str(path).startswith(iri)), None)
        return f"{prefix}:{str(path).removeprefix(PREFIXES[prefix])}" if prefix else f"<{path}>"
    if (path, RDF.first, None) in shapes:
        return f"({'/'.join(spell_path(shapes, step) for step in shapes.items(path))})"
    for kind, inner in shapes.predicate_objects(path):
        if kind == SH.alternativePath:
            return f"({'|'.join(spell_path(shapes, step) for step in shapes.items(inner))})"
        if kind == SH.inversePath:
            return "^" + spell_path(shapes, inner)
        if kind in _REPEATS:
            return spell_path(shapes, inner) + _REPEATS[kind]
    return "[]"


def fact(data: Graph, node: Node, predicate: Node) -> str | None:
    return min(map(str, data.objects(node, predicate)), default=None)


def label(data: Graph, node: Node) -> str:
    return fact(data, node, LG.fqn) or fact(data, node, LG.name) or str(node)


def parent_of_column(data: Graph, node: Node) -> Node | None:
    return next(data.subjects(LG.hasColumn, node), None) or next(data.subjects(LG.hasField, node), None)


def fill(template: str, data: Graph, focus: Node, value: Node | None) -> str:
    """In one pass, so that a name which looks like a placeholder is left as it is."""

    def replacement(found: re.Match[str]) -> str:
        if found[1] == "sqlName":
            return _sql_name(data, focus) or "<name>"
        if found[1] == "sqlKind":
            return _sql_keywords().get(fact(data, focus, LG.kind) or "", "<kind>")
        node = focus if found[1] == "this" else value
        nodes = [] if node is None else data.objects(node, LG[found[2]]) if found[2] else [node]
        return (
            ", ".join(sorted(str(n) if isinstance(n, Literal) else label(data, n) for n in nodes)) or "none"
        )

    return _PLACEHOLDER.sub(replacement, template)


def _sql_name(data: Graph, node: Node) -> str | None:
    # A column's name may hold periods, so its fqn cannot be split.
    columns: dict[Node, str] = {}
    while node not in columns and (parent := parent_of_column(data, node)):
        columns[node] = fact(data, node, LG.name) or ""
        node = parent
    fqn = fact(data, node, LG.fqn)
    return quoted(*fqn.split("."), *reversed(columns.values())) if fqn else None


@cache
def _sql_keywords() -> dict[str, str]:
    triples = read_triples(ONTOLOGY_DIR / "rules.ttl")
    return {local_name(kind): str(keyword) for kind, p, keyword in triples if p == LG.sqlKeyword}
