"""The terms in a user's shapes. One that is misspelt matches nothing, so its rule would pass on anything."""

import re
from collections.abc import Iterator

from rdflib import SH, Graph
from rdflib.term import Node

from lakegraph.model.names import did_you_mean
from lakegraph.model.ontology import defined_terms
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.tokens import tokenise
from lakegraph.sparql.unmatchable import impossible_values, why_never

_SHACL_TERMS = {str(term).removeprefix(str(SH)) for term in dir(SH)} | {"and", "class", "in", "not", "or"}
_ONLY_IN_SHACL = re.compile(r"\W(target(Class|Node|SubjectsOf|ObjectsOf)|NodeShape|PropertyShape)$")
_ORIGIN = re.compile(r"^https?://(www\.)?")
# The schema.org terms are in use under both http and https.
_NAMESPACES = {prefix: iri for prefix, iri in PREFIXES.items() if prefix != "schema"}


def fault_of(iri: str) -> str | None:
    """Why the term cannot be what its author meant."""
    for prefix, known in (("lg", defined_terms()), ("sh", _SHACL_TERMS)):
        if iri.startswith(PREFIXES[prefix]):
            name = iri.removeprefix(PREFIXES[prefix])
            if not name or name in known:
                return None
            hint = did_you_mean(name, known, f"{prefix}:")
            return f"{prefix}:{name} is not in the vocabulary, so it matches nothing.{hint}"
    if iri.startswith(tuple(PREFIXES.values())):
        return None
    if re.fullmatch(r"(lg|sh):\w+", iri):
        return f"<{iri}> matches nothing. Write {iri} without the angle brackets."
    for prefix, namespace in _NAMESPACES.items():
        stem = _ORIGIN.sub("", namespace).rstrip("#/")
        is_near = re.fullmatch(
            rf"{re.escape(stem)}[#/:]*[a-z]\w*", _ORIGIN.sub("", iri.lower()), re.IGNORECASE
        )
        if is_near or (prefix == "sh" and _ONLY_IN_SHACL.search(iri)):
            return (
                f"<{iri}> has the wrong namespace, and matches nothing. Declare {prefix}: as <{namespace}>."
            )
    return None


def words_never_used(shapes: Graph, shape: Node, predicate: Node, value: Node) -> Iterator[str]:
    """What is wrong with the words that one triple of a shape looks for, such as a use status "orphaned"."""
    if predicate in (SH.select, SH.ask):
        yield from impossible_values(tokenise(str(value)))
    if predicate not in (SH.hasValue, SH["in"]):
        return
    negating = list(shapes.subjects(SH["not"], shape))
    # A needless word among those that are allowed hides nothing.
    words = [value] if predicate == SH.hasValue else list(shapes.items(value)) if negating else []
    paths = list(shapes.objects(shape, SH.path)) or [
        p for each in negating for p in shapes.objects(each, SH.path)
    ]
    terms = [str(path).removeprefix(PREFIXES["lg"]) for path in paths]
    yield from filter(None, (why_never(term, str(word)) for term in terms for word in words))


def prefixes_in(shapes: Graph) -> dict[str, str]:
    return PREFIXES | {
        str(prefix): str(shapes.value(declaration, SH.namespace))
        for declaration, prefix in shapes.subject_objects(SH.prefix)
    }


def terms_of_query(query: str, shapes: Graph) -> Iterator[tuple[str, bool]]:
    """Each IRI, and whether it is plainly a property of $this."""
    tokens, prefixes = tokenise(query), prefixes_in(shapes)
    subject = ""
    for before, token, after in zip(tokens, tokens[1:], [*tokens[2:], None], strict=False):
        if before.text.upper() == "PREFIX" and after:
            prefixes[token.text.removesuffix(":")] = after.text[1:-1]
            continue
        if before.text in ("{", "}", ".") or (before.text == ")" and token.kind == "variable"):
            subject = token.text
        is_of_this = before.text[1:] == "this" or (before.text == ";" and subject[1:] == "this")
        prefix, _, name = token.text.partition(":")
        if token.kind == "iri" and not before.text.endswith(":"):
            yield token.text[1:-1], is_of_this
        elif token.kind == "name" and prefix in prefixes:
            yield prefixes[prefix] + name, is_of_this
