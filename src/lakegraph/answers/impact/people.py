"""Who must hear of a change."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from lakegraph.answers.labels import Label


@dataclass(frozen=True)
class Person:
    """A person, group or service principal. `why` is "owns", "reads" or "owns and reads"."""

    name: str
    why: str
    assets: list[str]


def people_of(owned: Iterable[Label], reads: Iterable[tuple[str, Label]]) -> list[Person]:
    """Those with the most at stake come first."""
    stakes: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for label in owned:
        if label.owner:
            stakes[label.owner].add(("owns", label.ref))
    for login, label in reads:
        stakes[login].add(("reads", label.ref))
    people = (
        Person(name, " and ".join(sorted({why for why, _ in its})), sorted({ref for _, ref in its}))
        for name, its in stakes.items()
    )
    return sorted(people, key=lambda person: (-len(person.assets), person.name))
