"""What each team owes for a month. Its lines add up to its amount in `cost --by team`, to the cent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lakegraph.answers.cost.breakdown import Cost
from lakegraph.answers.cost.cents import apportion
from lakegraph.answers.cost.months import TeamLine
from lakegraph.exports.csv_rows import csv_lines
from lakegraph.exports.sheets import Heading, Sheet, titles_for
from lakegraph.model.errors import UnknownName
from lakegraph.model.phrases import listed

Cells = tuple[str | float | bool | None, ...]

_HEADINGS = (
    *map(
        Heading, ("Month", "State", "Team", "Resource", "Type", "Product", "Table", "Placed by", "Estimate")
    ),
    Heading("Amount", "number"),
    Heading("Currency"),
)
_OTHER_SHEETS = ("Teams", "About")


class Statements:
    """`bill` is the month's, by team. Usage without a price has a line with no amount."""

    def __init__(self, bill: Cost, lines: Sequence[TeamLine], team: str | None = None) -> None:
        assert bill.month
        self._bill, self._month = bill, bill.month
        self._parts: dict[str, dict[Cells, float]] = defaultdict(lambda: defaultdict(float))
        for line in lines:
            what = (line.resource_name, line.resource_type, line.product, line.asset, line.team_rule)
            key = (line.resource, line.cost is not None, *what, line.is_estimate)
            self._parts[line.team][key] += line.cost or 0.0
        self._totals: dict[str, float] = {row["name"]: row["amount"] for row in bill.groups or ()}
        self._teams = list(dict.fromkeys([*self._totals, *self._parts]))
        if team is not None:
            if not (asked := [each for each in self._teams if each.casefold() == team.strip().casefold()]):
                teams = listed(self._teams, 50)
                raise UnknownName(f"{self._month.month} has no team {team!r}. Its teams are {teams}.")
            self._teams = asked

    def csv(self) -> Iterator[str]:
        rows = (row for team in self._teams for row in self._rows(team))
        return csv_lines([[heading.title for heading in _HEADINGS], *rows])

    def sheets(self) -> Iterator[Sheet]:
        totals = [(team, self._totals.get(team), self._bill.currency) for team in self._teams]
        yield Sheet("Teams", (Heading("Team"), *_HEADINGS[-2:]), totals)
        for team, title in zip(self._teams, titles_for(self._teams, _OTHER_SHEETS), strict=True):
            yield Sheet(title, _HEADINGS, self._rows(team))
        yield Sheet("About", (Heading("Item"), Heading("Value", "prose")), list(self._about()))

    def _rows(self, team: str) -> Iterator[Cells]:
        parts = sorted(self._parts[team].items(), key=lambda part: -part[1])
        amounts = apportion(self._totals.get(team, 0.0), [amount for _, amount in parts])
        for ((_, is_priced, *what), _), amount in zip(parts, amounts, strict=True):
            if amount or not is_priced:
                head = (self._month.month, self._month.state, team)
                yield (*head, *what, amount if is_priced else None, self._bill.currency)

    def _about(self) -> Iterator[Cells]:
        """It holds no amounts of the whole bill, since a team's workbook goes to that team."""
        yield "Month", f"{self._month.month}, in UTC"
        yield "State", self._month.state
        yield "Unchanged since", self._month.unchanged_since
        yield from (("Restated", f"{each.on[:10]}: {each.cause}") for each in self._month.restatements)
        yield "Prices", self._bill.price_basis
        yield "Divided among tables", "yes" if self._month.has_tables else "not in full"
        yield "Scan", self._bill.basis.scan
        yield from (("Not seen", str(gap)) for gap in self._bill.gaps)
