"""For sources that add facts to tables which other sources found."""

from collections.abc import Callable, Sequence

from lakegraph.sources.databricks.catalog.object_facts import tables_before
from lakegraph.sources.databricks.listing import not_understood
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.failure import ODD_REPLY, Failure
from lakegraph.sources.reading import Part
from lakegraph.store.records import Key, Record, key_of


class TablesRead:
    """The tables in the graph. What is known of those that this scan did not see is kept.

    What is known of a table that is gone, or whose name another has taken, is not.
    """

    def __init__(self, reading: WorkspaceReading, *, with_backfilled: bool) -> None:
        self.known: set[Key] = set()
        self.fresh: dict[Key, Record] = {}
        self._before = tables_before(reading, with_backfilled=with_backfilled)
        listed = reading.after("tables")
        for record in listed.records():
            self._take(reading, record, key_of(record) in listed.fresh_keys)
        if with_backfilled:
            backfill = reading.after("backfill")
            for record in backfill.records():
                if record["key"][0] == "relation" and "found" in record:
                    self._take(reading, record["found"], key_of(record) in backfill.fresh_keys)
        for key in self._before.keys() - self.known:
            reading.mark(key, replaces=True)

    def _take(self, reading: WorkspaceReading, table: Record, is_fresh: bool) -> None:
        key = key_of(table)
        self.known.add(key)
        if is_fresh:
            self.fresh[key] = table
        earlier_id, _ = self._before.get(key, (None, None))
        if earlier_id and earlier_id != table.get("id", earlier_id):
            reading.mark(key, replaces=True)
        # The information schema leaves out, without an error, what the identity can no longer see.
        elif not is_fresh or table.get("browse_only"):
            reading.mark(key, replaces=False)


def read_each_table(
    reading: WorkspaceReading, part: Part, tables: Sequence[Key], what: str, read: Callable[[Key], object]
) -> None:
    """Put `read(table)` into the field `what` of a record for each table that has any."""
    tables = tables[:1] if reading.plan.is_probe else tables
    failures: list[Failure] = []

    def read_one(key: Key) -> None:
        try:
            if found := read(key):
                part.add({"key": key, what: found})
            return
        except Failure as error:
            failure = error
        except ODD_REPLY as error:
            failure = not_understood(error)
        failures.append(failure)
        part.add({"key": key, "gaps": [part.unread(f"its {what}", failure)]})

    reading.each(tables, read_one)
    if len(failures) == len(tables) == len(part.lines) > 0:
        part.lines.clear()
        raise failures[0]
