"""The window and the months, each with its total and how far that can be trusted."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from pyoxigraph import Store

from lakegraph.model.errors import BadInput
from lakegraph.model.months import RETENTION_DAYS, first_day, next_month
from lakegraph.sparql.catalogue import ask

_Row = dict[str, Any]


@dataclass(frozen=True)
class Restatement:
    on: str
    amount: float
    cause: str


@dataclass(frozen=True)
class Period:
    """`total` is None if usage or prices were not read; `since` only if usage was not."""

    currency: str | None = None
    total: float | None = None
    discount: float = 0.0
    terms: str | None = None
    since: str | None = None
    through: str | None = None
    # The window has none of the rest.
    month: str | None = None
    until: str | None = None
    state: str | None = None
    has_unpriced: bool = False
    unchanged_since: str | None = None
    restatements: list[Restatement] = field(default_factory=list)
    # The sources whose evidence for the month was read in full.
    divided_by: frozenset[str] = frozenset()
    # By workspace: those that are not in the total with their amounts, and the others' account and cloud.
    others: dict[str, float] = field(default_factory=dict)
    homes: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)

    @property
    def is_awaited(self) -> bool:
        """Billing lags, so a month's first hours have a total of zero that says nothing of their cost."""
        return self.state == "open" and not self.total and (self.through or "") <= str(self.since)

    @property
    def price_basis(self) -> str | None:
        if self.total is None:
            return None
        flat = f"{self.discount * 100:g}%{' on the rest' if self.terms else ''}" if self.discount else None
        return " less ".join(filter(None, ["list price", "; ".join(filter(None, (self.terms, flat)))]))


def window_of(store: Store) -> Period:
    return next((Period(**row) for row in ask(store, "cost/bill")), Period())


def months_of(store: Store) -> dict[str, Period]:
    """Oldest first. Several workspaces add up, and have no months unless each has some."""
    by_month, details = defaultdict(list), defaultdict(list)
    for row in (rows := ask(store, "cost/months")):
        by_month[row["month"]].append(row)
    for row in ask(store, "cost/month-details") if rows else ():
        details[row["iri"]].append(row)
    spans: dict[str, list[_Row]] = {row["member"]: [] for row in details[None]}
    for row in rows:
        spans.setdefault(row["workspace"], []).append(row)
    if not all(spans.values()):
        return {}
    return {month: _summed(month, each, details, spans) for month, each in by_month.items()}


def _summed(
    month: str, rows: list[_Row], details: dict[str, list[_Row]], spans: dict[str, list[_Row]]
) -> Period:
    states = {row["state"] for row in rows}
    for held in spans.values():
        # A workspace without this month had no usage yet, unless its scan could not have seen that.
        if month > held[-1]["month"]:
            states.add("open")
        elif month < held[0]["month"] and first_day(next_month(held[-1]["month"])) > first_day(
            month
        ) + timedelta(days=RETENTION_DAYS):
            states.add("partial")
    state = next(each for each in ("partial", "open", "closed") if each in states)
    own = [each for row in rows for each in details[row["iri"]]]
    is_one_currency = len({row["currency"] for row in rows}) == 1
    until = f"{next_month(month)}-01T00:00:00Z"
    return Period(
        currency=rows[0]["currency"] if is_one_currency else None,
        total=sum(row["total"] for row in rows) if is_one_currency else None,
        discount=rows[0]["discount"],
        terms=rows[0]["terms"],
        since=f"{month}-01T00:00:00Z",
        through=min((min(row["through"], until) for row in rows if row["through"]), default=None),
        month=month,
        until=until,
        state=state,
        has_unpriced=any(row["unpriced"] for row in rows),
        unchanged_since=None if "open" in states else max(row["unchanged"] for row in rows),
        restatements=[
            Restatement(*each)
            for each in sorted((r["on"], round(r["amount"], 2) + 0.0, r["cause"]) for r in own if r["on"])
        ],
        divided_by=frozenset.intersection(
            *(frozenset(each["source"] for each in details[row["iri"]] if each["source"]) for row in rows)
        ),
        # Each scan reads the whole account, so the same workspace comes from several.
        others={
            other: amount
            for other, amount in sorted((r["other"], r["amount"]) for r in own if r["other"])
            if other not in {row["workspace"] for row in rows}
        },
        homes={row["workspace"]: (row["account"], row["cloud"]) for row in rows},
    )


def find_month(months: dict[str, Period], given: str | None) -> Period:
    """Without a name, the last month that has ended."""
    names = list(months)
    if given is None:
        return months[names[-2:][0]]
    typed = re.fullmatch(r"(\d{4})[-/.](\d\d?)", str(given).strip(), re.ASCII)
    if (name := f"{typed[1]}-{typed[2]:0>2}" if typed else "") not in months:
        problem = (
            f"There is no bill for {name}." if typed else f"{str(given)[:40]!r} is no month: write YYYY-MM."
        )
        raise BadInput(f"{problem} The months are {', '.join(names)}.")
    if months[name].total is None:
        raise BadInput(f"The workspaces' bills for {name} differ in currency. Ask each profile by itself.")
    return months[name]
