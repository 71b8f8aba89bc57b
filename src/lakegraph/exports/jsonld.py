"""Compacted JSON-LD with an inline context, written one node at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby
from operator import attrgetter

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, Triple, parse

from lakegraph.model.ontology import ontology_files
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.answers import NoSuchFormat

MEDIA_TYPE = "application/ld+json"

_LG, _XSD, _OWL = PREFIXES["lg"], PREFIXES["xsd"], PREFIXES["owl"]
_TYPE = PREFIXES["rdf"] + "type"
_RANGE = PREFIXES["schema"] + "rangeIncludes"
_STRING, _BOOLEAN, _INTEGER = _XSD + "string", _XSD + "boolean", _XSD + "integer"
# Few enough digits for a reader that holds all numbers as doubles.
_SAFE_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_NAMESPACES = tuple(PREFIXES.values())
_CHUNK_CHARACTERS = 65_536
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode

_Term = NamedNode | BlankNode | Literal | Triple


class _Ambiguous(Exception):
    """An IRI such as `<schema:x>`, which a reader would expand as if it were a compact one."""


def jsonld_chunks(quads: Iterable[Quad]) -> Iterator[bytes]:
    """The document, in pieces. A subject's quads make one node if they are next to each other."""
    pieces, size, separator = [f'{{"@context":{_encode(context())},\n"@graph":['], 0, "\n"
    for subject, group in groupby(quads, attrgetter("subject")):
        pairs = [(quad.predicate.value, quad.object) for quad in group]
        try:
            node = _compact_node(subject, pairs)
        except _Ambiguous:
            node = _expanded_node(subject, pairs)
        pieces.append(separator + _encode(node))
        size, separator = size + len(pieces[-1]), ",\n"
        if size > _CHUNK_CHARACTERS:
            yield "".join(pieces).encode()
            pieces, size = [], 0
    yield "".join([*pieces, "\n]}\n"]).encode()


def small_document(quads: Iterable[Quad]) -> bytes:
    """With a context of only those terms that it may use."""
    nodes = b"".join(jsonld_chunks(quads)).decode().partition("\n")[2]
    words = set(re.findall(r'"(\w+)[":]', nodes))
    used = {term: meaning for term, meaning in context().items() if term in {*words, "@version", "lg", "xsd"}}
    return f'{{"@context":{_encode(used)},\n{nodes}'.encode()


def ntriples_as_jsonld(ntriples: bytes) -> bytes:
    return b"".join(jsonld_chunks(parse(ntriples, RdfFormat.N_TRIPLES, lenient=True)))


@cache
def context() -> dict[str, object]:
    """The prefixes, and each class and property of the vocabulary under its local name."""
    terms = {
        name: {"@id": f"lg:{name}", "@type": _with_prefix(coercion)} if coercion else f"lg:{name}"
        for name, coercion in sorted(_coercions().items())
    }
    return {"@version": 1.1, **PREFIXES, **terms}


@cache
def _coercions() -> dict[str, str | None]:
    """For each term, what a bare string under it means: `@id`, a datatype, or None for plain text."""
    coercions: dict[str, str | None] = {}
    for path in ontology_files():
        for subject, predicate, value, _ in parse(path=path):
            name = subject.value.removeprefix(_LG)
            if name == subject.value or name in PREFIXES:
                continue
            if predicate.value == _TYPE:
                coercions.setdefault(name, "@id" if value.value == _OWL + "ObjectProperty" else None)
            elif predicate.value == _RANGE and value.value.startswith(_XSD):
                coercions[name] = None if value.value in (_STRING, _BOOLEAN, _INTEGER) else value.value
    return coercions


def _compact_node(subject: _Term, pairs: list[tuple[str, _Term]]) -> dict[str, object]:
    properties: dict[str, list[object]] = {"@id": [_reference(subject)], "@type": []}
    for predicate, term in pairs:
        key, value = _compact_pair(predicate, term)
        properties.setdefault(key, []).append(value)
    return {key: values if values[1:] else values[0] for key, values in properties.items() if values}


def _compact_pair(predicate: str, term: _Term) -> tuple[str, object]:
    key = _vocabulary_name(predicate)
    coercion = _coercions().get(key)
    if isinstance(term, Literal):
        if coercion is None:
            return key, _compact_literal(term)
        if coercion == term.datatype.value:
            return key, term.value
        return _with_prefix(predicate), _compact_literal(term)
    if predicate == _TYPE and isinstance(term, NamedNode):
        return "@type", _vocabulary_name(term.value)
    if coercion == "@id":
        return key, _reference(term)
    return _with_prefix(predicate) if coercion else key, {"@id": _reference(term)}


def _compact_literal(literal: Literal) -> object:
    text, datatype = literal.value, literal.datatype.value
    if datatype == _STRING:
        return text
    if datatype == _BOOLEAN and text in ("true", "false"):
        return text == "true"
    if datatype == _INTEGER and _SAFE_INTEGER.fullmatch(text):
        return int(text)
    # A double stays text, since the JSON number 2.0 would be read back as an integer.
    return (
        _expanded_value(literal)
        if literal.language
        else {"@value": text, "@type": _vocabulary_name(datatype)}
    )


def _expanded_node(subject: _Term, pairs: list[tuple[str, _Term]]) -> dict[str, object]:
    properties: dict[str, list[object]] = {}
    for predicate, term in pairs:
        properties.setdefault(predicate, []).append(_expanded_value(term))
    return {"@context": None, **_expanded_value(subject), **properties}


def _expanded_value(term: _Term) -> dict[str, str]:
    if isinstance(term, Triple):
        raise NoSuchFormat("The answer holds a triple term, which JSON-LD cannot. Ask for Turtle.")
    if not isinstance(term, Literal):
        return {"@id": term.value if isinstance(term, NamedNode) else str(term)}
    if term.language:
        direction = {"@direction": term.direction.value} if term.direction else {}
        return {"@value": term.value, "@language": term.language, **direction}
    return {"@value": term.value} | ({} if term.datatype.value == _STRING else {"@type": term.datatype.value})


def _reference(term: _Term) -> str:
    return _compact_iri(term.value) if isinstance(term, NamedNode) else _expanded_value(term)["@id"]


@lru_cache(maxsize=4096)
def _vocabulary_name(iri: str) -> str:
    name = iri.removeprefix(_LG)
    return name if name in _coercions() else _compact_iri(iri)


def _compact_iri(iri: str) -> str:
    if iri.startswith(_NAMESPACES):
        return _with_prefix(iri)
    if iri.partition(":")[0] in context():
        raise _Ambiguous
    return iri


def _with_prefix(iri: str) -> str:
    for prefix, namespace in PREFIXES.items():
        local = iri.removeprefix(namespace)
        if local not in (iri, "") and not local.startswith("//"):
            return f"{prefix}:{local}"
    return iri
