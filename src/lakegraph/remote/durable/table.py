"""Edits of user state, appended to a Delta table.

A statement takes 256 parameters of 1 MB together, so an edit travels as JSON, in as many rows as it needs.
It counts only if all its rows are there, which makes it atomic without a transaction.
"""

import json
import logging
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lakegraph.model.errors import CannotSave
from lakegraph.model.names import parse_name, quoted
from lakegraph.remote.durable.home import StateWorkspace
from lakegraph.sources.failure import Failure
from lakegraph.store.user_state import Entry

if TYPE_CHECKING:
    from lakegraph.sources.databricks.client.connection import Client

log = logging.getLogger(__name__)
FORMAT = 1
_COLUMNS = {
    "format": "INT",
    "workspace": "STRING",
    "edit": "STRING",
    "sequence": "BIGINT",
    "part": "INT",
    "parts": "INT",
    "entries": "STRING",
}
_BYTES_IN_A_ROW = 900_000
# A row with this many parts takes its edit back.
_VOID = 0

# By kind and key. One with an empty body was removed.
Entries = dict[tuple[str, str], Entry]


class StateTable:
    def __init__(self, home: StateWorkspace, schema: str) -> None:
        self._home = home
        self._sql_name = quoted(*parse_name(schema), "lakegraph_state")
        self.name = ".".join((*parse_name(schema), "lakegraph_state"))
        self._lock = threading.Lock()
        self._sequence = 0
        self._to_void: list[dict[str, object]] = []

    def read(self) -> dict[str, Entries]:
        """By workspace. The table is created if there is none."""
        edits: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
        rows = self._home.use(f"read {self.name}", self._rows)
        if any(row["format"] > FORMAT for row in rows):
            raise CannotSave(f"{self.name} was written by a newer lakegraph. Upgrade this one.")
        void = {row["edit"] for row in rows if row["parts"] == _VOID}
        for row in sorted(rows, key=lambda row: (row["sequence"], row["part"])):
            edits[row["edit"]][row["part"]] = row
            self._sequence = max(self._sequence, row["sequence"])
        state: dict[str, Entries] = defaultdict(dict)
        for edit, parts in edits.items():
            for row in parts.values():
                if edit not in void and row["parts"] == len(parts):
                    state[row["workspace"]].update({entry[:2]: entry for entry in self._entries(row)})
        return state

    def append(self, workspace: str, changes: Sequence[Entry]) -> None:
        """All of them or, raising CannotSave, none."""
        with self._lock:
            self._void_failed_edits()
            self._sequence = max(self._sequence + 1, time.time_ns() // 1000)
            parts = list(_in_parts(changes))
            edit: dict[str, object] = {"format": FORMAT, "workspace": workspace}
            edit |= {"edit": secrets.token_hex(8), "sequence": self._sequence}
            try:
                for number, part in enumerate(parts):
                    self._insert(edit | {"part": number, "parts": len(parts), "entries": part})
            except CannotSave:
                # The last row may have arrived though its answer did not.
                self._to_void.append(edit | {"part": -1, "parts": _VOID, "entries": "[]"})
                with suppress(CannotSave):
                    self._void_failed_edits()
                raise

    def _void_failed_edits(self) -> None:
        while self._to_void:
            self._insert(self._to_void[-1])
            self._to_void.pop()

    def _insert(self, row: dict[str, object]) -> None:
        markers = ", ".join(f":{name}" for name in _COLUMNS)
        statement = f"INSERT INTO {self._sql_name} ({', '.join(map(quoted, _COLUMNS))}) VALUES ({markers})"
        self._home.use(f"save the change to {self.name}", lambda client: client.warehouse.run(statement, row))

    def _rows(self, client: "Client") -> list[dict[str, Any]]:

        select = f"SELECT {', '.join(map(quoted, _COLUMNS))} FROM {self._sql_name}"
        try:
            return list(client.warehouse.rows(select))
        except Failure as failure:
            if failure.state != "unavailable":
                raise
        columns = ", ".join(f"{quoted(name)} {kind} NOT NULL" for name, kind in _COLUMNS.items())
        client.warehouse.run(
            f"CREATE TABLE IF NOT EXISTS {self._sql_name} ({columns}) USING DELTA "
            "COMMENT 'What people typed in lakegraph. Dropping this table loses it.'"
        )
        # Read again, as a table that is hidden from us is not found either.
        rows = list(client.warehouse.rows(select))
        log.info("Created %s for user state.", self.name)
        return rows

    def _entries(self, row: dict[str, Any]) -> list[Entry]:
        try:
            return [Entry(*fields) for fields in json.loads(row["entries"])]
        except (ValueError, TypeError):
            raise CannotSave(
                f"The edit {row['edit']} in {self.name} is damaged. Restore the table, or delete its rows."
            ) from None


def _in_parts(changes: Sequence[Entry]) -> Iterator[str]:
    part: list[str] = []
    size = 0
    for text in (json.dumps(entry, separators=(",", ":")) for entry in changes):
        if part and size + len(text) > _BYTES_IN_A_ROW:
            yield f"[{','.join(part)}]"
            part, size = [], 0
        part.append(text)
        size += len(text) + 1
    yield f"[{','.join(part)}]"
