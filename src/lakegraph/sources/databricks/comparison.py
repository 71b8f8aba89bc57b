"""How a live workspace differs from what lakegraph assumes, told without its names or values."""

import re
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from platform import python_version

from lakegraph.model.version import __version__
from lakegraph.sources.databricks.client.assumptions import (
    api_of,
    assumed_apis,
    assumed_tables,
    column_differences,
    is_empty,
    reply_differences,
    samples,
)
from lakegraph.sources.databricks.client.connection import Client
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.failure import Failure
from lakegraph.store.manifest import Coverage

_LIBRARIES = ("databricks-sdk", "databricks-sql-connector")
_SQL_ERROR_CLASS = re.compile(r"\[([A-Z_.]+)\] ")
_AT_ONCE = 4


class Comparison:
    """A subject is an API's path with * for its names, or a system table."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._items: dict[str, Json] = {}
        self._compared: set[str] = set()
        self._differences: dict[str, set[str]] = defaultdict(set)
        self._hindrances = dict.fromkeys([*assumed_apis(), *assumed_tables()], "not called")

    def see_reply(self, path: str, reply: Json | Failure) -> None:
        if not (api := api_of(path)):
            return
        shape = assumed_apis()[api]
        if isinstance(reply, Failure):
            self._note(api, hindrance=reply.state)
        else:
            hindrance = "empty" if is_empty(shape, reply) else None
            self._note(api, list(reply_differences(shape, reply)), hindrance)
            self._keep_items(api, reply)

    def see_the_rest(self, client: Client, seconds: float) -> None:
        """The system tables, and the APIs that the probe had no cause to call."""
        queue = deque(partial(self._see_table, client, table) for table in assumed_tables())
        queue += (
            partial(sample.ask, client.rest, item)
            for sample in samples()
            if api_of(sample.get) not in self._compared and (item := self._items.get(sample.get))
        )

        def drain() -> None:
            with suppress(IndexError):
                while True:
                    # Both a failure and an item that lacks its name have been noted already.
                    with suppress(Failure, KeyError):
                        queue.popleft()()

        # Daemons, so that a call that never returns cannot hold up the exit.
        threads = [threading.Thread(target=drain, daemon=True) for _ in range(_AT_ONCE)]
        deadline = time.monotonic() + seconds
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        queue.clear()

    @property
    def differences(self) -> list[str]:
        with self._lock:
            return sorted(
                f"{subject}: {each}" for subject, found in self._differences.items() for each in found
            )

    @property
    def summary(self) -> str:
        apis, tables = (
            f"{len(subjects.keys() & self._compared)} of {len(subjects)}"
            for subjects in (assumed_apis(), assumed_tables())
        )
        return (
            f"Compared {apis} APIs and {tables} system tables with what lakegraph assumes. "
            f"Differences: {len(self.differences)}."
        )

    def report(self, coverage: Sequence[Coverage]) -> str:
        """Markdown, for a bug report."""
        versions = [f"lakegraph {__version__}", f"Python {python_version()}"]
        versions += [f"{library} {version(library)}" for library in _LIBRARIES]
        sections = {
            "Differences": self.differences,
            "Sources that were not read in full": sorted(set(_incomplete(coverage))),
            "Not compared": [f"{s}: {why}" for s, why in self._hindrances.items() if s not in self._compared],
        }
        lines = ["# lakegraph doctor", "", ", ".join(versions), "", self.summary]
        for title, items in sections.items():
            lines += ["", f"## {title}", "", *([f"- `{item}`" for item in items] or ["None."])]
        return "\n".join(lines) + "\n"

    def _keep_items(self, api: str, reply: Json) -> None:
        listed = [item for value in reply.values() if isinstance(value, list) for item in value]
        with self._lock:
            for sample in samples():
                kept = [self._items[sample.get]] if sample.get in self._items else []
                if sample.of == api and (item := sample.best_of(kept + listed)):
                    self._items[sample.get] = item

    def _see_table(self, client: Client, table: str) -> None:
        try:
            columns = client.warehouse.schema(f"SELECT * FROM {table} LIMIT 0")
        except Failure as failure:
            self._note(table, hindrance=failure.state)
        else:
            self._note(table, list(column_differences(assumed_tables()[table], columns)))

    def _note(self, subject: str, differences: Sequence[str] = (), hindrance: str | None = None) -> None:
        with self._lock:
            self._differences[subject].update(differences)
            if hindrance and not differences:
                self._hindrances[subject] = hindrance
            else:
                self._compared.add(subject)


def _incomplete(coverage: Sequence[Coverage]) -> Iterator[str]:
    """Scopes and reasons hold names. The class of a SQL error, with which its text begins, holds none."""
    for row in coverage:
        if row.state != "complete":
            error = _SQL_ERROR_CLASS.match(row.reason or "")
            yield f"{row.source}: {row.state}" + (f" ({error[1]})" if error else "")
