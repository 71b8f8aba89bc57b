"""The periods that a source divides the bill for: the window, and months.

A month's division is kept from scan to scan. One that was made before the month's bill was complete is left
out of later scans' graphs, as it would spread a few days' evidence over the whole month.
"""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta

from lakegraph.model.iris import hashed
from lakegraph.model.months import RETENTION_DAYS, first_day, month_of, next_month
from lakegraph.model.vocab import LG, TYPE, Term, Triple, literal, text
from lakegraph.sources.databricks.billing import months
from lakegraph.sources.databricks.billing.usage import is_of_this_scan, priced_bill, stamped
from lakegraph.sources.databricks.billing.usage_sql import window
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.system_tables import days_back
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

MONTH = "month"
# Beside the current one. Each scan divides these afresh, down to tables.
_RECENT_MONTHS = 3


class Spans:
    """The key of a record about a month starts with the word `month`, and then that month."""

    def __init__(self, reading: WorkspaceReading, *, with_older: bool) -> None:
        """`with_older` adds the months before the recent ones that no scan has divided yet."""
        self._reading = reading
        reading.mark((MONTH,), replaces=False)
        self.summary, self.billed_in_window = priced_bill(reading)
        held = {key_of(record) for record in reading.after(months.SOURCE).records()}
        self._final = {
            record["key"][1]
            for record, _ in reading.ledger.earlier_records()
            if record["key"][0] == MONTH and len(record["key"]) == 2 and _is_final(record)
        }
        self._recent = next_month(month_of(days_back(reading, 0)), -_RECENT_MONTHS)
        oldest = days_back(reading, RETENTION_DAYS)
        self._months = {
            month
            for month, *_ in held
            if self.has_tables(month)
            or (with_older and month not in self._final and first_day(month) >= oldest)
        }
        in_months = {key[1:] for key in held if key[0] in self._months and len(key) > 1}
        self.billed = self.billed_in_window | in_months

    def has_tables(self, month: str) -> bool:
        return month >= self._recent

    def keep_final_months(self) -> None:
        """For a scan that sees less than an earlier one may have."""
        self._months -= self._final

    def parameters(self) -> dict[str, object]:
        of_window = window(self._reading)
        since, start = of_window["since"], of_window["from_millis"]
        assert isinstance(since, date) and isinstance(start, int)
        first = first_day(min(self._months, default=self._recent))
        return of_window | {
            "currency": self.summary["currency"],
            "window_start": start,
            "since": min(since, first - timedelta(days=1)),
            "from_millis": min(start, int(datetime.combine(first, time(), UTC).timestamp() * 1000)),
            "tables_since": min(since, first_day(self._recent)),
        }

    def of(self, row: Json) -> Iterator[Key]:
        """How the keys start of the records that the row counts for."""
        if row["in_window"]:
            yield ()
        if row["usage_month"] in self._months:
            yield MONTH, row["usage_month"]

    def finish(self, part: Part, *, has_tables: bool = True) -> None:
        for month in self._months:
            self._reading.mark((MONTH, month), replaces=True)
            is_whole = has_tables and self.has_tables(month)
            part.add(stamped(self._reading, key=[MONTH, month], has_tables=is_whole))


def _is_final(record: Record) -> bool:
    end = first_day(next_month(record["key"][1]))
    return datetime.fromtimestamp(record["clock"], UTC).date() > end


def still_holds(record: Record, context: Context) -> bool:
    return is_of_this_scan(record, context) or (record["key"][0] == MONTH and _is_final(record))


def month_division(record: Record, source: str, context: Context) -> Iterator[Triple]:
    """The triples of a record whose key starts with `month`."""
    _, month, *node = record["key"]
    if record.get("has_tables"):
        yield months.month_iri(month, context), LG.isDividedBy, text(source)
    if node:
        spend = months.spend_iri(month, node, context)
        yield from portion_triples(spend, record.get("portions", ()), context)
        yield from ((spend, LG.wroteInMonth, context.iris.of(*each)) for each in record.get("wrote", ()))


def portion_triples(payer: Term, portions: list[Record], context: Context) -> Iterator[Triple]:
    for number, portion in enumerate(portions):
        yield payer, LG.hasPortion, (node := hashed("portion", payer, str(number)))
        yield node, TYPE, LG.Portion
        yield node, LG.portionRule, text(portion["rule"])
        yield node, LG.portionFraction, literal(float(portion["fraction"]))
        if "node" in portion:
            yield node, LG.borneBy, context.iris.of(*portion["node"])
        if "runner" in portion:
            yield node, LG.ranBy, text(portion["runner"])
        if "job" in portion:
            yield node, LG.estimatedFor, context.iris.of("job", portion["job"])
