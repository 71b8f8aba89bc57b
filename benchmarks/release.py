"""This checkout against the release be351f2, installed from git. Both scan one simulated estate."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.answering import served
from benchmarks.measure import Figure, timed
from benchmarks.scanning import USUAL
from lakegraph.simulator import simulator_process
from lakegraph.simulator.address import Address

RELEASE = "be351f2"
_REPOSITORY = Path(__file__).resolve().parent.parent
# A search comes first, as the release makes its index whenever a server runs.
_FIRST_CALLS = {
    "search": "search?q=revenue",
    "orphans": "orphans",
    "cost": "cost",
    "the summary": "summary",
    "the scorecard": "scorecard",
}


def against_release(tables: int, scratch: Path) -> Iterator[Figure]:
    pythons = {"ours": sys.executable, "release": _installed(scratch / RELEASE)}
    folders = {name: scratch / f"{name}-{tables}" for name in pythons}
    with simulator_process(tables) as workspace:
        (build, answers, memory), (old_build, _, _) = (
            _scan(pythons[n], workspace, folders[n]) for n in pythons
        )
    disk, old_disk = (sum(f.stat().st_size for f in each.rglob("*.sst")) / 2**30 for each in folders.values())

    def target(value: float) -> float | None:
        return value if tables == USUAL else None

    yield Figure(
        "records to snapshot / release", build / old_build, "x", target(0.6), _both(build, old_build)
    )
    yield Figure("its disk / release", disk / old_disk, "x", target(0.7), _both(disk, old_disk, "GiB"))
    yield Figure("peak memory of the scan", memory, "GiB", target(1.5))
    yield Figure("preparing the answers, at the scan's end", answers, "s")
    ours, old = (_first_calls(pythons[name], folders[name]) for name in pythons)
    for what, new in ours.items():
        yield Figure(
            f"first call of {what} / release", new / old[what], "x", target(0.05), _both(new, old[what])
        )


def _installed(folder: Path) -> str:
    if not (python := folder / "bin" / "python").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        package = f"git+{_REPOSITORY.as_uri()}@{RELEASE}"
        subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", package], check=True)
    return str(python)


def _scan(python: str, workspace: Address, folder: Path) -> tuple[float, float, float]:
    """The seconds of the build and of what follows it, by the lines that it prints; and its memory."""
    environment = {
        "DATABRICKS_HOST": workspace.host,
        "DATABRICKS_TOKEN": workspace.token,
        "DATABRICKS_WAREHOUSE_ID": workspace.warehouse_id,
        "HOME": str(folder),
    }
    command = [python, "-I", "-m", "lakegraph", "scan", "--shallow", "--data-dir", str(folder)]
    scan = subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    assert scan.stderr
    at = {line.partition(" ")[0]: time.perf_counter() for line in scan.stderr}
    _, status, usage = os.wait4(scan.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed.")
    ended = max(at.values())
    built = at.get("Preparing", ended)
    return (
        built - at["Loading"],
        ended - built,
        usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20),
    )


def _first_calls(python: str, folder: Path) -> dict[str, float]:
    """Each is the first request to a server of its own."""
    seconds = {}
    for what, route in _FIRST_CALLS.items():
        with served(folder, python) as client:
            reply, seconds[what] = timed(partial(client.get, f"/api/v1/{route}"))
            reply.raise_for_status()
    return seconds


def _both(ours: float, theirs: float, unit: str = "s") -> str:
    return f"{ours:,.2f} {unit} against {theirs:,.2f} {unit}"
