"""The workspace that keeps the state: the environment's, whichever one is being looked at."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from lakegraph.model.errors import CannotSave, LakegraphError
from lakegraph.settings import Settings, load_settings
from lakegraph.sources.failure import Failure

if TYPE_CHECKING:
    from lakegraph.sources.databricks.client.connection import Client

T = TypeVar("T")


class StateWorkspace:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: Client | None = None
        self._lock = threading.Lock()

    def use(self, doing: str, action: Callable[["Client"], T]) -> T:
        """`action` must bear repeating: a session ends when its warehouse stops, which shows only in use."""

        try:
            try:
                return action(client := self._connected())
            except Failure:
                self._forget(client)
                return action(self._connected())
        except Failure as failure:
            fix = failure.grant or (
                "docs/reference/grants.md lists the grants." if failure.state == "denied" else ""
            )
            raise CannotSave(f"Could not {doing}: {failure.reason.rstrip('.')}. {fix}".strip()) from None
        except LakegraphError as error:
            raise CannotSave(f"Could not {doing}. {error}") from None

    def _connected(self) -> "Client":
        from lakegraph.sources.databricks.client.connection import connect
        from lakegraph.sources.databricks.client.credentials import configured_credentials

        with self._lock:
            if not self._client:
                self._client = connect(configured_credentials(load_settings().profile), self._settings)
            return self._client

    def _forget(self, client: "Client") -> None:
        with self._lock:
            if self._client is client:
                self._client = None
        client.warehouse.close()
