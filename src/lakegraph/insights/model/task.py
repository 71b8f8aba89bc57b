"""One kind of question for the model: what is sent, the form of an answer, and what an answer changes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from lakegraph.insights.insight import Insight, Kind
from lakegraph.insights.inventory import Inventory, ScannedTable
from lakegraph.insights.words import Lexicon
from lakegraph.model.vocab import Term

Json = dict[str, Any]

METHOD = "model"
# A model's own estimate of its certainty says little, so none is asked for. No rule acts on one this low.
CONFIDENCE = 0.55
TEXT: Json = {"type": "string"}
_LONGEST_TEXT = 400
_TYPES = {"string": str, "array": list, "object": dict}


@dataclass(frozen=True, slots=True)
class ModelQuestion:
    # It begins with the full name of the table.
    id: str
    table: ScannedTable
    # All that the answer is kept under. Counts that change with each scan do not belong here.
    input: Json


class Task(ABC):
    name: ClassVar[str]
    # What one answer is expected to take.
    answer_tokens: ClassVar[int]

    def __init__(self, inventory: Inventory, lexicon: Lexicon, found: list[Insight]) -> None:
        self.inventory, self.lexicon = inventory, lexicon
        self.found: dict[tuple[Kind, Term], Insight] = {(i.kind, i.subject): i for i in found}
        self.dropped = 0

    @property
    @abstractmethod
    def instructions(self) -> str: ...

    @property
    @abstractmethod
    def fields(self) -> Json:
        """The JSON schema of each field of an answer."""

    @abstractmethod
    def questions(self) -> Iterator[ModelQuestion]: ...

    @abstractmethod
    def apply(self, question: ModelQuestion, answer: Json) -> None:
        """Change `found` by an answer that fits `fields`, and count what it names that does not exist."""

    def background(self, questions: list[ModelQuestion]) -> Iterable[str]:
        """Lines that help with a batch, the most useful first. They are sent as far as there is room."""
        return ()

    def put(self, insight: Insight) -> None:
        self.found[insight.kind, insight.subject] = insight

    def agree(self, insight: Insight) -> None:
        self.put(replace(insight, reason=f"{insight.reason} A language model agrees."))

    def doubt(self, insight: Insight) -> None:
        """A model neither removes nor weakens a warning: a comment could have talked it into that."""
        self.put(replace(insight, reason=f"{insight.reason} A language model did not find it so."))


def choice(values: Iterable[str]) -> Json:
    return {"type": "string", "enum": list(dict.fromkeys(values))}


def record(**fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def list_of(**fields: Json) -> Json:
    return {"type": "array", "items": record(**fields)}


def fits(value: Any, schema: Json, *, is_nested: bool = False) -> bool:
    """Within a list, a value outside its choices costs only its own entry, so it is left to the task."""
    if not isinstance(value, _TYPES[schema["type"]]):
        return False
    if isinstance(value, dict):
        return all(fits(value.get(k), part, is_nested=is_nested) for k, part in schema["properties"].items())
    if isinstance(value, list):
        return all(fits(entry, schema["items"], is_nested=True) for entry in value)
    return is_nested or value in schema.get("enum", (value,))


def one_line(said: str, longest: int = _LONGEST_TEXT) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in said[: 4 * longest]).split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"


def labelled(why: str) -> str:
    return f"Model-labelled: {one_line(why) or 'it gave no reason.'}"


def present(**facts: Any) -> Json:
    return {name: value for name, value in facts.items() if value}
