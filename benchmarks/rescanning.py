"""The statements of a first scan, and of a rescan after 2% of the tables were written, and the rows read."""

import random
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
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
from lakegraph.store.manifest import Manifest
from lakegraph.store.scope import Scope
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.workspaces import WorkspaceStore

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

        yield from scan("first scan", 3_700)
        tables = [name for name in sorted(estate.tables) if _history_of(name) in simulator.statements]
        written = random.Random(0).sample(tables, 40)
        for name in written:
            estate.commit(name, "WRITE", timestamp=estate.clock())
            estate.lineage(None, name, event_time=estate.clock())
        simulator.statements.clear()
        yield from scan(f"rescan, {len(written)} written", 250)
        _check_described(written, simulator)


def day_after_day(tables: int = 2_000, days: int = 30) -> Iterator[Figure]:
    """Each day 2% of the tables are written, and one view is redefined. No graph is built."""
    estate, chance = company(tables), random.Random(0)
    views = sorted(name for name, table in estate.tables.items() if table.get("view_dependencies"))
    with Simulator(estate) as simulator, TemporaryDirectory() as data_dir:

        def scan(day: int) -> tuple[int, int]:
            simulator.requests.clear()
            simulator.statements.clear()
            clock = estate.ago(-day)
            with (
                patch.object(estate, "clock", lambda: clock),
                patch.object(run, "build_and_switch", _switch_without_a_graph),
                patch.object(run, "urgent_tables", lambda snapshot: {}),
            ):
                _scan_at(clock, simulator, Path(data_dir))
            return len(simulator.statements), len(simulator.requests)

        yield Figure("first scan: SQL statements", scan(0)[0], "", 3_700)
        described = [name for name in sorted(estate.tables) if _history_of(name) in simulator.statements]
        counts = []
        for day in range(1, days + 1):
            written, when = chance.sample(described, tables // 50), estate.ago(0.5 - day)
            for name in written:
                estate.commit(name, "WRITE", timestamp=when)
                estate.lineage(None, name, event_time=when)
            estate.tables[chance.choice(views)]["updated_at"] = estate.millis_ago(0.5 - day)
            counts.append(scan(day))
            _check_described(written, simulator)
        rest_calls = sum(each.startswith("GET") for each in simulator.requests)
    statements, requests = zip(*counts, strict=True)
    yield Figure(f"most SQL statements on one of {days} days", max(statements), "", 250, _listed(statements))
    yield Figure("HTTP requests a day later", requests[0], "", 400)
    yield Figure(f"most HTTP requests on one of {days} days", max(requests), "", None, _listed(requests))
    yield Figure("of the last day's, REST calls", rest_calls)


def _listed(counts: Iterable[int]) -> str:
    return " ".join(map(str, counts))


def _switch_without_a_graph(store: WorkspaceStore, manifest: Manifest, *_: object) -> Snapshot:
    store.switch_to(manifest, snapshot := store.new_snapshot(manifest.scan_id), "nothing")
    return snapshot


def _scan_at(clock: datetime, simulator: Simulator, data_dir: Path) -> None:
    with patch.object(run, "datetime", now=lambda zone: clock):
        result = run.scan(
            credentials_of(simulator), Settings(data_dir=data_dir), Scope.parse([]), run.Progress()
        )
    if failed := [row for row in result.manifest.coverage if row.state == "failed"]:
        raise RuntimeError(f"{failed[0].source} was not read: {failed[0].reason}")


def _check_described(written: list[str], simulator: Simulator) -> None:
    """A rescan that missed a change would look cheap."""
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
            read = simulator.count_rows_read()
            _scan_at(clock, simulator, data_dir)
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
