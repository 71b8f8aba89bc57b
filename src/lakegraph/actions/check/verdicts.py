"""The answer of `check`."""

from dataclasses import dataclass, field
from typing import Literal

from lakegraph.actions.check.places import Place, Unread
from lakegraph.answers.basis import Basis, Gap
from lakegraph.answers.impact.impact import Affected, Impact, Reader
from lakegraph.answers.impact.people import Person
from lakegraph.answers.labels import Label
from lakegraph.curation.holds import Hold
from lakegraph.model.phrases import counted
from lakegraph.model.results import Result

MAX_AGE_DAYS = 7

CheckVerdict = Literal["breaks", "unknown", "no-use-observed", "safe"]
GRAVEST_FIRST: tuple[CheckVerdict, ...] = ("breaks", "unknown", "no-use-observed", "safe")


@dataclass(frozen=True)
class CheckedChange:
    """`to` is the new name or type, or the principal of a revoke. `accepted` is the reason in a comment."""

    kind: str
    target: str
    file: str | None
    line: int | None
    verdict: CheckVerdict
    reason: str
    to: str | None = None
    accepted: str | None = None
    settle: list[str] = field(default_factory=list)
    affected: list[Affected] = field(default_factory=list)
    readers: list[Reader] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)
    writers: list[Label] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)

    @property
    def blocks(self) -> bool:
        return self.verdict in ("breaks", "unknown") and not self.accepted

    def details(self) -> dict[str, list[str]]:
        """What people are shown of it, by title."""
        certain = (each for each in self.affected if each.certainty == "certain")
        lists = {
            "Held": list(map(str, self.holds)),
            "Affects": [f"{each.fqn or each.name} ({each.type})" for each in certain],
            "Read by": list(dict.fromkeys(each.name for each in self.readers)),
            "Written by": [each.name for each in self.writers],
            "To settle it": self.settle,
        }
        return {title: names for title, names in lists.items() if names}


Judged = tuple[Place, CheckedChange]


def judged(
    place: Place,
    kind: str,
    target: object,
    verdict: CheckVerdict,
    reason: str,
    *,
    to: str | None = None,
    step: str | None = None,
    impact: Impact | None = None,
) -> Judged:
    """With `impact`, the change concerns all that it lists."""
    lists = ("settle", "affected", "readers", "people", "writers", "holds")
    found = {name: getattr(impact, name) for name in lists} if impact else {}
    found |= {"settle": [step]} if step else {}
    change = CheckedChange(
        kind, str(target), place.file, place.line, verdict, reason, to, place.accepted, **found
    )
    return place, change


@dataclass(frozen=True, repr=False)
class ChangeCheck(Result):
    """`verdict` is the gravest of all, accepted or not. `passed` says whether the changes may go ahead."""

    main_list = "changes"

    verdict: CheckVerdict
    passed: bool
    reason: str
    changes: list[CheckedChange]
    unread: list[Unread]
    gaps: list[Gap]
    notes: list[str]
    basis: Basis

    @property
    def exit_status(self) -> int:
        breaks = any(each.blocks and each.verdict == "breaks" for each in self.changes)
        return 0 if self.passed else 1 if breaks else 4

    def caveats(self) -> list[str]:
        unread = f"{counted(len(self.unread), 'statement')} could not be read. See `unread`."
        return super().caveats() + [unread] * bool(self.unread)
