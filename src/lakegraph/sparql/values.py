"""RDF terms as the plain values that JSON, CSV and tables hold."""

import math

from pyoxigraph import BlankNode, Literal, NamedNode, Triple

from lakegraph.graph.vocab import PREFIXES

Value = str | int | float | bool | None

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
