"""Where the money went. The split is in the graph; this rounds it to cents that add up, and names things."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap, basis_of, coverage_gaps
from lakegraph.answers.cost.allocation import Allocation
from lakegraph.answers.cost.cents import add_up, apportion
from lakegraph.answers.cost.changes import MonthComparison, comparison, unlike_groups, with_changes
from lakegraph.answers.cost.flow import CostFlow
from lakegraph.answers.cost.groups import ONE_TAG, By, Groups, grouping
from lakegraph.answers.cost.invoice import Invoice, against, invoice_amount
from lakegraph.answers.cost.ledger import SOURCES, CostLedger, Share, month_in
from lakegraph.answers.cost.narrowing import narrowed
from lakegraph.answers.cost.remarks import remarks
from lakegraph.answers.cost.storage import Storage, storage
from lakegraph.answers.labels import Label
from lakegraph.chargeback.books import Books
from lakegraph.chargeback.periods import Period, Restatement
from lakegraph.chargeback.policy import CostPolicy
from lakegraph.model import results
from lakegraph.model.errors import BadInput
from lakegraph.model.kinds import listings_of, sources_of
from lakegraph.model.months import next_month
from lakegraph.model.results import Result, as_rows

Row = dict[str, Any]

_OF_TABLE_TAGS = sources_of("hasTag", on="Relation")
_OF_COMPUTE = (*listings_of("Warehouse", "Cluster", "Job", "Pipeline"), *sources_of("estimatedFor"))
_OF_ALL_TAGS = (*_OF_TABLE_TAGS, *_OF_COMPUTE, *sources_of("hasCostTag"))
_ALSO_RESTS_ON: dict[str, tuple[str, ...]] = {
    By.OWNER: (*listings_of("Table"), *_OF_COMPUTE),
    By.TAG: _OF_TABLE_TAGS,
    By.TEAM: (*listings_of("Table"), *_OF_ALL_TAGS),
}


@dataclass(frozen=True)
class MonthState:
    """`state` is open, closed or partial. Only a month with `has_tables` is divided among tables.

    One that billing has not reached `is_awaited`.
    """

    month: str
    state: str
    is_awaited: bool
    unchanged_since: str | None
    billed: float | None
    currency: str | None
    has_tables: bool
    has_unpriced: bool
    restatements: list[Restatement]


@dataclass(frozen=True)
class CostSource:
    """One resource's part in an asset's cost. `fraction` is the part of that resource's bill."""

    resource: str
    name: str
    type: str
    counts_as: str
    rule: str
    amount: float
    fraction: float


@dataclass(frozen=True)
class AssetCost:
    """`propagated` is what it takes to produce: its own producing cost and its part of all upstream."""

    fqn: str | None
    name: str
    type: str
    owner: str | None
    allocated: float | None
    producing: float | None
    querying: float | None
    propagated: float | None
    sources: list[CostSource]
    # The kinds of cost that statements will add once their hours are billed.
    pending: list[str]
    stub: str | None
    iri: str


@dataclass(frozen=True)
class EndProduct:
    """An asset that nothing consumes, such as a dashboard. Together they carry all producing cost."""

    fqn: str | None
    name: str
    type: str
    propagated: float
    iri: str


@dataclass(frozen=True, repr=False)
class Cost(Result):
    """Amounts are None where billing could not be read. `groups` is the breakdown that `by` names.

    Its amounts add up to `billed`, unless it `overlaps`. `month` is None for the window, and `only` names the
    team or resource that the whole answer is narrowed to.
    """

    main_list = "assets"

    currency: str | None
    billed: float | None
    allocated: float | None
    idle: float | None
    unallocated: float | None
    dbus: float | None
    price_basis: str | None
    billed_from: str | None
    billed_through: str | None
    unpriced: list[results.Row]
    assets: list[AssetCost]
    end_products: list[EndProduct]
    resources: list[results.Row]
    products: list[results.Row]
    by: str
    groups: list[results.Row] | None
    overlaps: bool
    month: MonthState | None
    only: dict[str, str]
    comparison: MonthComparison | None
    invoice: Invoice | None
    estimates: list[results.Row]
    pending_statements: int | None
    storage: Storage | None
    gaps: list[Gap]
    notes: list[str]
    basis: Basis

    def _main_list(self) -> str:
        return self.main_list if self.by == By.ASSET else "groups"


