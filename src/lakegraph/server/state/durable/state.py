"""User state that is about to be changed. With a state schema, each edit reaches a Delta table first."""

import sqlite3
from contextlib import closing
from functools import cache, partial

from lakegraph.remote.durable.home import StateWorkspace
from lakegraph.remote.durable.table import Entries, StateTable
from lakegraph.settings import Settings
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore

# Says that this disk has what the table has. It is the one kind that is not mirrored.
_RESTORED = "restored"


def user_state(settings: Settings, workspace: WorkspaceStore) -> UserState:
    if workspace.members() or not (table := state_table(settings)):
        return UserState(workspace)
    name = workspace.directory.name
    if not UserState(workspace).get(_RESTORED, table.name):
        restore(table, workspace, table.read().get(name, {}))
    return UserState(workspace, partial(table.append, name))


def state_table(settings: Settings) -> StateTable | None:
    in_volume = ".".join((settings.state_volume or "").split("/")[2:4])
    if not (schema := settings.state_schema or in_volume):
        return None
    timeouts = settings.request_timeout, settings.retry_timeout, settings.source_deadline
    return _shared_table(str(settings.data_dir), schema, timeouts)


def restore(table: StateTable, workspace: WorkspaceStore, kept: Entries) -> None:
    """What only this disk has, as when the table is new, goes to the table."""
    with UserState(workspace).editing("lakegraph") as edit:
        kinds = _kinds(UserState(workspace)) - {_RESTORED}
        here = {entry[:2]: entry for kind in kinds for entry in edit.entries(kind)}
        newer = {
            place: entry
            for place, entry in here.items()
            if place not in kept or entry.updated_at > kept[place].updated_at
        }
        if newer:
            table.append(workspace.directory.name, list(newer.values()))
        edit.apply(entry for place, entry in kept.items() if place not in newer and entry != here.get(place))
        edit.put(_RESTORED, table.name, {"entries": len(kept)})


def _kinds(state: UserState) -> set[str]:
    with closing(sqlite3.connect(state.path)) as database:
        return {kind for (kind,) in database.execute("SELECT DISTINCT kind FROM entries")}


@cache
def _shared_table(_data_dir: str, schema: str, timeouts: tuple[int, int, float]) -> StateTable:
    """One for all requests, which keeps its session and the order of its edits."""
    names = ("request_timeout", "retry_timeout", "source_deadline")
    return StateTable(
        StateWorkspace(Settings().model_copy(update=dict(zip(names, timeouts, strict=True)))), schema
    )
