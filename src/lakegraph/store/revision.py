"""Changing a scan's records once they are written. A file may be shared, so none is ever overwritten."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path

from lakegraph.store.manifest import Manifest, RecordFile
from lakegraph.store.records import Record, encode, read_records, write_lines


class Revision:
    """New files go into the scan's own folder. Those that they replace stay until no scan needs them."""

    def __init__(self, manifest: Manifest, scans_dir: Path) -> None:
        self.original = manifest
        self.files = list(manifest.files)
        self.coverage = list(manifest.coverage)
        self._scans_dir = scans_dir

    def read(self, file: RecordFile) -> Iterator[Record]:
        return read_records(self._scans_dir / file.path)

    def records(self, source: str) -> Iterator[Record]:
        return (record for file in self.files if file.source == source for record in self.read(file))

    def add(self, like: RecordFile, records: Iterable[Record]) -> None:
        if lines := list(map(encode, records)):
            paths = (f"{self.original.scan_id}/{like.source}-{number}.jsonl.gz" for number in count())
            path = next(path for path in paths if not (self._scans_dir / path).exists())
            write_lines(self._scans_dir / path, lines)
            self.files.append(like.model_copy(update={"path": path}))

    def change(self, source: str, changed: Callable[[Record], Record | None]) -> None:
        """A record that becomes None is dropped. `changed` may see a record twice."""
        for file in [file for file in self.files if file.source == source]:
            if any(changed(record) != record for record in self.read(file)):
                self.files.remove(file)
                self.add(file, filter(None, map(changed, self.read(file))))

    def manifest(self) -> Manifest:
        unseen = Counter(file.source for file in self.files if file.is_unseen for _ in self.read(file))
        return self.original.model_copy(
            update={"files": tuple(self.files), "coverage": tuple(self.coverage), "unseen": dict(unseen)}
        )
