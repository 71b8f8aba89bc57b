"""A team's policy: thresholds, switches, own shapes and queries, waivers, and what it knows of use."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

from lakegraph.chargeback.policy import CostPolicy


class Threshold(NamedTuple):
    name: str
    value: int | float
    where: str


class Switch(NamedTuple):
    rule: str
    is_on: bool
    where: str


class Waiver(NamedTuple):
    rule: str
    asset: str
    reason: str
    expires: date
    # Whether `*` in the asset stands for any text. A typed waiver names one asset, whatever its name holds.
    is_pattern: bool
    where: str


class Subscription(NamedTuple):
    # The environment variable that holds the address. The policy's text is stored with each scan.
    url_env: str
    events: frozenset[str]
    # In lower case. Without any, it is for all assets.
    owners: frozenset[str]


def _today() -> date:
    return datetime.now(UTC).date()


@dataclass(frozen=True)
class Policy:
    """`Policy()` is the shipped rules as they are. Each entry's `where` is its file and line."""

    path: Path | None = None
    text: str = ""
    thresholds: tuple[Threshold, ...] = ()
    switches: tuple[Switch, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    shapes: tuple[Path, ...] = ()
    # Of what the shape files held when the policy was loaded.
    shapes_digest: str = ""
    rule_timeout: float = 120
    # The files of its named queries.
    queries: tuple[Path, ...] = ()
    # The storage locations whose files nothing reads directly.
    only_through_databricks: frozenset[str] = frozenset()
    subscriptions: tuple[Subscription, ...] = ()
    cost: CostPolicy = field(default_factory=CostPolicy)
    # What people said that the rules may read, as lines of N-Triples.
    statements: frozenset[str] = frozenset()
    today: date = field(default_factory=_today)

    def holds(self, waiver: Waiver) -> bool:
        return self.today <= waiver.expires

    def effect(self) -> str:
        """The same for two policies only if they give the same findings and teams, from whatever files."""
        entries = [*self.thresholds, *self.switches, *filter(self.holds, self.waivers)]
        said = sorted(self.statements | self.only_through_databricks)
        return repr(
            (
                [entry[:-1] for entry in entries],
                self.shapes_digest,
                float(self.rule_timeout),
                said,
                self.cost.teams,
            )
        )
