"""The ontology's files, with the terms that plug-ins bring, and look-ups in them by local name."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pyoxigraph import Literal, NamedNode, parse

from lakegraph.model.knowledge import ONTOLOGY_DIR
from lakegraph.model.plugins import plugins
from lakegraph.model.vocab import PREFIXES, Triple


def ontology_files() -> list[Path]:
    brought = dict.fromkeys(plugin.terms for plugin in plugins() if plugin.terms)
    return [*sorted(ONTOLOGY_DIR.glob("*.ttl")), *brought]


def ontology_triples() -> Iterator[Triple]:
    for path in ontology_files():
        for quad in parse(path=path):
            yield str(quad.subject), str(quad.predicate), str(quad.object)


def stated(predicate: str) -> dict[str, list[str]]:
    """For each term, its values of one of our properties, or of one such as `rdfs:subClassOf`."""
    prefix, _, name = predicate.rpartition(":")
    return _statements().get(PREFIXES[prefix or "lg"] + name, {})


def lineage_of(term: str, link: str) -> list[str]:
    """The term, and all that `link` leads to from it, nearest first."""
    found = [term]
    for each in found:
        found += [wider for wider in stated(link).get(each, ()) if wider not in found]
    return found


@cache
def defined_terms() -> frozenset[str]:
    """The local names of all `lg:` terms that the ontology defines."""
    return frozenset(term for term in stated("rdf:type") if ":" not in term)


@cache
def allowed_values() -> dict[str, list[str]]:
    """By local name, the properties that take one of a few words. `lg:kind` takes the name of a class."""
    return {"kind": sorted(term for term in defined_terms() if term[0].isupper()), **stated("allowsValue")}


@cache
def _statements() -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = {}
    for path in ontology_files():
        for subject, predicate, value, _ in parse(path=path):
            if isinstance(subject, NamedNode) and isinstance(value, NamedNode | Literal):
                start, end = (node.value.removeprefix(PREFIXES["lg"]) for node in (subject, value))
                found.setdefault(predicate.value, {}).setdefault(start, []).append(end)
    return found
