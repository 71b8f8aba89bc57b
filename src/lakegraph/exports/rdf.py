"""Triples in an RDF syntax, a chunk at a time."""

from collections.abc import Generator, Iterator
from itertools import islice
from typing import IO

from pyoxigraph import DefaultGraph, Quad, RdfFormat, Store, serialize

from lakegraph.exports.jsonld import jsonld_chunks
from lakegraph.model.vocab import PREFIXES

_TRIPLES_IN_A_CHUNK = 20_000


def whole_graph(store: Store) -> Iterator[Quad]:
    """One thread must do all the iterating, as with any iterator over a store."""
    yield from store.quads_for_pattern(None, None, None, DefaultGraph())


def rdf_chunks(quads: Iterator[Quad], syntax: str) -> Generator[bytes, None, None]:
    """For a reader that sets the pace. Each chunk of Turtle declares the prefixes again."""
    if syntax == "jsonld":
        yield from jsonld_chunks(quads)
        return
    format_ = RdfFormat.TURTLE if syntax == "turtle" else RdfFormat.N_TRIPLES
    while chunk := list(islice(quads, _TRIPLES_IN_A_CHUNK)):
        yield serialize(chunk, format=format_, prefixes=PREFIXES) or b""


def graph_as_jsonld(store: Store) -> Generator[bytes, None, None]:
    return rdf_chunks(whole_graph(store), "jsonld")


def write_jsonld(store: Store, stream: IO[bytes]) -> None:
    stream.writelines(graph_as_jsonld(store))


def write_turtle(store: Store, stream: IO[bytes]) -> None:
    store.dump(stream, RdfFormat.TURTLE, from_graph=DefaultGraph(), prefixes=PREFIXES)


def write_ntriples(store: Store, stream: IO[bytes]) -> None:
    store.dump(stream, RdfFormat.N_TRIPLES, from_graph=DefaultGraph())


WRITERS = {"jsonld": write_jsonld, "turtle": write_turtle, "ntriples": write_ntriples}
