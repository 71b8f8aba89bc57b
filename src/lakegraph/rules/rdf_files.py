"""Reading users' RDF files. Nothing that a file names is ever fetched."""

import io
import json
import re
from contextlib import suppress
from pathlib import Path

from pyoxigraph import RdfFormat, parse
from rdflib.term import Node

from lakegraph.errors import BadInput
from lakegraph.rules.graphs import from_oxigraph
from lakegraph.sparql.query_file import read_query

# TriG takes in Turtle and N-Triples, so it is also the guess for any other ending.
_FORMATS = {
    **dict.fromkeys((".ttl", ".trig", ".nt", ".shacl"), RdfFormat.TRIG),
    **dict.fromkeys((".jsonld", ".json"), RdfFormat.JSON_LD),
    **dict.fromkeys((".rdf", ".owl", ".xml"), RdfFormat.RDF_XML),
    ".nq": RdfFormat.N_QUADS,
}
_XML_ENCODING = re.compile(r"""\A(<\?xml[^>]*?)\s+encoding=["'][^"']*["']""")
_POSITION = re.compile(r"^Parser error (?:at|between) line \d+.*?: | \(\S+, line \d+\)$")


def rdf_files_in(path: Path) -> list[Path]:
    """The file itself, or the RDF files anywhere under a directory."""
    if not path.is_dir():
        return [path]
    files = [f for f in sorted(path.rglob("*")) if f.suffix.lower() in _FORMATS and f.is_file()]
    files = [f for f in files if not any(part.startswith(".") for part in f.relative_to(path).parts)]
    if not files:
        raise BadInput(f"{path} holds no RDF file. Their names end in {', '.join(_FORMATS)}.")
    return files


def read_triples(path: Path) -> list[tuple[Node, Node, Node]]:
    """The union of the file's graphs."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Give the path of an RDF file.") from None
    text = _XML_ENCODING.sub(r"\1", read_query(io.BytesIO(raw), str(path), len(raw)))
    syntax = _FORMATS.get(path.suffix.lower(), RdfFormat.TRIG)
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
    return [(from_oxigraph(q.subject), from_oxigraph(q.predicate), from_oxigraph(q.object)) for q in quads]


def _is_nested_too_deeply(text: str) -> bool:
    """The JSON-LD parser would take minutes over it. Other faults are left to that parser."""
    try:
        with suppress(ValueError):
            json.loads(text)
    except RecursionError:
        return True
    return False
