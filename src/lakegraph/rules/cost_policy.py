"""Reading the policy's `[cost]`."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, NoReturn

from lakegraph.chargeback.owners_file import teams_of_owners
from lakegraph.chargeback.policy import EVIDENCE, CostPolicy, TeamPolicy
from lakegraph.model.discounts import Discount, narrowest_first
from lakegraph.model.names import did_you_mean
from lakegraph.rules.user_files import read_bytes

_KEYS = ("team_tags", "evidence", "owners", "shared", "idle", "discounts", "storage_per_tb_month")
_DISCOUNT_KEYS = ("percent", "sku", "product", "from", "to")


@dataclass(frozen=True)
class CostReader:
    table: dict[str, Any]
    folder: Path
    # It takes the problem, and then the keys that lead to its line.
    refuse: Callable[..., NoReturn]

    def policy(self) -> CostPolicy:
        self._only(_KEYS, self.table)
        evidence = self._names("evidence") or EVIDENCE
        for name in (name for name in evidence if name not in EVIDENCE):
            self.refuse(f"There is no evidence `{name}`. There is {', '.join(EVIDENCE)}.", "cost", "evidence")
        if (idle := self.table.get("idle", "apart")) not in ("apart", "spread"):
            self.refuse('idle must be "apart" or "spread".', "cost", "idle")
        tags = self._names("team_tags") or TeamPolicy.tags
        teams = TeamPolicy(tags, evidence, self._owners(), self._names("shared"), idle == "spread")
        return CostPolicy(teams, self._discounts(), self._storage_price())

    def _storage_price(self) -> float | None:
        if (price := self.table.get(key := "storage_per_tb_month")) is None:
            return None
        if type(price) not in (int, float) or not 0 <= price < float("inf"):
            self.refuse(f"{key} must be an amount in the bill's currency, as in {key} = 23.", "cost", key)
        return float(price)

    def _only(self, known: Collection[str], table: dict[str, Any], *keys: str | int) -> None:
        for key in (key for key in table if key not in known):
            hint = did_you_mean(key, known) or f" The keys here are {', '.join(known)}."
            self.refuse(f"There is no key `{key}`.{hint}", "cost", *keys, key)

    def _names(self, key: str) -> tuple[str, ...]:
        names = given if isinstance(given := self.table.get(key, []), list) else [given]
        is_emptied = key in self.table and not names and key != "shared"
        if is_emptied or not all(isinstance(name, str) and name.strip() for name in names):
            self.refuse(f"{key} must list names in quotes.", "cost", key)
        return tuple(dict.fromkeys(name.strip().casefold() for name in names))

    def _owners(self) -> tuple[tuple[str, str], ...]:
        if "owners" not in self.table:
            return ()
        if not (isinstance(written := self.table["owners"], str) and written.strip()):
            self.refuse('owners must be the path of a CSV file, such as "teams.csv".', "cost", "owners")
        if not (path := self.folder / Path(written).expanduser()).exists():
            self.refuse(
                f"{path} does not exist. Paths start from the policy file's folder.", "cost", "owners"
            )
        return teams_of_owners(read_bytes(path, "a CSV file"), str(path))

    def _discounts(self) -> tuple[Discount, ...]:
        entries = self.table.get("discounts", [])
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            self.refuse("Start each discount with a line [[cost.discounts]].", "cost", "discounts")
        found: list[Discount] = []
        for index, entry in enumerate(entries):
            new = self._discount(entry, "discounts", index)
            for old in (old for old in found if (old.sku, old.product) == (new.sku, new.product)):
                starts = max(each.first_day or date.min for each in (old, new))
                if starts <= min(each.last_day or date.max for each in (old, new)):
                    problem = f"This discount overlaps with {old}. End one before the other starts."
                    self.refuse(problem, "cost", "discounts", index)
            found.append(new)
        return narrowest_first(found)

    def _discount(self, entry: dict[str, Any], *keys: str | int) -> Discount:
        self._only(_DISCOUNT_KEYS, entry, *keys)
        if type(percent := entry.get("percent")) not in (int, float) or not 0 <= entry["percent"] <= 100:
            self.refuse("A discount needs a percent from 0 to 100, as in percent = 15.", "cost", *keys)
        for key in (key for key in ("sku", "product") if key in entry):
            if not (isinstance(entry[key], str) and entry[key].strip()):
                self.refuse(f"{key} must be one name in quotes.", "cost", *keys, key)
        sku, product = (entry.get(key, "").strip().upper() or None for key in ("sku", "product"))
        first, last = (self._day(entry.get(key), *keys, key) for key in ("from", "to"))
        if first and last and last < first:
            self.refuse("This discount ends before it starts.", "cost", *keys, "to")
        return Discount(Decimal(str(percent)), sku, product, first, last)

    def _day(self, day: Any, *keys: str | int) -> date | None:
        with suppress(TypeError, ValueError):
            day = date.fromisoformat(day)
        if day is not None and type(day) is not date:
            self.refuse(f"{keys[-1]} must be a day, such as 2027-03-31.", "cost", *keys)
        return day
