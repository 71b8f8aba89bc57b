"""Records: what a scan read, as compressed JSON Lines. They are the stored truth.

Each has a `key`, a list of strings that is unique within its source. A scope is a prefix of keys.
"""

import gzip
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lakegraph.store.files import Damaged

Record = dict[str, Any]
Key = tuple[str, ...]

encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def key_of(record: Record) -> Key:
    return tuple(record["key"])


def is_within(key: Key, scope: Key) -> bool:
    return key[: len(scope)] == scope


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as raw:
        with gzip.open(raw, "wt", compresslevel=3, encoding="ascii", newline="\n") as stream:
            stream.writelines(f"{line}\n" for line in lines)
        raw.flush()
        os.fsync(raw.fileno())


def read_records(path: Path) -> Iterator[Record]:
    try:
        with gzip.open(path, "rt", encoding="ascii") as stream:
            yield from map(json.loads, stream)
    except (FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        raise Damaged(f"The record file {path} is missing or damaged. Run `lakegraph scan` again.") from None
