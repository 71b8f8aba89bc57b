"""Values as Databricks spells them on the wire, and its two kinds of error."""

import hashlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any

Json = dict[str, Any]

SECRET_MARKER = "SIMULATED-SECRET"
"""Stands wherever the real service may return a secret, so that a test can search for leaks."""


class HttpError(Exception):
    """A REST failure, with the status and error code of the real service."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.body: Json = {"error_code": code, "message": message}


class SqlError(Exception):
    """A failed statement. Clients find the error class and SQLSTATE only in its text."""

    def __init__(self, error_class: str, message: str, state: str) -> None:
        super().__init__(f"[{error_class}] {message} SQLSTATE: {state}")
        self.state = state


class Hangup(Exception):
    """Close the connection without a reply."""


def table_not_found(name: str) -> SqlError:
    return SqlError("TABLE_OR_VIEW_NOT_FOUND", f"The table or view {name} cannot be found.", "42P01")


def millis(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)


def iso(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%S.000Z")


def stable_uuid(text: str) -> str:
    digits = hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def quoted(fqn: str) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in fqn.split("."))


def overlay(defaults: Json, fields: Mapping[str, Any]) -> Json:
    """The service leaves unset fields out, so None removes a field."""
    return {key: value for key, value in {**defaults, **fields}.items() if value is not None}


def without(item: Json, *keys: str) -> Json:
    return {key: value for key, value in item.items() if key not in keys}


def only(item: Json, *keys: str) -> Json:
    return {key: item[key] for key in keys if key in item}
