"""The rdflib graphs that pySHACL is given: a window on a snapshot, or the triples of a file."""

import logging
import math
import time
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

import pyoxigraph as ox
from rdflib import RDF, XSD, BNode, Graph, Literal, Namespace, URIRef
from rdflib.plugins.sparql import prepareQuery
from rdflib.plugins.sparql.sparql import Query
from rdflib.query import Result
from rdflib.store import Store
from rdflib.term import Node

from lakegraph.model.errors import BadInput
from lakegraph.model.vocab import PREFIXES
from lakegraph.rules.facts import Facts, StoredFacts
from lakegraph.sparql.guard import refuse_unsafe

# It logs a traceback for each ill-typed literal, which is a finding here and no error.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "Parsing weird boolean")

LG = Namespace(PREFIXES["lg"])
_IMPLIED_DATATYPES = {str(XSD.string), str(RDF.langString)}
_LOOK_UPS_BEFORE_INDEXING = 1_000

_Triple = tuple[Node, Node, Node]


def from_oxigraph(term: object) -> Node:
    if isinstance(term, ox.NamedNode):
        return URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return BNode(term.value)
    assert isinstance(term, ox.Literal)
    datatype = None if term.datatype.value in _IMPLIED_DATATYPES else term.datatype.value
    return Literal(term.value, term.language, datatype, normalize=False)


def to_oxigraph(term: Node) -> ox.NamedNode | ox.BlankNode | ox.Literal:
    if isinstance(term, Literal):
        datatype = ox.NamedNode(term.datatype) if term.datatype else None
        return ox.Literal(str(term), language=term.language, datatype=datatype)
    return ox.BlankNode(term) if isinstance(term, BNode) else ox.NamedNode(str(term))


class OutOfTime(BaseException):
    """No `Exception`, since pySHACL and rdflib take some of those for a value that does not conform."""


class GuardedGraph(Graph):
    """Checks each query as pySHACL sends it, that is, after a shape's prefixes and path are pasted in."""

    # By `time.monotonic`. It is looked at for each triple that is read.
    deadline = math.inf

    def __init__(self, store: Store | str = "default") -> None:
        super().__init__(store, bind_namespaces="core")
        for prefix, namespace in PREFIXES.items():
            self.bind(prefix, namespace)
        # A constraint's query is sent once for each focus node, and parsing it is most of the cost.
        self._prepared = lru_cache(maxsize=256)(self._prepare)

    def triples(self, triple: Any) -> Any:
        self._mind_the_deadline()
        for found in super().triples(triple):
            self._mind_the_deadline()
            yield found

    def _mind_the_deadline(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def query(self, query_object: Any, *args: Any, **options: Any) -> Result:
        return super().query(self._prepared(query_object), *args, **options)

    @staticmethod
    def _prepare(text: str) -> Query:
        refuse_unsafe(text)
        query = prepareQuery(text, initNs=PREFIXES)
        if query.algebra.datasetClause:
            raise BadInput("FROM is refused: a shape may not load another graph. Leave it out.")
        return query


def as_rdflib(facts: Facts) -> GuardedGraph:
    if isinstance(facts, StoredFacts):
        # Triples are read as the shapes ask for them, so the millions that no shape can see cost nothing.
        return GuardedGraph(_StoreView(facts.store))
    graph = GuardedGraph()
    for s, p, o in facts.triples():
        graph.add((from_oxigraph(s), from_oxigraph(p), from_oxigraph(o)))
    return graph


class _StoreView(Store):
    """Scanning the store is cheaper by the triple than look-ups, so a predicate in demand is read whole."""

    def __init__(self, store: ox.Store) -> None:
        super().__init__()
        self._store = store
        self._namespaces: dict[str, URIRef] = {}
        # One object for each term, however many indexes hold it.
        self._term = cache(from_oxigraph)
        self._look_ups = Counter[tuple[Node, bool]]()
        self._indexes: dict[tuple[Node, bool], dict[Node, list[Node]]] = {}

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        return ((triple, ()) for triple in self._matches(*triple_pattern))

    def _matches(self, s: Node | None, p: Node | None, o: Node | None) -> Iterable[_Triple]:
        if p is not None and s is not None and o is None and (index := self._index(p, True)) is not None:
            return [(s, p, value) for value in index.get(s, ())]
        # The store knows that 1.0 and 1.00 are one literal; an index would not.
        is_inverse = s is None and isinstance(o, URIRef | BNode) and p != RDF.type
        if p is not None and o is not None and is_inverse and (index := self._index(p, False)) is not None:
            return [(holder, p, o) for holder in index.get(o, ())]
        return self._stored(s, p, o)

    def _index(self, predicate: Node, by_subject: bool) -> dict[Node, list[Node]] | None:
        key = predicate, by_subject
        if (index := self._indexes.get(key)) is None:
            self._look_ups[key] += 1
            if self._look_ups[key] > _LOOK_UPS_BEFORE_INDEXING:
                index = self._indexes[key] = {}
                for s, _, o in self._stored(None, predicate, None):
                    index.setdefault(s if by_subject else o, []).append(o if by_subject else s)
        return index

    def _stored(self, s: Node | None, p: Node | None, o: Node | None) -> Iterator[_Triple]:
        if isinstance(s, Literal) or isinstance(p, Literal | BNode):
            return
        bound: list[Any] = [None if term is None else to_oxigraph(term) for term in (s, p, o)]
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
