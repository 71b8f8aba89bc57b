"""Costly records, written down as they are read, so that a scan that is interrupted can be resumed."""

import json
import threading
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from lakegraph.store.files import FORMAT
from lakegraph.store.records import Key, Record, encode, key_of

LONGEST_PAUSE = timedelta(hours=24)


class Journal:
    """It is no part of any scan. Losing it, or any line of it, costs only the time to read again."""

    def __init__(self, path: Path, clock: datetime, *, is_full: bool) -> None:
        self._path, self._clock, self._is_full = path, clock, is_full
        self._lock = threading.Lock()
        self._left = list(self._recent_entries())
        self._is_settled = False

    def take(self, is_wanted: Callable[[Key], bool]) -> dict[Key, Record]:
        """What interrupted scans read. A full scan takes over from another full scan alone."""
        taken = [entry for entry in self._left if is_wanted(key_of(entry["record"]))]
        self._left = [entry for entry in self._left if not is_wanted(key_of(entry["record"]))]
        return {key_of(e["record"]): e["record"] for e in taken if e["is_full"] or not self._is_full}

    def add(self, record: Record) -> None:
        entry = {"format": FORMAT, "at": self._clock.isoformat(), "is_full": self._is_full, "record": record}
        with self._lock:
            if not self._is_settled:
                with self._path.open("a", encoding="ascii") as stream:
                    # The line before may have been torn off.
                    stream.write(f"\n{encode(entry)}")

    def settle(self) -> None:
        """The scan is finished. Only what it did not cover is still of use."""
        with self._lock:
            self._is_settled = True
            if self._left:
                self._path.write_text("\n".join(map(encode, self._left)), encoding="ascii")
            else:
                self._path.unlink(missing_ok=True)

    def _recent_entries(self) -> Iterator[dict[str, Any]]:
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            try:
                entry = json.loads(line)
                age = self._clock - datetime.fromisoformat(entry["at"])
                is_whole = entry["format"] == FORMAT and "is_full" in entry and key_of(entry["record"])
            except (ValueError, KeyError, TypeError):
                continue
            if is_whole and timedelta() <= age <= LONGEST_PAUSE:
                yield entry
