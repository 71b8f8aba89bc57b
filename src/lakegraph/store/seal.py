"""Telling whether a graph's files are as they were written.

Oxigraph opens a store with a shortened MANIFEST as the smaller store that it once was, and finds an
overwritten block only when a query meets it.
"""

import zlib
from functools import lru_cache
from pathlib import Path

from lakegraph.store.files import Damaged, read_versioned, write_versioned

_SEALED = ("*.sst", "MANIFEST-*", "CURRENT")
_CHUNK_BYTES = 2**20


def seal(graph_dir: Path, original: Path | None = None) -> None:
    """For a store that is closed. A clone links most files of its original, which are not read again."""
    known = _read(_seal_of(original)) if original and _seal_of(original).exists() else {}
    files = {}
    for path in (path for pattern in _SEALED for path in graph_dir.glob(pattern)):
        stamp, before = _stamp(path), known.get(path.name, [])
        files[path.name] = before if before[:2] == [*stamp] else [*stamp, _checksum(path, stamp)]
    write_versioned(_seal_of(graph_dir), {"files": files})


def is_damaged(graph_dir: Path) -> bool:
    """Cheap enough for each request: a file is read only if its time has changed."""
    if not _seal_of(graph_dir).exists():
        return False
    try:
        for name, (size, written_at, checksum) in _read(_seal_of(graph_dir)).items():
            stamp = _stamp(path := graph_dir / name)
            if stamp[0] != size or (stamp[1] != written_at and _checksum(path, stamp) != checksum):
                return True
    except (OSError, Damaged, KeyError, ValueError):
        return True
    return False


def _seal_of(graph_dir: Path) -> Path:
    return graph_dir.with_name("seal.json")


def _read(path: Path) -> dict[str, list[int]]:
    return dict(read_versioned(path)["files"])


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@lru_cache(maxsize=4096)
def _checksum(path: Path, _stamp: tuple[int, int]) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
