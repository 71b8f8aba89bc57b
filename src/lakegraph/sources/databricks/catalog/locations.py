"""Storage paths, and the tables and volumes that they belong to."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from urllib.parse import unquote
from weakref import WeakKeyDictionary, proxy

from lakegraph.model.storage_paths import normal_path
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.store.records import key_of

_VOLUME_PATH = re.compile(r"(?:dbfs:)?/Volumes/([^/]+)/([^/]+)/([^/]+)", re.IGNORECASE)


def _place(path: str) -> str:
    """Engines differ in whether they escape a path, and an earlier release may have spelt it otherwise."""
    return unquote(normal_path(path))


def volume_or_path(path: str) -> list[str]:
    """As much as can be told from the path alone."""
    volume = _VOLUME_PATH.match(normal_path(path))
    return ["volume", *map(str.lower, volume.groups())] if volume else ["path", normal_path(path)]


class Locations:
    def __init__(self, reading: WorkspaceReading) -> None:
        self._reading = reading
        self._found: dict[str, list[list[str]]] | None = None

    def owner_of(self, path: str) -> list[str]:
        """The kind and name of the table or volume that the path is in, or else the path itself."""
        return self.owners_of(path)[0]

    def owners_of(self, path: str) -> list[list[str]]:
        """All of them, the innermost first, since tables can share a location or lie within each other."""
        unowned = volume_or_path(path)
        prefix = _place(path) if unowned[0] == "path" else ""
        owners: list[list[str]] = []
        while prefix:
            owners += self._owners.get(prefix, ())
            prefix = prefix.rpartition("/")[0]
        return owners or [unowned]

    def under(self, folder: str) -> list[list[str]]:
        # "0" is the character after "/".
        first, last = (bisect_left(self._sorted, _place(folder) + end) for end in "/0")
        return [owner for location in self._sorted[first:last] for owner in self._owners[location]]

    @property
    def _owners(self) -> dict[str, list[list[str]]]:
        # No cached_property: in Python 3.11 its lock would hold up other sources while this one waits.
        if self._found is None:
            found = defaultdict(list)
            for source, kind in (("tables", "relation"), ("volumes", "volume")):
                for record in sorted(self._reading.after(source).records(), key=key_of):
                    if "location" in record:
                        found[_place(record["location"])].append([kind, *record["key"]])
            self._found = dict(found)
        return self._found

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._owners)


_BY_READING: WeakKeyDictionary[WorkspaceReading, Locations] = WeakKeyDictionary()


def locations(reading: WorkspaceReading) -> Locations:
    """One look-up table for each source, built when it first meets a path."""
    return _BY_READING.setdefault(reading, Locations(proxy(reading)))
