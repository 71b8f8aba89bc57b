"""What this workspace was billed in the window, whatever the scope of the scan.

Each cost record bears its scan's clock. One that is carried forward is about another window, and is not
mapped. The summary pins the currency and the discounts, so a rebuild gives the same amounts.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from lakegraph.model.discounts import in_words
from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TYPE, Triple, literal
from lakegraph.sources.databricks.billing.charges import Pricing, quantities_in
from lakegraph.sources.databricks.billing.owners import Owners, owner_triples
from lakegraph.sources.databricks.billing.usage_sql import (
    CURRENCIES,
    PRICES_TABLE,
    USAGE_TABLE,
    UsageTable,
    window,
)
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.describe import cost_tags, moment, properties
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.dated import dated_rows
from lakegraph.sources.databricks.system.system_tables import select_grant
from lakegraph.sources.failure import Failure
from lakegraph.sources.scanned import ScanRecords
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

SOURCE = "billing_usage"
_SUMMARY = ("summary",)
_USUAL_CURRENCY = "USD"


def stamped(reading: WorkspaceReading, **values: object) -> Record:
    return fields(clock=reading.plan.clock.timestamp(), **values)


def is_of_this_scan(record: Record, context: Context) -> bool:
    return bool(record["clock"] == context.clock.timestamp())


def priced_bill(reading: WorkspaceReading) -> tuple[Record, set[Key]]:
    """For the sources that split the bill: its summary, and the kind and id of all that was billed."""
    clock = reading.plan.clock.timestamp()
    records = {key_of(r): r for r in reading.after(SOURCE).records() if r["clock"] == clock}
    summary = records.pop(_SUMMARY, {})
    if "currency" not in summary:
        raise Failure("skipped", f"there are no amounts, as {SOURCE} could not be read in full")
    return summary, set(records)


def _currency(reading: WorkspaceReading) -> str:
    offered = {row["currency_code"] for row in reading.rows(CURRENCIES)} - {None}
    wanted = reading.plan.settings.currency
    chosen = wanted.upper() if wanted else min(offered) if len(offered) == 1 else _USUAL_CURRENCY
    if offered and chosen not in offered:
        choices = " or ".join(sorted(offered))
        raise Failure("unavailable", f"there are none in {chosen}: set LAKEGRAPH_CURRENCY to {choices}")
    return chosen


def _bills(reading: WorkspaceReading, rows: list[Json]) -> Iterator[Record]:
    owners, pricing = Owners(reading), Pricing(reading.plan)
    by_owner = defaultdict(list)
    for row in rows:
        by_owner[owners.node(row["owner_kind"], row["owner_key"])].append(row)
    for node, own_rows in by_owner.items():
        quantities = quantities_in(own_rows)
        if charges := pricing.charges(quantities, by_price=False):
            billed_name = max(row["billed_name"] or "" for row in own_rows)
            details = owners.details(node, billed_name if node[0] in ("job", "notebook") else None)
            yield stamped(reading, key=node, charges=charges, days=pricing.by_day(quantities), **details)


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, USAGE_TABLE, PRICES_TABLE)) as part:
        table, parameters = UsageTable.probed(reading), window(reading)
        currency = no_prices = None
        try:
            parameters["currency"] = currency = _currency(reading)
        except Failure as failure:
            reason = f"usage has no amounts, as list prices could not be read: {failure.reason}"
            no_prices = Failure(failure.state, reason, grant=select_grant(reading, PRICES_TABLE))
        # Half a bill would pass for a small one, so nothing is kept until all of it has come.
        rows = list(dated_rows(reading, table.charges(with_prices=currency is not None), parameters))
        for bill in (bills := list(_bills(reading, rows))):
            part.add(bill)
        charges = [charge for bill in bills for charge in bill["charges"] if "cost" in charge]
        total = str(sum(Decimal(row["cost_text"] or 0) for row in rows))
        summary = stamped(
            reading,
            key=_SUMMARY,
            currency=currency,
            total=total if currency else None,
            discount=reading.plan.settings.discount,
            discounts=in_words(reading.plan.discounts),
            taken_off=sum((charge["cost"] - charge["charged"] for charge in charges), 0.0),
            since=parameters["from_millis"],
            through=max((row["last_seen"] or 0 for row in rows), default=None),
            metadata_fields=table.metadata_fields,
        )
        part.add(summary)
        part.failure = no_prices


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if not is_of_this_scan(record, context):
        return
    if key_of(record) == _SUMMARY:
        yield from summary_triples(record, context)
        return
    owner = context.iris.of(*record["key"])
    yield from owner_triples(owner, record, context)
    for number, charge in enumerate(record["charges"]):
        node = hashed("charge", context.identity.workspace_id, owner, str(number))
        yield owner, LG.hasCharge, node
        yield node, TYPE, LG.Charge
        yield from properties(
            node, charge, product=LG.product, sku=LG.sku, unit=LG.unit, quantity=LG.quantity, cost=LG.listCost
        )
        if "charged" in charge:
            yield node, LG.takenOff, literal(charge["cost"] - charge["charged"])
        yield from cost_tags(node, charge, context)
    for day, spent in record.get("days", {}).items():
        node = hashed("daily-spend", context.identity.workspace_id, owner, day)
        yield owner, LG.hasDailySpend, node
        yield node, TYPE, LG.DailySpend
        yield node, LG.spentOn, literal(date.fromisoformat(day))
        yield node, LG.spent, literal(spent)


def learn_notebook_paths(scan: ScanRecords) -> None:
    """Before anything is mapped, since each source that mentions a notebook must give it the same name."""
    for record, _ in scan.of(SOURCE):
        if record["key"][0] == "notebook" and "name" in record:
            scan.context.names[scan.context.iris.of(*record["key"])] = record["name"]


def summed(summaries: list[Record]) -> Record:
    """Several workspaces' bills in one currency. Billing has arrived as far as it has for them all."""
    return summaries[0] | fields(
        total=sum(Decimal(summary["total"]) for summary in summaries),
        taken_off=sum(each.get("taken_off", float(each["total"]) * each["discount"]) for each in summaries),
        since=min(summary["since"] for summary in summaries),
        through=min((summary["through"] for summary in summaries if "through" in summary), default=None),
    )


def summary_triples(record: Record, context: Context) -> Iterator[Triple]:
    bill = context.iris.of("bill", "window")
    yield bill, TYPE, LG.Bill
    yield from properties(
        bill, record, currency=LG.currency, discounts=LG.discountTerms, taken_off=LG.takenOff
    )
    yield bill, LG.discount, literal(float(record["discount"]))
    if "total" in record:
        yield bill, LG.listTotal, literal(float(record["total"]))
    for name, predicate in (("since", LG.billedFrom), ("through", LG.billedThrough)):
        if when := moment(record.get(name)):
            yield bill, predicate, literal(when)


def _links(record: Record, context: Context) -> Iterator[Triple]:
    if record.get("look_up"):
        yield from to_triples(record | {"days": {}}, context)


BILLING_USAGE = WorkspaceSource(SOURCE, fetch, to_triples, links=_links)
