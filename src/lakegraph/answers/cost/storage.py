"""What the tables' files cost to keep. The cloud bills that, so it is an estimate, and never in `billed`."""

from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.model.results import Row, as_rows
from lakegraph.sparql.catalogue import ask

_BYTES_IN_A_TB = 10**12
_LARGEST_LISTED = 20


@dataclass(frozen=True)
class Storage:
    """For one month, at the sizes of the scan. `amount` leaves out the tables that are `unsized`."""

    price_per_tb_month: float
    size_bytes: int | None
    amount: float | None
    unsized: int
    largest: list[Row]


def monthly_storage(size_bytes: int | None, price: float | None) -> float | None:
    return None if size_bytes is None or price is None else round(size_bytes / _BYTES_IN_A_TB * price, 2)


def storage(store: Store, price: float | None, within: str | None = None) -> Storage | None:
    """Of all tables, or of one asset and what it holds. None without a price or a stored table."""
    if price is None:
        return None
    if within:
        held = {within, *(row["asset"] for row in ask(store, "walk/contents", container=within))}
    tables = [row for row in ask(store, "cost/sizes") if not within or row["iri"] in held]
    sized = sorted((row for row in tables if row["size_bytes"] is not None), key=lambda r: -r["size_bytes"])
    size = sum(row["size_bytes"] for row in sized) if sized else None
    largest = as_rows(
        row | {"amount": monthly_storage(row["size_bytes"], price)} for row in sized[:_LARGEST_LISTED]
    )
    unsized = len(tables) - len(sized)
    return Storage(price, size, monthly_storage(size, price), unsized, largest) if tables else None
