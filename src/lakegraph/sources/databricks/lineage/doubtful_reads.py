"""Reads that lineage puts down to one name or place, and that may be use of another table."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import inf

from lakegraph.sources.databricks.catalog.locations import locations
from lakegraph.sources.databricks.lineage.identities import identities
from lakegraph.sources.databricks.lineage.lineage import PAUSE_PROPERTIES
from lakegraph.sources.databricks.lineage.reads import Doubt, doubtful
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.system_tables import millis_back
from lakegraph.store.records import Key, Record

_FOLDER_STEP = "Ask those who read the folder whether they need the table's files."
_SHARED_STEP = "Move one of the tables that share files to a location of its own."
_RENAME_STEP = "Ask its owner whether it was renamed, and whether those who read the old name need it."
_RECREATED_STEP = "Ask whoever ran the write whether it will run again."


def of_shared_files(reading: WorkspaceReading, read: Record, path: str | None) -> Iterator[Record]:
    """Dropping a table, or cleaning up after it, can break another whose files lie with its own."""
    if path:
        doubt = Doubt(f"the folder {path}, which holds its files, is read", _FOLDER_STEP)
        yield from (doubtful(read, tuple(below), doubt) for below in locations(reading).under(path))
    elif location := identities(reading).tables.get(read["node"][1:], {}).get("location"):
        doubt = Doubt(f"it shares files with {'.'.join(read['node'][1:])}, which is read", _SHARED_STEP)
        for other in (*locations(reading).owners_of(location), *locations(reading).under(location)):
            if other[0] == "relation" and tuple(other) != read["node"]:
                yield doubtful(read, tuple(other), doubt)


def of_names_handed_on(reading: WorkspaceReading, read: Record) -> Iterator[Record]:
    """Reads of a name that another table has had too were this table's only until its rename."""
    name = read["node"][1:]
    doubt = Doubt(f"it was read as {'.'.join(name)}, a name that another table has had since", _RENAME_STEP)
    for rename in identities(reading).handed_on.get(name, ()):
        if read["first"] <= rename.last:
            until_then = {field: value for field, value in read.items() if field not in PAUSE_PROPERTIES}
            until_then["last"] = min(read["last"], rename.last)
            yield doubtful(until_then, ("relation", *rename.new), doubt)


def of_earlier_tables(reading: WorkspaceReading) -> Iterator[Record]:
    """What fed a table before it was dropped and created anew may be yet to feed the new one."""
    for edge in reading.after("table_lineage").records():
        if edge.get("is_past") and edge["key"][0] == "flow":
            target = ".".join(edge["end"][1:])
            doubt = Doubt(f"it fed {target} until that was dropped and created anew", _RECREATED_STEP)
            dates = {name: edge[name] for name in edge.keys() & {"first", "last", *PAUSE_PROPERTIES}}
            read = {"key": ["read", "", target], "reader": f"the writer of the earlier {target}", **dates}
            yield doubtful(read, tuple(edge["start"]), doubt)


def of_vanished_names(reading: WorkspaceReading, reads: Iterable[Record]) -> Iterator[Record]:
    """With no rename on record, a name that is gone and still has readers may be any table that fits.

    That is one of its catalog which was there at its last read, was changed after it, and had not been seen
    under its own name by then. One such name is enough for a table, beside those with a steady reader.
    """
    known, window_start = identities(reading), millis_back(reading, reading.plan.settings.window_days)
    first_seen: dict[Key, float] = defaultdict(lambda: inf)
    by_name: dict[Key, list[Record]] = defaultdict(list)
    for read in reads:
        name = read["node"][1:]
        if read["node"][0] == "relation" and "by_path" not in read:
            first_seen[name] = min(first_seen[name], read["first"])
            if known.has_vanished(name) and name not in known.handed_on:
                by_name[name].append(read)
    for edge in reading.after("table_lineage").records() if by_name else ():
        if "end" in edge and not edge.get("to_path"):
            first_seen[tuple(edge["end"][1:])] = min(first_seen[tuple(edge["end"][1:])], edge["first"])
    # Both hold the time of a name's last read, and a read that may be current.
    recent: dict[str, list[tuple[int, Record]]] = defaultdict(list)
    steady: dict[str, list[tuple[int, Record]]] = defaultdict(list)
    for name, its_reads in by_name.items():
        latest = max(its_reads, key=lambda read: read["last"])
        if latest["last"] >= window_start:
            recent[name[0]].append((latest["last"], latest))
        steady[name[0]] += [(latest["last"], read) for read in its_reads if read.get("pauses", 0) >= 2]
    for in_catalog in recent.values():
        in_catalog.sort(key=lambda each: each[0])
    renamed = set(known.former_names.values())
    for key, table in known.tables.items() if by_name else ():
        created, changed = table.get("created", 0), table.get("updated", inf)
        # What was seen under a table's former names is among its own.
        until = changed if key in renamed else min(changed, first_seen[key])
        nearest = bisect_right(recent[key[0]], until, key=lambda each: each[0])
        for last, read in (*recent[key[0]][max(nearest - 1, 0) : nearest], *steady[key[0]]):
            if created <= last <= until and changed > created:
                old = ".".join(read["node"][1:])
                doubt = Doubt(
                    f"it may have been renamed from {old}, which is gone and had readers", _RENAME_STEP
                )
                yield doubtful(read, ("relation", *key), doubt)
