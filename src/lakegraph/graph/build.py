"""From triples to a store that is ready to be published: infer, load, derive."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from pyoxigraph import QueryTriples, RdfFormat, Store

from lakegraph.graph.inference import entailments
from lakegraph.graph.reconciliation import reconcile_cost
from lakegraph.graph.vocab import Triple, ontology_triples
from lakegraph.knowledge import QUERIES_DIR

_TRIPLES_PER_WRITE = 20_000


class Phases:
    """Announces each phase and keeps its time."""

    def __init__(self, on_start: Callable[[str], None] = lambda name: None) -> None:
        self.seconds: dict[str, float] = {}
        self._on_start = on_start

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        self._on_start(name)
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start


def build_store(triples: Iterable[Triple], directory: Path, phases: Phases) -> None:
    scratch = directory.with_name("loading.nt")
    store = Store(str(directory))
    with phases("map"):
        _write(entailments().applied_to(chain(ontology_triples(), triples)), scratch)
    with phases("load"):
        store.bulk_load(path=scratch, format=RdfFormat.N_TRIPLES)
    with phases("derive"):
        for path in sorted((QUERIES_DIR / "derive").glob("*.rq")):
            derived = store.query(path.read_text(encoding="utf-8"))
            assert isinstance(derived, QueryTriples), f"{path.name} must be a CONSTRUCT"
            derived.serialize(scratch, RdfFormat.N_TRIPLES)
            store.bulk_load(path=scratch, format=RdfFormat.N_TRIPLES)
        reconcile_cost(store)
        store.flush()
    scratch.unlink()


def _write(triples: Iterable[Triple], path: Path) -> None:
    remaining = iter(triples)
    # Half of a surrogate pair in someone's comment must not cost the scan.
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as stream:
        while batch := [f"{s} {p} {o} .\n" for s, p, o in islice(remaining, _TRIPLES_PER_WRITE)]:
            stream.write("".join(batch))
