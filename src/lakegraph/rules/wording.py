"""The words of a shapes graph: names, texts and paths."""

import re
from collections.abc import Iterable

from rdflib import RDF, SH, BNode, Graph
from rdflib.term import Node

from lakegraph.model.vocab import PREFIXES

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


def severity_name(severity: Node) -> str:
    return local_name(severity).lower()
