"""Every calendar month that billing holds, and those that only earlier scans still know.

A month has a record of its own, and one for each resource with its quantities by day. Each scan takes over
the days that billing has forgotten, so a month outlives both the system table and the scan that read it.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal

from lakegraph.model.discounts import in_words
from lakegraph.model.iris import hashed
from lakegraph.model.months import RETENTION_DAYS, first_day, month_of, months_from, next_month
from lakegraph.model.vocab import LG, TYPE, Term, Triple, literal, text
from lakegraph.sources.databricks.billing.charges import Pricing, Quantities, quantities_in, restored, stored
from lakegraph.sources.databricks.billing.owners import Owners, kind_of
from lakegraph.sources.databricks.billing.usage import priced_bill
from lakegraph.sources.databricks.billing.usage_sql import PRICES_TABLE, USAGE_TABLE, UsageTable, window
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.describe import cost_tags, moment, properties
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.dated import dated_rows
from lakegraph.sources.databricks.system.system_tables import days_back, select_grant
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

SOURCE = "billing_months"
_LONGEST_RETENTION_DAYS = 3660
# Billing lags by about 12 hours. If it has shown nothing since a month's end, it may have stalled.
_LAG, _STALL = timedelta(days=1), timedelta(days=7)

_Bills = dict[Key, Quantities]


class _Months:
    def __init__(self, reading: WorkspaceReading, currency: str, rows: list[Json]) -> None:
        self._plan, self._currency, self._pricing = reading.plan, currency, Pricing(reading.plan)
        self._today, self._expiry = days_back(reading, 0), days_back(reading, RETENTION_DAYS)
        self._earlier: dict[str, dict[Key, Record]] = defaultdict(dict)
        for record, _ in reading.ledger.earlier_records():
            self._earlier[record["key"][0]][key_of(record)[1:]] = record
        owners, by_owner = Owners(reading), defaultdict(list)
        for row in rows:
            by_owner[row["usage_month"], owners.node(row["owner_kind"], row["owner_key"])].append(row)
        self._fresh: dict[str, _Bills] = defaultdict(dict)
        self._billed_names: dict[Key, str] = {}
        for (month, node), own in by_owner.items():
            self._fresh[month][node] = quantities_in(own)
            if node[0] == "job":
                self._billed_names[month, *node] = max(row["billed_name"] or "" for row in own)
        self._account = max((row["account_id"] or "" for row in rows), default=None)
        self._through = max((row["last_seen"] or 0 for row in rows), default=None)
        on_time = (
            day
            for bills in self._fresh.values()
            for quantities in bills.values()
            for kind, day in quantities
            if not kind.late_on
        )
        self._oldest = min(on_time, default=self._today)
        # Before this day, no rows may mean no memory. Billing that has lost days we hold has a shorter one.
        has_lost_days = any(self._forgotten(month, each) for month, each in self._earlier.items())
        self._known_from = self._oldest if has_lost_days else min(self._expiry, self._oldest)

    def records(self) -> Iterator[Record]:
        ours = [m for m, bills in self._fresh.items() if any(node[0] != "workspace" for node in bills)]
        this_month = month_of(self._today)
        for month in months_from(min([this_month, *ours, *self._earlier]), this_month):
            earlier = self._earlier.get(month, {})
            summary, forgotten = earlier.get((), {}), self._forgotten(month, earlier)
            if summary and summary["currency"] != self._currency:
                if forgotten:  # Those days cannot be priced again.
                    yield from earlier.values()
                    continue
                summary = {}
            bills = self._fresh.get(month, {})
            for node, quantities in forgotten.items():
                fresh = bills.get(node, {})
                bills[node] = fresh | quantities | {key: q for key, q in fresh.items() if key[0].late_on}
            yield self._summary(month, bills, summary)
            for node, quantities in bills.items():
                name = self._billed_names.get((month, *node)) or earlier.get(node, {}).get("name")
                charges = self._pricing.charges(quantities, by_price=True)
                yield fields(key=[month, *node], name=name, usage=stored(quantities), charges=charges)

    def _forgotten(self, month: str, earlier: dict[Key, Record]) -> _Bills:
        """The days before billing's oldest. At the edge of retention, a part of that one is gone too."""
        is_at_edge = self._oldest <= self._expiry + timedelta(days=1)
        kept_from = self._oldest + timedelta(days=is_at_edge)
        if first_day(month) >= kept_from:
            return {}
        bills = {
            node: {key: q for key, q in restored(month, record["usage"]).items() if key[1] < kept_from}
            for node, record in earlier.items()
            if node
        }
        return {node: quantities for node, quantities in bills.items() if quantities}

    def _summary(self, month: str, bills: _Bills, earlier: Record) -> Record:
        ours = [quantities for node, quantities in bills.items() if node[0] != "workspace"]
        billed, state = sum(map(self._pricing.total, ours), Decimal(0)), self._state(month, earlier)
        late: dict[str, Decimal] = defaultdict(Decimal)
        for kind, _, cost in (each for quantities in ours for each in self._pricing.costs(quantities)):
            if kind.late_on:
                late[kind.late_on] += cost
        noticed = list(earlier.get("noticed", ()))
        terms = {"discount": self._plan.settings.discount, "discounts": in_words(self._plan.discounts)}
        if earlier.get("state", "open") != "open":
            explained = float(sum(late.values())) - sum(earlier["late"].values())
            if round(change := float(billed) - earlier["billed"] - explained, 2):
                is_ours = any(earlier[name] != value for name, value in terms.items())
                cause = "discount" if is_ours else "price-or-usage"
                noticed.append({"on": self._today.isoformat(), "amount": change, "cause": cause})
        return terms | fields(
            key=[month],
            state=state,
            currency=self._currency,
            account=self._account or earlier.get("account"),
            cloud=max((kind.cloud for quantities in ours for kind, _ in quantities), default=None),
            billed=float(billed),
            late={day: float(cost) for day, cost in sorted(late.items())},
            noticed=noticed,
            through=self._through or earlier.get("through"),
            read_on=self._today.isoformat(),
        )

    def _state(self, month: str, earlier: Record) -> str:
        start, end = first_day(month), first_day(next_month(month))
        if earlier.get("state") == "closed":
            return "closed"
        # Up to which day an earlier scan has all of it.
        held = date.fromisoformat(earlier["read_on"]) - _LAG if earlier.get("state") == "open" else start
        if held < self._known_from:
            return "partial"
        has_arrived = (through := moment(self._through)) is not None and through.date() >= end
        return "closed" if self._today >= end + (_LAG if has_arrived else _STALL) else "open"


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, USAGE_TABLE, PRICES_TABLE)) as part:
        summary, _ = priced_bill(reading)
        statement = UsageTable(tuple(summary["metadata_fields"])).charges(of_all_workspaces=True)
        parameters = window(reading) | {
            "currency": summary["currency"],
            "since": days_back(reading, _LONGEST_RETENTION_DAYS),
            "from_millis": 0,
        }
        rows = list(dated_rows(reading, statement, parameters))
        for record in list(_Months(reading, summary["currency"], rows).records()):
            part.add(record)


