"""One source being read: its parts and its deadline."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from lakegraph.model.discounts import Discount
from lakegraph.model.vocab import Triple
from lakegraph.settings import Settings
from lakegraph.sources.failure import Failure
from lakegraph.store.journal import Journal
from lakegraph.store.kept_days import KeptDays
from lakegraph.store.ledger import Ledger
from lakegraph.store.manifest import Coverage, Identity, State
from lakegraph.store.records import Key, Record, encode, key_of
from lakegraph.store.scope import Scope

T = TypeVar("T")

# The reason in the coverage of a source that was deferred.
PENDING = "the tables are still to be described: wait for the scan to end, or scan again if it was stopped"


class Abandoned(BaseException):
    """Unwinds the threads of a source whose deadline has passed."""


@dataclass(frozen=True)
class Plan:
    """What all sources of one scan share."""

    identity: Identity
    settings: Settings
    clock: datetime
    scope: Scope
    all_scopes: Scope  # With those of earlier scans.
    # Read just enough to learn whether each source can be read.
    is_probe: bool = False
    journal: Journal | None = None
    kept_days: KeptDays | None = None
    # If there are many tables to describe, leave them pending, so that all else can be published first.
    may_defer: bool = False
    # The tables to describe before the others, by their place in the queue.
    urgent: Mapping[Key, int] = field(default_factory=dict)
    discounts: tuple[Discount, ...] = ()
    # What each record of a source from outside the workspace says, by the name of the source.
    imported: Mapping[str, Callable[[Record], Iterable[Triple]]] = field(default_factory=dict)
    readings: dict[str, "Reading"] = field(default_factory=dict)


@dataclass
class Part:
    """The records of one source in one scope."""

    ledger: Ledger
    scope: Key
    grant: str | None
    lines: dict[Key, str] = field(default_factory=dict)
    gaps: dict[Key, str] = field(default_factory=dict)
    incomplete: dict[Key, Record] = field(default_factory=dict)
    failure: Failure | None = None
    needs_grant: bool = False
    is_capped: bool = False
    sees_only_some: bool = False
    remark: str | None = None  # It joins the reason, whatever the state.

    def add(self, record: Record) -> None:
        key, gaps = key_of(record), record.get("gaps", ())
        self.lines[key] = encode(record)
        self.gaps.pop(key, None)
        self.incomplete.pop(key, None)
        if record.get("browse_only") or any(gap["kind"] == "unread" for gap in gaps):
            self.incomplete[key] = record
        if reasons := [gap["reason"] for gap in gaps if gap["kind"] != "lineage-cut"]:
            self.gaps[key] = f"{record.get('name') or '.'.join(key)}: {reasons[0]}"

    def unread(self, what: str, failure: Failure) -> dict[str, str]:
        """The gap for a detail that could not be fetched."""
        self.needs_grant |= failure.state == "denied"
        return {"kind": "unread", "reason": f"{what} could not be read: {failure.reason}"}

    def cut_short(self, reason: str) -> None:
        """What was read stays, but the absence of a record now proves nothing."""
        self.failure = self.failure or Failure("failed", reason)

    def capped(self, cap: int, setting: str) -> None:
        self.cut_short(f"stopped at {cap:,}, the cap set by LAKEGRAPH_{setting.upper()}")
        self.is_capped = True

    def limited(self, reason: str) -> None:
        """It was read to its end, but the service shows this identity only a part, which may be empty."""
        if not self.failure:
            self.failure, self.sees_only_some = Failure("denied", reason), True

    def coverage(self) -> Coverage:
        state: State = "complete"
        reason = self.remark
        if self.failure:
            state = "partial" if self.lines or self.is_capped or self.sees_only_some else self.failure.state
            reason = self.failure.reason
        elif self.gaps:
            state = "partial"
            reason = f"gaps in {len(self.gaps):,} of {len(self.lines):,}, such as {self.gaps[min(self.gaps)]}"
        if self.remark and state != "complete":
            reason = f"{reason}; {self.remark}"
        is_denied = self.needs_grant or (self.failure and self.failure.state == "denied")
        return Coverage(
            source=self.ledger.source,
            scope=self.scope,
            state=state,
            reason=reason,
            grant=((self.failure and self.failure.grant) or self.grant) if is_denied else None,
            records=len(self.lines),
            has_only_gaps=bool(self.gaps) and not self.failure,
            read_at=self.ledger.clock,
        )


class Reading:
    """Threads here are daemons, so that a call that never returns cannot hold up the scan or the exit."""

    def __init__(self, plan: Plan, ledger: Ledger) -> None:
        self.plan = plan
        self.ledger = ledger
        self.finished = threading.Event()
        self.error: Exception | None = None
        self._lock = threading.RLock()
        self._open_parts: list[Part] = []
        self._is_closed = False
        self._seconds_left = plan.settings.source_deadline
        self._waiters = 0

    @contextmanager
    def part(self, scope: Key = (), grant: str | None = None) -> Iterator[Part]:
        """A failure inside ends this part alone, as its coverage."""
        part = Part(self.ledger, scope, grant)
        with self._while_open():
            self._open_parts.append(part)
        try:
            yield part
        except Failure as failure:
            part.failure = failure
        with self._while_open():
            self._open_parts = [other for other in self._open_parts if other is not part]
            self._file(part)

    def report(self, scope: Key, state: State, reason: str, grant: str | None = None) -> None:
        """Say why a scope was not read. What is known of it carries forward."""
        coverage = Coverage(
            source=self.ledger.source,
            scope=scope,
            state=state,
            reason=reason,
            grant=grant,
            read_at=self.plan.clock,
        )
        with self._while_open():
            self.ledger.add(coverage, {}, replaces=False)

    def mark(self, scope: Key, *, replaces: bool) -> None:
        with self._while_open():
            self.ledger.mark(scope, replaces=replaces)

    def after(self, source: str) -> Ledger:
        """Another source's ledger, once it is final. The wait does not count against the deadline."""
        other = self.plan.readings[source]
        with self._while_open():
            self._waiters += 1
        other.finished.wait()
        with self._while_open():
            self._waiters -= 1
        return other.ledger

    def each(self, items: Iterable[T], work: Callable[[T], None]) -> None:
        queue = deque(items)
        errors: list[BaseException] = []

        def drain() -> None:
            while not errors:
                try:
                    item = queue.popleft()
                except IndexError:
                    return
                try:
                    work(item)
                except BaseException as error:
                    errors.append(error)

        count = min(self.plan.settings.concurrency, len(queue)) - 1
        threads = [threading.Thread(target=drain, daemon=True) for _ in range(count)]
        for thread in threads:
            thread.start()
        drain()
        for thread in threads:
            thread.join()
        if errors:
            raise errors[0]

    @property
    def is_waiting(self) -> bool:
        return self._waiters > 0

    @property
    def count(self) -> int:
        return len(self.ledger.fresh_keys) + sum(len(part.lines) for part in self._open_parts)

    def start(self, fetch: Callable[[], object]) -> None:
        threading.Thread(target=self._run, args=[fetch], daemon=True).start()

    def spend(self, seconds: float) -> None:
        if not (self._is_closed or self.is_waiting):
            self._seconds_left -= seconds
            if self._seconds_left < 0:
                deadline = self.plan.settings.source_deadline
                self._close(f"not finished within {deadline:g} s: raise LAKEGRAPH_SOURCE_DEADLINE")

    def abandon(self) -> None:
        """Stop without a result, as the whole scan is being given up."""
        with self._lock:
            self._is_closed = True
        self.finished.set()

    def _run(self, fetch: Callable[[], object]) -> None:
        try:
            fetch()
            self._close(None)
        except Abandoned:
            pass
        except OSError as error:
            # Our own disk, since calls to anything else raise Failure. No source can be trusted now.
            self.error = error
            self._close(str(error))
        except Exception as error:
            self._close(f"the reply was not understood ({type(error).__name__}: {error})")

    def _close(self, interruption: str | None) -> None:
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
            try:
                if interruption:
                    self._file_interrupted(interruption)
                self.ledger.carry_forward()
            except Exception as error:
                self.error = error
            finally:
                self.finished.set()

    def _file_interrupted(self, reason: str) -> None:
        for part in self._open_parts:
            part.cut_short(reason)
            self._file(part)
        # Scopes that were never begun have no coverage of their own to say so.
        described = {coverage.scope for coverage in self.ledger.coverage}
        if () not in described:
            state: State = "partial" if self.ledger.fresh_keys else "failed"
            whole = Coverage(
                source=self.ledger.source, scope=(), state=state, reason=reason, read_at=self.plan.clock
            )
            self.ledger.add(whole, {}, replaces=False)
        self._open_parts = []

    def _file(self, part: Part) -> None:
        # Copies, as an abandoned thread may still be adding to the part.
        final = replace(part, lines=part.lines.copy(), gaps=part.gaps.copy())
        for key, record in part.incomplete.copy().items():
            if key in final.lines:
                final.lines[key] = encode(self.ledger.filled_from_before(record))
        self.ledger.add(final.coverage(), final.lines, replaces=final.failure is None)

    @contextmanager
    def _while_open(self) -> Iterator[None]:
        with self._lock:
            if self._is_closed:
                raise Abandoned
            yield
