"""The scorecard's offenders: ranked, then described."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.scorecard.counts import COST, Offending, ScoreCounts, is_in
from lakegraph.sparql.catalogue import ask

Item = dict[str, Any]

_NEVER_READ_DAYS = 999


@dataclass(frozen=True)
class OffenderGroup:
    """`count` is all of them, however many `items` were asked for."""

    category: str
    label: str
    count: int
    items: list[Item]


class Offenders:
    def __init__(
        self, store: Store, counts: ScoreCounts, offending: Sequence[Offending], catalog: str | None
    ) -> None:
        self._store, self._counts, self._catalog = store, counts, catalog
        self._failing: dict[str, list[str]] = defaultdict(list)
        for each in offending:
            if is_in(each.catalog, catalog):
                self._failing[each.test] += each.assets
        self._ranks: dict[str, dict[str, float]] = defaultdict(dict)
        for row in ask(store, "scorecard/ranks"):
            self._ranks[row["measure"]][row["asset"]] = row["value"]
        self._described: dict[str, Item] = {}

    def wasted_dbus(self) -> list[float]:
        """Of each cold and costly table, the costliest first."""
        return [self._ranks["dbus"][asset] for asset in self._ranked(COST, "dbus")]

    def idle_names(self, most: int) -> list[str]:
        return sorted(item["name"] for item in self._items("compute", self._failing["compute_utilization"]))[
            :most
        ]

    def groups(self, hidden: Collection[str | None], top: int | None) -> list[OffenderGroup]:
        groups = []
        for row in ask(self._store, "scorecard/categories"):
            category = row["category"]
            if category not in hidden and (
                ranked := self._ranked(self._counts.test_of(row["test"]), row["ranked_by"])
            ):
                kind = category.rpartition("_")[2].removesuffix("s")
                items = [self._in_group(category, item) for item in self._items(kind, ranked[:top])]
                groups.append(OffenderGroup(category, row["label"], len(ranked), items))
        return groups

    def _ranked(self, test: str, measure: str) -> list[str]:
        return sorted(self._failing[test], key=lambda asset: (-self._ranks[measure].get(asset, 0), asset))

    def _items(self, kind: str, assets: Sequence[str]) -> list[Item]:
        if new := [asset for asset in assets if asset not in self._described]:
            self._described |= {row["id"]: row for row in ask(self._store, f"scorecard/{kind}-items", id=new)}
        return [self._described[asset] for asset in assets]

    def _in_group(self, category: str, described: Item) -> Item:
        item = dict(described)
        days = item.pop("days_without_read", None)
        dbus = self._ranks["dbus"].get(item["id"], 0.0)
        if category == "cold_costly_tables":
            item["days_since_last_query"] = days if item["last_queried"] else _NEVER_READ_DAYS
            item["impact_score"] = round(25 * dbus / max(self._counts.workspace_dbus, 1), 2)
        if category in ("cold_costly_tables", "orphaned_tables"):
            saw_cost = self._counts.has_judged(COST, None)
            item["monthly_dbu"] = round(dbus, 4) if dbus or saw_cost else None
        return item
