"""What one asset costs: as a table, as all that a schema or catalog holds, or as a resource with a bill."""

from dataclasses import dataclass, replace

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap, basis_of
from lakegraph.answers.cost.allocation import Allocation
from lakegraph.answers.cost.breakdown import AssetCost, MonthState, described, gaps_of, month_state
from lakegraph.answers.cost.cents import apportion
from lakegraph.answers.cost.flow import CostFlow
from lakegraph.answers.cost.ledger import CostLedger, Share, month_in
from lakegraph.answers.cost.savings import Retirements
from lakegraph.answers.cost.storage import Storage, storage
from lakegraph.answers.labels import Label, labels_of
from lakegraph.chargeback.books import Books
from lakegraph.model.errors import BadInput
from lakegraph.model.kinds import kinds_with, sources_of
from lakegraph.model.results import Result, Row, as_rows
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.lookup import find_asset

# Retiring one of these frees what feeds it.
_CONSUMERS = kinds_with("freesItsInputs")


@dataclass(frozen=True)
class Retirement:
    """`Savings`, with the assets named."""

    amount: float | None
    at_most: float | None
    feeders: list[Label]
    stops: list[Label]
    keeps_running: list[Label]


@dataclass(frozen=True)
class BillPart:
    """Where a part of a resource's own bill went. `asset` is None if it is idle or unallocated."""

    asset: str | None
    counts_as: str
    rule: str
    amount: float


@dataclass(frozen=True, repr=False)
class CostOfAsset(Result, AssetCost):
    """`bill`, `bill_parts` and `unpriced` are about what was billed to the asset itself, such as a job.

    `estimates` are a job's parts in all-purpose clusters, or a cluster's jobs. A month has no savings.
    """

    main_list = "sources"

    savings: Retirement | None
    bill: Row | None
    bill_parts: list[BillPart]
    unpriced: list[Row]
    estimates: list[Row]
    pending_statements: int
    storage: Storage | None
    month: MonthState | None
    currency: str | None
    price_basis: str | None
    billed_from: str | None
    billed_through: str | None
    gaps: list[Gap]
    basis: Basis


def cost_of(
    store: Store, reference: str, month: str | None = None, storage_price: float | None = None
) -> CostOfAsset:
    label, books = _find(store, reference), Books(store)
    period = None if month is None else month_in(books, month)
    iri, ledger, flow, basis = (
        label.iri,
        CostLedger(store, period, books),
        CostFlow.of(store),
        basis_of(store),
    )
    allocation = Allocation(store, ledger)
    bearers = (label.type.endswith(("Catalog", "Schema")) and allocation.within(iri)) or {iri}
    amounts_by_iri = allocation.of_asset if iri in bearers else allocation.of_container()
    shares = _merged([share for share in ledger.shares if share.asset in bearers])
    paid = [share for share in ledger.shares if share.resource == iri]
    labels = ledger.labels({iri, *(s.resource for s in shares), *(s.asset for s in paid if s.asset)})
    carried = flow.propagate(ledger.producing()).get(iri, 0.0)
    own = described(ledger, labels, iri, shares, amounts_by_iri.get(iri, 0.0), carried)
    is_consumer = label.type in _CONSUMERS
    # Few tables have a bill of their own, and the others need none of the bill's lines.
    is_billed = period or not label.fqn or ask(store, "cost/charged", resource=iri)
    resources, unpriced, estimates = (
        rows() if is_billed else []
        for rows in (allocation.resources, allocation.unpriced, allocation.estimates)
    )
    bill = next((row for row in resources if row["iri"] == iri), None)
    amounts = apportion((bill or {}).get("billed") or 0.0, [share.amount for share in paid])
    terms = ["hasLine"] * bool(period) + ["estimatedFor"] * (label.type in ("Job", "Cluster"))
    return CostOfAsset(
        **vars(own if is_consumer else replace(own, propagated=None)),
        savings=_retirement(store, ledger, flow, iri) if is_consumer and not period else None,
        bill=Row(bill) if bill else None,
        bill_parts=[
            BillPart(share.asset and labels[share.asset].ref, share.kind, share.rule, amount)
            for share, amount in zip(paid, amounts, strict=True)
        ],
        unpriced=as_rows(row for row in unpriced if row["iri"] == iri),
        estimates=as_rows(r for r in estimates if iri in (r["job_iri"], r["cluster_iri"])),
        pending_statements=ledger.pending_statements.get(iri, 0),
        storage=None if period else storage(store, storage_price, iri),
        month=month_state(period) if period else None,
        currency=ledger.bill.currency,
        price_basis=ledger.bill.price_basis,
        billed_from=ledger.bill.since,
        billed_through=ledger.bill.through,
        gaps=gaps_of(store, basis, *sources_of("hasReader", on="Relation"), *sources_of(*terms)),
        basis=basis,
    )


def _find(store: Store, reference: str) -> Label:
    # A function may share a table's name, and bears no cost.
    found = labels_of(store, [node.value for node in find_asset(store, reference)]).values()
    label = min(found, key=lambda label: label.type == "Function", default=None)
    if label is None or label.type == "Column":
        raise BadInput(
            f"Cost is known for assets, and {reference} is none. For a column, ask about its table."
        )
    if label.stub == "other-workspace":
        raise BadInput(f"{reference} is billed to another workspace. Scan that one to see its cost.")
    return label


def _merged(shares: list[Share]) -> list[Share]:
    """One share for each resource and rule, however many tables bear it."""
    merged: dict[tuple[str, str], Share] = {}
    for share in shares:
        key = share.resource, share.rule
        so_far = merged.get(key) or replace(share, amount=0.0, fraction=0.0)
        merged[key] = replace(
            share, amount=so_far.amount + share.amount, fraction=so_far.fraction + share.fraction
        )
    return sorted(merged.values(), key=lambda share: -share.amount)


def _retirement(store: Store, ledger: CostLedger, flow: CostFlow, iri: str) -> Retirement:
    savings = Retirements(store, ledger).savings(iri, flow)
    lists = (savings.feeders, savings.stops, savings.keeps_running)
    labels = labels_of(store, {each for iris in lists for each in iris})
    return Retirement(savings.amount, savings.at_most, *([labels[each] for each in iris] for iris in lists))
