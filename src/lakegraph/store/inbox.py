"""Events that were acknowledged and are not in the graph yet."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from lakegraph.model.errors import BadInput, CannotSave
from lakegraph.store.files import FORMAT
from lakegraph.store.records import Record, encode


@dataclass(frozen=True)
class Inbox:
    workspace_dir: Path

    @property
    def _folder(self) -> Path:
        return self.workspace_dir / "inbox"

    def add(self, events: Iterable[Record]) -> None:
        """They are on disk when this returns."""
        # The break comes first, so that a line which a crash cut off spoils no later one.
        lines = "".join(f"\n{encode({'format': FORMAT, **event})}" for event in events).encode()
        try:
            self.workspace_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(exist_ok=True)
            with FileLock(self._folder / "lock"), (self._folder / "open.jsonl").open("ab") as stream:
                is_new = not stream.tell()
                stream.write(lines)
                stream.flush()
                os.fsync(stream.fileno())
                if is_new:
                    self._sync_folder()
        except OSError as error:
            raise CannotSave(f"The event could not be stored: {error.strerror}. Send it again.") from None

    def has_events(self) -> bool:
        return any(self._folder.glob("*.jsonl"))

    def close_batch(self) -> list[Path]:
        """The files of all events so far. The caller deletes them once the graph has their events."""
        if (open_file := self._folder / "open.jsonl").exists():
            with FileLock(self._folder / "lock"), suppress(FileNotFoundError):
                open_file.rename(self._folder / f"batch-{time.time_ns()}.jsonl")
        return sorted(self._folder.glob("batch-*.jsonl"))

    def _sync_folder(self) -> None:
        with suppress(PermissionError):  # Windows opens no folder.
            folder = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


def events_at(path: Path) -> Iterator[Record]:
    with path.open("rb") as lines:
        for line in lines:
            try:
                event = json.loads(line)
            except ValueError:
                continue  # It was cut off, and so never acknowledged.
            if event.pop("format") > FORMAT:
                raise BadInput(f"{path} was written by a newer lakegraph. Upgrade this one.")
            yield event
