"""Keeping down the memory of a large scan, and the time spent on managing it."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread, so the peaks of steps would add up."""
    if _trim:
        _trim(0)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and no cycles, which the collector would go over again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def with_shared_strings(value: Any) -> Any:
    """An equal JSON value. Rows repeat a few names so often that many take less than half the room."""
    if type(value) is str:
        return sys.intern(value)
    if type(value) is dict:
        return {with_shared_strings(name): with_shared_strings(each) for name, each in value.items()}
    return [*map(with_shared_strings, value)] if type(value) is list else value
