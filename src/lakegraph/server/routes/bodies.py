"""What no JSON body may hold. It is checked before a model sees it, which would report each faulty item."""

import json
import re

from fastapi import HTTPException

_MOST_VALUES = 20_000
# Each value follows one of these signs. Those in a string are passed over with the string.
_UP_TO_A_VALUE = re.compile(r'(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+")*+[,\[{]', re.DOTALL)
_HALF = re.compile("[\ud800-\udfff]")


def check_json(body: bytes) -> None:
    """What is no JSON at all is left for the route to refuse."""
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        if text.lstrip().startswith(("[", "{")):
            _check_count(text)
        pending = [("body", json.loads(text))]
    except (ValueError, RecursionError):
        return
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += [*value.items(), *((name, key) for key in value)]
        elif isinstance(value, list):
            pending += [(name, each) for each in value]
        elif isinstance(value, str) and (half := _HALF.search(value)):
            raise HTTPException(
                400,
                f"{name[:60]}: The text is not Unicode. It has half of a character (\\u{ord(half[0]):x}), "
                "as when an emoji is cut in two. Send it whole, or leave it out.",
            )


def _check_count(text: str) -> None:
    position = 0
    for _ in range(_MOST_VALUES + 1):
        if not (found := _UP_TO_A_VALUE.match(text, position)):
            return
        position = found.end()
    raise HTTPException(413, f"The request has more than {_MOST_VALUES:,} values. Send them in several.")
