"""User state that is about to be changed."""

from lakegraph.settings import Settings
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore


def user_state(settings: Settings, workspace: WorkspaceStore) -> UserState:
    return UserState(workspace)
