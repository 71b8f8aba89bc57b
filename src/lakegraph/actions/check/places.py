"""Where a change was proposed, and what could not be read there."""

from dataclasses import dataclass, field
from itertools import count

from lakegraph.model.errors import BadInput

_ORDER = count()


@dataclass(frozen=True)
class Place:
    """A statement, a dbt model or an option. `accepted` is the reason that a comment gives for a break."""

    file: str | None = None
    line: int | None = None
    accepted: str | None = None
    # Then the change is the writer's own.
    is_of_dbt: bool = False
    order: int = field(default_factory=_ORDER.__next__)


@dataclass(frozen=True)
class Unread:
    file: str | None
    line: int | None
    reason: str
    accepted: str | None


class CannotRead(BadInput):
    """The message gives names and keywords, and never a literal, which may be a secret."""
