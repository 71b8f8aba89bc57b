"""What lakegraph needs of a language model."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol


class Completion(NamedTuple):
    text: str
    is_truncated: bool


class Chat(Protocol):
    endpoint: str

    def complete(
        self, system: str, user: str, schema: dict[str, Any], max_tokens: int, before_call: Callable[[], None]
    ) -> Completion:
        """Raises `Failure`."""
