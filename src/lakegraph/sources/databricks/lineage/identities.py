"""Which table a name in lineage stands for: it may be a former name, or that of a copy that is swapped in."""

from collections import defaultdict
from weakref import WeakKeyDictionary

from lakegraph.model.names import Name, without_temporary_suffix
from lakegraph.sources.databricks.catalog.recorded_renames import Rename
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.store.ledger import Ledger
from lakegraph.store.records import Key, Record, key_of


class Identities:
    def __init__(self, reading: WorkspaceReading, renames: list[Rename]) -> None:
        self._ledger = reading.after("tables")
        self._scope, self._all_scopes = reading.plan.scope, reading.plan.all_scopes
        self.tables: dict[Key, Record] = {key_of(table): table for table in self._ledger.records()}
        by_old = defaultdict(list)
        for rename in renames:
            by_old[rename.old].append(rename)
        # A name that is gone, and went to one table, is that table's.
        self.former_names: dict[Name, Key] = {}
        # Another table has the name now, or had it in turn, so only some of its past is theirs.
        self.handed_on: dict[Name, list[Rename]] = {}
        for old, its_renames in by_old.items():
            heirs = {rename.new for rename in its_renames}
            is_mid_swap = heirs == {without_temporary_suffix(old)} and any(r.times > 1 for r in its_renames)
            if len(heirs) == 1 and (old not in self.tables or is_mid_swap):
                self.former_names[old] = heirs.pop()
            else:
                self.handed_on[old] = [rename for rename in its_renames if rename.times == 1]

    def table_of(self, name: Name) -> Key:
        """The name itself, unless it is known to stand for another."""
        if name in self.former_names:
            return self.former_names[name]
        if self.has_vanished(name):
            sibling = without_temporary_suffix(name)
            if sibling in self.tables:
                return sibling
        return name

    def has_vanished(self, name: Name) -> bool:
        """The latest listing that should have had it did not."""
        if name in self.tables or len(name) != 3:
            return False
        return self._ledger.replaces(name) if self._scope.covers(name) else self._all_scopes.covers(name)


_BY_SCAN: WeakKeyDictionary[Ledger, Identities] = WeakKeyDictionary()


def identities(reading: WorkspaceReading) -> Identities:
    """One for each scan. It waits for a source that runs SQL, so never ask first while reading rows."""
    ledger = reading.plan.readings["renames"].ledger
    if ledger not in _BY_SCAN:
        records = reading.after("renames").records()
        renames = [
            Rename(tuple(old), tuple(new), *more) for r in records for old, new, *more in r.get("renames", ())
        ]
        _BY_SCAN[ledger] = Identities(reading, renames)
    return _BY_SCAN[ledger]
