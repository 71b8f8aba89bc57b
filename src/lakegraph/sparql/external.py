"""The seam for a graph that another engine holds. Code that takes a `Store` may be given one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from pyoxigraph import Quad, QueryBoolean, QuerySolutions, QueryTriples

from lakegraph.model.errors import BadInput
from lakegraph.sparql.answers import Question


class NotServedHere(BadInput):
    """It needs the data directory, and this server answers from an external store."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"This server answers from a published graph, so {what}. Use the lakegraph that scans."
        )


class ExternalStore(ABC):
    @abstractmethod
    def query(self, query: str, *, prefixes: dict[str, str] | None = None) -> QuerySolutions:
        """For a SELECT query of lakegraph's own."""

    @abstractmethod
    def answer(self, question: Question) -> QuerySolutions | QueryBoolean | QueryTriples:
        """For a user's query."""

    @abstractmethod
    def quads_for_pattern(self, subject: object, predicate: object, object_: object) -> Iterator[Quad]: ...

    def named_graphs(self) -> Iterator[object]:
        return iter(())
