"""Where a planned table is now. A drop goes by name, so a name is trusted only with the id that it had."""

from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from pyoxigraph import Store

from lakegraph.actions.retire.plans import PlannedTable
from lakegraph.curation.subjects import having, value_of
from lakegraph.model import iris
from lakegraph.model.kinds import listings_of
from lakegraph.model.vocab import Term
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.coverage import CoverageMap
from lakegraph.store.scope import Scope

_PLAN_AGAIN = "To retire what is there now, add it to the plan again."


class Whereabouts(NamedTuple):
    """With neither `is_there` nor a problem, the table was dropped."""

    node: Term
    is_there: bool
    problem: str | None = None

    @property
    def iri(self) -> str:
        return self.node[1:-1]

    @property
    def fqn(self) -> str:
        return ".".join(iris.parse(self.node).key)


class TableFinder:
    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self, table: PlannedTable) -> Whereabouts:
        named, id_ = table["subject"]["iri"], table["subject"].get("id")
        places = [named, *(node for node in having(self._store, "id", id_ or "") if ":relation:" in node)]
        if not (node := next(filter(self._is_listed, places), None)):
            return Whereabouts(named, False, self._why_absence_proves_nothing(table))
        is_same = value_of(self._store, node, "id") == id_
        if "gone_at" in table or ("scripted_at" in table and not is_same):
            how = (
                "it was restored" if is_same else "a new table has its name, which a writer may have created"
            )
            return Whereabouts(node, True, f"It came back: {how}. {_PLAN_AGAIN}")
        if not (is_same or self._is_rebuilt(node, table)):
            return Whereabouts(node, True, f"Its name has passed to a different table. {_PLAN_AGAIN}")
        return Whereabouts(node, True)

    def _is_listed(self, node: Term) -> bool:
        return bool(value_of(self._store, node, "name")) and not value_of(self._store, node, "stub")

    def _is_rebuilt(self, node: Term, table: PlannedTable) -> bool:
        """Only a series of rebuilds that had begun before the plan, and is unbroken, is one table."""
        since = table["is_rebuilt"] and value_of(self._store, node, "existsSince")
        return bool(since and datetime.fromisoformat(since) < datetime.fromisoformat(table["seen_at"]))

    def _why_absence_proves_nothing(self, table: PlannedTable) -> str | None:
        _, owner, key = iris.parse(table["subject"]["iri"])
        [source] = listings_of("Table")
        listing = self._coverage.listing(source, key)
        if not (self._scope.covers(key) and listing and listing.is_read_to_end):
            return "The last scan did not list its schema, or excluded it. Scan it again."
        catalog = iris.Iris(owner, owner).of("catalog", key[0])
        if "scripted_at" not in table and value_of(self._store, catalog, "grantsSeen") != "all":
            return "It is gone without a script of this plan, or hidden from the scanning identity."
        return None

    @cached_property
    def _coverage(self) -> CoverageMap:
        return CoverageMap(self._store)

    @cached_property
    def _scope(self) -> Scope:
        rows = ask(self._store, "diff/scan")
        names, patterns = ([r["value"] for r in rows if r["what"] == what] for what in ("scope", "excludes"))
        return Scope.stated(names, patterns)
