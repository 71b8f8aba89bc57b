"""A Model Serving chat endpoint."""

from collections.abc import Callable

from lakegraph.sources.chat import Completion
from lakegraph.sources.databricks.client.failures import Invalid
from lakegraph.sources.databricks.client.rest import Json, Rest, segment
from lakegraph.sources.failure import Failure


class ServedChat:
    def __init__(self, rest: Rest, endpoint: str) -> None:
        self.endpoint = endpoint
        self._rest = rest
        self._refused: set[str] = set()

    def complete(
        self, system: str, user: str, schema: Json, max_tokens: int, before_call: Callable[[], None]
    ) -> Completion:
        """Raises `Failure`. A parameter that the endpoint refuses is left out from then on."""
        request = {
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
            "max_tokens": max_tokens,
        }
        wishes = {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answers", "schema": schema, "strict": True},
            },
            "temperature": 0,
        }
        refused = set(self._refused)
        while True:
            before_call()
            kept = {name: value for name, value in wishes.items() if name not in refused}
            try:
                reply = self._rest.post(
                    f"/serving-endpoints/{segment(self.endpoint)}/invocations", request | kept
                )
            except Invalid as refusal:
                # Each provider words its refusal of structured output in its own way.
                culprit = "temperature" if "temperature" in refusal.reason else "response_format"
                if culprit in refused:
                    raise
                refused.add(culprit)
            else:
                self._refused |= refused
                return _completion(reply)


def _completion(reply: Json) -> Completion:
    try:
        choice = reply["choices"][0]
        content = choice["message"].get("content") or ""
        if not isinstance(content, str):  # A reasoning model answers in parts.
            content = "".join(part["text"] for part in content if part["type"] == "text")
        return Completion(content, choice.get("finish_reason") in ("length", "max_tokens"))
    except (LookupError, TypeError, AttributeError):
        raise Failure("failed", "the reply was no chat completion") from None
