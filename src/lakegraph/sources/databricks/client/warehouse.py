"""SQL through the connector, on a bounded pool of sessions."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from databricks.sdk.core import Config

from lakegraph.settings import Settings
from lakegraph.sources.databricks.client.failures import sql_failure
from lakegraph.sources.databricks.client.rest import Counter, Json, Rest, segment
from lakegraph.sources.failure import Failure, Missing

# Query history keeps this tag, which is how lakegraph's own statements are told from real use.
STATEMENT_TAG = ("application", "lakegraph")
# Where a warehouse refuses tags, each statement starts with this comment instead.
STATEMENT_MARK = "/* lakegraph */"

_TAGS_REFUSED = "[CONFIG_NOT_AVAILABLE"
_ROWS_PER_FETCH = 50_000
_ROWS_AS_OBJECTS = 2_000  # A row takes many times the room in Python that it does in Arrow.
_SHORTEST_RETRY_WAIT = 5  # The connector's minimum. It waits this long whatever Retry-After says.
_MOST_ATTEMPTS = 60
_CLOSING_SECONDS = 3


class BusyTime:
    """For how long at least one statement was under way. A warehouse is billed by time, not by statement."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running, self._since, self._before = 0, 0.0, 0.0

    @property
    def seconds(self) -> float:
        with self._lock:
            return self._before + (time.monotonic() - self._since if self._running else 0)

    @contextmanager
    def running(self) -> Iterator[None]:
        self._change(+1)
        try:
            yield
        finally:
            self._change(-1)

    def _change(self, by: int) -> None:
        with self._lock:
            now = time.monotonic()
            self._before += now - self._since if self._running else 0
            self._running, self._since = self._running + by, now


