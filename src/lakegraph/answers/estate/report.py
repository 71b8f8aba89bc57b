"""The estate's report: what is said of each table, and the totals."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class ReportedTable:
    """`facts` has the columns of `table-details` and `report/tables`."""

    facts: Row
    # Rows of the queries `domains`, `tiers` and `descriptions`, or empty.
    domain: Row = field(default_factory=dict)
    tier: Row = field(default_factory=dict)
    description: Row = field(default_factory=dict)
    # By group of rules: the findings that are not waived, and the rules that were not evaluated.
    findings: defaultdict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    unjudged: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # Each with its column, or None for the table's own.
    tags: list[tuple[str | None, str, str | None]] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)

    @property
    def is_managed(self) -> bool | None:
        kind = self.facts["table_type"] or ""
        return (
            True
            if kind.startswith("MANAGED")
            else False
            if kind.startswith(("EXTERNAL", "FOREIGN"))
            else None
        )

    @property
    def is_streamed(self) -> bool | None:
        return None if self.facts["streaming_writes"] is None else self.facts["streaming_writes"] > 0

    @property
    def discovered_via(self) -> str:
        return "lineage" if self.facts["is_backfilled"] else "selected"


@dataclass(frozen=True)
class TableFlow:
    source: str
    target: str
    source_type: str | None
    target_type: str | None
    entity_type: str | None
    last_seen: str | None
    events: int | None
    is_current: bool


class _Tally:
    """All figures in one pass, as the tables may lie on disk."""

    def __init__(self, tables: Mapping[str, ReportedTable]) -> None:
        self.known, self.sums = Counter[str](), Counter[str]()
        self.failing, self.unjudged, self.domains = Counter[str](), Counter[str](), set[str]()
        self.streamed = 0
        for table in tables.values():
            # The sign makes a flag a count.
            numbers = {fact: +n for fact, n in table.facts.items() if isinstance(n, int | float)}
            self.known.update(numbers.keys())
            self.sums.update(numbers)
            self.streamed += bool(table.is_streamed)
            self.failing.update({finding["rule"] for finding in table.findings["health"]})
            self.unjudged.update(set(table.unjudged["health"]))
            if table.domain:
                self.domains.add(table.domain["domain"])


@dataclass(frozen=True)
class EstateReport:
    tables: Mapping[str, ReportedTable]
    flows: Collection[TableFlow]
    sensitive: Collection[Row]
    keys: Collection[Row]
    copies: Collection[Row]
    products: Collection[Row]

    def narrowed(self, fqns: Collection[str]) -> "EstateReport":
        """What is said of these tables, in memory. A flow, key, copy or product may lead to others."""
        return replace(
            self,
            tables={fqn: self.tables[fqn] for fqn in self.tables if fqn in fqns},
            flows=[flow for flow in self.flows if flow.source in fqns or flow.target in fqns],
            sensitive=[row for row in self.sensitive if row["table"] in fqns],
            keys=[row for row in self.keys if row["table"] in fqns],
            copies=[row for row in self.copies if row["table"] in fqns],
            products=[row for row in self.products if any(fqn in fqns for fqn in listed(row["members"]))],
        )

    def known(self, fact: str) -> list[Any]:
        return [table.facts[fact] for table in self.tables.values() if table.facts[fact] is not None]

    def counted(self, number: str) -> int:
        """The tables for which it is known."""
        return self._tally.known[number]

    def total(self, number: str) -> int | None:
        """Over the tables for which it is known."""
        return self._tally.sums[number] if self.counted(number) or not self.tables else None

    def mean(self, number: str) -> float | None:
        return round(self._tally.sums[number] / count, 1) if (count := self.counted(number)) else None

    def streamed(self) -> int | None:
        return self._tally.streamed if self.counted("streaming_writes") or not self.tables else None

    def failing(self, rule: str) -> int | None:
        """Unknown if no table fails it, and it was not evaluated for some that might."""
        count = self._tally.failing[rule]
        return None if self.unjudged(rule) and not count else count

    def unjudged(self, rule: str) -> int:
        return self._tally.unjudged[rule]

    def domains(self) -> set[str]:
        return self._tally.domains

    @cached_property
    def _tally(self) -> _Tally:
        return _Tally(self.tables)


def listed(names: str | None) -> list[str]:
    return names.split(", ") if names else []


def type_name(kind: str | None) -> str | None:
    """As Databricks spells it."""
    return kind and kind.replace("dView", "d_View").replace("gTable", "g_Table").upper()


def percent(share: float | None) -> int | None:
    return None if share is None else round(100 * share)
