"""RDF terms as N-Triples text, which the bulk loader takes several times faster than objects."""

import json
import re
from datetime import UTC, date, datetime
from json.encoder import encode_basestring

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


def text_in(term: Term) -> str:
    return str(json.loads(term))


def literal(value: str | bool | int | float | date) -> Term:
    if type(value) is int:
        return f'"{value}"^^{XSD.integer}'
    if isinstance(value, str):
        return text(value)
    if isinstance(value, int):
        return TRUE if value else FALSE
    if isinstance(value, float):
        return f'"{value!r}"^^{XSD.double}'
    if not isinstance(value, datetime):
        return f'"{value.isoformat()}"^^{XSD.date}'
    return f'"{value.astimezone(UTC).isoformat()}"^^{XSD.dateTime}'


def url(address: str) -> Term:
    return f"{text(address)}^^{XSD.anyURI}"


# The loader trusts its text, so a term from elsewhere must be shown to be one term.
_IRI = r'<[^\x00-\x20<>"{}|^`\\]+>'
_STRING = r'"[^"\\\n\r]*+(?:\\(?:["\\bfnrt]|u00[01][0-9a-f])[^"\\\n\r]*+)*+"'
is_iri = re.compile(_IRI).fullmatch
is_term = re.compile(rf"{_IRI}|{_STRING}(?:\^\^{_IRI}|@[a-z]+(?:-[a-z0-9]+)*)?").fullmatch