class Warehouse:
    """Every method raises `Failure` and nothing else. Nothing connects until the first statement."""

    def __init__(
        self, config: Config, rest: Rest, user: str, settings: Settings, secrets: list[str], routing: str
    ) -> None:
        self.id: str | None = config.warehouse_id or None
        self.statements = Counter()
        self.busy = BusyTime()
        self._config, self._rest, self._settings, self._secrets = config, rest, settings, secrets
        self._grant = f"Give {user} CAN USE on the SQL warehouse {self.id}."
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self._lock = threading.Lock()
        self._sessions: list[Any] = []
        self._idle: list[Any] = []
        self._unreachable: Failure | None = None
        self._routing = routing
        self._is_awake = False
        self._takes_tags = True

    def rows(self, statement: str, parameters: Mapping[str, object] | None = None) -> Iterator[Json]:
        """All rows of the result. A result that breaks off raises, after the rows that came."""
        with self._executed(statement, parameters) as cursor:
            while (chunk := cursor.fetchmany_arrow(_ROWS_PER_FETCH)).num_rows:
                for batch in chunk.to_batches(_ROWS_AS_OBJECTS):
                    yield from batch.to_pylist()

    def run(self, statement: str, parameters: Mapping[str, object] | None = None) -> None:
        """For a statement whose result does not matter."""
        with self._executed(statement, parameters):
            pass

    def columns(self, statement: str, parameters: Mapping[str, object] | None = None) -> dict[str, str]:
        """The names and Arrow types of a result's columns."""
        return {field.name.lower(): str(field.type) for field in self.schema(statement, parameters)}

    def schema(self, statement: str, parameters: Mapping[str, object] | None = None) -> Any:
        """A result's Arrow schema."""
        with self._executed(statement, parameters) as cursor:
            return cursor.fetchall_arrow().schema

    def close(self) -> None:
        """End all sessions, which cancels what still runs in them, without waiting on a stalled warehouse."""
        sessions, self._sessions, self._idle, self._is_awake = self._sessions, [], [], False
        if sessions:
            self._unreachable = None  # It was reached, so whoever goes on after this may try again.
        closer = threading.Thread(target=self._close_sessions, args=[sessions], daemon=True)
        closer.start()
        closer.join(_CLOSING_SECONDS)

    def _close_sessions(self, sessions: list[Any]) -> None:
        for session in sessions:
            with suppress(Exception):
                session.close()

    @contextmanager
    def _executed(self, statement: str, parameters: Mapping[str, object] | None) -> Iterator[Any]:
        from databricks.sql.exc import ServerOperationError

        with self._slots:
            session = self._take_session()
            try:
                with self.busy.running(), session.cursor(arraysize=_ROWS_PER_FETCH) as cursor:
                    # Given even an empty dict, the connector rewrites %(x)s within names and literals.
                    self._execute(cursor, statement, dict(parameters) if parameters else None)
                    yield cursor
            except Exception as error:
                if isinstance(error, ServerOperationError):
                    self._give_back(session)
                else:
                    self._is_awake = False  # It may have stopped, and need time to start.
                raise sql_failure(error, self._secrets, self._grant) from None
            self._give_back(session)

    def _give_back(self, session: Any) -> None:
        if session in self._sessions:
            self._idle.append(session)

    def _execute(self, cursor: Any, statement: str, values: dict[str, object] | None) -> None:
        from databricks.sql.exc import Error

        if self._takes_tags:
            self.statements.add()
            try:
                cursor.execute(statement, values, query_tags=dict([STATEMENT_TAG]))
                return
            except Error as error:
                # This refusal comes before the statement runs, so even a write can be sent again.
                if _TAGS_REFUSED not in str(error):
                    raise
                self._takes_tags = False
        self.statements.add()
        cursor.execute(f"{STATEMENT_MARK} {statement}", values)

    def _take_session(self) -> Any:
        if not self.id:
            raise Failure("skipped", "no SQL warehouse is configured: set DATABRICKS_WAREHOUSE_ID")
        with self._lock:
            if self._idle:
                return self._idle.pop()
            if self._unreachable:
                raise self._unreachable
            if not self._is_awake:
                session = self._open_session(self.id, self._seconds_to_wait_for)
                self._is_awake = True
                return session
        # Once one is open, the others need not wait for each other.
        return self._open_session(self.id, lambda _: self._settings.retry_timeout)

    def _open_session(self, warehouse_id: str, patience: Callable[[str], float]) -> Any:
        try:
            self._sessions.append(session := self._connect(warehouse_id, patience(warehouse_id)))
        except Failure as failure:
            # Each later statement would spend the whole retry budget on learning the same.
            self._unreachable = failure
            raise
        return session

    def _connect(self, warehouse_id: str, wait_seconds: float) -> Any:
        from databricks import sql

        # On import, the connector sets this logger to format every request and reply.
        logging.getLogger("databricks.sql.unsafe").disabled = True
        host = urlsplit(self._config.host)
        path = f"/sql/1.0/warehouses/{segment(warehouse_id)}{self._routing}"
        try:
            return sql.connect(
                server_hostname=host.netloc,
                http_path=path,
                credentials_provider=lambda: self._config.authenticate,
                user_agent_entry="lakegraph",
                enable_telemetry=False,
                use_cloud_fetch=False,
                _connection_uri=f"{self._config.host}{path}",
                # Plain HTTP has no certificate, and loading the trusted ones takes 0.1 s a session.
                _tls_no_verify=host.scheme == "http",
                _socket_timeout=self._settings.request_timeout,
                _retry_delay_max=_SHORTEST_RETRY_WAIT,
                _retry_stop_after_attempts_duration=wait_seconds,
                _retry_stop_after_attempts_count=min(
                    _MOST_ATTEMPTS, 2 + int(wait_seconds / _SHORTEST_RETRY_WAIT)
                ),
            )
        except Exception as error:
            raise sql_failure(error, self._secrets, self._grant) from None

    def _seconds_to_wait_for(self, warehouse_id: str) -> float:
        """A warehouse that has to start answers 503 for minutes; a running one should not."""
        try:
            state = self._rest.get(f"/api/2.0/sql/warehouses/{segment(warehouse_id)}").get("state")
        except Missing:
            reason = f"there is no SQL warehouse {warehouse_id}: check DATABRICKS_WAREHOUSE_ID"
            raise Failure("unavailable", reason) from None
        except Failure:
            state = None
        must_start = state in ("STARTING", "STOPPED", "STOPPING")
        return self._settings.source_deadline if must_start else self._settings.retry_timeout
