"""Laying a model's answers over the default insights, whether they are asked for now or were kept."""

from collections.abc import Callable, Iterable

from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Inventory
from lakegraph.insights.model.column_task import Columns
from lakegraph.insights.model.table_tasks import Pairs, Products, Tables
from lakegraph.insights.model.task import Json, ModelQuestion, Task, fits, record
from lakegraph.insights.words import Lexicon
from lakegraph.store.records import Record

_TASKS: dict[str, type[Task]] = {task.name: task for task in (Tables, Columns, Pairs, Products)}

# Gives the answers that there are, by the id of the question.
Answers = Callable[[Task, list[ModelQuestion]], dict[str, Json]]


class Refinement:
    def __init__(self, inventory: Inventory, lexicon: Lexicon, answers: Answers) -> None:
        self._inventory, self._lexicon, self._answers = inventory, lexicon, answers
        self.dropped = 0

    def __call__(self, stage: str, found: list[Insight]) -> list[Insight]:
        task = _TASKS[stage](self._inventory, self._lexicon, found)
        questions = list(task.questions())
        answers, form = self._answers(task, questions), record(**task.fields)
        for question in questions:
            # Kept answers may have come in a pack, or from another version.
            if fits(answer := answers.get(question.id), form):
                assert answer is not None
                task.apply(question, answer)
        self.dropped += task.dropped
        return list(task.found.values())


def kept_answers(records: Iterable[Record]) -> Answers:
    kept = {(str(kept["key"][0]), str(kept["key"][1])): kept["answer"] for kept in records}
    return lambda task, questions: {
        q.id: kept[task.name, q.id] for q in questions if (task.name, q.id) in kept
    }
