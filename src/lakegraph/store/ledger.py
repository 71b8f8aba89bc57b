"""One source's records during a scan, and their merge with what earlier scans knew."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import repeat
from pathlib import Path

from lakegraph.memory import with_shared_strings
from lakegraph.store.files import Damaged
from lakegraph.store.manifest import Coverage, Manifest, RecordFile
from lakegraph.store.records import Key, Record, encode, is_within, key_of, read_records, write_lines

# Every listing gives these, so where one is absent it is gone.
_NEVER_CARRIED = {"browse_only", "comment", "gaps"}


class Ledger:
    """A scan removes only what it read completely; everything else carries forward with its age.

    Each scope is marked as replaced or as kept, and the narrowest mark over a key decides its fate.
    """

    def __init__(
        self, source: str, scans_dir: Path, scan_id: str, clock: datetime, previous: Manifest | None
    ) -> None:
        self.source = source
        self.clock = clock
        self.files: list[RecordFile] = []
        self.coverage: list[Coverage] = []
        self.marks: dict[Key, bool] = {}
        self.keeps_only_marked = False  # Even if the source as a whole was not read.
        self.fresh_keys: set[Key] = set()
        self._scans_dir = scans_dir
        self._scan_id = scan_id
        self._old_files = [f for f in previous.files if f.source == source] if previous else []
        self._old_coverage = [c for c in previous.coverage if c.source == source] if previous else []
        self._old_records: dict[str, dict[Key, Record]] = {}
        self._old_ids: dict[Key, tuple[str | None, datetime]] | None = None
        self._outline: list[Record] | None = None
        self._outline_of = lru_cache(maxsize=32)(self._read_outline)
        self._lock = threading.RLock()

    def add(self, coverage: Coverage, lines: Mapping[Key, str], *, replaces: bool) -> None:
        with self._lock:
            self.coverage.append(coverage)
            self.marks[coverage.scope] = replaces
            if new := [line for key, line in sorted(lines.items()) if key not in self.fresh_keys]:
                self.fresh_keys.update(lines)
                self._write(coverage.scope, new, self.clock)

    def mark(self, scope: Key, *, replaces: bool) -> None:
        with self._lock:
            self.marks.setdefault(scope, replaces)

    def replaces(self, key: Key) -> bool:
        """Whether this scan would have found the key, had it been there."""
        prefixes = (key[:length] for length in range(len(key), -1, -1))
        return next((self.marks[prefix] for prefix in prefixes if prefix in self.marks), False)

    def filled_from_before(self, record: Record) -> Record:
        """A record whose details could not be read, with those that an earlier scan had."""
        key = key_of(record)
        for file in self._old_files:
            old = self._by_key(file).get(key) if is_within(key, file.scope) else None
            # A new id under the same name is a new object.
            if old and old.get("id") == record.get("id", old.get("id")):
                details = {name: old[name] for name in old.keys() - record.keys() - _NEVER_CARRIED}
                if details:
                    return {"carried_from": file.read_at.isoformat(), **details, **record}
        return record

    def carry_forward(self) -> None:
        """Take over the earlier records and coverage that this scan did not supersede."""
        with self._lock:
            if self.keeps_only_marked:
                self.marks[()] = True
            kept_scopes = [scope for scope, replaces in self.marks.items() if not replaces]
            parents_of_kept = {scope[:length] for scope in kept_scopes for length in range(len(scope))}
            described = {c.scope for c in self.coverage}
            self.coverage += [
                old
                for old in self._old_coverage
                if not self.replaces(old.scope)
                and not any(old.scope[:length] in described for length in range(len(old.scope) + 1))
            ]
            for file in self._old_files:
                if not self.replaces(file.scope) or file.scope in parents_of_kept:
                    self._inherit(file)
            self._old_records.clear()
            self._outline_of.cache_clear()

    def records(self) -> list[Record]:
        """One list for all the sources that build on this one, once it is final. None needs columns."""
        with self._lock:
            if self._outline is None:
                self._outline = [
                    with_shared_strings({name: value for name, value in record.items() if name != "columns"})
                    for record in self.whole_records()
                ]
            return self._outline

    def whole_records(self) -> Iterator[Record]:
        return (record for file in self.files for record in read_records(self._scans_dir / file.path))

    def earlier_records(self) -> Iterator[tuple[Record, datetime]]:
        """What the last scan had and when that was read, as far as its files are whole."""
        for file in self._old_files:
            with suppress(Damaged):
                yield from zip(read_records(self._scans_dir / file.path), repeat(file.read_at))

    def earlier_outline(self, key: Key) -> Record:
        """What the last scan had of an asset, without columns. Only a few files are held at once."""
        files = (file for file in self._old_files if is_within(key, file.scope))
        return next((old for file in files if (old := self._outline_of(file.path).get(key))), {})

    def _read_outline(self, path: str) -> dict[Key, Record]:
        with suppress(Damaged):
            return {key_of(old): old | {"columns": None} for old in read_records(self._scans_dir / path)}
        return {}

    def earlier_ids(self) -> dict[Key, tuple[str | None, datetime]]:
        """One look-up table for all the sources that ask."""
        with self._lock:
            if self._old_ids is None:
                self._old_ids = {key_of(old): (old.get("id"), at) for old, at in self.earlier_records()}
            return self._old_ids

    def _inherit(self, file: RecordFile) -> None:
        try:
            old = list(read_records(self._scans_dir / file.path))
        except Damaged:
            self._note_loss(file)
            return
        live = [r for r in old if key_of(r) not in self.fresh_keys and not self.replaces(key_of(r))]
        if len(live) == len(old):
            self.files.append(file)
        elif live:
            self._write(file.scope, [encode(record) for record in live], file.read_at, file.is_unseen)

    def _note_loss(self, file: RecordFile) -> None:
        lost = Coverage(
            source=self.source,
            scope=file.scope,
            state="failed",
            reason="not read by this scan, and the earlier records are damaged: scan this scope again",
            read_at=self.clock,
        )
        self.coverage = [c for c in self.coverage if c.scope != file.scope or c.read_at == self.clock]
        if all(c.scope != file.scope for c in self.coverage):
            self.coverage.append(lost)

    def _by_key(self, file: RecordFile) -> dict[Key, Record]:
        with self._lock:
            if file.path not in self._old_records:
                try:
                    found = {key_of(r): r for r in read_records(self._scans_dir / file.path)}
                except Damaged:
                    found = {}
                self._old_records[file.path] = found
            return self._old_records[file.path]

    def _write(self, scope: Key, lines: list[str], read_at: datetime, is_unseen: bool = False) -> None:
        path = f"{self._scan_id}/{self.source}-{len(self.files)}.jsonl.gz"
        write_lines(self._scans_dir / path, lines)
        self.files.append(
            RecordFile(source=self.source, scope=scope, path=path, read_at=read_at, is_unseen=is_unseen)
        )
