"""A spreadsheet as data. What is unknown is None."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Heading(NamedTuple):
    """A `time` is given in ISO 8601. Text stays text under any heading."""

    title: str
    kind: Literal["text", "prose", "count", "bytes", "number", "score", "time"] = "text"


@dataclass(frozen=True)
class Sheet:
    title: str
    headings: Sequence[Heading]
    rows: Iterable[Sequence[str | float | bool | None]]
