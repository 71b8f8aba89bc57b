"""Where edits are made: a workspace's user state, its current graph, and who is typing."""

import getpass
from contextlib import AbstractContextManager
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.store.user_state import Edit, UserState


@dataclass(frozen=True)
class Editor:
    state: UserState
    store: Store
    author: str

    def editing(self) -> AbstractContextManager[Edit]:
        return self.state.editing(self.author)


def local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run as a number that has no name.
        return "local"
