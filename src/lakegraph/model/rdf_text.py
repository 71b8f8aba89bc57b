"""Parsing users' RDF. Nothing that it names is ever fetched."""

import json
import re
from contextlib import suppress
from pathlib import PurePath

from pyoxigraph import Quad, RdfFormat, Triple, parse

from lakegraph.model.errors import BadInput
from lakegraph.model.xml_entities import swells_too_far

# TriG takes in Turtle and N-Triples, so it is also the guess for any other ending.
RDF_FORMATS = {
    **dict.fromkeys((".ttl", ".trig", ".nt", ".n3", ".turtle", ".shacl"), RdfFormat.TRIG),
    **dict.fromkeys((".jsonld", ".json"), RdfFormat.JSON_LD),
    **dict.fromkeys((".rdf", ".owl", ".xml"), RdfFormat.RDF_XML),
    ".nq": RdfFormat.N_QUADS,
}
_XML_ENCODING = re.compile(r"""\A(<\?xml[^>]*?)\s+encoding=["'][^"']*["']""")
_POSITION = re.compile(r"^Parser error (?:at|between) line \d+.*?: | \(\S+, line \d+\)$")


def format_of(path: PurePath) -> RdfFormat | None:
    """Editors and browsers add .txt to a name, unasked."""
    return RDF_FORMATS.get(PurePath(path.name.lower().removesuffix(".txt")).suffix)


def parsed_quads(text: str, path: PurePath, base: str) -> list[Quad]:
    """`path` tells the format, and names the text in messages."""
    text = _XML_ENCODING.sub(r"\1", text)
    syntax = format_of(path) or RdfFormat.TRIG
    if syntax == RdfFormat.RDF_XML and swells_too_far(text):
        raise BadInput(
            f"{path} has XML entities that expand to far more than its own size. "
            "Write their text out, or save it as Turtle."
        )
    if syntax == RdfFormat.JSON_LD and _is_nested_too_deeply(text):
        raise BadInput(f"{path} is nested too deeply to read. Save it as flattened JSON-LD, or as Turtle.")
    try:
        quads = list(parse(text, syntax, base_iri=base, rename_blank_nodes=True))
    except SyntaxError as error:
        if "remote context" in error.msg or "LoadDocumentCallback" in error.msg:
            raise BadInput(
                f"{path} names a remote JSON-LD context, and none is fetched. Put the context in the file."
            ) from None
        where = f"{path}, line {error.lineno}" if error.lineno else str(path)
        name = "Turtle" if syntax == RdfFormat.TRIG else syntax.name
        raise BadInput(f"{where} is not valid {name}: {_POSITION.sub('', error.msg)}") from None
    if not quads:
        raise BadInput(f"{path} holds no triples. Check that it is the file you meant, and is RDF.")
    if any(isinstance(quad.object, Triple) for quad in quads):
        raise BadInput(f"{path} holds triple terms (RDF 1.2), which lakegraph does not read. Leave them out.")
    return quads


def _is_nested_too_deeply(text: str) -> bool:
    """The JSON-LD parser would take minutes over it. Other faults are left to that parser."""
    try:
        with suppress(ValueError):
            json.loads(text)
    except RecursionError:
        return True
    return False
