"""The tables that a scan knows of, for definitions whose names cannot be resolved by themselves."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from weakref import WeakKeyDictionary

from lakegraph.model.names import split_name
from lakegraph.sources.databricks.client.rest import UC, Json
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.sql.references import PartialName
from lakegraph.sources.failure import Failure
from lakegraph.store.records import Key, key_of

_ESCAPE = re.compile(r"\\(?:u([0-9a-f]{4})|[nrt])")
# A name may hold signs, such as a hyphen, that elsewhere end a word.
_WORDS = (re.compile(r"\w+"), re.compile(r"""[^\s.,;()`'"\\]+"""), re.compile(r"(?<=`)[^`\s]+(?=`)"))
# What stands before a parameter, or at the end of a literal that one is joined to.
_OPEN_SCHEMA = re.compile(r"""(?<![\w-])(?:([\w-]+)`?\.`?)?([\w-]+)`?\.`?(?=[{$'"]|\Z)""")


class KnownTables:
    def __init__(self, keys: Iterable[Key]) -> None:
        self._by_name: dict[str, set[Key]] = defaultdict(set)
        for key in keys:
            self._by_name[key[-1]].add(key)

    def meant_by(self, name: PartialName) -> set[Key]:
        namesakes = self._by_name.get(name[-1], ())
        return {key for key in namesakes if all(a in (None, b) for a, b in zip(name, key, strict=False))}

    def named_in(self, text: str) -> set[str]:
        """Bare or full names. Nothing else of the text comes out, so it may hold secrets."""
        text = text.lower()
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text) + " " + text
        words = {word for pattern in _WORDS for word in pattern.findall(text)}
        # `sales_` and `_daily` are halves of names that are put together when the query runs.
        starts = tuple(word for word in words if word.endswith("_") and word.strip("_"))
        ends = tuple(word for word in words if word.startswith("_") and word.strip("_"))
        names = {word for word in words if word in self._by_name}
        if starts or ends:
            names |= {name for name in self._by_name if name.startswith(starts) or name.endswith(ends)}
        if schemas := set(_OPEN_SCHEMA.findall(text)):
            names |= {
                ".".join(key)
                for keys in self._by_name.values()
                for key in keys
                if key[:2] in schemas or ("", key[1]) in schemas
            }
        return names


def list_again(reading: WorkspaceReading, take: Callable[[Key, Json], None], *, with_columns: bool) -> None:
    """One more listing of each schema, for what the records of tables cannot give."""

    def list_schema(schema: Key) -> None:
        query = {"catalog_name": schema[0], "schema_name": schema[1], "max_results": 0}
        query |= {"include_browse": True, "omit_columns": not with_columns, "omit_properties": True}
        try:
            for item in reading.rest.items(f"{UC}/tables", "tables", **query):
                take((*schema, *split_name(item["name"])), item)
        except Failure as failure:
            # A schema that is closed or gone has no tables in the graph either.
            if failure.state == "failed":
                raise

    reading.each(map(key_of, reading.after("schemas").records()), list_schema)


class _Once:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.known: KnownTables | None = None


_BY_READING: WeakKeyDictionary[WorkspaceReading, _Once] = WeakKeyDictionary()


def known_tables(reading: WorkspaceReading) -> KnownTables:
    """Built when a source first meets a doubtful name."""
    once = _BY_READING.setdefault(reading, _Once())
    if reading.ledger.source != "tables":
        once.known = once.known or KnownTables(map(key_of, reading.after("tables").records()))
        return once.known
    with once.lock:
        once.known = once.known or KnownTables(_while_listing(reading))
        return once.known


def _while_listing(reading: WorkspaceReading) -> Iterator[Key]:
    """The source of tables cannot wait for itself."""
    keys: list[Key] = []
    if not reading.plan.is_probe:
        list_again(reading, lambda key, item: keys.append(key), with_columns=False)
    return iter(keys)
