"""A worker's open store, which it keeps from one job to the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from pyoxigraph import Store

from lakegraph.sparql.answers import Answer, Question, Unavailable
from lakegraph.sparql.evaluate import evaluate
from lakegraph.store.snapshot import Snapshot


@lru_cache(maxsize=1)
def _open(snapshot: Snapshot) -> Store:
    return snapshot.open()


@contextmanager
def opened(snapshot: Snapshot) -> Iterator[Store]:
    try:
        yield _open(snapshot)
    except OSError as error:
        raise Unavailable(
            f"The graph in {snapshot.directory} cannot be read ({error}). Try again, or scan again."
        ) from None


def answer(snapshot: Snapshot, question: Question, max_rows: int) -> Answer:
    with opened(snapshot) as store:
        return evaluate(store, question, max_rows)
