"""Where the money went. The split is in the graph; this rounds it to cents that add up, and names things."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap, basis_of, coverage_gaps
from lakegraph.answers.cost.allocation import Allocation, cost_rows
from lakegraph.answers.cost.cents import add_up, apportion
from lakegraph.answers.cost.flow import CostFlow
from lakegraph.answers.cost.ledger import SOURCES, CostLedger, Share
from lakegraph.answers.labels import Label, labels_of
from lakegraph.model import results
from lakegraph.model.kinds import listings_of, sources_of
from lakegraph.model.results import Result, as_rows

Row = dict[str, Any]


class By(StrEnum):
    ASSET = "asset"
    SCHEMA = "schema"
    CATALOG = "catalog"
    OWNER = "owner"
    TAG = "tag"
    RESOURCE = "resource"
    PRODUCT = "product"


_ALSO_RESTS_ON = {By.OWNER: listings_of("Table"), By.TAG: sources_of("hasTag", on="Relation")}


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
    """Amounts are None where billing could not be read. `groups` is the roll-up that `by` names."""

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
    by: By
    groups: list[results.Row] | None
    gaps: list[Gap]
    notes: list[str]
    basis: Basis

    def _main_list(self) -> str:
        return self.main_list if self.groups is None else "groups"


def cost(store: Store, by: By = By.ASSET) -> Cost:
    ledger, flow, basis = CostLedger(store), CostFlow.of(store), basis_of(store)
    bill = ledger.bill
    allocation = Allocation(store, ledger)
    carried = flow.propagate(ledger.producing())
    assets = _assets(store, ledger, allocation, carried)
    products, resources = as_rows(allocation.products()), as_rows(allocation.resources())
    unpriced = cost_rows(store, "unpriced-usage")
    groups = {By.ASSET: None, By.RESOURCE: resources, By.PRODUCT: products}

    def if_read(amount: float) -> float | None:
        return amount if ledger.has_amounts else None

    return Cost(
        currency=bill.currency,
        billed=if_read(allocation.billed),
        allocated=if_read(allocation.allocated),
        idle=if_read(allocation.idle),
        unallocated=if_read(allocation.unallocated),
        dbus=round(sum((row["dbus"] for row in products), 0.0), 4) if bill.since else None,
        price_basis=price_basis(ledger),
        billed_from=bill.since,
        billed_through=bill.through,
        unpriced=as_rows(unpriced),
        assets=assets,
        end_products=_end_products(store, flow, carried, add_up(*(a.producing or 0 for a in assets))),
        resources=resources,
        products=products,
        by=by,
        groups=groups[by] if by in groups else as_rows(allocation.roll_up(by)),
        gaps=gaps_of(store, basis, *_ALSO_RESTS_ON.get(by, ())),
        notes=_notes(by, unpriced),
        basis=basis,
    )


def gaps_of(store: Store, basis: Basis, *more_sources: str) -> list[Gap]:
    gaps = coverage_gaps(store, *SOURCES, *sources_of("readsFrom"), *more_sources)
    if "*" not in basis.scope.split(", "):
        reason = (
            "the bill and its split cover the workspace; propagated cost and savings only lineage near this"
        )
        gaps.append(Gap("scope", basis.scope, "partial", reason))
    return gaps


def price_basis(ledger: CostLedger) -> str | None:
    if not ledger.has_amounts:
        return None
    discount = ledger.bill.discount
    return f"list price less {discount * 100:g}%" if discount else "list price"


def described(
    ledger: CostLedger,
    labels: dict[str, Label],
    iri: str,
    shares: Sequence[Share],
    allocated: float,
    carried: float,
) -> AssetCost:
    """`labels` must hold the asset and the resources of its shares."""
    label = labels[iri]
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
        return add_up(*amounts) if amounts else ledger.known(0.0, kind)

    return AssetCost(
        fqn=label.fqn,
        name=label.name,
        type=label.type,
        owner=label.owner,
        allocated=allocated if shares else ledger.known(0.0),
        producing=total("producing"),
        querying=total("querying"),
        propagated=ledger.known(round(carried, 2)),
        sources=sources,
        stub=label.stub,
        iri=iri,
    )


def _assets(
    store: Store, ledger: CostLedger, allocation: Allocation, carried: dict[str, float]
) -> list[AssetCost]:
    amounts = allocation.of_asset
    labels = labels_of(store, {*amounts, *(share.resource for share in ledger.shares if share.asset)})
    return [
        described(ledger, labels, iri, ledger.by_asset[iri], amounts[iri], carried[iri])
        for iri in sorted(amounts, key=lambda iri: (-amounts[iri], iri))
    ]


def _end_products(
    store: Store, flow: CostFlow, carried: dict[str, float], producing: float
) -> list[EndProduct]:
    ends = flow.ends(sorted(iri for iri, amount in carried.items() if amount))
    labels = labels_of(store, ends)
    products = [
        EndProduct(labels[iri].fqn, labels[iri].name, labels[iri].type, amount, iri)
        for iri, amount in zip(ends, apportion(producing, [carried[iri] for iri in ends]), strict=True)
    ]
    return sorted(products, key=lambda product: -product.propagated)


def _notes(by: By, unpriced: list[Row]) -> list[str]:
    notes = []
    if unpriced:
        notes.append("Usage without a list price is in no amount, so the real bill is higher.")
    if by is By.TAG:
        notes.append(
            "Tags overlap: a table counts in full under each of its tags, so the rows do not add up."
        )
    return notes
