"""Reading users' RDF files. Nothing that a file names is ever fetched."""

import json
import re
from contextlib import suppress
from pathlib import Path

from pyoxigraph import Quad, RdfFormat, Triple, parse
from rdflib.term import Node

from lakegraph.model.errors import BadInput
from lakegraph.rules.graphs import from_oxigraph
from lakegraph.rules.user_files import format_of, read_text
from lakegraph.rules.xml_entities import swells_too_far

_XML_ENCODING = re.compile(r"""\A(<\?xml[^>]*?)\s+encoding=["'][^"']*["']""")
_POSITION = re.compile(r"^Parser error (?:at|between) line \d+.*?: | \(\S+, line \d+\)$")


def read_triples(path: Path) -> list[tuple[Node, Node, Node]]:
    quads = read_quads(path)
    return [(from_oxigraph(q.subject), from_oxigraph(q.predicate), from_oxigraph(q.object)) for q in quads]


def read_quads(path: Path) -> list[Quad]:
    text = _XML_ENCODING.sub(r"\1", read_text(path, "an RDF file"))
    syntax = format_of(path) or RdfFormat.TRIG
    if syntax == RdfFormat.RDF_XML and swells_too_far(text):
        raise BadInput(
            f"{path} has XML entities that expand to far more than its own size. "
            "Write their text out, or save it as Turtle."
        )
    if syntax == RdfFormat.JSON_LD and _is_nested_too_deeply(text):
        raise BadInput(f"{path} is nested too deeply to read. Save it as flattened JSON-LD, or as Turtle.")
    try:
        quads = list(parse(text, syntax, base_iri=path.absolute().as_uri(), rename_blank_nodes=True))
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
        raise BadInput(f"{path} holds triple terms (RDF 1.2), which cannot be validated. Leave them out.")
    return quads


def _is_nested_too_deeply(text: str) -> bool:
    """The JSON-LD parser would take minutes over it. Other faults are left to that parser."""
    try:
        with suppress(ValueError):
            json.loads(text)
    except RecursionError:
        return True
    return False