def cost(
    store: Store,
    by: str | None = None,
    policy: CostPolicy | None = None,
    *,
    month: str | None = None,
    compare: str | None = None,
    invoice: float | str | None = None,
    team: str | None = None,
    resource: str | None = None,
) -> Cost:
    """A comparison or an invoice without a month is of the last month that has ended."""
    policy, books, basis = policy or CostPolicy(), Books(store), basis_of(store)
    by = None if by is None else grouping(by)
    only = {
        str(name): value for name, value in ((By.TEAM, team), (By.RESOURCE, resource)) if value is not None
    }
    if only and invoice is not None:
        raise BadInput("An invoice is for the whole bill. Leave out the team and the resource.")
    invoiced = None if invoice is None else invoice_amount(invoice)
    period = None if (month, compare, invoice) == (None, None, None) else month_in(books, month)
    periods = (
        [period] if period is None or compare is None else [period, _previous(books, period, compare, by)]
    )
    ledgers = [CostLedger(store, each, books) for each in periods]
    whole = ledgers
    for name, value in only.items() if ledgers[0].has_amounts else ():
        ledgers = narrowed(ledgers, policy.teams, By(name), value)
    ledger, bill, flow = ledgers[0], ledgers[0].bill, CostFlow.of(store)
    groups, by_resource = (
        [Groups(each, way, policy.teams) for each in ledgers] for way in (by or By.ASSET, By.RESOURCE)
    )
    # All would seem to be gone from a month that billing has not reached.
    is_compared, unlike = bool(compare) and not bill.is_awaited, set[str]()
    if is_compared and team is not None:
        own = {each.name for part in ledgers for each in part.placed or ()}
        unlike = own & unlike_groups(*(Groups(each, By.TEAM, policy.teams) for each in whole))
        is_compared = not unlike
    if is_compared and by:
        unlike = unlike_groups(*groups)
    rows = None if by is None else with_changes(*groups, unlike=unlike) if is_compared else groups[0].rows()
    allocation = groups[0].allocation
    carried = flow.propagate(ledger.producing())
    assets = _assets(ledger, allocation, carried)
    products, unpriced = as_rows(allocation.products()), allocation.unpriced()

    resources = allocation.resources()
    sources = sources_behind(By.TEAM if team else by, policy, is_of_a_month=bool(period))
    sources += sources_of("estimatedFor") if any(row["type"] == "Cluster" for row in resources) else ()

    def if_read(amount: float) -> float | None:
        return amount if ledger.has_amounts else None

    return Cost(
        currency=bill.currency,
        billed=if_read(allocation.billed),
        allocated=if_read(allocation.allocated),
        idle=if_read(allocation.idle),
        unallocated=if_read(allocation.unallocated),
        dbus=round(sum((row["dbus"] for row in products), 0.0), 4) if bill.since else None,
        price_basis=bill.price_basis,
        billed_from=bill.since,
        billed_through=bill.through,
        unpriced=as_rows(unpriced),
        assets=assets,
        end_products=_end_products(ledger, flow, carried, add_up(*(a.producing or 0 for a in assets))),
        resources=as_rows(resources),
        products=products,
        by=by or By.ASSET,
        groups=None if rows is None else as_rows({k: v for k, v in r.items() if k != "group"} for r in rows),
        overlaps=by == By.TAG,
        month=month_state(period) if period else None,
        only=only,
        comparison=comparison(*by_resource) if is_compared else None,
        invoice=None if invoiced is None else against(invoiced, bill, allocation.billed, unpriced),
        estimates=as_rows(allocation.estimates()),
        pending_statements=sum(ledger.pending_statements.values()) if ledger.saw_statements else None,
        storage=None if period or only else storage(store, policy.storage_per_tb_month),
        gaps=gaps_of(store, basis, *sources),
        notes=remarks(groups, by, policy, are_unlike=bool(unlike)),
        basis=basis,
    )


