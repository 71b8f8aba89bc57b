"""The variables that a query selects beside an aggregate without grouping by them."""

from collections.abc import Iterator
from itertools import pairwise

from lakegraph.sparql.tokens import Tokens

_AGGREGATES = {"COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT"}
_AFTER_GROUPING = {"HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES", "}"}


def ungrouped_variables(tokens: Tokens) -> list[str]:
    texts = [f"?{token.text[1:]}" if token.kind == "variable" else token.text.upper() for token in tokens]
    starts = (at for at, text in enumerate(texts) if text == "SELECT")
    return list(dict.fromkeys(name for at in starts for name in _of_one_select(texts[at + 1 :])))


def _of_one_select(texts: list[str]) -> Iterator[str]:
    if "{" not in texts:
        return
    selected, at = texts[: texts.index("{")], 0
    modifiers = texts[len(selected) + _length(texts[len(selected) :], "{", "}") :]
    keys = modifiers[: next((at for at, text in enumerate(modifiers) if text in _AFTER_GROUPING), None)]
    if "GROUP" not in keys and _AGGREGATES.isdisjoint(selected):
        return
    known = {*keys, *(name for word, name in pairwise(selected) if word == "AS")}
    while at < len(selected):
        text = selected[at]
        if text in _AGGREGATES:
            at += _length(selected[at + 1 :], "(", ")")
        elif text.startswith("?") and text not in known:
            yield text
        at += 1


def _length(texts: list[str], opening: str, closing: str) -> int:
    """Of the bracketed part with which they start."""
    depth = 0
    for at, text in enumerate(texts, 1):
        depth += (text == opening) - (text == closing)
        if depth <= 0:
            return at
    return len(texts)
