"""RDF terms as the plain values that JSON, CSV and tables hold."""

import math
from collections.abc import Iterator
from typing import Any

from pyoxigraph import (
    BlankNode,
    Literal,
    NamedNode,
    QueryResultsFormat,
    QuerySolutions,
    RdfFormat,
    Triple,
    parse,
    parse_query_results,
)

from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.answers import Answer
from lakegraph.stopping import stop_if_asked

Value = str | int | float | bool | None
Rows = tuple[list[str], list[dict[str, Any]]]

_XSD = PREFIXES["xsd"]
_INTEGER, _BOOLEAN = _XSD + "integer", _XSD + "boolean"
_FRACTIONS = {_XSD + name for name in ("decimal", "double", "float")}


def plain_value(term: NamedNode | BlankNode | Literal | Triple | None) -> Value:
    """Numbers and booleans as such, unbound as None, and all else (dates too) as its text."""
    if term is None:
        return None
    if not isinstance(term, Literal):
        return term.value if isinstance(term, NamedNode) else str(term)
    text, datatype = term.value, term.datatype.value
    try:
        if datatype == _INTEGER:
            return int(text)
        # JSON has no NaN or infinity.
        if datatype in _FRACTIONS and math.isfinite(number := float(text)):
            return number
    except ValueError:
        return text
    if datatype == _BOOLEAN:
        return {"true": True, "1": True, "false": False, "0": False}.get(text, text)
    return text


def solutions_as_rows(solutions: QuerySolutions) -> Rows:
    return [variable.value for variable in solutions.variables], list(plain_rows(solutions))


def plain_rows(solutions: QuerySolutions) -> Iterator[dict[str, Any]]:
    columns = [variable.value for variable in solutions.variables]
    stop_if_asked()
    for solution in solutions:
        stop_if_asked()
        yield dict(zip(columns, map(plain_value, solution), strict=True))


def answer_as_rows(answer: Answer) -> Rows:
    """Any answer as a table: a graph has a row for each triple, and an ASK has one cell."""
    if answer.is_graph:
        columns = ["subject", "predicate", "object"]
        quads = parse(answer.body, RdfFormat.from_media_type(answer.media_type), lenient=True)
        return columns, [dict(zip(columns, map(plain_value, quad.triple), strict=True)) for quad in quads]
    results = parse_query_results(answer.body, QueryResultsFormat.from_media_type(answer.media_type))
    if isinstance(results, QuerySolutions):
        return solutions_as_rows(results)
    return ["answer"], [{"answer": bool(results)}]
