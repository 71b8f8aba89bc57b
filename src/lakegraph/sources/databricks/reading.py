"""A source being read from the workspace, with its share of the connections."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from lakegraph.model.names import quoted
from lakegraph.sources.databricks.client.connection import Client
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.system.counted import checked, counted
from lakegraph.sources.failure import Failure
from lakegraph.sources.reading import Abandoned, Plan, Reading
from lakegraph.store.ledger import Ledger

# Once this many calls in a row have spent their whole retry budget, the rest are not tried.
_SLOW_FAILURES_BEFORE_GIVING_UP = 3


class WorkspaceReading(Reading):
    def __init__(self, plan: Plan, ledger: Ledger, client: Client) -> None:
        super().__init__(plan, ledger)
        self.client = client
        self.rest = client.rest.taking_turns(self._turn)
        self.grantee = quoted(plan.identity.user)
        self._slots = threading.Semaphore(plan.settings.concurrency)
        self._slow_failures: deque[Failure] = deque(maxlen=_SLOW_FAILURES_BEFORE_GIVING_UP)

    def rows(self, statement: str, parameters: Mapping[str, object] | None = None) -> Iterator[Json]:
        """In no order. A result that lacks rows raises, after those that came."""
        warehouse = self.client.warehouse
        if self.plan.is_probe:
            warehouse.run(f"{counted(statement)}\nLIMIT 0", parameters)
            return
        for row in checked(warehouse.rows(counted(statement), parameters)):
            if self._is_closed:
                raise Abandoned
            yield row

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._slots:
            if self._is_closed:
                raise Abandoned
            if len(recent := list(self._slow_failures)) == _SLOW_FAILURES_BEFORE_GIVING_UP:
                raise Failure("failed", f"not tried, as the calls before it all failed: {recent[-1].reason}")
            start = time.monotonic()
            try:
                yield
            except Failure as failure:
                if time.monotonic() - start >= self.plan.settings.retry_timeout:
                    self._slow_failures.append(failure)
                raise
            self._slow_failures.clear()
