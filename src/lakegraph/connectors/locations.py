"""Storage paths, and the tables and volumes that they belong to."""

import re
from bisect import bisect_left
from functools import cached_property
from weakref import WeakKeyDictionary, proxy

from lakegraph.connectors.reading import Reading

# `container@account` on Azure is part of the address; `key:secret@bucket` is not.
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/@:]*:[^@]*@")
_SAME_SCHEMES = {"s3a": "s3", "s3n": "s3", "abfs": "abfss", "wasb": "wasbs"}
_VOLUME_PATH = re.compile(r"(?:dbfs:)?/Volumes/([^/]+)/([^/]+)/([^/]+)", re.IGNORECASE)


def without_credentials(path: str) -> str:
    """A signed URL keeps its secret in the query or fragment, and a JDBC one after a semicolon."""
    ends = r"[?;#]" if path.lower().startswith("http") else r"[?;]"
    return _USER_AND_PASSWORD.sub("", re.split(ends, path, maxsplit=1)[0])


def normal_path(path: str) -> str:
    scheme, separator, rest = without_credentials(path).rstrip("/").partition("://")
    return f"{_SAME_SCHEMES.get(scheme.lower(), scheme.lower())}://{rest}" if separator else scheme


def volume_or_path(path: str) -> list[str]:
    """As much as can be told from the path alone."""
    volume = _VOLUME_PATH.match(path)
    return ["volume", *map(str.lower, volume.groups())] if volume else ["path", normal_path(path)]


class Locations:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._found: dict[str, list[str]] | None = None

    def owner_of(self, path: str) -> list[str]:
        """The kind and name of the table or volume that the path is in, or else the path itself."""
        unowned = volume_or_path(path)
        prefix = unowned[1] if unowned[0] == "path" else ""
        while prefix:
            if prefix in self._owners:
                return self._owners[prefix]
            prefix = prefix.rpartition("/")[0]
        return unowned

    def under(self, folder: str) -> list[list[str]]:
        # "0" is the character after "/".
        first, last = (bisect_left(self._sorted, folder + end) for end in "/0")
        return [self._owners[location] for location in self._sorted[first:last]]

    @property
    def _owners(self) -> dict[str, list[str]]:
        # No cached_property: in Python 3.11 its lock would hold up other sources while this one waits.
        if self._found is None:
            self._found = {
                record["location"]: [kind, *record["key"]]
                for source, kind in (("volumes", "volume"), ("tables", "relation"))
                for record in self._reading.after(source).records()
                if "location" in record
            }
        return self._found

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._owners)


_BY_READING: WeakKeyDictionary[Reading, Locations] = WeakKeyDictionary()


def locations(reading: Reading) -> Locations:
    """One look-up table for each source, built when it first meets a path."""
    return _BY_READING.setdefault(reading, Locations(proxy(reading)))
