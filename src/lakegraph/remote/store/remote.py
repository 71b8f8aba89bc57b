"""A published snapshot, read where it lies."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import cast

from pyoxigraph import (
    BlankNode,
    Literal,
    NamedNode,
    Quad,
    QueryBoolean,
    QueryResultsFormat,
    QuerySolutions,
    QueryTriples,
    Store,
    parse_query_results,
)

from lakegraph.remote.store.endpoint import Endpoint, StoreConnection, StoreFailed
from lakegraph.remote.store.ordering import Ordering
from lakegraph.remote.store.pointer import read_pointer
from lakegraph.remote.store.portable import boolean_variables, portable
from lakegraph.remote.store.questions import QueryParts, parts_of, prologue_for
from lakegraph.remote.store.results import SelectedRows, Term, select
from lakegraph.sparql.answers import Question
from lakegraph.sparql.external import ExternalStore, NotServedHere
from lakegraph.sparql.tokens import spans, tokenise
from lakegraph.store.snapshot import Snapshot


@dataclass(frozen=True)
class RemoteSnapshot(Snapshot):
    """`directory` is for caches alone, such as the search index."""

    settings: Endpoint = field(repr=False)
    graph: str
    user_seconds: float

    def open(self) -> Store:
        return cast(Store, RemoteStore(connection_to(self.settings), self.graph, self.user_seconds))


@cache
def connection_to(settings: Endpoint) -> StoreConnection:
    return StoreConnection(settings)


class RemoteStore(ExternalStore):
    """It only ever names one graph, so no answer mixes two snapshots."""

    def __init__(self, connection: StoreConnection, graph: str, user_seconds: float) -> None:
        self._connection, self._graph, self._user_seconds = connection, graph, user_seconds

    def query(self, query: str, *, prefixes: dict[str, str] | None = None) -> QuerySolutions:
        text = portable(query)
        start = next(start for token, start, _ in spans(text) if token.text.upper() == "SELECT")
        return _solutions(self._select(text[start:], prologue_for(text) + text[:start]))

    def answer(self, question: Question) -> QuerySolutions | QueryBoolean | QueryTriples:
        parts, table = parts_of(question), SelectedRows([], [{}])
        if parts.select:
            # This tells which store it is, before a query that should be given a deadline.
            self._check_it_is_kept()
            try:
                table = self._select(parts.select, parts.prologue, self._user_seconds)
            except StoreFailed as error:
                if error.status in (400, 500):
                    raise RuntimeError(str(error).rstrip(".")) from None
                raise
        if parts.form == "SELECT":
            return _solutions(table)
        if parts.form == "ASK":
            return Store().query("ASK {}" if table.rows else "ASK { FILTER (false) }")
        return self._described(parts, table) if parts.form == "DESCRIBE" else _constructed(parts, table)

    def quads_for_pattern(
        self, subject: object, predicate: object, object_: object, *_: object
    ) -> Iterator[Quad]:
        given = {"s": subject, "p": predicate, "o": object_}
        if not any(given.values()):
            raise NotServedHere("it does not export the whole graph")
        if any(isinstance(term, BlankNode) for term in given.values()):
            return iter(())
        pattern = " ".join(f"?{name}" if term is None else str(term) for name, term in given.items())
        wanted = " ".join(f"?{name}" for name, term in given.items() if term is None) or "(1 AS ?found)"
        rows = self._select(f"SELECT {wanted} {{ {pattern} }}").rows
        return (Quad(*(row.get(name, term) for name, term in given.items())) for row in rows)  # type: ignore[arg-type]

    def _select(self, query: str, prologue: str = "", seconds: float | None = None) -> SelectedRows:
        booleans, ordering = boolean_variables(query), Ordering.of(query)
        table = select(
            self._connection,
            self._graph,
            ordering.query,
            prologue=prologue,
            booleans=booleans,
            seconds=seconds,
        )
        self._check_it_is_kept()
        return ordering.applied(table, prologue)

    def _check_it_is_kept(self) -> None:
        """A graph that was dropped answers every query with no rows, and no error."""
        pointer = read_pointer(self._connection)
        if not pointer or self._graph not in (pointer.current, pointer.former):
            raise StoreFailed("The graph was replaced while it was being read. Ask again.")

    def _described(self, parts: QueryParts, table: SelectedRows) -> QueryTriples:
        named = tokenise(parts.template)
        variables = [t.text[1:] for t in named if t.kind == "variable"]
        iris = " ".join(t.text for t in named if t.kind in ("iri", "name"))
        listed = cast(
            QuerySolutions, Store().query(f"{parts.prologue} SELECT ?s {{ VALUES ?s {{ {iris} }} }}")
        )
        columns = table.columns if parts.template.strip() == "*" else variables
        terms = {row[name] for row in table.rows for name in columns if name in row} | {s[0] for s in listed}
        subjects = " ".join(str(term) for term in terms if isinstance(term, NamedNode))
        facts = self._select(portable(f"SELECT ?s ?p ?o {{ VALUES ?s {{ {subjects} }} ?s ?p ?o }}"))
        return _constructed(QueryParts("CONSTRUCT", "", None, "?s ?p ?o"), facts)


def _constructed(parts: QueryParts, table: SelectedRows) -> QueryTriples:
    """The rows are put in a small store, as a VALUES block can hold no blank node."""
    rows, marker = Store(), "urn:lakegraph:row"
    for row in table.rows:
        rows.add(Quad(node := BlankNode(), NamedNode(marker), NamedNode(marker)))
        rows.extend(Quad(node, NamedNode(f"{marker}:{name}"), term) for name, term in row.items())
    cells = " ".join(f"OPTIONAL {{ ?lakegraph_row <{marker}:{name}> ?{name} }}" for name in table.columns)
    where = f"?lakegraph_row <{marker}> <{marker}> {cells}"
    return cast(QueryTriples, rows.query(f"{parts.prologue} CONSTRUCT {{ {parts.template} }} {{ {where} }}"))


def _solutions(table: SelectedRows) -> QuerySolutions:
    bindings = [{name: _cell(term) for name, term in row.items()} for row in table.rows]
    document = json.dumps(
        {"head": {"vars": table.columns}, "results": {"bindings": bindings}}, ensure_ascii=False
    )
    return cast(QuerySolutions, parse_query_results(document, QueryResultsFormat.JSON))


def _cell(term: Term) -> dict[str, str]:
    if not isinstance(term, Literal):
        return {"type": "uri" if isinstance(term, NamedNode) else "bnode", "value": term.value}
    kind = {"xml:lang": term.language} if term.language else {"datatype": term.datatype.value}
    return {"type": "literal", "value": term.value, **kind}
