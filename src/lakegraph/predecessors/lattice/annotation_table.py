"""Lattice's annotation table, which is read once and never written."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from lakegraph.curation.annotations import KIND, clean_tag
from lakegraph.curation.subjects import Subject
from lakegraph.model.errors import BadInput
from lakegraph.model.names import quoted
from lakegraph.remote.durable.home import StateWorkspace
from lakegraph.server.state.durable.state import state_table, user_state
from lakegraph.settings import Settings
from lakegraph.sources.failure import Failure
from lakegraph.store.user_state import Entry
from lakegraph.store.workspaces import WorkspaceStore

log = logging.getLogger(__name__)
_IMPORTED, _AUTHOR = "imported", "Lattice"


def import_annotations(home: StateWorkspace, settings: Settings) -> None:
    try:
        if state_table(settings) or settings.annotations_catalog or settings.annotations_schema:
            _import_once(home, settings)
    except Exception as error:  # Whatever that table holds, the server must start.
        log.warning("Lattice's annotations were not read; the next start tries again. %s", error)


def _import_once(home: StateWorkspace, settings: Settings) -> None:
    """That it was done is saved in the same edit, so what is deleted here later stays deleted."""
    parts = (settings.annotations_catalog or "lattice", settings.annotations_schema or "metadata")
    name = ".".join((*parts, "annotations")).lower()
    workspace_id = home.use("sign in", lambda client: client.workspace_id)
    state = user_state(settings, WorkspaceStore.of(settings.data_dir, workspace_id))
    if state.get(_IMPORTED, name):
        return
    is_named = bool(settings.annotations_catalog or settings.annotations_schema)
    rows = home.use(
        f"read {name}", lambda client: _rows(client.warehouse.rows, quoted(*parts, "annotations"), is_named)
    )
    if rows is None:
        return
    entries = [_entry(row) for row in sorted(rows, key=lambda row: row["updated"] or 0) if row["fqn"]]
    with state.editing(_AUTHOR) as edit:
        edit.apply(entries)
        edit.put(_IMPORTED, name, {"rows": len(rows)})
    log.info("Read %d annotations from %s.", len(rows), name)


def _rows(
    rows: Callable[[str], Iterable[dict[str, Any]]], table: str, must_exist: bool
) -> list[dict[str, Any]] | None:

    times = "unix_millis(created_at) AS created, unix_millis(updated_at) AS updated"
    try:
        return list(rows(f"SELECT fqn, tags, note, {times} FROM {table}"))
    except Failure as failure:
        if must_exist or failure.state != "unavailable":
            raise
        return None


def _entry(row: dict[str, Any]) -> Entry:
    tags, lines = [], [(row["note"] or "").strip()]
    for typed in filter(None, row["tags"] or ()):
        lines.append(f"Tagged {typed}")  # One that is no tag here is kept in the note.
        with suppress(BadInput):
            tags.append(clean_tag(typed))
            lines.pop()
    note = "\n".join(filter(None, lines))
    body = {"subject": Subject(name=row["fqn"]), "tags": tags, "note": note, "created": _time(row["created"])}
    return Entry(KIND, f"lattice:{row['fqn']}", body if tags or note else {}, _AUTHOR, _time(row["updated"]))


def _time(milliseconds: int | None) -> str:
    moment = datetime.fromtimestamp((milliseconds or 0) / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
