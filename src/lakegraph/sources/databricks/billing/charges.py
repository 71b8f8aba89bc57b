"""From rows of usage to quantities by day, and from those to charges. All sums are exact."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.reading import Plan
from lakegraph.store.records import Record

_ZERO = Decimal(0)


class UsageKind(NamedTuple):
    """What tells one resource's rows apart. `late_on` is the day on which they came, if that was late."""

    product: str
    sku: str
    unit: str
    cloud: str
    price: str | None
    tags: tuple[tuple[str, str], ...]
    late_on: str | None


Quantities = dict[tuple[UsageKind, date], Decimal]


def quantities_in(rows: Iterable[Json]) -> Quantities:
    found: Quantities = defaultdict(Decimal)
    for row in rows:
        tags = json.loads(row["tags_text"] or "{}")
        kind = UsageKind(
            row["product"],
            row["sku_name"] or "",
            row["usage_unit"] or "",
            row["cloud"] or "",
            row["price_text"] and _plain(Decimal(row["price_text"])),
            tuple(sorted((key, value or "") for key, value in tags.items())),
            row["late_on"],
        )
        for day, quantity in (each.split("=") for each in row["days_text"].split(",")):
            found[kind, date.fromisoformat(f"{row['usage_month']}-{day}")] += Decimal(quantity)
    return found


def stored(quantities: Quantities) -> list[Record]:
    """Of one month."""
    days: dict[UsageKind, dict[str, str]] = defaultdict(dict)
    for (kind, day), quantity in sorted(quantities.items(), key=lambda each: (each[0][1], str(each[0][0]))):
        days[kind][f"{day:%d}"] = _plain(quantity)
    return [kind._asdict() | {"tags": dict(kind.tags), "days": each} for kind, each in days.items()]


def restored(month: str, usage: Iterable[Record]) -> Quantities:
    found: Quantities = {}
    for each in usage:
        values: Record = each | {"tags": tuple(sorted(each["tags"].items()))}
        kind = UsageKind(*(values[name] for name in UsageKind._fields))
        found |= {(kind, date.fromisoformat(f"{month}-{d}")): Decimal(q) for d, q in each["days"].items()}
    return found


class Pricing:
    def __init__(self, plan: Plan) -> None:
        flat = Decimal(str(plan.settings.discount))

        @cache
        def part_paid(sku: str, product: str, day: date) -> Decimal:
            return 1 - next((d.percent / 100 for d in plan.discounts if d.covers(sku, product, day)), flat)

        self._part_paid = part_paid

    def costs(self, quantities: Quantities) -> Iterator[tuple[UsageKind, date, Decimal]]:
        """After discounts, of the usage that has a price."""
        for (kind, day), quantity in quantities.items():
            if kind.price is not None:
                yield kind, day, quantity * Decimal(kind.price) * self._part_paid(kind.sku, kind.product, day)

    def total(self, quantities: Quantities) -> Decimal:
        return sum((cost for _, _, cost in self.costs(quantities)), _ZERO)

    def by_day(self, quantities: Quantities) -> dict[str, float]:
        days: dict[date, Decimal] = defaultdict(Decimal)
        for _, day, cost in self.costs(quantities):
            days[day] += cost
        return {day.isoformat(): float(cost) for day, cost in sorted(days.items()) if cost}

    def charges(self, quantities: Quantities, *, by_price: bool) -> list[Record]:
        """One for each product, SKU and set of tags, with the part that has no price apart."""
        groups: dict[UsageKind, Quantities] = defaultdict(dict)
        for (kind, day), quantity in quantities.items():
            price = kind.price if by_price or kind.price is None else ""
            groups[kind._replace(price=price, late_on=None)][kind, day] = quantity
        return [
            charge
            for kind in sorted(groups, key=str)
            if (charge := self._charge(kind, groups[kind]))["quantity"] or charge.get("cost")
        ]

    def _charge(self, kind: UsageKind, quantities: Quantities) -> Record:
        charge = fields(product=kind.product, sku=kind.sku, unit=kind.unit, tags=dict(kind.tags) or None)
        charge["quantity"] = float(sum(quantities.values()))
        if kind.price is None:
            return charge
        return charge | fields(
            price=kind.price and float(kind.price),
            cost=float(sum(q * Decimal(each.price or 0) for (each, _), q in quantities.items())),
            charged=float(self.total(quantities)),
        )


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"
