"""The rdflib graphs that pySHACL is given: a window on a snapshot, or the triples of a file."""

import logging
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import pyoxigraph as ox
from rdflib import RDF, XSD, BNode, Graph, Literal, Namespace, URIRef
from rdflib.plugins.sparql import prepareQuery
from rdflib.plugins.sparql.sparql import Query
from rdflib.query import Result
from rdflib.store import Store
from rdflib.term import Node

from lakegraph.errors import BadInput
from lakegraph.graph.vocab import PREFIXES
from lakegraph.sparql.guard import refuse_unsafe

# It logs a traceback for each ill-typed literal, which is a finding here and no error.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "Parsing weird boolean")

LG = Namespace(PREFIXES["lg"])
_IMPLIED_DATATYPES = {str(XSD.string), str(RDF.langString)}
_REMEMBERED = 1 << 16

Pattern = tuple[Node | None, Node | None, Node | None]


def from_oxigraph(term: object) -> Node:
    if isinstance(term, ox.NamedNode):
        return URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return BNode(term.value)
    if not isinstance(term, ox.Literal):
        raise BadInput("Triple terms (RDF 1.2) cannot be validated. Leave them out.")
    datatype = None if term.datatype.value in _IMPLIED_DATATYPES else term.datatype.value
    return Literal(term.value, term.language, datatype, normalize=False)


def to_oxigraph(term: Node) -> ox.NamedNode | ox.BlankNode | ox.Literal:
    if isinstance(term, Literal):
        datatype = ox.NamedNode(term.datatype) if term.datatype else None
        return ox.Literal(str(term), language=term.language, datatype=datatype)
    return ox.BlankNode(term) if isinstance(term, BNode) else ox.NamedNode(str(term))


class GuardedGraph(Graph):
    """Checks each query as pySHACL sends it, that is, after a shape's prefixes and path are pasted in."""

    def __init__(self, store: Store | str = "default") -> None:
        super().__init__(store, bind_namespaces="core")
        for prefix, namespace in PREFIXES.items():
            self.bind(prefix, namespace)
        # A constraint's query is sent once for each focus node, and parsing it is most of the cost.
        self._prepared = lru_cache(maxsize=256)(self._prepare)

    def query(self, query_object: Any, *args: Any, **options: Any) -> Result:
        return super().query(self._prepared(query_object), *args, **options)

    @staticmethod
    def _prepare(text: str) -> Query:
        refuse_unsafe(text)
        query = prepareQuery(text, initNs=PREFIXES)
        if query.algebra.datasetClause:
            raise BadInput("FROM is refused: a shape may not load another graph. Leave it out.")
        return query


def window_on(store: ox.Store) -> GuardedGraph:
    """Reads triples only as the shapes ask for them, so the millions that no shape can see cost nothing."""
    return GuardedGraph(_Window(store))


class _Window(Store):
    def __init__(self, store: ox.Store) -> None:
        super().__init__()
        self._store = store
        self._namespaces: dict[str, URIRef] = {}
        self._term = lru_cache(_REMEMBERED)(from_oxigraph)
        self._oxigraph_term = lru_cache(_REMEMBERED)(to_oxigraph)
        self._about = lru_cache(_REMEMBERED)(lambda pattern: tuple(self._matches(pattern)))

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        matches = self._matches if triple_pattern[0] is None else self._about
        return ((triple, ()) for triple in matches(triple_pattern))

    def _matches(self, pattern: Pattern) -> Iterator[Pattern]:
        s, p, o = pattern
        if isinstance(s, Literal) or isinstance(p, Literal | BNode):
            return
        bound: list[Any] = [None if term is None else self._oxigraph_term(term) for term in pattern]
        for quad in self._store.quads_for_pattern(bound[0], bound[1], bound[2], ox.DefaultGraph()):
            yield (
                self._term(quad.subject) if s is None else s,
                self._term(quad.predicate) if p is None else p,
                self._term(quad.object) if o is None else o,
            )

    def bind(self, prefix: str, namespace: URIRef, override: bool = True) -> None:
        self._namespaces[prefix] = namespace

    def namespace(self, prefix: str) -> URIRef | None:
        return self._namespaces.get(prefix)

    def prefix(self, namespace: URIRef) -> str | None:
        return next((prefix for prefix, known in self._namespaces.items() if known == namespace), None)

    def namespaces(self) -> Iterator[tuple[str, URIRef]]:
        return iter(self._namespaces.items())
