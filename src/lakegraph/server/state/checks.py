"""Trying each source of the active workspace in the background, as `doctor` does."""

import threading
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from lakegraph.model.errors import LakegraphError
from lakegraph.server.state.jobs import ScanOrder
from lakegraph.store.manifest import State, scope_text


@dataclass(frozen=True)
class Check:
    source: str
    scope: str
    state: State
    reason: str | None
    grant: str | None


@dataclass(frozen=True)
class Checks:
    running: bool = False
    checked_at: datetime | None = None
    user: str | None = None
    warehouse_id: str | None = None
    # Why nothing could be tried.
    error: str | None = None
    checks: list[Check] = field(default_factory=list)


class Checker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_workspace: dict[str, Checks] = {}
        self._newest: dict[str, ScanOrder] = {}

    def latest(self, workspace: str) -> Checks:
        return self._by_workspace.get(workspace, Checks())

    def forget(self, workspace: str) -> None:
        with self._lock:
            self._by_workspace.pop(workspace, None)
            self._newest.pop(workspace, None)

    def start(self, workspace: str, order: ScanOrder) -> Checks:
        with self._lock:
            if not self.latest(workspace).running:
                self._by_workspace[workspace] = replace(self.latest(workspace), running=True)
                self._newest[workspace] = order
                threading.Thread(target=self._run, args=[workspace, order], daemon=True).start()
            return self.latest(workspace)

    def _run(self, workspace: str, order: ScanOrder) -> None:
        from lakegraph.scan.run import Progress, probe

        try:
            identity, coverage = probe(
                order.credentials, order.settings, order.scope, Progress(), scope_options=order.scope_options
            )
            checks = [Check(c.source, scope_text(c.scope), c.state, c.reason, c.grant) for c in coverage]
            found = Checks(user=identity.user, checks=checks)
        except Exception as error:
            is_ours = isinstance(error, LakegraphError)
            found = Checks(error=str(error) if is_ours else f"The checks failed with {type(error).__name__}.")
        with self._lock:
            if self._newest.get(workspace) is order:
                warehouse_id = order.credentials.get("warehouse_id")
                self._by_workspace[workspace] = replace(
                    found, checked_at=datetime.now(UTC), warehouse_id=warehouse_id
                )
