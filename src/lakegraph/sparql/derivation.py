"""The CONSTRUCT files of `queries/derive/`, with the result of running them in name order."""

import re
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import TopologicalSorter
from io import BytesIO
from pathlib import Path

from pyoxigraph import QueryTriples, RdfFormat, Store, parse

from lakegraph.memory import release_freed_memory
from lakegraph.model.knowledge import QUERIES_DIR

_TEMPLATE_AND_PATTERN = re.compile(r"^CONSTRUCT\b(.*?)\bWHERE\b(.*)", re.DOTALL | re.MULTILINE)
_TERM = re.compile(r"\blg:\w+")
_BYTES_PER_TRANSACTION = 4_000_000
# Until they are flushed, triples take three times their size in memory.
_BYTES_PER_FLUSH = 60_000_000
THREADS = 2


@dataclass(frozen=True)
class Derivation:
    query: str
    writes: frozenset[str]
    reads: frozenset[str]

    @classmethod
    def read(cls, path: Path) -> "Derivation":
        query = path.read_text(encoding="utf-8")
        if not (parts := _TEMPLATE_AND_PATTERN.search(query)):
            raise ValueError(f"{path} must be a CONSTRUCT query")
        return cls(query, *(frozenset(_TERM.findall(part)) for part in parts.groups()))

    def run(self, store: Store) -> bytes:
        triples = store.query(self.query)
        assert isinstance(triples, QueryTriples)
        return triples.serialize(format=RdfFormat.N_TRIPLES) or b""

    def add_to(self, store: Store) -> int:
        """The size of what it added, in bytes."""
        add_triples(store, triples := self.run(store))
        return len(triples)

    def must_follow(self, earlier: "Derivation") -> bool:
        return bool(earlier.writes & self.reads or earlier.reads & self.writes)


def add_triples(store: Store, triples: bytes) -> None:
    """For a store that is already large: after every second bulk load, it would rewrite all its indexes."""
    lines = BytesIO(triples)
    while some := b"".join(lines.readlines(_BYTES_PER_TRANSACTION)):
        if some.startswith(b"_:") or b"\n_:" in some or b"> _:" in some:
            # `load` is faster, but would give blank nodes new labels.
            store.extend(parse(some, RdfFormat.N_TRIPLES, lenient=True))
        else:
            store.load(some, RdfFormat.N_TRIPLES, lenient=True)


def steps() -> list[Derivation]:
    return [Derivation.read(path) for path in sorted((QUERIES_DIR / "derive").glob("*.rq"))]


def coverage_step() -> Derivation:
    return Derivation.read(QUERIES_DIR / "derive" / "05-coverage.rq")


def derive(store: Store, threads: Executor, chosen: list[Derivation] | None = None) -> None:
    """Each step waits only for the earlier ones that it reads from, or that read what it writes."""
    in_order = steps() if chosen is None else chosen
    order = TopologicalSorter(
        {
            n: [m for m, earlier in enumerate(in_order[:n]) if step.must_follow(earlier)]
            for n, step in enumerate(in_order)
        }
    )
    order.prepare()
    ready: list[int] = []
    running: dict[Future[int], int] = {}
    unflushed = 0
    while order.is_active():
        # The earliest go first, as the long chain that decides on use is among them.
        ready = sorted([*ready, *order.get_ready()])
        while ready and len(running) < THREADS:
            first = ready.pop(0)
            running[threads.submit(in_order[first].add_to, store)] = first
        for ended in wait(running, return_when=FIRST_COMPLETED).done:
            unflushed += ended.result()
            order.done(running.pop(ended))
        if unflushed > _BYTES_PER_FLUSH:
            store.flush()
            release_freed_memory()
            unflushed = 0


@contextmanager
def changing(store: Store, term: str, threads: Executor) -> Iterator[None]:
    """Takes out what follows from `term`, and derives it again once the block has changed that."""
    changed, following = {term}, []
    for step in steps():
        if changed & step.reads:
            following.append(step)
            changed |= step.writes
    # Last first, so that each step still finds what it was derived from.
    for step in reversed(following):
        for quad in parse(step.run(store), RdfFormat.N_TRIPLES, lenient=True):
            store.remove(quad)
    yield
    derive(store, threads, following)
