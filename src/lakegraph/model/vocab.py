"""RDF terms as N-Triples text, which the bulk loader takes several times faster than objects."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from json.encoder import encode_basestring
from pathlib import Path

from pyoxigraph import NamedNode, parse

from lakegraph.model.knowledge import ONTOLOGY_DIR

Term = str
Triple = tuple[Term, Term, Term]

PREFIXES = {
    "lg": "urn:lakegraph:vocab#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "dcat": "http://www.w3.org/ns/dcat#",
    "dcterms": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "schema": "https://schema.org/",
    "sh": "http://www.w3.org/ns/shacl#",
}


class Namespace:
    """`LG.Table` is `<urn:lakegraph:vocab#Table>`."""

    def __init__(self, base: str) -> None:
        self._base = base

    def __getitem__(self, name: str) -> Term:
        return f"<{self._base}{name}>"

    def __getattr__(self, name: str) -> Term:
        term = self[name]
        setattr(self, name, term)
        return term


LG = Namespace(PREFIXES["lg"])
XSD = Namespace(PREFIXES["xsd"])
TYPE = Namespace(PREFIXES["rdf"]).type
TRUE = f'"true"^^{XSD.boolean}'
FALSE = f'"false"^^{XSD.boolean}'

# Every escape that JSON writes is an N-Triples escape too.
text = encode_basestring


def literal(value: str | bool | int | float | datetime) -> Term:
    if type(value) is int:
        return f'"{value}"^^{XSD.integer}'
    if isinstance(value, str):
        return text(value)
    if isinstance(value, int):
        return TRUE if value else FALSE
    if isinstance(value, float):
        return f'"{value!r}"^^{XSD.double}'
    return f'"{value.astimezone(UTC).isoformat()}"^^{XSD.dateTime}'


def url(address: str) -> Term:
    return f"{text(address)}^^{XSD.anyURI}"


def ontology_files() -> list[Path]:
    return sorted(ONTOLOGY_DIR.glob("*.ttl"))


def ontology_triples() -> Iterator[Triple]:
    for path in ontology_files():
        for quad in parse(path=path):
            yield str(quad.subject), str(quad.predicate), str(quad.object)


@cache
def defined_terms() -> frozenset[str]:
    """The local names of all `lg:` terms that the ontology defines."""
    definition = NamedNode(PREFIXES["skos"] + "definition")
    return frozenset(
        quad.subject.value.removeprefix(PREFIXES["lg"])
        for path in ontology_files()
        for quad in parse(path=path)
        if quad.predicate == definition and isinstance(quad.subject, NamedNode)
    )


@cache
def allowed_values() -> dict[str, list[str]]:
    """By local name, the properties that take one of a few words. `lg:kind` takes the name of a class."""
    found = {"kind": sorted(term for term in defined_terms() if term[0].isupper())}
    for subject, predicate, value in ontology_triples():
        if predicate == LG.allowsValue:
            found.setdefault(subject[1:-1].removeprefix(PREFIXES["lg"]), []).append(value[1:-1])
    return found
