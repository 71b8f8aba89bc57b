"""Keeping a reply small enough for an agent's context, and saying what was cut."""

import json
from typing import Any

from lakegraph.exports.excerpt import PROMPT_CHARACTERS

_LONGEST_TEXT = 2_000


def bounded(document: dict[str, Any], limit: int) -> dict[str, Any]:
    """With `cut`, which has the full length of each list or text that is not whole."""
    longest = _LONGEST_TEXT
    while True:
        cut: dict[str, int] = {}
        reply = {"cut": cut, **_shortened(document, "", limit, longest, cut)}
        if len(json.dumps(reply, ensure_ascii=False)) <= PROMPT_CHARACTERS or (limit, longest) == (0, 0):
            return {"truncated": bool(cut), **reply}
        if limit > 1 or not longest:
            limit = limit * 3 // 4
        else:
            longest //= 2


def _shortened(value: Any, path: str, limit: int, longest: int, cut: dict[str, int]) -> Any:
    if isinstance(value, dict):
        return {k: _shortened(v, f"{path}.{k}".lstrip("."), limit, longest, cut) for k, v in value.items()}
    if isinstance(value, list | tuple):
        if len(value) > limit:
            cut[path] = max(len(value), cut.get(path, 0))
        return [_shortened(each, f"{path}[]", limit, longest, cut) for each in value[:limit]]
    if isinstance(value, str) and len(value) > max(longest, 200):
        cut[path] = max(len(value), cut.get(path, 0))
        return value[: max(longest, 200)] + "…"
    return value
