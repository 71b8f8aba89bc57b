"""One SELECT query's rows from a store: all of them and with every digit, or an error."""

import json
import math
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from pyoxigraph import BlankNode, Literal, NamedNode

from lakegraph.model.vocab import PREFIXES
from lakegraph.remote.store.endpoint import StoreConnection, StoreFailed, shown
from lakegraph.sparql.answers import RESULTS_JSON, QueryTimedOut, QueryTooCostly

Term = NamedNode | BlankNode | Literal

_XSD = PREFIXES["xsd"]
_FLOATING = (_XSD + "double", _XSD + "float")
# Naming a graph that does not exist keeps `GRAPH ?g` away from the store's other graphs.
_NO_GRAPH = "urn:lakegraph:published:"
# Virtuoso stops here whatever its settings say.
_MOST_ROWS_OF_VIRTUOSO = 2**20
_LEAST_LIMIT = 500
_GRACE_SECONDS = 5
# Virtuoso prints a double with six digits and its STR() with sixteen. The difference has the last one.
_EXACTLY = (
    "(STR(?{name}) AS ?{name}_digits_) "
    "(IF(DATATYPE(?{name}) = {double}, ?{name} - {double}(STR(?{name})), 0) AS ?{name}_rest_)"
)


class SelectedRows(NamedTuple):
    columns: list[str]
    rows: list[dict[str, Term]]


class _Reply(NamedTuple):
    columns: list[str]
    rows: list[Any]
    is_rounded: bool


def select(
    connection: StoreConnection,
    graph: str,
    query: str,
    *,
    prologue: str = "",
    booleans: Collection[str] = (),
    seconds: float | None = None,
) -> SelectedRows:
    """`booleans` are the columns that the query computes as such, which Virtuoso gives as 1 and 0."""
    columns, rows, is_rounded = _fetch(connection, graph, prologue + query, seconds)
    # Virtuoso says when it cuts an answer. Another store, or a proxy in between, may not.
    if not connection.is_virtuoso and _looks_like_a_limit(len(rows)):
        counting = f"{prologue}SELECT (COUNT(*) AS ?lakegraph_rows) {{ {{ {query}\n}} }}"
        counts = _fetch(connection, graph, counting, seconds).rows
        if any(int(count["lakegraph_rows"]["value"]) > len(rows) for count in counts):
            raise _cut(len(rows))
    if is_rounded and (rounded := _floating_columns(rows)):
        extra = " ".join(_EXACTLY.format(name=name, double=f"<{_XSD}double>") for name in sorted(rounded))
        wrapped = f"{prologue}SELECT {' '.join(f'?{name}' for name in columns)} {extra} {{ {{ {query}\n}} }}"
        rows = _fetch(connection, graph, wrapped, seconds).rows
        for row in rows:
            for name in rounded & row.keys():
                if row[name].get("datatype") in _FLOATING:
                    row[name]["value"] = _sum(row[f"{name}_digits_"], row[f"{name}_rest_"])
    return SelectedRows(
        columns,
        [{name: _term(row[name], name in booleans) for name in columns if name in row} for row in rows],
    )


def _looks_like_a_limit(rows: int) -> bool:
    return rows >= _LEAST_LIMIT and (rows % _LEAST_LIMIT == 0 or rows.bit_count() == 1)


def _cut(rows: int) -> QueryTooCostly:
    return QueryTooCostly(
        f"The store cut its answer at {rows:,} rows, so it is not used. "
        "Ask for less, or raise its limit: in virtuoso.ini, ResultSetMaxRows."
    )


def _sum(digits: dict[str, str], rest: dict[str, str]) -> str:
    number = float(digits["value"]) + float(rest["value"])
    return repr(number) if math.isfinite(number) else digits["value"]


def _floating_columns(rows: list[Any]) -> set[str]:
    return {name for row in rows for name, cell in row.items() if cell.get("datatype") in _FLOATING}


def _fetch(connection: StoreConnection, graph: str, query: str, seconds: float | None) -> _Reply:
    url, seconds = connection.settings.endpoint, seconds or connection.settings.endpoint_timeout
    form = {"query": query, "default-graph-uri": graph, "named-graph-uri": _NO_GRAPH}
    if connection.is_virtuoso:
        # Or it would go on working for a reader that has left.
        form["timeout"] = str(int(max(seconds, 1) * 1000))
    reply = connection.send(
        "POST", url, seconds + _GRACE_SECONDS, data=form, headers={"Accept": RESULTS_JSON}
    )
    if reply.headers.get("X-SQL-State") == "S1TAT":
        raise QueryTimedOut(
            "The store ran out of time and gave a partial answer, which is not used. "
            "Ask for less, or raise its MaxQueryExecutionTime and lakegraph's timeouts."
        )
    try:
        answer = json.loads(reply.content)
        columns, rows = list(answer["head"]["vars"]), list(answer["results"]["bindings"])
    except (ValueError, KeyError, TypeError):
        raise StoreFailed(
            f"{shown(url)} gave no whole SPARQL result. Check that it is the store's query endpoint."
        ) from None
    is_at_the_limit = connection.is_virtuoso and len(rows) >= _MOST_ROWS_OF_VIRTUOSO
    if "X-SPARQL-MaxRows" in reply.headers or is_at_the_limit:
        raise _cut(len(rows))
    if reply.status_code != 200 or "X-SQL-State" in reply.headers:
        raise StoreFailed(f"The store at {shown(url)} marked its answer as incomplete, so it is not used.")
    # A proxy puts its own name in the Server header, but leaves the keys that Virtuoso adds to a result.
    return _Reply(
        columns, rows, connection.is_virtuoso or {"distinct", "ordered"} <= answer["results"].keys()
    )


def _term(cell: dict[str, str], is_boolean: bool) -> Term:
    text, datatype = cell["value"], cell.get("datatype")
    if cell["type"] == "uri":
        return NamedNode(text)
    if cell["type"] == "bnode":
        return BlankNode("b" + text.encode().hex())
    if datatype is None:
        return Literal(text, language=cell.get("xml:lang"))
    kind = datatype.removeprefix(_XSD)
    if text in ("0", "1") and (kind == "boolean" or (is_boolean and kind == "integer")):
        return Literal(text == "1")
    # Virtuoso keeps long integers as decimals, and pads a time's fraction with zeros.
    if kind == "decimal" and re.fullmatch(r"-?\d{10,}", text):
        datatype = _XSD + "integer"
    elif kind == "dateTime":
        text = re.sub(r"\.\d+", lambda fraction: fraction[0].rstrip("0").rstrip("."), text)
    return Literal(text, datatype=NamedNode(datatype))
