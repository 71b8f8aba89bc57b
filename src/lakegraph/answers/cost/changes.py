"""Why a month's bill differs from that of the month before.

Usage is matched by resource, SKU and unit. What only one month has is new or gone. For the rest, `quantity`
is the change in quantity at the earlier price, and `price` is the change in price, discounts included, on
the later quantity.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

from lakegraph.answers.cost.cents import add_up, apportion
from lakegraph.answers.cost.groups import Groups
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.chargeback.books import UNREAD
from lakegraph.chargeback.placing import Placed
from lakegraph.model import results
from lakegraph.model.kinds import sources_of

Row = dict[str, Any]
CAUSES = ("price", "quantity", "new", "gone")
_MOST_MOVERS = 10


@dataclass(frozen=True)
class MonthComparison:
    """`month` and `billed` are those of the month before. The four causes add up to `change`."""

    month: str
    billed: float
    change: float
    price: float
    quantity: float
    new: float
    gone: float
    movers: list[results.Row]


def unlike_groups(now: Groups, before: Groups) -> set[str]:
    """Those among which a resource's cost moves, where one month has evidence for it that the other lacks."""
    later, earlier = (_unseen(each.ledger) for each in (now, before))
    unlike = {iri for iri in later.keys() & earlier.keys() if later[iri] != earlier[iri]}
    holders = defaultdict(set)
    for groups in (now, before) if unlike else ():
        for piece, group, _ in chain(*groups.members.values()):
            if piece.amount and piece.line.resource in unlike:
                holders[piece.line.resource].add(group)
    return {group for some in holders.values() if len(some) > 1 for group in some}


def _unseen(ledger: CostLedger) -> dict[str, str | None]:
    """What is not known of each resource. A month that was old when first read has its runners."""
    saw_runs = ledger.bill.divided_by.issuperset(sources_of("estimatedFor"))
    with_jobs = {piece.line.resource for piece in ledger.pieces if piece.job}
    unseen: dict[str, str | None] = {}
    for piece in ledger.pieces:
        iri = piece.line.resource
        if piece.rule == UNREAD:
            unseen[iri] = "tables" if piece.runner else unseen.get(iri) or "all"
        else:
            lacks_runs = not saw_runs and iri not in with_jobs and ledger.books.about(iri).type == "Cluster"
            unseen.setdefault(iri, "all" if lacks_runs else None)
    return unseen


def with_changes(now: Groups, before: Groups, *, unlike: Collection[str] = ()) -> list[Row]:
    """A group that only the month before has gets a row too. The change of those `unlike` is unknown."""
    rows, earlier = {row["group"]: row for row in now.rows()}, {row["group"]: row for row in before.rows()}
    for group in (group for group in earlier if group not in rows):
        rows[group] = {name: _emptied(value) for name, value in earlier[group].items()}
    for group, row in rows.items():
        previous = earlier[group]["amount"] if group in earlier else 0.0
        causes = _causes(now.members.get(group, ()), before.members.get(group, ()))
        change = _in_cents(row["amount"], previous, causes)
        row |= {"previous": previous} | (dict.fromkeys(change) if group in unlike else change)
    return list(rows.values())


def comparison(now: Groups, before: Groups) -> MonthComparison:
    """Both are by resource."""
    placed = ([each for some in groups.members.values() for each in some] for groups in (now, before))
    total = _in_cents(now.allocation.billed, before.allocation.billed, _causes(*placed))
    moved = sorted(
        (row for row in with_changes(now, before) if row["change"]), key=lambda r: -abs(r["change"])
    )
    names = ("name", "type", "iri", "amount", "previous", "change", *CAUSES)
    movers = results.as_rows({name: row[name] for name in names} for row in moved[:_MOST_MOVERS])
    return MonthComparison(str(before.ledger.bill.month), before.allocation.billed, **total, movers=movers)


def _emptied(value: object) -> object:
    return type(value)() if type(value) in (int, float, list) else value


def _used(placed: Iterable[Placed]) -> dict[tuple[str | None, ...], tuple[float, float]]:
    """The quantity and the amount. Usage that gained or lost its price is neither new nor gone."""
    sums: dict[tuple[str | None, ...], tuple[float, float]] = defaultdict(lambda: (0.0, 0.0))
    for piece, _, _ in placed:
        line = piece.line
        quantity, amount = sums[key := (line.resource, line.sku, line.unit)]
        sums[key] = quantity + line.quantity * piece.fraction, amount + piece.amount
    return dict(sums)


def _causes(now: Iterable[Placed], before: Iterable[Placed]) -> dict[str, float]:
    later, earlier, causes = _used(now), _used(before), dict.fromkeys(CAUSES, 0.0)
    causes["gone"] = -sum(amount for key, (_, amount) in earlier.items() if key not in later)
    for key, (quantity, amount) in later.items():
        if key not in earlier:
            causes["new"] += amount
            continue
        old_quantity, old_amount = earlier[key]
        at_old_price = old_amount / old_quantity * quantity if round(old_quantity, 9) else amount
        causes["quantity"] += at_old_price - old_amount
        causes["price"] += amount - at_old_price
    return causes


def _in_cents(amount: float, previous: float, causes: dict[str, float]) -> dict[str, float]:
    change = add_up(amount, -previous)
    # The noise of binary fractions must not draw a cent to a cause that had no part.
    parts = [round(part, 7) for part in causes.values()]
    return {"change": change} | dict(zip(causes, apportion(change, parts), strict=True))