def _previous(books: Books, period: Period, compare: str, by: str | None) -> Period:
    if str(compare).strip().lower() != "previous":
        raise BadInput(f"compare cannot be {compare!r}. A month is compared with `previous`.")
    if by == By.TAG:
        raise BadInput("Tags overlap, so their changes add up to nothing. Give one key, as in tag:KEY.")
    before = month_in(books, next_month(str(period.month), -1))
    if before.currency != period.currency:
        raise BadInput(f"{before.month} is in {before.currency} and {period.month} in {period.currency}.")
    return before


def month_state(period: Period) -> MonthState:
    return MonthState(
        month=str(period.month),
        state=str(period.state),
        is_awaited=period.is_awaited,
        unchanged_since=period.unchanged_since,
        billed=period.total and round(period.total, 2) + 0.0,
        currency=period.currency,
        has_tables=period.divided_by >= set(sources_of("fraction")),
        has_unpriced=period.has_unpriced,
        restatements=period.restatements,
    )


def sources_behind(by: str | None, policy: CostPolicy, *, is_of_a_month: bool) -> list[str]:
    """Beside those of the window's bill."""
    return [
        *(_OF_ALL_TAGS if by and by.startswith(ONE_TAG) else _ALSO_RESTS_ON.get(by or "", ())),
        *(sources_of("isMemberOf") if by == By.TEAM and policy.teams.owners else ()),
        *(sources_of("hasLine") if is_of_a_month else ()),
    ]


def gaps_of(store: Store, basis: Basis, *more_sources: str) -> list[Gap]:
    gaps = coverage_gaps(store, *SOURCES, *sources_of("readsFrom"), *more_sources)
    if "*" not in basis.scope.split(", "):
        reason = (
            "the bill and its split cover the workspace; tables' tags and owners, propagated cost and savings"
            " only what is near this"
        )
        gaps.append(Gap("scope", basis.scope, "partial", reason))
    return gaps


def described(
    ledger: CostLedger,
    labels: dict[str, Label],
    iri: str,
    shares: Sequence[Share],
    allocated: float,
    carried: float,
) -> AssetCost:
    """`labels` must hold the asset and the resources of its shares."""
    label, pending = labels[iri], ledger.pending_for([iri])
    kinds = [[share for share in shares if share.kind == kind] for kind in ("producing", "querying")]
    # As in a roll-up, the total is split by kind first, and from the precision of the named queries.
    totals = apportion(allocated, [round(sum(share.amount for share in kind), 4) for kind in kinds])
    amounts = {
        share: amount
        for kind, part in zip(kinds, totals, strict=True)
        for share, amount in zip(kind, apportion(part, [each.amount for each in kind]), strict=True)
    }
    sources = [
        CostSource(
            payer.ref,
            payer.name,
            payer.type,
            share.kind,
            share.rule,
            amounts[share],
            round(share.fraction, 6),
        )
        for share in shares
        for payer in [labels[share.resource]]
    ]

    def total(kind: str) -> float | None:
        amounts = [source.amount for source in sources if source.counts_as == kind]
        return add_up(*amounts) if amounts else ledger.known(0.0, kind, iri)

    return AssetCost(
        fqn=label.fqn,
        name=label.name,
        type=label.type,
        owner=label.owner,
        allocated=allocated if shares else None if pending else ledger.known(0.0),
        producing=total("producing"),
        querying=total("querying"),
        propagated=ledger.known(round(carried, 2)),
        sources=sources,
        pending=pending,
        stub=label.stub,
        iri=iri,
    )


def _assets(ledger: CostLedger, allocation: Allocation, carried: dict[str, float]) -> list[AssetCost]:
    amounts = allocation.of_asset
    labels = ledger.labels({*amounts, *(share.resource for share in ledger.shares if share.asset)})
    return [
        described(ledger, labels, iri, ledger.by_asset[iri], amounts[iri], carried[iri])
        for iri in sorted(amounts, key=lambda iri: (-amounts[iri], iri))
    ]


def _end_products(
    ledger: CostLedger, flow: CostFlow, carried: dict[str, float], producing: float
) -> list[EndProduct]:
    ends = flow.ends(sorted(iri for iri, amount in carried.items() if amount))
    labels = ledger.labels(ends)
    products = [
        EndProduct(labels[iri].fqn, labels[iri].name, labels[iri].type, amount, iri)
        for iri, amount in zip(ends, apportion(producing, [carried[iri] for iri in ends]), strict=True)
    ]
    return sorted(products, key=lambda product: -product.propagated)
