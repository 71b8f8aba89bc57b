"""What a contract takes off list prices."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import NamedTuple


class Discount(NamedTuple):
    """`sku` may hold `*`. Both names are in capitals, and both days are included."""

    percent: Decimal
    sku: str | None = None
    product: str | None = None
    first_day: date | None = None
    last_day: date | None = None

    def is_for(self, sku: str, product: str) -> bool:
        return fnmatchcase(sku.upper(), self.sku or "*") and self.product in (None, product.upper())

    def covers(self, sku: str, product: str, day: date) -> bool:
        return self.is_for(sku, product) and (self.first_day or day) <= day <= (self.last_day or day)

    def __str__(self) -> str:
        what = " of ".join(filter(None, (self.sku, self.product))) or "all usage"
        days = (f" {word} {day}" for word, day in (("from", self.first_day), ("to", self.last_day)) if day)
        return f"{self.percent.normalize():f}% on {what}{''.join(days)}"


def narrowest_first(discounts: Iterable[Discount]) -> tuple[Discount, ...]:
    """Discounts never add up: the first in this order that covers the usage applies."""
    return tuple(sorted(discounts, key=lambda d: (not d.sku, "*" in (d.sku or ""), not d.product)))


def in_words(discounts: Iterable[Discount]) -> str:
    return "; ".join(map(str, discounts))
