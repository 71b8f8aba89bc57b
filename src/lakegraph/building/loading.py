"""From triples to a store that is ready to be read: infer, load, derive, suggest, judge."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from pyoxigraph import RdfFormat, Store

from lakegraph.building.inference import entailments
from lakegraph.building.reconciliation import reconcile_cost
from lakegraph.memory import collector_paused, release_freed_memory
from lakegraph.model.ontology import ontology_triples
from lakegraph.model.vocab import Triple
from lakegraph.sparql.derivation import THREADS, coverage_step, derive

# Together these bound the memory of a build: a triple takes about 1 kB while it loads.
_TRIPLES_PER_BATCH = 300_000


class Phases:
    """Announces each phase and keeps its time."""

    def __init__(self, on_start: Callable[[str], None] = lambda name: None) -> None:
        self.seconds: dict[str, float] = {}
        self._on_start = on_start
        self._current = ""

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        if name != self._current:
            self._on_start(name)
        self._current = name
        start = time.perf_counter()
        yield
        release_freed_memory()
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start


def build_store(
    triples: Iterable[Triple],
    directory: Path,
    phases: Phases,
    suggest: Callable[[Store], Iterable[Triple]],
    judge: Callable[[Store], None],
) -> None:
    store = Store(str(directory))
    with ThreadPoolExecutor(THREADS) as threads:
        with phases("load"), collector_paused():
            _load(store, chain(ontology_triples(), triples), threads)
        # Each batch leaves files of its own, and until they are merged every look-up searches them all.
        with phases("compact"):
            store.optimize()
        with phases("derive"):
            derive(store, threads)
            reconcile_cost(store)
            store.flush()
        suggestions = suggest(store)
        with phases("insights"):
            _load(store, suggestions, threads)
            derive(store, threads, [coverage_step()])  # Asking a model is a source too.
        with phases("judge"):
            judge(store)
        with phases("compact"):
            store.flush()
            store.optimize()


def _load(store: Store, triples: Iterable[Triple], threads: Executor) -> None:
    """The loader works outside the GIL, so one batch loads while the next is mapped."""
    loading: deque[Future[None]] = deque()
    rest = entailments().applied_to(triples)
    while batch := "".join([f"{s} {p} {o} .\n" for s, p, o in islice(rest, _TRIPLES_PER_BATCH)]):
        if len(loading) == THREADS:
            loading.popleft().result()
        # Half of a surrogate pair in someone's comment must not cost the scan. Our IRIs need no checking.
        encoded = batch.encode(errors="replace")
        loading.append(threads.submit(store.bulk_load, encoded, RdfFormat.N_TRIPLES, lenient=True))
    for load in loading:
        load.result()
