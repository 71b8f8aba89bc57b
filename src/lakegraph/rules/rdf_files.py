"""Reading users' RDF files. Nothing that a file names is ever fetched."""

from pathlib import Path

from pyoxigraph import Quad
from rdflib.term import Node

from lakegraph.model.rdf_text import parsed_quads
from lakegraph.rules.graphs import from_oxigraph
from lakegraph.rules.user_files import read_text


def read_triples(path: Path) -> list[tuple[Node, Node, Node]]:
    quads = read_quads(path)
    return [(from_oxigraph(q.subject), from_oxigraph(q.predicate), from_oxigraph(q.object)) for q in quads]


def read_quads(path: Path) -> list[Quad]:
    return parsed_quads(read_text(path, "an RDF file"), path, path.absolute().as_uri())
