"""What statements on system tables gave for past days, kept so that the next scan need not ask again."""

import re
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

from lakegraph.memory import with_shared_strings
from lakegraph.store.files import FORMAT, Damaged
from lakegraph.store.records import Record, encode, read_records, write_lines

_FILE_NAME = re.compile(r"\w+-(\d{8})-(\d{8})-(\w+)\.jsonl\.gz")


@dataclass(frozen=True, order=True)
class DayRange:
    """It ends before `until`. The fingerprint stands for all that its rows depend on."""

    since: date
    until: date
    fingerprint: str


class PackedRows:
    """Rows that share their column names, in a third of the room."""

    def __init__(self, rows: Iterable[Record] = ()) -> None:
        self.columns: list[str] = []
        self.values: list[tuple[Any, ...]] = []
        for row in rows:
            self.add(row)

    def add(self, row: Record) -> None:
        self.columns = self.columns or list(row)
        self.values.append(tuple(with_shared_strings([row[name] for name in self.columns])))

    def rows(self) -> Iterable[Record]:
        return (dict(zip(self.columns, values, strict=True)) for values in self.values)


class KeptDays:
    """They are no part of any scan. Losing them, or any one file, costs only the time to read again."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._lock = threading.Lock()
        self._is_closed = False

    def ranges(self, name: str) -> list[DayRange]:
        found = []
        for path in self._directory.glob(f"{name}-*"):
            with suppress(ValueError):
                if match := _FILE_NAME.fullmatch(path.name):
                    found.append(
                        DayRange(date.fromisoformat(match[1]), date.fromisoformat(match[2]), match[3])
                    )
        return sorted(found)

    def read(self, name: str, days: DayRange) -> PackedRows | None:
        """None unless the file is whole."""
        with suppress(Damaged, StopIteration, KeyError, TypeError):
            lines = read_records(self._path(name, days))
            head, rows = next(lines), PackedRows()
            rows.columns, rows.values = head["columns"], [tuple(with_shared_strings(v)) for v in lines]
            if head["format"] == FORMAT and head["rows"] == len(rows.values):
                return rows
        return None

    def replace(self, name: str, staying: Iterable[DayRange], new: dict[DayRange, PackedRows]) -> None:
        with self._lock:
            if self._is_closed:
                return
            for path in set(self._directory.glob(f"{name}-*")) - {self._path(name, d) for d in staying}:
                path.unlink()
            for days, rows in new.items():
                head = {"format": FORMAT, "columns": rows.columns, "rows": len(rows.values)}
                write_lines(self._path(name, days), map(encode, chain([head], rows.values)))

    def close(self) -> None:
        """A source that was given up may still be running, and must not write once the scan is over."""
        with self._lock:
            self._is_closed = True

    def forget(self) -> None:
        if self._directory.exists():
            shutil.rmtree(self._directory)

    def _path(self, name: str, days: DayRange) -> Path:
        return self._directory / f"{name}-{days.since:%Y%m%d}-{days.until:%Y%m%d}-{days.fingerprint}.jsonl.gz"
