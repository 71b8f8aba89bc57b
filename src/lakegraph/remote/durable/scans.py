"""Scan records, copied to a Unity Catalog volume.

Files are stored under their digests and named by an index that is written last, so a copy that breaks off
leaves the one before it whole.
"""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TYPE_CHECKING

from lakegraph.model.errors import CannotSave
from lakegraph.remote.durable.home import StateWorkspace
from lakegraph.sources.failure import Missing
from lakegraph.store.workspaces import WorkspaceStore

if TYPE_CHECKING:
    from lakegraph.sources.databricks.client.connection import Client

FORMAT = 1
# All that is ever copied, either way. Stored tokens lie outside of it.
_COPIED = re.compile(r"workspaces/w[\w%.~-]+/(current\.json|scans/\d[\w-]*/\w[^/\\\0]*)")
_DIGEST = re.compile(r"[0-9a-f]{64}")
_AT_ONCE = 8


class ScanVolume:
    def __init__(self, home: StateWorkspace, volume: str, data_dir: Path) -> None:
        self._home, self._data_dir = home, data_dir
        self._root = f"{volume.rstrip('/')}/lakegraph-scans"
        self._index: dict[str, str] = {}
        # In the volume, and named by nothing. They may hold what was purged, so they are tried until gone.
        self._leftovers: set[str] = set()

    def restore(self) -> None:
        """A workspace that has scans on this disk keeps those."""
        self._index = self._parsed(self._home.use(f"read {self._root}", self._read_index))
        lacking = [
            name
            for name in self._index
            if not self._data_dir.joinpath(*name.split("/")[:2], "current.json").exists()
        ]
        _each(self._download, (name for name in lacking if "/scans/" in name))
        _each(self._download, (name for name in lacking if "/scans/" not in name))

    def save(self) -> None:
        """Only after `restore`."""
        index = self._on_disk()
        if index and index != self._index:
            self._replace_with(index)
        _each(self._delete, list(self._leftovers))

    def _replace_with(self, index: dict[str, str]) -> None:
        kept = set(self._index.values())
        _each(
            lambda name: self._upload(name, index[name]),
            {digest: name for name, digest in index.items() if digest not in kept}.values(),
        )
        self._put("index.json", json.dumps({"format": FORMAT, "files": index}).encode())
        self._index = index
        self._leftovers = (self._leftovers | kept) - set(index.values())

    def _on_disk(self) -> dict[str, str]:
        index = {}
        for pointer in self._data_dir.glob("workspaces/*/current.json"):
            store, digest = WorkspaceStore(pointer.parent), sha256(pointer.read_bytes()).hexdigest()
            current = store.current()
            # It comes first, so that its upload notices a scan that finished meanwhile.
            index[pointer.relative_to(self._data_dir).as_posix()] = digest
            for path in sorted(store.scans_dir.glob("*/*")):
                name = path.relative_to(self._data_dir).as_posix()
                is_finished = current and path.parent.name <= current.scan_id
                if is_finished and _COPIED.fullmatch(name) and path.suffix != ".draft":
                    index[name] = _digest(path, path.stat().st_mtime_ns)
        return index

    def _read_index(self, client: "Client") -> bytes | None:

        # This fails on a volume that is not there, which would otherwise pass for an empty one.
        client.rest.make_directory(self._root)
        with suppress(Missing):
            return client.rest.download(f"{self._root}/index.json")
        return None

    def _parsed(self, content: bytes | None) -> dict[str, str]:
        if content is None:
            return {}
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            index = json.loads(content)
            if index["format"] > FORMAT:
                raise CannotSave(f"{self._root} was written by a newer lakegraph. Upgrade this one.")
            files: dict[str, str] = index["files"]
            if all(_COPIED.fullmatch(name) and _DIGEST.fullmatch(digest) for name, digest in files.items()):
                return files
        raise self._damaged("index.json")

    def _download(self, name: str) -> None:
        source = f"{self._root}/{self._index[name]}"
        content = self._home.use(f"read {source}", lambda client: client.rest.download(source))
        if sha256(content).hexdigest() != self._index[name]:
            raise self._damaged(self._index[name])
        self._data_dir.joinpath(*name.split("/")[:2]).mkdir(mode=0o700, parents=True, exist_ok=True)
        (path := self._data_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (draft := path.with_name(f"{path.name}.draft")).write_bytes(content)
        draft.replace(path)

    def _upload(self, name: str, digest: str) -> None:
        if sha256(content := (self._data_dir / name).read_bytes()).hexdigest() != digest:
            raise CannotSave(f"{name} changed while it was being copied.")
        self._put(digest, content)

    def _put(self, name: str, content: bytes) -> None:
        path = f"{self._root}/{name}"
        self._home.use(f"write to {self._root}", lambda client: client.rest.upload(path, content))

    def _delete(self, digest: str) -> None:

        def delete(client: "Client") -> None:
            with suppress(Missing):
                client.rest.delete_file(f"{self._root}/{digest}")

        self._home.use(f"delete an old file in {self._root}", delete)
        self._leftovers.discard(digest)

    def _damaged(self, name: str) -> CannotSave:
        return CannotSave(f"{self._root}/{name} is damaged. Delete {self._root} to start without old scans.")


@lru_cache(maxsize=1 << 14)
def _digest(path: Path, _written_at: int) -> str:
    return sha256(path.read_bytes()).hexdigest()


def _each(action: Callable[[str], None], names: Iterable[str]) -> None:
    # Unlike an executor's, these threads do not hold up the server's exit.
    with ThreadPool(_AT_ONCE) as pool:
        list(pool.imap_unordered(action, names))
