"""The statements of a first scan, and of a rescan after 2% of the tables were written, and the rows read."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import pyarrow.compute as pc

from benchmarks.measure import Figure
from benchmarks.scanning import credentials_of, scan_workspace
from lakegraph.scan import run
from lakegraph.settings import Settings
from lakegraph.simulator import Simulator
from lakegraph.simulator.retailer import company
from lakegraph.simulator.system_tables import DATE_COLUMNS
from lakegraph.simulator.warehouse import RowsRead
from lakegraph.store.scope import Scope

_FORGE = "Forge, counted from its code: 5,511"


def first_scan_and_rescan(data_dir: Path) -> Iterator[Figure]:
    estate = company(2_000)
    with Simulator(estate) as simulator:

        def scan(name: str, most_statements: int) -> Iterator[Figure]:
            sent = len(simulator.statements)
            result, _ = scan_workspace(simulator, data_dir, shallow=False)
            yield Figure(
                f"{name}: SQL statements", len(simulator.statements) - sent, "", most_statements, _FORGE
            )
            yield Figure(f"{name}: REST calls", result.manifest.rest_calls)
            yield Figure(f"{name}: warehouse time", result.manifest.warehouse_seconds or 0.0, "s")
            yield Figure(f"{name}: reading", result.seconds_by_phase["fetch"], "s")

        yield from scan("first scan", 3_650)
        tables = [name for name in sorted(estate.tables) if _history_of(name) in simulator.statements]
        written = random.Random(0).sample(tables, 40)
        for name in written:
            estate.commit(name, "WRITE", timestamp=estate.clock())
            estate.lineage(None, name, event_time=estate.clock())
        simulator.statements.clear()
        yield from scan(f"rescan, {len(written)} written", 150)
        # A rescan that missed a change would look cheap.
        if missed := [name for name in written if _history_of(name) not in simulator.statements]:
            raise RuntimeError(f"The rescan did not describe {missed[0]}")


def rows_read_a_day_later(data_dir: Path, tables: int = 200) -> Iterator[Figure]:
    """The usual estate has few old days, so this one has them all. Its last day arrives between the scans."""
    estate, last_day = company(tables, has_every_day=True), {}
    for name, column in DATE_COLUMNS.items():
        rows = estate.system[name].read()
        time = {"event_date": "event_time", "usage_date": "usage_end_time"}.get(column, column)
        is_late = pc.greater(rows[time], estate.ago(1))
        estate.system[name].clear()
        estate.system[name].batches.append(rows.filter(pc.invert(is_late)))
        last_day[name] = rows.filter(is_late)
    with Simulator(estate) as simulator:

        def scan(clock: datetime) -> list[RowsRead]:
            read, settings = simulator.count_rows_read(), Settings(data_dir=data_dir)
            with patch.object(run, "datetime", now=lambda zone: clock):
                result = run.scan(credentials_of(simulator), settings, Scope.parse([]), run.Progress())
            if failed := [row for row in result.manifest.coverage if row.state == "failed"]:
                raise RuntimeError(f"{failed[0].source} was not read: {failed[0].reason}")
            return read

        first = scan(estate.now - timedelta(days=1))
        for name, rows in last_day.items():
            estate.system[name].batches.append(rows)
        second = scan(estate.now)
    before, after = (sum(each.rows for each in read) for read in (first, second))
    yield Figure("first scan: rows read", before)
    yield Figure("rescan: rows read / the first scan's", after / before, "x", 0.1)
    # Those statements group by the date alone, and show which days have changed.
    counted = sum(each.rows for each in second if "hidden_count" in each.sql)
    yield Figure("of that, only to count each day's rows", counted / before, "x")


def _history_of(table: str) -> str:
    return f"DESCRIBE HISTORY `{table.replace('.', '`.`')}` LIMIT 100"
