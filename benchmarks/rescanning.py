"""The statements of a first scan, and of a rescan after 2% of the tables were written."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure
from benchmarks.scanning import scan_workspace
from lakegraph.simulator import Simulator
from lakegraph.simulator.retailer import company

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


def _history_of(table: str) -> str:
    return f"DESCRIBE HISTORY `{table.replace('.', '`.`')}` LIMIT 100"
