"""Failures that a test can switch on, for the calls that match."""

import threading
from dataclasses import dataclass

from lakegraph.simulator.wire import Hangup, HttpError, SqlError, table_not_found

_ERROR_CODES = {
    400: "BAD_REQUEST",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "ENDPOINT_NOT_FOUND",
    429: "REQUEST_LIMIT_EXCEEDED",
    503: "TEMPORARILY_UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


@dataclass
class Fault:
    kind: str
    match: str
    times: int | None
    after: int
    amount: float = 0
    matched: int = 0
    fired: int = 0


class Faults:
    """Each fault applies where `match` is part of the decoded path and query, or of the SQL text.

    Letter case and backticks are ignored. `after` lets that many matching calls through first, and
    `times` ends the fault after that many. The returned `Fault` counts how often it `fired`.
    """

    def __init__(self) -> None:
        self.has_old_system_tables = False
        self.refuses_query_tags = False
        self.most_days: dict[str, int] = {}
        self.has_hive_metastore = True
        self.read_metadata_shows_grants = True
        """Whether REST shows others' grants to a holder of READ METADATA, which is not known."""
        self._faults: list[Fault] = []
        self._lock = threading.Lock()

    def deny(self, match: str, times: int | None = None, after: int = 0) -> Fault:
        return self._add("refuse", match, times, after, 403)

    def missing(self, match: str, times: int | None = None, after: int = 0) -> Fault:
        """An endpoint that the workspace lacks, or a system table that is not enabled."""
        return self._add("refuse", match, times, after, 404)

    def throttle(self, match: str, status: int = 429, times: int | None = None, after: int = 0) -> Fault:
        return self._add("refuse", match, times, after, status)

    def fail(self, match: str, status: int = 500, times: int | None = None, after: int = 0) -> Fault:
        return self._add("refuse", match, times, after, status)

    def stall(self, match: str, seconds: float, times: int | None = None, after: int = 0) -> Fault:
        """Hold back the HTTP reply, or keep a statement running (and open to cancelling)."""
        return self._add("stall", match, times, after, seconds)

    def drop(self, match: str, times: int | None = None, after: int = 0) -> Fault:
        return self._add("drop", match, times, after)

    def lose_reply(self, match: str, times: int | None = None, after: int = 0) -> Fault:
        """Run a statement, and then close the connection without a reply."""
        return self._add("lose_reply", match, times, after)

    def repeat_token(self, match: str, times: int | None = None, after: int = 0) -> Fault:
        """Answer a page with the token that asked for it, so that the listing never ends."""
        return self._add("repeat_token", match, times, after)

    def cut_result(self, match: str, times: int | None = None, after: int = 0) -> Fault:
        """Deliver the first chunk of a SQL result, and fail the fetch of the rest."""
        return self._add("cut_result", match, times, after)

    def lose_rows(self, match: str, keep: int = 0, times: int | None = None, after: int = 0) -> Fault:
        """Deliver only the first `keep` rows of a SQL result, as if they were all."""
        return self._add("lose_rows", match, times, after, keep)

    def refuse_query_tags(self) -> None:
        """Fail each statement that carries any."""
        self.refuses_query_tags = True

    def limit_days(self, days: int, match: str = "") -> None:
        """Refuse a statement that reads a longer span of rows from a system table whose name matches."""
        self.most_days[match] = days

    def old_system_tables(self) -> None:
        """Serve lineage and query history without the columns that were added to them later."""
        self.has_old_system_tables = True

    def clear(self) -> None:
        with self._lock:
            self._faults.clear()
            self.most_days = {}
            self.has_old_system_tables = self.refuses_query_tags = False
            self.has_hive_metastore = self.read_metadata_shows_grants = True

    def due(self, text: str) -> dict[str, Fault]:
        """Count one call, and return by kind the faults that it suffers."""
        due: dict[str, Fault] = {}
        with self._lock:
            plain = _plain(text) if self._faults else ""
            for fault in self._faults:
                if fault.match not in plain:
                    continue
                fault.matched += 1
                is_spent = fault.times is not None and fault.fired >= fault.times
                if fault.matched > fault.after and not is_spent and fault.kind not in due:
                    fault.fired += 1
                    due[fault.kind] = fault
        return due

    def _add(self, kind: str, match: str, times: int | None, after: int, amount: float = 0) -> Fault:
        fault = Fault(kind, _plain(match), times, after, amount)
        with self._lock:
            self._faults.append(fault)
        return fault


def _plain(text: str) -> str:
    return text.lower().replace("`", "")


def raise_http_failure(due: dict[str, Fault]) -> None:
    if "drop" in due:
        raise Hangup
    if fault := due.get("refuse"):
        status = int(fault.amount)
        messages = {
            403: "User does not have permission to access this resource.",
            404: "No API found for this request.",
            429: "Too many requests. Please wait a moment and try again.",
        }
        message = messages.get(status, "The service failed to handle the request.")
        raise HttpError(status, _ERROR_CODES.get(status, "INTERNAL_ERROR"), message)


def sql_failure(due: dict[str, Fault]) -> SqlError | None:
    """The failures that a warehouse reports in the statement's state; the others happen in HTTP."""
    fault = due.get("refuse")
    if fault and fault.amount == 403:
        message = f"Insufficient privileges:\nUser does not have SELECT on Table '{fault.match}'."
        return SqlError("INSUFFICIENT_PERMISSIONS", message, "42501")
    if fault and fault.amount == 404:
        return table_not_found(fault.match)
    if fault and fault.amount == 500:
        return SqlError("INTERNAL_ERROR", "The query failed with an internal error.", "XX000")
    raise_http_failure(due)
    return None
