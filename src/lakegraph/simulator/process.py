"""Serve the company from a child process, which shares neither a GIL nor memory with its client."""

import gc
import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from lakegraph.model.errors import WorkspaceUnreadable
from lakegraph.simulator.address import Address
from lakegraph.simulator.retailer import check_size, company
from lakegraph.simulator.server import Simulator
from lakegraph.simulator.wire import Json


class SimulatorProcess(Address):
    """The child answers each line on its standard input with its status, and ends when that closes."""

    def __init__(self, pid: int, questions: IO[bytes], answers: IO[bytes]) -> None:
        self.pid = pid
        self._questions = questions
        self._answers = answers
        self._lock = threading.Lock()
        status = self._status()
        self.host, self.warehouse_id = status["host"], status["warehouse_id"]

    @property
    def request_count(self) -> int:
        return int(self._status()["requests"])

    @property
    def statement_count(self) -> int:
        return int(self._status()["statements"])

    def _status(self) -> Json:
        with self._lock:
            with suppress(BrokenPipeError):
                self._questions.write(b"\n")
            line = self._answers.readline()
        if not line:
            raise WorkspaceUnreadable("The simulated workspace has stopped. It may have run out of memory.")
        return dict(json.loads(line))


@contextmanager
def simulator_process(tables: int = 200, seed: int = 0, latency: float = 0.0) -> Iterator[SimulatorProcess]:
    check_size(tables)
    # -P keeps the working directory off the import path. A session of its own keeps Ctrl-C with the parent.
    command = [sys.executable, "-P", "-m", "lakegraph.simulator", str(tables), str(seed), str(latency)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, start_new_session=True) as child:
        try:
            assert child.stdin and child.stdout
            yield SimulatorProcess(child.pid, child.stdin, child.stdout)
        finally:
            child.kill()


def serve_parent(tables: int, seed: int, latency: float) -> None:
    gc.disable()  # The estate is millions of objects that all stay: walking them frees nothing.
    estate = company(tables, seed)
    gc.freeze()
    gc.enable()
    with Simulator(estate, latency) as simulator, suppress(BrokenPipeError):
        address = {"host": simulator.host, "warehouse_id": simulator.warehouse_id}
        for _ in sys.stdin:
            counts = {"requests": len(simulator.requests), "statements": len(simulator.statements)}
            print(json.dumps(address | counts), flush=True)
