"""The text of a file that a user saved."""

import json
import re
from pathlib import Path

from lakegraph.model.errors import BadInput


def decoded(content: bytes, origin: object) -> str:
    """Unicode in any of its forms. Guessing a code page could turn a name into one that matches nothing."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f"{origin} is not {error.encoding.upper()} at line {line}. Save it as UTF-8."
        ) from None


def text_of(path: Path) -> str:
    try:
        return decoded(path.read_bytes(), path)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None


def with_plain_line_ends(text: str) -> str:
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\N{BYTE ORDER MARK}").rstrip("\x1a"))
