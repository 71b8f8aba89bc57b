"""Errors that are shown to the user as one message, each with the exit status of the contract."""


class LakegraphError(Exception):
    """The message names the cause and the fix."""

    exit_status = 2

    def __reduce__(self) -> tuple[object, ...]:
        """So that it comes back from a worker as it was, whatever its class's `__init__` takes."""
        return _rebuilt, (type(self), self.args), vars(self)


def _rebuilt(kind: type[LakegraphError], args: tuple[object, ...]) -> LakegraphError:
    return kind.__new__(kind, *args)


class BadInput(LakegraphError):
    """Something the user typed, set or saved is wrong."""


class UnknownName(BadInput):
    """The user named a thing that does not exist."""


class NoSnapshot(BadInput):
    """There is no graph to answer from."""


class WorkspaceUnreadable(LakegraphError):
    """The workspace could not be reached, or refused the credentials."""

    exit_status = 3


class CannotSave(BadInput):
    """What people type cannot be stored or read back. Nothing was changed."""


class Conflict(BadInput):
    """The request does not fit the state that things are in now."""


class TooSoon(LakegraphError):
    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


class Busy(TooSoon):
    """There is no room for the request, through no fault of its own."""


class Stopped(LakegraphError):
    def __init__(self) -> None:
        super().__init__("The work was stopped, as lakegraph is shutting down or the client has left.")
