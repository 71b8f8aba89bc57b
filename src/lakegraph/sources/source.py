"""What a source declares, and what its mapping is given."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from functools import cached_property
from typing import Generic, TypeVar

from lakegraph.model.iris import Iris
from lakegraph.model.kinds import iri_word, kinds_of
from lakegraph.model.names import parse_name
from lakegraph.model.vocab import LG, Term, Triple
from lakegraph.sources.failure import Failure
from lakegraph.sources.reading import Reading
from lakegraph.store.manifest import Identity
from lakegraph.store.records import Record

R = TypeVar("R", bound=Reading)


@dataclass(frozen=True)
class Context:
    """All that a mapping knows beside its record."""

    identity: Identity
    clock: datetime
    source: str = ""

    @cached_property
    def iris(self) -> Iris:
        workspace_id = self.identity.workspace_id
        return Iris(self.identity.metastore_id or f"workspace-{workspace_id}", workspace_id)

    @cached_property
    def names(self) -> dict[Term, str]:
        """What one source knows assets by, for the others that only have their ids."""
        return {}

    def asset(self, kind: str, *key: str) -> Term:
        """One of this source's own assets, as in `context.asset("Report", *record["key"])`."""
        if kind not in kinds_of():
            raise Failure("failed", f"{kind} is no kind of asset: define it in terms.ttl, under lg:Asset")
        return self.iris.imported(self.source, iri_word(kind), *key)

    def table(self, full_name: str) -> Term:
        """A table or view. Letter case and backticks do not matter."""
        if len(name := parse_name(full_name)) != 3 or not all(name):
            raise Failure("failed", "it names a table by something other than catalog.schema.table")
        return self.iris.of(iri_word("Table"), *name)


ToTriples = Callable[[Record, Context], Iterable[Triple]]


@dataclass(frozen=True)
class Source(Generic[R]):
    """One thing that a scan reads. A package offers one through the entry point group `lakegraph.sources`.

    `fetch` does the I/O, and yields records: plain JSON, each with a `key` that is unique in the source.
    Its coverage is `complete` if it ends, and if it raises, the state and reason of that `Failure`.
    `to_triples` is pure, since the graph is rebuilt from the records offline.
    """

    name: str
    fetch: Callable[[R], Iterable[Record] | None]
    to_triples: ToTriples
    # The kind of asset that each record is about, which its key names.
    kind: str | None = None
    _: KW_ONLY
    # What to tell the user when reading it is denied.
    grant: str | None = None
    # The ways of use, subclasses of lg:Use, that cannot be shown to be silent unless it was read completely.
    sees: tuple[Term, ...] = (LG.UnseenDefinition,)
