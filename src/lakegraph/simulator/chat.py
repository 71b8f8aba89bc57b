"""Chat completions at a serving endpoint. The wire is the service's; a test scripts what the model says."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.routing import invalid
from lakegraph.simulator.wire import HttpError, Json, stable_uuid

_CHARACTERS_PER_TOKEN = 4
_PARAMETERS = {"messages", "max_tokens", "temperature", "top_p", "top_k", "stop", "n", "response_format"}
_UNSUPPORTED_KEYWORDS = {"pattern", "anyOf", "oneOf", "allOf", "prefixItems", "$ref"}
_MOST_SCHEMA_KEYS = 64


@dataclass
class ChatModel:
    """The model behind each endpoint whose task is `llm/v1/chat`."""

    script: Callable[[Json], str] = lambda request: "I'm sorry, but I can't help with that."
    """From the request's body to what the model says."""
    refused_parameters: set[str] = field(default_factory=set)
    context_tokens: int = 128_000
    output_tokens: int = 8192
    reasons_first: bool = False
    """Such a model's content is a list of parts, and not a string."""
    requests: list[Json] = field(default_factory=list)

    def invoke(self, estate: Estate, name: str, body: bytes) -> Json:
        if not (endpoint := estate.assets["serving_endpoint"].get(name)):
            message = "The given endpoint does not exist, please retry after checking the specified model."
            raise HttpError(404, "ENDPOINT_NOT_FOUND", message)
        try:
            request = json.loads(body)
        except ValueError:
            raise HttpError(400, "MALFORMED_REQUEST", "Invalid JSON given in the body.") from None
        self.requests.append(request)
        if endpoint.get("task") != "llm/v1/chat" or not request.get("messages"):
            raise HttpError(400, "BAD_REQUEST", "Invalid input. The input does not fit the endpoint's task.")
        self._check_parameters(request)
        prompt = sum(len(message["content"]) for message in request["messages"]) // _CHARACTERS_PER_TOKEN
        allowed = request.get("max_tokens", self.output_tokens)
        if allowed > self.output_tokens or prompt + allowed > self.context_tokens:
            raise HttpError(400, "BAD_REQUEST", "The prompt and max_tokens exceed the model's limits.")
        whole = self.script(request)
        said = whole[: allowed * _CHARACTERS_PER_TOKEN]
        thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Let me think."}]}
        content = [thought, {"type": "text", "text": said}] if self.reasons_first else said
        used = len(said) // _CHARACTERS_PER_TOKEN
        return {
            "id": f"chatcmpl_{stable_uuid(str(len(self.requests)))}",
            "object": "chat.completion",
            "created": int(estate.now.timestamp()),
            "model": name,
            "choices": [
                {
                    "index": 0,
                    "message": {"role": "assistant", "content": content},
                    "finish_reason": "stop" if said == whole else "length",
                }
            ],
            "usage": {"prompt_tokens": prompt, "completion_tokens": used, "total_tokens": prompt + used},
        }

    def _check_parameters(self, request: Json) -> None:
        if refused := sorted(request.keys() - (_PARAMETERS - self.refused_parameters)):
            raise HttpError(400, "BAD_REQUEST", f"Bad request: {refused[0]} is not supported by this model.")
        parts = list(_objects_in(request.get("response_format")))
        if any(part.keys() & _UNSUPPORTED_KEYWORDS for part in parts):
            raise invalid("Invalid JSON schema: it uses a keyword that is not supported.")
        if sum(len(part.get("properties", ())) for part in parts) > _MOST_SCHEMA_KEYS:
            raise invalid(f"Invalid JSON schema: it has more than {_MOST_SCHEMA_KEYS} keys.")


def _objects_in(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        for member in value.values():
            yield from _objects_in(member)
