"""All months side by side, and one month's charges line by line."""

from collections import defaultdict
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap, basis_of
from lakegraph.answers.cost.breakdown import MonthState, gaps_of, month_state, sources_behind
from lakegraph.answers.cost.groups import By, Groups, grouping
from lakegraph.answers.cost.ledger import CostLedger, month_in
from lakegraph.chargeback.books import Books, Line
from lakegraph.chargeback.periods import Period
from lakegraph.chargeback.placing import Teams, tag_keys
from lakegraph.chargeback.policy import CostPolicy
from lakegraph.model.errors import BadInput
from lakegraph.model.results import Result, Row, as_rows


@dataclass(frozen=True)
class MonthTotals(MonthState):
    groups: list[Row]


@dataclass(frozen=True, repr=False)
class CostMonths(Result):
    """Oldest first. `tag_keys` are those that `by` can name."""

    main_list = "months"

    by: str | None
    months: list[MonthTotals]
    tag_keys: list[str]
    gaps: list[Gap]
    basis: Basis


@dataclass(frozen=True)
class TeamLine:
    """One team's part of one line of the bill. Amounts are not rounded, and are None without a price."""

    workspace: str | None
    account: str | None
    cloud: str | None
    resource: str
    resource_name: str
    resource_type: str
    resource_id: str | None
    product: str
    sku: str | None
    unit: str | None
    tags: dict[str, str]
    list_price: float | None
    quantity: float
    list_cost: float | None
    cost: float | None
    currency: str | None
    team: str
    team_rule: str
    is_estimate: bool
    cost_rule: str
    asset: str | None


def cost_months(store: Store, policy: CostPolicy, by: str | None = None) -> CostMonths:
    books, basis, by = Books(store), basis_of(store), None if by is None else grouping(by)
    if by == By.TAG:
        raise BadInput(
            f"Tags overlap, so give one key, as in tag:KEY. The keys are {', '.join(tag_keys(books))}."
        )

    def groups(period: Period) -> list[Row]:
        rows = Groups(CostLedger(store, period, books), by, policy.teams).rows() if by else []
        return as_rows({name: row[name] for name in ("name", "amount", "is_remainder")} for row in rows)

    months = [MonthTotals(**vars(month_state(each)), groups=groups(each)) for each in books.months.values()]
    gaps = gaps_of(store, basis, *sources_behind(by, policy, is_of_a_month=True))
    return CostMonths(by, months, list(tag_keys(books)), gaps, basis)


def charge_lines(
    store: Store, policy: CostPolicy, month: str | None = None, *, by_asset: bool = False
) -> tuple[Period, list[TeamLine]]:
    """Without a month, of the last one that has ended."""
    books = Books(store)
    period = month_in(books, month)
    fractions: dict[tuple[Line, str, str, bool, str, str | None], float] = defaultdict(float)
    for piece, team, rule in Teams(books, policy.teams).placed(books.pieces(period.month)):
        asset = piece.asset if by_asset else None
        fractions[piece.line, team, rule, bool(piece.job), piece.rule, asset] += piece.fraction
    return period, [
        TeamLine(
            workspace=line.workspace,
            account=period.homes[str(line.workspace)][0],
            cloud=period.homes[str(line.workspace)][1],
            resource=line.resource,
            resource_name=resource.name,
            resource_type=resource.type,
            resource_id=resource.id or resource.fqn,
            product=line.product,
            sku=line.sku,
            unit=line.unit,
            tags=books.tags.get(line.iri, {}),
            list_price=line.list_price,
            quantity=line.quantity * fraction,
            list_cost=line.list_cost and line.list_cost * fraction,
            cost=line.cost and line.cost * fraction,
            currency=period.currency,
            team=team,
            team_rule=rule,
            is_estimate=is_estimate,
            cost_rule=cost_rule,
            asset=asset and (books.about(asset).fqn or books.about(asset).name),
        )
        for (line, team, rule, is_estimate, cost_rule, asset), fraction in fractions.items()
        for resource in [books.about(line.resource)]
    ]
