"""How soon a first full scan of a slow workspace answers other processes."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command_line import LAKEGRAPH, environment_for
from benchmarks.measure import Figure
from lakegraph.simulator import Simulator
from lakegraph.simulator.retailer import company
from lakegraph.simulator.retailer.planted import ORDERS

_REQUEST_SECONDS, _STATEMENT_SECONDS = 0.2, 1
_TARGET = 0.2


def first_answers(tables: int = 2_000) -> Iterator[Figure]:
    """The whole scan is mostly waiting. It is stopped once it has run long enough to settle the target."""
    with Simulator(company(tables), _REQUEST_SECONDS) as simulator, TemporaryDirectory() as home:
        for verb in ("SELECT ", "DESCRIBE "):
            simulator.faults.stall(verb, _STATEMENT_SECONDS)
        environment, start = environment_for(simulator, Path(home)), time.perf_counter()
        with subprocess.Popen(
            [*LAKEGRAPH, "scan"],
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as scan:
            try:
                if not any(line.startswith("Impact, orphans and cost") for line in scan.stderr or ()):
                    raise RuntimeError("The scan ended, and had published nothing early.")
                _ask(environment)
                answered = time.perf_counter() - start
                with suppress(subprocess.TimeoutExpired):
                    scan.wait(answered / _TARGET - answered)
                whole, status = time.perf_counter() - start, scan.poll()
            finally:
                scan.kill()
        described = sum(sql.startswith("DESCRIBE DETAIL") for sql in simulator.statements)
    if status:
        raise RuntimeError("The scan failed.")
    end = (
        f"{whole:.0f} s" if status == 0 else f"over {whole:.0f} s: it was stopped after {described:,} tables"
    )
    what = "first answers / the whole scan" + ("" if status == 0 else ", at most")
    yield Figure(what, answered / whole, "x", _TARGET, f"{answered:.0f} s against {end}")


def _ask(environment: dict[str, str]) -> None:
    """An `unknown` or an empty list would be quick, and no answer."""
    impact, orphans, cost = (
        json.loads(
            subprocess.check_output(
                [*LAKEGRAPH, *command, "--format", "json"], env=environment, stderr=subprocess.DEVNULL
            )
        )
        for command in (["impact", ORDERS], ["orphans"], ["cost"])
    )
    if not (impact["verdict"] == "breaks" and orphans["orphans"] and cost["billed"]):
        raise RuntimeError("The early snapshot does not answer.")
