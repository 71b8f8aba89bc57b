"""Whether a report lets a build through. The exit status and every form of the report read this."""

from dataclasses import dataclass
from typing import Literal

from lakegraph.rules.report import SEVERITIES, Report, gravity


@dataclass(frozen=True)
class Gate:
    verdict: Literal["passed", "failed", "undecided"]
    fail_on: str | None
    strict: bool
    # The number of findings that fail it.
    failing: int
    # Of the rules that could fail it: those that judged nothing, and all that left something unjudged.
    not_run: tuple[str, ...]
    incomplete: tuple[str, ...]
    # It cannot pass while so many vanished assets are carried forward.
    unseen: int

    @property
    def blocking(self) -> tuple[str, ...]:
        """The rules that keep it from passing, whatever was found."""
        return self.incomplete if self.strict or self.unseen else self.not_run


def gate_of(report: Report, fail_on: str | None, *, strict: bool = False) -> Gate | None:
    """None if no gate was asked for."""
    if not fail_on and not strict:
        return None
    threshold = gravity(fail_on or SEVERITIES[-1])
    incomplete = {e.rule for e in report.not_evaluated if report.gravest[e.rule] <= threshold}
    not_run = incomplete - report.ran
    if not any(outcome.enabled for outcome in report.rules):
        incomplete = not_run = {outcome.rule for outcome in report.rules}
    failing = len(report.failing(fail_on)) if fail_on else 0
    is_undecided = not_run or (strict and incomplete) or report.unseen
    return Gate(
        "failed" if failing else "undecided" if is_undecided else "passed",
        fail_on,
        strict,
        failing,
        tuple(sorted(not_run)),
        tuple(sorted(incomplete)),
        report.unseen,
    )


def as_json(report: Report, gate: Gate | None) -> dict[str, object]:
    return report.as_json() | {"gate": gate and vars(gate)}
