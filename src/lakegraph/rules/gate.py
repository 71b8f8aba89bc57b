"""Whether a report lets a build through. The exit status and every form of the report read this."""

from dataclasses import dataclass, field
from typing import Literal, Self

from lakegraph.model.results import Result
from lakegraph.rules.report import SEVERITIES, Finding, NotEvaluated, Report, RuleOutcome, gravity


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


@dataclass(frozen=True, repr=False)
class Validation(Result):
    """`conforms` is as SHACL has it: no finding, waived or not. Whether all was judged is `complete`."""

    main_list = "findings"

    conforms: bool
    complete: bool
    findings: list[Finding]
    not_evaluated: list[NotEvaluated]
    rules: list[RuleOutcome]
    gate: Gate | None
    warnings: list[str] = field(compare=False)
    report: Report = field(compare=False)

    @classmethod
    def of(cls, report: Report, warnings: list[str], fail_on: str | None, *, strict: bool) -> Self:
        lists = report.findings, report.not_evaluated, report.rules
        gate = gate_of(report, fail_on, strict=strict)
        return cls(report.conforms, not report.not_evaluated, *lists, gate, warnings, report)

    def caveats(self) -> list[str]:
        return [*self.warnings, *["Not all could be judged. See `not_evaluated`."] * (not self.complete)]

    def _shown(self) -> dict[str, object]:
        return super()._shown() | {"warnings": self.warnings}
