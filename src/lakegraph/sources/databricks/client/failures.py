"""The errors of the SDK and the SQL connector, as failures."""

import re
from collections.abc import Iterable

import requests
from databricks.sdk.core import DatabricksError
from databricks.sdk.errors import BadRequest, NotFound, PermissionDenied, Unauthenticated
from databricks.sdk.errors import NotImplemented as NotImplementedByServer

from lakegraph.sources.failure import Failure, Missing, Refused

_LONGEST_REASON = 300
_ABSENT_FEATURE_CODES = {"ENDPOINT_NOT_FOUND", "FEATURE_DISABLED", "NOT_IMPLEMENTED"}
_SQL_DENIED = re.compile(r"INSUFFICIENT_PERMISSIONS|PERMISSION_DENIED|UNAUTHORIZED_ACCESS|SQLSTATE:? 42501")
_SQL_ABSENT = re.compile(r"(TABLE_OR_VIEW|SCHEMA|CATALOG)_NOT_FOUND|NO_SUCH_CATALOG|UC_NOT_ENABLED|KP001")


class Invalid(Failure):
    """The service does not take the request as it is."""


class TooMuchData(Invalid):
    """A system table refuses a statement that is not selective enough."""


class Throttled(Failure):
    """The service answered 429 or 503 until the retry budget was spent."""


def rest_failure(error: Exception, secrets: Iterable[str]) -> Failure:
    # A spent retry budget raises the built-in TimeoutError, with the real error as its cause.
    cause = error.__cause__ if isinstance(error, TimeoutError) and error.__cause__ else error
    reason = tidy(str(cause), secrets)
    if isinstance(cause, DatabricksError):
        if cause.error_code in _ABSENT_FEATURE_CODES or isinstance(cause, NotImplementedByServer):
            return Failure("unavailable", reason)
        if isinstance(cause, Unauthenticated):
            return Refused("failed", f"the credentials were refused: {reason}")
        if isinstance(cause, PermissionDenied):
            return Failure("denied", reason)
        if isinstance(cause, NotFound):
            return Missing("unavailable", reason)
        if isinstance(cause, BadRequest):
            return Invalid("failed", reason)
        if cause is not error:
            return Throttled("failed", f"still refused after retries: {reason}")
    elif isinstance(cause, requests.exceptions.SSLError):
        reason = f"the TLS handshake failed: {reason}"
    elif isinstance(cause, requests.Timeout):
        reason = "no answer came in time"
    elif isinstance(cause, requests.ConnectionError):
        reason = "the connection could not be made, or was dropped"
    elif isinstance(cause, requests.JSONDecodeError):
        reason = "the reply was not JSON"
    return Failure("failed", reason)


def sql_failure(error: Exception, secrets: Iterable[str], warehouse_grant: str) -> Failure:
    reason = tidy(str(error), secrets) or type(error).__name__
    match (getattr(error, "context", None) or {}).get("http-code"):
        case 401:
            return Refused("failed", "the warehouse refused the credentials")
        case 403:
            return Failure("denied", f"the warehouse refused access: {reason}", grant=warehouse_grant)
    # The connector gives the error class only in the text.
    if _SQL_DENIED.search(str(error)):
        return Failure("denied", reason)
    if _SQL_ABSENT.search(str(error)):
        return Failure("unavailable", reason)
    if "returned too much data" in str(error):
        return TooMuchData("failed", reason)
    # With an SQLSTATE, the warehouse has said that the statement failed. Without, it may have run.
    return (Invalid if "SQLSTATE" in str(error) else Failure)("failed", reason)


def tidy(message: str, secrets: Iterable[str]) -> str:
    """One short line, without the SDK's dump of its configuration or of the request."""
    for secret in secrets:
        message = message.replace(secret, "***")
    if "unable to parse response" in message:
        return "the reply did not come from a Databricks API"
    message = " ".join(re.split(r"\.? (?:Config|Env): ", message)[0].split())
    return message if len(message) <= _LONGEST_REASON else message[:_LONGEST_REASON] + "…"
