"""Repeat one day's events over a schedule, in Arrow: a year of rows is too many to build one by one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.wire import Json

Days = tuple[int, ...]
"""How many days to move an event back, ascending; 0 leaves it where it is."""

DAYS_IN_FULL = 35
_BATCH_ROWS = 20_000
_MICROSECONDS_A_DAY = 86_400_000_000
_REPEATED = (
    *("access.table_lineage", "access.column_lineage", "query.history"),
    *("billing.usage", "lakeflow.job_run_timeline"),
)
_IDS_OF_ONE_DAY = {
    *("record_id", "event_id", "statement_id"),
    *("run_id", "entity_run_id", "job_run_id", "dlt_update_id"),
}


class History:
    def __init__(self, estate: Estate, column_events: int, routine: Days) -> None:
        self._estate = estate
        self._column_events = column_events
        self._weights = _weights(estate, routine)
        self._pending: dict[tuple[str, Days], list[Json]] = defaultdict(list)

    @contextmanager
    def on(self, days: Days) -> Iterator[None]:
        """Whatever the block records happens on each of `days`."""
        marks = [(name, len(self._estate.system[name].rows)) for name in _REPEATED]
        yield
        for name, mark in marks:
            rows = self._estate.system[name].rows
            if len(rows) == mark:
                continue
            # Column lineage is ten times the size of the rest, so only its latest events are kept.
            key = name, days[: self._column_events] if name == "access.column_lineage" else days
            self._pending[key] += rows[mark:]
            del rows[mark:]
            if len(self._pending[key]) >= _BATCH_ROWS:
                self._expand(*key)

    def flush(self) -> None:
        for key in list(self._pending):
            self._expand(*key)

    def _expand(self, name: str, days: Days) -> None:
        table = self._estate.system[name]
        one_day = table.to_arrow(self._pending.pop((name, days)))
        # A large day is a batch of its own, and then shares the columns that do not change.
        step = max(1, _BATCH_ROWS // one_day.num_rows)
        for start in range(0, len(days), step):
            group = days[start : start + step]
            batch = pa.concat_tables([one_day] * len(group)).combine_chunks()
            shift = pa.concat_arrays([pa.repeat(day, batch.num_rows // len(group)) for day in group])
            suffix = pc.utf8_lpad(shift.cast(pa.string()), 3, "0")
            columns = [_moved(field, batch[field].chunk(0), shift, suffix) for field in batch.column_names]
            if name == "billing.usage" and len(days) > 1 and self._weights.keys() >= set(days):
                index = batch.column_names.index("usage_quantity")
                weights = pa.array([self._weights[day] for day in shift.to_pylist()])
                scaled = pc.round(pc.multiply(columns[index].cast(pa.float64()), weights), 6)
                columns[index] = scaled.cast(columns[index].type)
            table.batches.append(pa.table(columns, schema=table.schema))


def _weights(estate: Estate, routine: Days) -> dict[int, float]:
    """Older days are a sample, so each is billed for the days of its month that it stands for."""
    months = defaultdict(list)
    for day in range(DAYS_IN_FULL, routine[-1] + 1):
        months[estate.ago(day + 0.5).strftime("%Y-%m")].append(day)
    weights = dict.fromkeys(routine, 1.0)
    for days in months.values():
        sample = [day for day in days if day in weights]
        weights |= {day: len(days) / len(sample) for day in sample}
    return weights


def _moved(name: str, values: pa.Array, shift: pa.Array, suffix: pa.Array) -> pa.Array:
    """Move times back, and end each id in its day, so that the tables still join."""
    kind = values.type
    if values.null_count == len(values):
        return values
    if pa.types.is_timestamp(kind):
        return pc.subtract(values.cast(pa.int64()), pc.multiply(shift, _MICROSECONDS_A_DAY)).cast(kind)
    if pa.types.is_date(kind):
        return pc.subtract(values.cast(pa.int32()), shift.cast(pa.int32())).cast(kind)
    if pa.types.is_struct(kind):
        children = [_moved(field.name, values.field(field.name), shift, suffix) for field in kind]
        return pa.StructArray.from_arrays(children, fields=list(kind), mask=values.is_null())
    if name in _IDS_OF_ONE_DAY:
        return pc.binary_join_element_wise(pc.utf8_slice_codeunits(values, 0, -3), suffix, "")
    return values
