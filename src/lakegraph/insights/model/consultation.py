"""One scan's calls to the model: only for what changed, within the cap, with an account of what failed."""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from typing import NamedTuple

from lakegraph.insights.model.prompts import Prompts, Unreadable
from lakegraph.insights.model.task import Json, ModelQuestion, Task
from lakegraph.model.phrases import counted
from lakegraph.settings import Settings
from lakegraph.sources.chat import Chat
from lakegraph.sources.failure import Failure, Refused
from lakegraph.store.manifest import MODEL_SOURCE, Coverage
from lakegraph.store.records import Record

_MOST_AT_ONCE = 4
_MOST_FAILURES_IN_A_ROW = 8


class _Stopped(Exception):
    """Why no more calls are made."""


class _Outcome(NamedTuple):
    answers: dict[str, Json]
    # Why the other questions of the batch have none.
    problem: str
    strays: int = 0


class Consultation:
    def __init__(self, chat: Chat, settings: Settings, earlier: Iterable[Record]) -> None:
        self.records: list[Record] = []
        self._chat, self._settings = chat, settings
        self._earlier = {record.get("input"): record.get("answer") for record in earlier}
        self._deadline = time.monotonic() + settings.source_deadline
        self._lock = threading.Lock()
        self._calls = self._reused = self._strays = self._failures_in_a_row = 0
        self._unanswered: Counter[str] = Counter()
        self._stop = ""
        self._grant: str | None = None

    def answers(self, task: Task, questions: list[ModelQuestion]) -> dict[str, Json]:
        prompts = Prompts(task, self._settings.model_token_budget)
        digests = {question.id: prompts.digest(self._chat.endpoint, question) for question in questions}
        answers = {name: kept for name, digest in digests.items() if (kept := self._earlier.get(digest))}
        self._reused += len(answers)
        to_ask = []
        # What this scan was told to leave out is not sent anywhere.
        for question in (q for q in questions if q.id not in answers and not q.table.is_stale):
            if prompts.is_too_long(question):
                self._unanswered["too long for LAKEGRAPH_MODEL_TOKEN_BUDGET"] += 1
            else:
                to_ask.append(question)
        answers |= self._ask(prompts, to_ask)
        self.records += (
            {"key": [task.name, name], "input": digests[name], "answer": answers[name]}
            for name in sorted(answers)
        )
        return answers

    def coverage(self, clock: datetime, dropped: int) -> Coverage:
        said = [
            f"{counted(self._calls, 'call')} to {self._chat.endpoint}",
            f"{counted(self._reused, 'answer')} reused",
        ]
        if dropped := dropped + self._strays:
            said.append(
                f"{dropped:,} dropped for naming a table, column or category that does not exist or fit"
            )
        if missing := self._unanswered.total():
            causes = "; ".join(f"{why} ({count:,})" for why, count in self._unanswered.most_common(3))
            said.insert(0, f"the default results stand for {counted(missing, 'question')}: {causes}")
        return Coverage(
            source=MODEL_SOURCE,
            scope=(),
            state="partial" if missing else "complete",
            read_at=clock,
            reason="; ".join(said),
            grant=self._grant,
            records=len(self.records),
        )

    def _ask(self, prompts: Prompts, questions: list[ModelQuestion]) -> dict[str, Json]:
        """What a batch leaves unanswered is asked once more, in two halves."""
        answers: dict[str, Json] = {}
        waiting = deque((batch, "") for batch in prompts.batches(questions))
        with ThreadPoolExecutor(_MOST_AT_ONCE) as threads:
            while waiting:
                # The first call goes alone, to learn what the endpoint accepts.
                room = min(
                    self._settings.concurrency, _MOST_AT_ONCE, self._settings.model_max_calls - self._calls
                )
                turn = [
                    waiting.popleft() for _ in range(min(len(waiting), max(room, 1) if self._calls else 1))
                ]
                outcomes = list(threads.map(partial(self._call, prompts), [batch for batch, _ in turn]))
                for (batch, earlier_problem), outcome in zip(turn, outcomes, strict=True):
                    answers |= outcome.answers
                    self._take_note(outcome)
                    left = [question for question in batch if question.id not in outcome.answers]
                    if left and (earlier_problem or self._stop):
                        self._unanswered[earlier_problem or outcome.problem] += len(left)
                    else:
                        halves = (left[: len(left) // 2], left[len(left) // 2 :])
                        waiting += ((half, outcome.problem) for half in halves if half)
        return answers

    def _take_note(self, outcome: _Outcome) -> None:
        self._strays += outcome.strays
        self._failures_in_a_row = 0 if outcome.answers else self._failures_in_a_row + 1
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW and not self._stop:
            self._stop = f"not asked after {_MOST_FAILURES_IN_A_ROW} failures in a row"

    def _call(self, prompts: Prompts, batch: list[ModelQuestion]) -> _Outcome:
        try:
            completion = self._chat.complete(*prompts.request(batch), before_call=self._spend_a_call)
            if completion.is_truncated:
                return _Outcome({}, "the reply was cut short")
            answers, strays = prompts.read(completion.text, batch)
        except (Unreadable, _Stopped) as why:
            return _Outcome({}, str(why))
        except Failure as failure:
            problem = f"the call failed: {failure.reason}"
            if failure.state == "denied":
                self._grant = f"CAN QUERY on the serving endpoint {self._chat.endpoint}"
            if failure.state == "unavailable":
                problem += " Check LAKEGRAPH_MODEL_ENDPOINT"
            if failure.state != "failed" or isinstance(failure, Refused):
                self._stop = problem
            return _Outcome({}, problem)
        return _Outcome(answers, "the reply had no valid answer", strays)

    def _spend_a_call(self) -> None:
        with self._lock:
            if not self._stop and self._calls >= self._settings.model_max_calls:
                self._stop = "LAKEGRAPH_MODEL_MAX_CALLS was reached, and the next scan goes on from there"
            if not self._stop and time.monotonic() > self._deadline:
                self._stop = "LAKEGRAPH_SOURCE_DEADLINE passed, and the next scan goes on from there"
            if self._stop:
                raise _Stopped(self._stop)
            self._calls += 1
