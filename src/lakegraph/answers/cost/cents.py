"""Rounding to cents so that the parts still add up to their total."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any


def apportion(total: float, parts: Sequence[float]) -> list[float]:
    """Each part to the nearest cent, except the fewest that must move a cent for the sum to be `total`."""
    cents = [round(part * 100) for part in parts]
    missing = round(total * 100) - sum(cents)
    step = 1 if missing > 0 else -1
    movable = [index for index, part in enumerate(parts) if part] or range(len(parts))
    nearest = sorted(movable, key=lambda index: step * (cents[index] - parts[index] * 100))
    for index in islice(cycle(nearest), abs(missing)):
        cents[index] += step
    return [amount / 100 for amount in cents]


def add_up(*amounts: float) -> float:
    """The sum of amounts in cents, without the noise of binary fractions."""
    return sum(round(amount * 100) for amount in amounts) / 100


def split(row: dict[str, Any], total: str, *parts: str) -> dict[str, Any]:
    """Parts that are all known add up to the total."""
    amounts = [row[part] for part in parts]
    if None in amounts:
        return row | {part: row[part] and round(row[part], 2) for part in parts}
    return row | dict(zip(parts, apportion(row[total], amounts), strict=True))


def rounded(total: float, column: str, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The rows, changed so that the known amounts of this column add up to the total."""
    known = [row for row in rows if row[column] is not None]
    for row, amount in zip(known, apportion(total, [row[column] for row in known]), strict=True):
        row[column] = amount
    return rows


def costliest_first(rows: list[dict[str, Any]], column: str, *names: str) -> list[dict[str, Any]]:
    """An unknown amount comes last."""
    return sorted(
        rows, key=lambda r: (r[column] is None, -(r[column] or 0), *(r[name] or "" for name in names))
    )
