"""A spreadsheet as data. What is unknown is None."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

_NOT_IN_TITLES = re.compile(r"[\x00-\x1f\[\]:*?/\\']|[^\x00-\uffff]")


class Heading(NamedTuple):
    """A `time` is given in ISO 8601. Text stays text under any heading."""

    title: str
    kind: Literal["text", "prose", "count", "bytes", "number", "score", "time"] = "text"


@dataclass(frozen=True)
class Sheet:
    title: str
    headings: Sequence[Heading]
    rows: Iterable[Sequence[str | float | bool | None]]


def titles_for(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Excel wants a title to be short, plain and unlike any other in either letter case."""
    titles, used = [], {"history", *(title.casefold() for title in taken)}
    for number, name in enumerate(names, 1):
        title = _NOT_IN_TITLES.sub("_", name)[:25]
        while not title.strip() or title.casefold() in used:
            title, number = f"{title[:25]} {number}", number + 1
        used.add(title.casefold())
        titles.append(title)
    return titles
