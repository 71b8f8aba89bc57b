"""Loading a snapshot by the SPARQL 1.1 Graph Store Protocol: a new graph, a count, and then the switch."""

import re
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from pyoxigraph import DefaultGraph, RdfFormat, Store, serialize

from lakegraph.remote.store.endpoint import StoreConnection, StoreFailed
from lakegraph.remote.store.pointer import Pointer, name_of, read_pointer
from lakegraph.remote.store.results import select
from lakegraph.sparql.answers import QueryTimedOut, QueryTooCostly

BATCH_BYTES = 4 * 2**20
_TRIPLES_AT_A_TIME = 500
_LONGEST_LABEL = 200
# Here it is the store that failed, and not the user who asked for too much.
_FAILURES = (StoreFailed, QueryTimedOut, QueryTooCostly)
_HAS_PART = "<http://purl.org/dc/terms/hasPart>"


@dataclass(frozen=True)
class Loaded:
    graph: str
    triples: int


def load(
    connection: StoreConnection,
    store: Store,
    scan: str,
    warn: Callable[[str], None],
    progress: Callable[[int], None] = lambda triples: None,
) -> Loaded:
    graphs = _Graphs(connection)
    # A combined graph's scan lists its profiles, whose names may hold anything.
    label = re.sub(r"[^A-Za-z0-9._-]+", "-", scan)[:_LONGEST_LABEL]
    graph = f"{graphs.name}:{label}:{secrets.token_hex(4)}"
    try:
        graphs.drop_unused()
        graphs.note(graph)
        sent = 0
        for batch in batches(store):
            graphs.send("POST", graph, batch)
            progress(sent := sent + batch.count(b"\n"))
        before = read_pointer(connection)
        if (stored := graphs.count(graph)) != sent:
            raise StoreFailed(
                f"{sent:,} triples were sent, and the query endpoint finds {stored:,}. "
                "Check that both URLs are of one store, and that no other publish is running."
            )
    except _FAILURES as error:
        raise StoreFailed(f"{error} What was published before still answers.") from None
    pointer = Pointer(graph, before.current if before else None)
    try:
        graphs.send("PUT", graphs.name, pointer.as_ntriples(graphs.name, scan, sent))
        if read_pointer(connection) != pointer:
            raise StoreFailed("The query endpoint does not show the switch.")
    except _FAILURES as error:
        raise StoreFailed(
            f"{error} The load is whole, but may not be the current one. Publish again."
        ) from None
    try:
        graphs.drop_unused()
    except _FAILURES as error:
        warn(f"An older graph was not dropped; the next publish tries again. {error}")
    return Loaded(graph, sent)


def batches(store: Store) -> Iterator[bytes]:
    """As N-Triples. A blank node's label holds for one request, so the ontology's few come last, together."""
    quads = store.quads_for_pattern(None, None, None, DefaultGraph())
    batch, with_blank_nodes = bytearray(), bytearray()
    while some := list(islice(quads, _TRIPLES_AT_A_TIME)):
        for line in (serialize(some, format=RdfFormat.N_TRIPLES) or b"").splitlines(keepends=True):
            if b"_:" in line and any(term.startswith(b"_:") for term in line.split(b" ", 2)):
                with_blank_nodes += line
                continue
            if batch and len(batch) + len(line) > BATCH_BYTES:
                yield bytes(batch)
                batch.clear()
            batch += line
    yield from (bytes(rest) for rest in (batch, with_blank_nodes) if rest)


class _Graphs:
    """Listing a large store's graphs can take a scan of it, so ours are noted in a graph of their own."""

    def __init__(self, connection: StoreConnection) -> None:
        self._connection = connection
        self.name = name_of(connection.settings)
        self._list = f"{self.name}:graphs"

    def send(self, method: str, graph: str, ntriples: bytes | None = None) -> None:
        # N-Triples is Turtle, the one syntax that the protocol's stores all take.
        headers = {"Content-Type": "text/turtle"} if ntriples else {}
        url = self._connection.settings.graph_store
        self._connection.send(method, url, params={"graph": graph}, data=ntriples, headers=headers)

    def count(self, graph: str) -> int:
        rows = select(self._connection, graph, "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }").rows
        return int(rows[0]["n"].value) if rows else 0

    def note(self, graph: str) -> None:
        self.send("POST", self._list, self._entry(graph))
        if graph not in self._noted():
            raise StoreFailed(
                "The query endpoint does not show what was just written. "
                "Check that both URLs are of one store, and that the endpoint may read new graphs."
            )

    def drop_unused(self) -> None:
        """All but the current and the former: older ones, and what is left of loads that broke off."""
        if not (noted := self._noted()):
            return
        pointer = read_pointer(self._connection)
        unused = noted - {pointer.current, pointer.former} if pointer else noted
        for graph in sorted(unused):
            self._delete(graph)
        if kept := self._noted() - unused:
            self.send("PUT", self._list, b"".join(map(self._entry, kept)))
        else:
            self._delete(self._list)

    def _delete(self, graph: str) -> None:
        try:
            self.send("DELETE", graph)
        except StoreFailed as error:
            if error.status != 404:
                raise

    def _noted(self) -> set[str]:
        rows = select(self._connection, self._list, f"SELECT ?g {{ <{self.name}> {_HAS_PART} ?g }}").rows
        return {row["g"].value for row in rows if row["g"].value.startswith(f"{self.name}:")}

    def _entry(self, graph: str) -> bytes:
        return f"<{self.name}> {_HAS_PART} <{graph}> .\n".encode()