def month_iri(month: str, context: Context) -> Term:
    return context.iris.of("billing-month", month)


def spend_iri(month: str, node: Key | list[str], context: Context) -> Term:
    return hashed("resource-month", context.identity.workspace_id, month, context.iris.of(*node))


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    name, *node = record["key"]
    month = month_iri(name, context)
    if not node:
        yield from _month_triples(month, record, context)
    elif node[0] == "workspace":
        other = hashed("other-workspace", month, node[1])
        yield month, LG.hasOtherWorkspace, other
        yield other, TYPE, LG.OtherWorkspace
        yield other, LG.billedWorkspace, text(node[1])
        yield other, LG.otherCost, literal(sum((each.get("charged", 0.0) for each in record["charges"]), 0.0))
    elif record["charges"]:
        spend = spend_iri(name, node, context)
        yield spend, TYPE, LG.ResourceMonth
        yield spend, LG.inMonth, month
        yield spend, LG.billedTo, context.iris.of(*node)
        yield spend, LG.billedKind, text(kind_of(node[0]))
        yield spend, LG.billedName, text(record.get("name") or ".".join(node[1:]))
        for number, charge in enumerate(record["charges"]):
            yield spend, LG.hasLine, (line := hashed("charge-line", spend, str(number)))
            yield line, TYPE, LG.ChargeLine
            yield from properties(line, charge, product=LG.product, sku=LG.sku, unit=LG.unit)
            yield from properties(line, charge, quantity=LG.lineQuantity, price=LG.listPrice)
            yield from properties(line, charge, cost=LG.lineListCost, charged=LG.lineCost)
            yield from cost_tags(line, charge, context)


def _month_triples(month: Term, record: Record, context: Context) -> Iterator[Triple]:
    name = record["key"][0]
    yield month, TYPE, LG.BillingMonth
    yield month, LG.month, text(name)
    yield month, LG.billedWorkspace, text(context.identity.workspace_id)
    yield from properties(month, record, state=LG.monthState, currency=LG.monthCurrency, billed=LG.monthCost)
    yield from properties(month, record, account=LG.billingAccount, cloud=LG.cloud)
    yield month, LG.monthDiscount, literal(float(record["discount"]))
    if record["discounts"]:
        yield month, LG.discountTerms, text(record["discounts"])
    if through := moment(record.get("through")):
        yield month, LG.arrivedThrough, literal(through)
    late = [{"on": day, "amount": amount, "cause": "late-rows"} for day, amount in record["late"].items()]
    restatements = [*late, *record["noticed"]]
    for number, each in enumerate(restatements):
        yield month, LG.hasRestatement, (node := hashed("restatement", month, str(number)))
        yield node, TYPE, LG.Restatement
        yield node, LG.restatedOn, literal(date.fromisoformat(each["on"]))
        yield from properties(node, each, amount=LG.restatedBy, cause=LG.restatedFor)
    if record["state"] != "open":
        days = [first_day(next_month(name)), *(date.fromisoformat(each["on"]) for each in restatements)]
        yield month, LG.unchangedSince, literal(max(days))


BILLING_MONTHS = WorkspaceSource(SOURCE, fetch, to_triples)
