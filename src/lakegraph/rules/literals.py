"""Tests of one term. They go by rdflib's reading of a literal, so that they agree with pySHACL."""

import operator
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any

import pyoxigraph as ox
from pyshacl.rdfutil.compare import compare_literal
from rdflib import RDF, RDFS, SH, XSD, Literal
from rdflib.term import Node

from lakegraph.rules.facts import Term
from lakegraph.rules.graphs import from_oxigraph

Test = Callable[[Term], bool]

BOUNDS: dict[Node, Callable[[int, int], bool]] = {
    SH.minInclusive: operator.ge,
    SH.minExclusive: operator.gt,
    SH.maxInclusive: operator.le,
    SH.maxExclusive: operator.lt,
}
NODE_KINDS: dict[Node, tuple[type, ...]] = {
    SH.IRI: (ox.NamedNode,),
    SH.BlankNode: (ox.BlankNode,),
    SH.Literal: (ox.Literal,),
    SH.BlankNodeOrIRI: (ox.BlankNode, ox.NamedNode),
    SH.BlankNodeOrLiteral: (ox.BlankNode, ox.Literal),
    SH.IRIOrLiteral: (ox.NamedNode, ox.Literal),
}
_PYTHON_TYPES: dict[Node, type] = {
    XSD.integer: int,
    XSD.float: float,
    XSD.decimal: Decimal,
    XSD.boolean: bool,
    XSD.date: date,
    XSD.time: time,
    XSD.dateTime: datetime,
}
_parsed: Callable[[Term], Any] = lru_cache(maxsize=1 << 16)(from_oxigraph)


def has_datatype(datatype: Node) -> Test:
    iri, python_type = str(datatype), _PYTHON_TYPES.get(datatype, object)
    is_text = datatype in (XSD.string, RDF.langString)

    def test(term: Term) -> bool:
        if not isinstance(term, ox.Literal):
            return False
        if term.datatype.value != iri:
            return datatype == RDFS.Literal or (datatype == RDFS.Datatype and bool(_parsed(term).datatype))
        return is_text or (not _parsed(term).ill_typed and isinstance(_parsed(term).value, python_type))

    return test


def is_within(bound: Node, limit: Literal) -> Test:
    def test(term: Term) -> bool:
        if not isinstance(term, ox.Literal):
            return False
        if isinstance(_parsed(term).value, str) != isinstance(limit.value, str):
            return False
        try:
            return BOUNDS[bound](compare_literal(_parsed(term), limit), 0)
        except (TypeError, NotImplementedError):
            return False

    return test


def is_at_most(left: Term, right: Term) -> bool:
    first, second = _comparable(left), _comparable(right)
    return isinstance(first, Literal) == isinstance(second, Literal) and bool(first <= second)


def _comparable(term: Term) -> Any:
    if isinstance(term, ox.BlankNode):
        raise ValueError("sh:lessThanOrEquals cannot compare a blank node.")
    if isinstance(term, ox.NamedNode):
        return term.value
    return _parsed(term).value if isinstance(_parsed(term).value, str) else _parsed(term)
