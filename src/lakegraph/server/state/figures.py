"""Counts for monitoring. They are worked out in the background, so that a scrape never waits for a diff."""

import threading
from collections import Counter
from contextlib import suppress
from functools import lru_cache

from lakegraph.server.state.service import Service
from lakegraph.sparql.catalogue import rows
from lakegraph.store.snapshot import Snapshot

_SECONDS_TO_WAIT = 1


class Figures:
    """A count that is not known is absent, and never zero."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._lock = threading.Lock()
        self._counter: threading.Thread | None = None
        self._counts: dict[tuple[str, str], dict[str, int]] = {}
        self._counters = {"findings": lru_cache(1)(self._findings), "breaking": lru_cache(1)(self._breaking)}

    def of_scan(self, scan_id: str) -> dict[str, dict[str, int]]:
        with self._lock:
            if not (self._counter and self._counter.is_alive()):
                self._counter = threading.Thread(target=self._count, args=[scan_id], daemon=True)
                self._counter.start()
        self._counter.join(_SECONDS_TO_WAIT)
        return {name: counts for (scan, name), counts in self._counts.items() if scan == scan_id}

    def _count(self, scan_id: str) -> None:
        counts = {}
        for name, count in self._counters.items():
            # There may be no earlier scan. Any other failure is reported to whoever asks for the answer.
            with suppress(Exception):
                counts[scan_id, name] = count(self._service.snapshot(scan_id))
        self._counts = counts

    def _findings(self, snapshot: Snapshot) -> dict[str, int]:
        found = rows(snapshot.open(), "findings")
        counts = Counter(row["severity"] for row in found if not row["waived"])
        return dict.fromkeys(("violation", "warning", "info"), 0) | counts

    def _breaking(self, _latest: Snapshot) -> dict[str, int]:
        changes = self._service.graph.diff().breaking
        counts = Counter(each.impact.verdict if each.impact else "unknown" for each in changes)
        return dict.fromkeys(("breaks", "unknown", "no-use-observed"), 0) | dict(counts)
