"""Asking for one object that any of several APIs may hold."""

from collections.abc import Iterable

from lakegraph.sources.databricks.client.failures import Invalid
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.failure import Failure, Missing


def get_from_any(reading: WorkspaceReading, paths: Iterable[str]) -> Json:
    """Raises `Missing` only if each API that the workspace has says that the object is none of its own."""
    failures = []
    for path in paths:
        try:
            return reading.rest.get(path)
        except Failure as failure:
            failures.append(
                Missing("unavailable", failure.reason) if isinstance(failure, Invalid) else failure
            )
    raise min(
        failures, key=lambda failure: (failure.state == "unavailable", not isinstance(failure, Missing))
    )
