"""Running a step in a process of its own, so that its peak memory is its own."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str = ""
    at_most: float | None = None
    baseline: str = ""

    def __str__(self) -> str:
        digits = 0 if isinstance(self.value, int) else 3 if self.value < 1 else 2
        line = f"  {self.what:<46}{self.value:>12,.{digits}f} {self.unit:<4}"
        if self.at_most is not None:
            line += f" target <= {self.at_most:,g}: {'met' if self.value <= self.at_most else 'MISSED'}"
        return f"{line}  ({self.baseline})" if self.baseline else line.rstrip()


def isolated(step: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(step, *arguments).result()


def peak_gib() -> float:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**30
    # On Linux, ru_maxrss starts at the size of the parent.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**20


def timed(step: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return step(), time.perf_counter() - start
