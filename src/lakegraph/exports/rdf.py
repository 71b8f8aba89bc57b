"""The whole graph in an RDF syntax, in constant memory."""

from collections.abc import Generator
from typing import IO

from pyoxigraph import DefaultGraph, RdfFormat, Store

from lakegraph.exports.jsonld import jsonld_chunks
from lakegraph.graph.vocab import PREFIXES


def graph_as_jsonld(store: Store) -> Generator[bytes, None, None]:
    """One thread must do all the iterating, as with any iterator over a store."""
    yield from jsonld_chunks(store.quads_for_pattern(None, None, None, DefaultGraph()))


def write_jsonld(store: Store, stream: IO[bytes]) -> None:
    stream.writelines(graph_as_jsonld(store))


def write_turtle(store: Store, stream: IO[bytes]) -> None:
    store.dump(stream, RdfFormat.TURTLE, from_graph=DefaultGraph(), prefixes=PREFIXES)


def write_ntriples(store: Store, stream: IO[bytes]) -> None:
    store.dump(stream, RdfFormat.N_TRIPLES, from_graph=DefaultGraph())


WRITERS = {"jsonld": write_jsonld, "turtle": write_turtle, "ntriples": write_ntriples}
