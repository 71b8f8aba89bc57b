"""Keeping down the memory of a large scan, and the time spent on managing it."""

import ctypes
import gc
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_NESTED = (dict, list)


def release_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread, so the peaks of steps would add up."""
    if _trim:
        _trim(0)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and no cycles, which the collector would go over again and again."""
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def collector_slowed() -> Iterator[None]:
    """As `collector_paused`, for work that does leave cycles, such as parsing SQL."""
    thresholds = gc.get_threshold()
    # Where two threads overlap, the later one must not put back what the earlier one set.
    if is_first := thresholds[0] != _OBJECTS_BETWEEN_COLLECTIONS:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *thresholds[1:])
    try:
        yield
    finally:
        if is_first:
            gc.set_threshold(*thresholds)


def with_shared_strings(value: Any) -> Any:
    """An equal JSON value. Rows repeat a few names so often that many take less than half the room."""
    if type(value) is str:
        return sys.intern(value)
    if type(value) is dict:
        return dict(zip(_all_shared(value), _all_shared(value.values()), strict=True))
    return _all_shared(value) if type(value) is list else value


def _all_shared(values: Iterable[Any]) -> list[Any]:
    """Most are plain, and a call for each would take longer than all the rest."""
    return [
        sys.intern(each)
        if (kind := type(each)) is str
        else with_shared_strings(each)
        if kind in _NESTED
        else each
        for each in values
    ]
