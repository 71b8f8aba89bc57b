"""What went wrong with one read, in the words of coverage."""

from typing import Literal

FailureState = Literal["denied", "unavailable", "failed", "skipped"]

# What a reply or a record of an unexpected shape raises in code that reads it.
ODD_REPLY = (AttributeError, IndexError, KeyError, TypeError, ValueError)


class Failure(Exception):
    """A read that did not succeed. The reason is safe to store and to show.

    `unavailable` says that there is no such system here, so that nothing in it can need a table.
    """

    def __init__(self, state: FailureState, reason: str, *, grant: str | None = None) -> None:
        super().__init__(reason)
        self.state: FailureState = state
        self.reason = reason
        self.grant = grant


class Missing(Failure):
    """The API is there, and the object that was asked for is not."""


class Refused(Failure):
    """The credentials were not accepted."""
