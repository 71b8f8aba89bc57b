"""The graph that a server answers from. An edit shows at once, and findings follow in the background."""

import os
import threading
from contextlib import suppress
from functools import lru_cache

from lakegraph.curation.view import View
from lakegraph.rules.judged import already_judged, judged
from lakegraph.rules.policy import Policy
from lakegraph.store.seal import is_damaged
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.user_state import UserState


class Graphs:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._view = lru_cache(maxsize=4)(_view)
        self._made: tuple[View, Snapshot] | None = None
        self._last_judged: View | None = None
        self._judge: threading.Thread | None = None
        self._failed: View | None = None

    def view(self, snapshot: Snapshot, policy: Policy) -> View:
        return self._view(snapshot, policy, UserState.beside(snapshot).revision())

    def graph(self, snapshot: Snapshot, policy: Policy) -> Snapshot:
        view = self.view(snapshot, policy)
        if (made := self._made) and made[0] is view and not is_damaged(made[1].graph_dir):
            with suppress(FileNotFoundError):
                os.utime(made[1].directory)  # Clones that were used lately are kept.
                return made[1]
        with self._lock:
            if view is self._failed or view.policy == policy or already_judged(snapshot, view.policy):
                graph = view.graph()
                self._made, self._last_judged = (view, graph), view
                return graph
            self._start_judging(view)
            last = self._last_judged
            is_usable = last and last.snapshot == snapshot and already_judged(snapshot, last.policy)
            return view.graph(last.policy if last and is_usable else policy)

    @property
    def is_judging(self) -> bool:
        return bool(self._judge and self._judge.is_alive())

    def wait(self, seconds: float) -> None:
        if judge := self._judge:
            judge.join(seconds)

    def _start_judging(self, view: View) -> None:
        def work() -> None:
            try:
                judged(view.snapshot, view.policy)
            except Exception:
                # The next request judges it again, and so gets the error instead of outdated findings.
                self._failed = view

        if not self.is_judging:
            self._judge = threading.Thread(target=work, name="judge", daemon=True)
            self._judge.start()


def _view(snapshot: Snapshot, policy: Policy, _revision: str) -> View:
    return View.of(snapshot, policy)
