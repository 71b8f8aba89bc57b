"""Answers that are worked out once for a snapshot, and kept in its folder as JSON."""

import gzip
import os
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from lakegraph.model.knowledge import PACKAGE_DIR, QUERIES_DIR
from lakegraph.store.snapshot import Snapshot

_T = TypeVar("_T")
_MOST_KEPT = 40
_ANSWERING = ("answers", "chargeback", "sparql")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class Kept(Generic[_T]):
    kind: type[_T]
    json: bytes

    def value(self) -> _T:
        answer: _T = _adapter(self.kind).validate_json(self.json)
        return answer


def kept(snapshot: Snapshot, kind: type[_T], inputs: object, work: Callable[[], _T]) -> Kept[_T]:
    """The `repr` of `inputs` must hold all that the answer depends on, apart from the graph."""
    name = blake2b(repr((_version(), kind.__name__, inputs)).encode(), digest_size=16).hexdigest()
    path = snapshot.directory / "answers" / f"{name}.json.gz"
    # gzip's checksum tells a damaged file.
    with suppress(OSError, EOFError, zlib.error):
        if json := gzip.decompress(path.read_bytes()):
            with suppress(OSError):
                os.utime(path)
            return Kept(kind, json)
    json = _adapter(kind).dump_json(work())
    # The folder may be read-only, and the disk full.
    with suppress(OSError):
        _write(path, json)
    return Kept(kind, json)


def _write(path: Path, json: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(uuid.uuid4().hex)
    try:
        draft.write_bytes(gzip.compress(json, 1))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    for unused in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
        unused.unlink()


@cache
def _version() -> str:
    code = (path for package in _ANSWERING for path in (PACKAGE_DIR / package).rglob("*.py"))
    parts = sorted(path.read_bytes() for path in (*code, *QUERIES_DIR.rglob("*.rq")))
    return blake2b(b"".join(parts), digest_size=8).hexdigest()
