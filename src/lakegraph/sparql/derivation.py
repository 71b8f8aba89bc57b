"""The CONSTRUCT files of `queries/derive/`, with the result of running them in name order."""

import re
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pyoxigraph import QueryTriples, RdfFormat, Store, parse

from lakegraph.memory import release_freed_memory
from lakegraph.model.knowledge import QUERIES_DIR

_TEMPLATE_AND_PATTERN = re.compile(r"^CONSTRUCT\b(.*?)\bWHERE\b(.*)", re.DOTALL | re.MULTILINE)
_TERM = re.compile(r"\blg:\w+")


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


def steps() -> list[Derivation]:
    return [Derivation.read(path) for path in sorted((QUERIES_DIR / "derive").glob("*.rq"))]


def coverage_step() -> Derivation:
    return Derivation.read(QUERIES_DIR / "derive" / "05-coverage.rq")


def waves(in_order: list[Derivation]) -> list[list[Derivation]]:
    """Steps that can run side by side: each comes after those it reads from, and not before its own readers.

    Every load makes the store rewrite its indexes, so fewer loads matter as much as the second core.
    """
    placed: list[tuple[Derivation, int]] = []
    by_wave = defaultdict(list)
    for step in in_order:
        after = [wave + 1 for earlier, wave in placed if earlier.writes & step.reads]
        beside = [wave for earlier, wave in placed if earlier.reads & step.writes]
        placed.append((step, wave := max([0, *after, *beside])))
        by_wave[wave].append(step)
    return [by_wave[wave] for wave in sorted(by_wave)]


def derive(store: Store, threads: Executor, chosen: list[Derivation] | None = None) -> None:
    for wave in waves(steps() if chosen is None else chosen):
        if derived := b"".join(threads.map(lambda step: step.run(store), wave)):
            store.bulk_load(derived, RdfFormat.N_TRIPLES, lenient=True)
        release_freed_memory()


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
