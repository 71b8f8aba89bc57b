"""A server that answers from the graph in an external store, and has no scans of its own."""

import shutil
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from lakegraph.answers.scorecard.history import ScoreHistory
from lakegraph.curation.editing import Editor
from lakegraph.curation.view import View
from lakegraph.model.errors import NoSnapshot
from lakegraph.remote.store.endpoint import Endpoint, StoreFailed, shown
from lakegraph.remote.store.pointer import name_of, read_pointer
from lakegraph.remote.store.remote import RemoteSnapshot, connection_to
from lakegraph.server.state.jobs import ScanOrder
from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.sparql.external import NotServedHere
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.workspaces import WorkspaceStore

# These folders go with the server and hold no graph, so they need none of `store/cache`'s locks and drafts.
_CACHES_KEPT = 3


class PublishedService(Service):
    is_external = True

    def __init__(self, settings: Settings, options: Options, endpoint: Endpoint) -> None:
        # Whatever the machine's own data directory holds has nothing to do with the published graph.
        self._scratch = tempfile.TemporaryDirectory(prefix="lakegraph-", ignore_cleanup_errors=True)
        overrides = {"data_dir": Path(self._scratch.name), "profile": None, "writeback": False}
        overrides |= {"state_schema": None, "state_volume": None}
        super().__init__(settings.model_copy(update=overrides), options)
        self._endpoint = endpoint
        self._known: dict[str, RemoteSnapshot] = {}
        self._known_lock = threading.Lock()

    def close(self) -> None:
        super().close()
        self._scratch.cleanup()

    def snapshot(self, scan: str | None = None) -> Snapshot:
        if scan not in (None, "latest"):
            raise NotServedHere("it has no earlier scans")
        if not (pointer := read_pointer(connection_to(self._endpoint))):
            raise NoSnapshot(
                f"Nothing is published as <{name_of(self._endpoint)}> at {shown(self._endpoint.endpoint)}. "
                "Run `lakegraph publish`."
            )
        if pointer.is_outdated:
            raise StoreFailed(
                f"<{name_of(self._endpoint)}> is from an earlier lakegraph. Run `lakegraph publish` again."
            )
        with self._known_lock:
            if pointer.current not in self._known:
                self._known[pointer.current] = self._new_snapshot(pointer.current)
                while len(self._known) > _CACHES_KEPT:
                    shutil.rmtree(self._known.pop(next(iter(self._known))).directory, ignore_errors=True)
            return self._known[pointer.current]

    def _new_snapshot(self, graph: str) -> RemoteSnapshot:
        label = "".join(c if c.isalnum() else "-" for c in graph.removeprefix(name_of(self._endpoint)))
        # Only its end tells two publishes of one scan apart.
        directory = Path(self._scratch.name) / "published" / label.strip("-")[-100:]
        directory.mkdir(parents=True, exist_ok=True)
        return RemoteSnapshot(directory, self._endpoint, graph, self.settings().query_timeout)

    def history(self) -> ScoreHistory:
        return ScoreHistory(WorkspaceStore(Path(self._scratch.name) / "none"), [], self.snapshot)

    @property
    def wizard_completed(self) -> bool:
        return True

    def can_scan(self) -> bool:
        return False

    def profile_credentials(self) -> dict[str, str]:
        raise NotServedHere("it signs in to no workspace")

    def workspace(self) -> WorkspaceStore:
        raise NotServedHere("it keeps no scans and no edits")

    def view(self, scan: str | None = None) -> View:
        raise NotServedHere("it does not run the rules; the query findings has their results")

    def editor(self, author: str) -> Editor:
        raise NotServedHere("nothing can be edited here")

    def _order(
        self, scopes: Sequence[str] | None, exclude: Sequence[str] | None, changes: Mapping[str, object]
    ) -> ScanOrder:
        raise NotServedHere("it does not scan")
