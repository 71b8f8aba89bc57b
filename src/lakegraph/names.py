"""Unity Catalog names, as people type them and as SQL needs them."""

import difflib
from collections.abc import Iterable

Name = tuple[str, ...]


def split_name(full_name: str) -> Name:
    """The parts of a name that Databricks gave. No object's name holds a period."""
    return tuple(full_name.lower().split("."))


def parse_name(typed: str) -> Name:
    """The parts of a name that a person typed: letter case and backticks do not matter."""
    parts: list[str] = []
    rest = typed.strip().lower()
    while True:
        part, rest = _take_quoted(rest) or _take_bare(rest)
        parts.append(part)
        if not rest:
            return tuple(parts)
        rest = rest[1:]


def _take_quoted(text: str) -> tuple[str, str] | None:
    if not text.startswith("`"):
        return None
    end = 1
    while (end := text.find("`", end)) != -1 and text[end : end + 2] == "``":
        end += 2
    if end == -1 or text[end + 1 : end + 2] not in ("", "."):
        return None
    return text[1:end].replace("``", "`"), text[end + 1 :]


def _take_bare(text: str) -> tuple[str, str]:
    part, period, rest = text.partition(".")
    return part, period + rest


def quoted(*parts: str) -> str:
    return ".".join(f"`{part.replace('`', '``')}`" for part in parts)


def did_you_mean(typed: str, candidates: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing if no name is close."""
    close = difflib.get_close_matches(typed, list(candidates), n=3)
    return f" Did you mean {' or '.join(close)}?" if close else ""
