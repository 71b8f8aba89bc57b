"""A server's OpenLineage events: stored as they come, and folded into the graph in the background."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

from lakegraph.scan.importing import store_for_imports
from lakegraph.scan.streaming import fold_inbox
from lakegraph.settings import Settings
from lakegraph.store.inbox import Inbox
from lakegraph.store.records import Record
from lakegraph.store.workspaces import WorkspaceStore

log = logging.getLogger(__name__)
_SECONDS_TO_GATHER = 1
_SECONDS_TO_RETRY = 15
_SECONDS_TO_FINISH = 8
# Each batch rebuilds the graph. Resting so many times as long leaves the server to its answers.
_REST = 5


class EventBatches:
    def __init__(self, settings: Settings, on_folded: Callable[[], None]) -> None:
        self._settings, self._on_folded = settings, on_folded
        self._due, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_folding, name="events", daemon=True)

    def add(self, store: WorkspaceStore, events: Sequence[Record]) -> None:
        if events:
            Inbox(store.directory).add(events)
            self._due.set()

    def start(self) -> None:
        """It begins with what an earlier server left."""
        if self._waiting():
            self._due.set()
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._due.set()
        if self._thread.is_alive():
            self._thread.join(_SECONDS_TO_FINISH)

    def _waiting(self) -> list[WorkspaceStore]:
        folders = sorted(self._settings.data_dir.glob("workspaces/*/"))
        return [WorkspaceStore(folder) for folder in folders if Inbox(folder).has_events()]

    def _keep_folding(self) -> None:
        is_last = False
        while not is_last:
            self._due.wait()
            is_last = self._stopping.wait(_SECONDS_TO_GATHER)
            self._due.clear()
            start = time.monotonic()
            is_done = all([self._fold(store) for store in self._waiting()])  # noqa: C419 - each is tried
            rest = _REST * (time.monotonic() - start)
            if self._stopping.wait(rest if is_done else max(rest, _SECONDS_TO_RETRY)) or not is_done:
                self._due.set()

    def _fold(self, store: WorkspaceStore) -> bool:
        try:
            # What came before the first scan belongs to the workspace that was scanned.
            target = store if store.pointer.exists() else store_for_imports(self._settings)
            fold_inbox(self._settings, target, Inbox(store.directory))
        except Exception as error:
            log.warning("OpenLineage events are stored, and wait to be added to the graph. %s", error)
            return False
        self._on_folded()
        return True
