"""The check that the split of the bill neither made nor lost money."""

from pyoxigraph import QuerySolutions, Store

from lakegraph.model.errors import LakegraphError
from lakegraph.model.knowledge import QUERIES_DIR


class CostMismatch(LakegraphError):
    exit_status = 1


def reconcile_cost(store: Store) -> None:
    mismatches = store.query((QUERIES_DIR / "cost" / "mismatches.rq").read_text(encoding="utf-8"))
    assert isinstance(mismatches, QuerySolutions)
    first = next(mismatches, None)
    if first is not None:
        what, billed, split = ("unknown" if term is None else term.value for term in first)
        raise CostMismatch(
            f"The cost of {what} does not add up: {billed} was billed, and allocated, idle and unallocated "
            f"come to {split}. The graph was not changed. If a new scan fails too, report it as a bug."
        )
