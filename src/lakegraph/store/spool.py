"""Many values, sorted and looked up in a temporary file, so that they take next to no memory.

It is SQLite, as DuckDB took 350 MB against 18 for 500,000 rows, and 25 times as long for each look-up.
"""

import pickle
import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from lakegraph.model.errors import BadInput

T = TypeVar("T")
# None sorts first, then numbers, then text.
Key = tuple[str | float | None, ...]


class Spool(Generic[T]):
    """Gives copies of the values in the order of their keys, and equal ones in the order that they came."""

    def __init__(self, values: Iterable[T], key: Callable[[T], Key] = lambda _: (0,)) -> None:
        # With no name, the file is private and is gone when it is closed or the process dies.
        self._file = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._file.close)
        rows = ((*key(value), pickle.dumps(value)) for value in values)
        first = list(islice(rows, 1))
        parts = [f"k{n}" for n in range(len(first[0]) - 1 if first else 1)]
        self._order = ", ".join(parts)
        try:
            with self._file:
                self._file.execute(f"CREATE TABLE spool ({self._order}, value)")
                self._file.executemany(
                    f"INSERT INTO spool VALUES ({'?, ' * len(parts)}?)", chain(first, rows)
                )
                self._file.execute(f"CREATE INDEX by_key ON spool ({self._order})")
        except sqlite3.OperationalError as error:
            raise BadInput(
                f"Cannot write a temporary file ({error}). Free some space, or set TMPDIR to another folder."
            ) from None

    def __iter__(self) -> Iterator[T]:
        return self._values("")

    def __len__(self) -> int:
        return int(self._file.execute("SELECT COUNT(*) FROM spool").fetchone()[0])

    def __contains__(self, value: object) -> bool:
        return any(each == value for each in self)

    def under(self, head: str) -> list[T]:
        """Those whose key begins with this."""
        return list(self._values("WHERE k0 = ?", head))

    def heads(self) -> Iterator[Any]:
        """What the keys begin with, each once."""
        for (head,) in self._file.execute("SELECT DISTINCT k0 FROM spool ORDER BY k0"):
            yield head

    def _values(self, condition: str, *arguments: str) -> Iterator[T]:
        query = f"SELECT value FROM spool {condition} ORDER BY {self._order}, rowid"
        for (value,) in self._file.execute(query, arguments):
            yield pickle.loads(value)


class SpooledMapping(Mapping[str, T]):
    """Sorted by name. Of values with one name, the last stands."""

    def __init__(self, values: Iterable[T], name: Callable[[T], str]) -> None:
        self._spool = Spool(values, lambda value: (name(value),))
        self._size = sum(1 for _ in self)

    def __getitem__(self, name: str) -> T:
        if not (found := self._spool.under(name)):
            raise KeyError(name)
        return found[-1]

    def __iter__(self) -> Iterator[str]:
        return self._spool.heads()

    def __len__(self) -> int:
        return self._size
