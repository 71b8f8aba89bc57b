"""Small files beside a scan's manifest. The scan is whole without them."""

import logging
import threading
import uuid
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from lakegraph.store.files import Damaged, read_versioned, write_versioned
from lakegraph.store.workspaces import WorkspaceStore

log = logging.getLogger(__name__)
# A process has one draft of each file.
_WRITING = threading.Lock()


class JobNote(BaseModel):
    """Who asked a server for the scan, and under which UUID."""

    id: str
    started_by: str | None = None
    request: dict[str, Any] | None = None


def job_note(store: WorkspaceStore, scan_id: str) -> JobNote:
    with suppress(ValidationError):
        return JobNote.model_validate(read_note(store, scan_id, "job"))
    return JobNote(id=derived_uuid(store, scan_id))


def derived_uuid(store: WorkspaceStore, scan_id: str) -> str:
    """For a scan that no server started."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"urn:lakegraph:scan:{store.directory.name}:{scan_id}"))


def read_note(store: WorkspaceStore, scan_id: str, name: str) -> dict[str, Any] | None:
    with suppress(Damaged):
        return read_versioned(store.note_path(scan_id, name))
    return None


def write_note(store: WorkspaceStore, scan_id: str, name: str, content: dict[str, Any]) -> None:
    try:
        with _WRITING:
            write_versioned(store.note_path(scan_id, name), content)
    except OSError as error:
        log.warning("The %s note of scan %s was not saved: %s", name, scan_id, error)
