"""Asking for many assets at once, so that questions about them share the work."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from pyoxigraph import Store

from lakegraph.sparql.catalogue import ask

Rows = list[dict[str, Any]]


class Batches:
    """An `Ask` that asks about each value once. It is for queries whose rows each concern one value of their
    one parameter, and have that value under its name; any other is passed on.
    """

    def __init__(self, store: Store, names: Collection[str]) -> None:
        self._store, self._names = store, names
        self._rows: dict[str, dict[str, Rows]] = defaultdict(dict)

    def __call__(self, name: str, /, **values: Any) -> Rows:
        if name not in self._names:
            return ask(self._store, name, **values)
        [(parameter, keys)], known = values.items(), self._rows[name]
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            known |= {key: [] for key in new}
            for row in ask(self._store, name, **{parameter: new}):
                known[row[parameter]].append(row)
        return [row for key in dict.fromkeys(keys) for row in known[key]]
