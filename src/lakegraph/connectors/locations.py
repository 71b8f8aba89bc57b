"""Storage paths, and the tables and volumes that they belong to."""

import re
from weakref import WeakKeyDictionary, proxy

from lakegraph.connectors.reading import Reading

# `container@account` on Azure is part of the address; `key:secret@bucket` is not.
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/@:]*:[^@]*@")
_SAME_SCHEMES = {"s3a": "s3", "s3n": "s3", "abfs": "abfss", "wasb": "wasbs"}
_VOLUME_PATH = re.compile(r"(?:dbfs:)?/Volumes/([^/]+)/([^/]+)/([^/]+)", re.IGNORECASE)


def without_credentials(path: str) -> str:
    """A signed URL keeps its secret in the query, and a JDBC one after a semicolon."""
    return _USER_AND_PASSWORD.sub("", re.split(r"[?;]", path, maxsplit=1)[0])


def normal_path(path: str) -> str:
    scheme, separator, rest = without_credentials(path).rstrip("/").partition("://")
    return f"{_SAME_SCHEMES.get(scheme.lower(), scheme.lower())}://{rest}" if separator else scheme


class Locations:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._owners: dict[str, list[str]] | None = None

    def owner_of(self, path: str) -> list[str]:
        """The kind and name of the table or volume that the path is in, or else the path itself."""
        if volume := _VOLUME_PATH.match(path):
            return ["volume", *map(str.lower, volume.groups())]
        if self._owners is None:
            self._owners = {
                normal_path(record["location"]): [kind, *record["key"]]
                for source, kind in (("volumes", "volume"), ("tables", "relation"))
                for record in self._reading.after(source).records()
                if "location" in record
            }
        prefix = normal = normal_path(path)
        while prefix:
            if prefix in self._owners:
                return self._owners[prefix]
            prefix = prefix.rpartition("/")[0]
        return ["path", normal]


_BY_READING: WeakKeyDictionary[Reading, Locations] = WeakKeyDictionary()


def locations(reading: Reading) -> Locations:
    """One look-up table for each source, built when it first meets a path."""
    return _BY_READING.setdefault(reading, Locations(proxy(reading)))
