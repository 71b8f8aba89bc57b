"""A worker's open store, which it keeps from one job to the next."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar

from pyoxigraph import Store

from lakegraph.model.results import Table
from lakegraph.sparql.answers import Answer, Question, Unavailable
from lakegraph.sparql.catalogue import NamedQuery
from lakegraph.sparql.evaluate import evaluate
from lakegraph.sparql.own_queries import answer_query
from lakegraph.store.snapshot import Snapshot

_T = TypeVar("_T")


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


def answer_named(
    snapshot: Snapshot, query: NamedQuery, values: Mapping[str, object], form: Callable[[Table], _T]
) -> _T:
    with opened(snapshot) as store:
        return form(answer_query(store, query, values))
