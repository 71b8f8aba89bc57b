"""A scan in a process of its own, so that it neither slows the server nor takes it down.

It reads one pickled `ScanOrder`, writes its progress as JSON lines, and stops when its input is closed.
"""

import _thread
import json
import os
import pickle
import sys
import threading
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from lakegraph.scan import run
from lakegraph.scan.deferring import drop_first_half
from lakegraph.server.state.durable.state import user_state
from lakegraph.server.state.jobs import ScanOrder
from lakegraph.server.state.notifying import failure_text, tell_of_scan
from lakegraph.server.state.preparing import prepare_answers
from lakegraph.server.state.retiring import judge_plans
from lakegraph.sources.reading import Reading
from lakegraph.sources.vanishing import loss_notice
from lakegraph.store.workspaces import WorkspaceStore

_SECONDS_BETWEEN_REPORTS = 0.25


class _Reporter(run.Progress):
    def __init__(self) -> None:
        self.current = "connect"
        self._reported_at = 0.0

    def phase(self, name: str) -> None:
        self.current = name
        _tell(phase=name)

    def sources(self, readings: Mapping[str, Reading]) -> None:
        is_last = all(reading.finished.is_set() for reading in readings.values())
        if is_last or time.monotonic() - self._reported_at > _SECONDS_BETWEEN_REPORTS:
            self._reported_at = time.monotonic()
            _tell(sources=[(source, _state(each), each.count) for source, each in readings.items()])

    def published(self, early: run.ScanResult) -> None:
        _tell(has_graph=True)


def _state(reading: Reading) -> str:
    if not reading.finished.is_set():
        return "waiting" if reading.is_waiting else "reading"
    return "complete" if all(row.state == "complete" for row in reading.ledger.coverage) else "incomplete"


def _tell(**news: Any) -> None:
    print(json.dumps(news), flush=True)


def _scan(order: ScanOrder, progress: _Reporter) -> None:
    outline, state_of = None, partial(user_state, order.settings)
    if order.topology_first:
        _tell(stage="topology")
        without_sql = {name: value for name, value in order.credentials.items() if name != "warehouse_id"}
        quick = order.settings.model_copy(update={"shallow": True, "model_endpoint": None})
        outline = run.scan(without_sql, quick, order.scope, progress, state_of, order.scope_options).manifest
        _tell(stage="full", has_graph=True)
    result = run.scan(order.credentials, order.settings, order.scope, progress, state_of, order.scope_options)
    manifest = result.manifest
    if outline:
        store = WorkspaceStore.of(order.settings.data_dir, outline.identity.workspace_id)
        drop_first_half(store, outline.scan_id)
    plan_changes = judge_plans(order.settings, result)
    read = result.scope.requests
    _tell(scopes=[".".join(request.scope) for request in read if request.scope], exclude=read[0].exclude)
    _tell(deleted=result.deleted, warning=loss_notice(manifest) if manifest.unseen else None)
    _tell(statements=manifest.statements, warehouse_seconds=manifest.warehouse_seconds)
    _tell(scan=manifest.scan_id, workspace_id=manifest.identity.workspace_id, has_graph=True)
    _tell(remarks=tell_of_scan(order.settings, result, plan_changes))
    progress.phase("answers")
    prepare_answers(order.settings, result)


def _stop_when_told(progress: _Reporter) -> None:
    os.read(sys.stdin.fileno(), 1)
    if progress.current in ("connect", "fetch"):
        _thread.interrupt_main()  # This ends its statements in the warehouse too.
    else:
        os._exit(1)


def main() -> None:
    order, progress = pickle.load(sys.stdin.buffer), _Reporter()
    threading.Thread(target=_stop_when_told, args=[progress], daemon=True).start()
    try:
        _scan(order, progress)
    except Exception as error:
        _tell(error=failure_text(error))


if __name__ == "__main__":
    main()
