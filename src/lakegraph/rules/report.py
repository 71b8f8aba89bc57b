"""What a validation found, and what it could not judge."""

from dataclasses import dataclass, field, fields
from typing import Literal, NamedTuple

from rdflib import Graph

from lakegraph.rules.checks import ShaclResult
from lakegraph.rules.facts import Term

# Gravest first. A severity of a user's own invention counts as a violation.
SEVERITIES = ("violation", "warning", "info")


def gravity(severity: str) -> int:
    return SEVERITIES.index(severity) if severity in SEVERITIES else 0


class WordedResult(NamedTuple):
    """A SHACL result with its values filled in. Each message comes with its language."""

    result: ShaclResult
    messages: list[tuple[str, str | None]]
    remedy: str | None

    @property
    def message(self) -> str | None:
        """The English or untagged one."""
        ranked = ((not (language or "en").startswith("en"), text) for text, language in self.messages)
        return min(ranked, default=(False, None))[1]


@dataclass(frozen=True, slots=True)
class Finding:
    """All that one rule has against one node on one path."""

    rule: str
    fqn: str | None
    severity: str
    message: str
    remedy: str | None
    name: str | None
    type: str | None
    focus: str
    path: str | None
    id: str
    waived: bool = False
    waiver_reason: str | None = None
    waiver_expires: str | None = None
    # Set if there is a baseline: unknown means that the baseline could not judge the node.
    baseline: Literal["new", "known", "unknown"] | None = None
    # The rule and those of its aliases that found it, for the scores.
    counts_for: tuple[str, ...] = field(default=(), compare=False, repr=False)
    results: list[WordedResult] = field(default_factory=list, compare=False, repr=False)

    @property
    def node(self) -> Term:
        return self.results[0].result.focus

    @property
    def asset(self) -> str:
        return self.fqn or self.name or self.focus

    @property
    def is_excused(self) -> bool:
        """Whether a gate lets it pass, however grave it is."""
        return self.waived or self.baseline in ("known", "unknown")

    def as_row(self) -> dict[str, object]:
        return {column: getattr(self, column) for column in FINDING_COLUMNS}


FINDING_COLUMNS = tuple(each.name for each in fields(Finding) if each.compare)


@dataclass(frozen=True)
class NotEvaluated:
    rule: str
    reason: str
    nodes: int


@dataclass(frozen=True)
class RuleOutcome:
    """Counts of nodes. Those waived are among those that failed, and those among the checked."""

    rule: str
    group: str
    severity: str
    enabled: bool
    checked: int
    failed: int
    waived: int
    not_evaluated: int
    description: str | None
    aliases: tuple[str, ...]


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    not_evaluated: list[NotEvaluated]
    rules: list[RuleOutcome]
    # For each rule and alias, the targets that it left unjudged.
    unjudged: dict[str, frozenset[Term]]
    # The paths of results are spelt out in it.
    shapes: Graph
    # For each rule, the gravity of the gravest finding that it could have.
    gravest: dict[str, int] = field(default_factory=dict)
    # The rules that came to a verdict on anything.
    ran: set[str] = field(default_factory=set)
    # How far each alias got. Their findings are among those of `rules`.
    aliases: list[RuleOutcome] = field(default_factory=list)
    # The assets that vanished in a mass, and whose loss nobody has accepted.
    unseen: int = 0

    @property
    def conforms(self) -> bool:
        """As SHACL has it: there is no finding, waived or not. It says nothing of `not_evaluated`."""
        return not self.findings

    def failing(self, threshold: str) -> list[Finding]:
        """The findings that fail a gate at this severity."""
        return [f for f in self.findings if gravity(f.severity) <= gravity(threshold) and not f.is_excused]
