"""Calendar months, which are spelt as `2026-11` and so sort as text."""

from collections.abc import Iterator
from datetime import date

# How long the system tables are said to keep a row, unless the account keeps them longer.
RETENTION_DAYS = 365


def month_of(day: date) -> str:
    return day.isoformat()[:7]


def first_day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def next_month(month: str, steps: int = 1) -> str:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + steps, 12)
    return f"{year:04}-{index + 1:02}"


def months_from(first: str, last: str) -> Iterator[str]:
    while first <= last:
        yield first
        first = next_month(first)
