"""Unity Catalog names, as people type them and as SQL needs them."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from lakegraph.model.errors import BadInput

Name = tuple[str, ...]

_PART = re.compile(r"`((?:[^`]|``)+)`\.|([^.]*)\.")
# How the copy of a table ends that is swapped in for it. It is matched in SQL too.
TEMPORARY_SUFFIX = "(__dbt_tmp|__dbt_backup|__?(tmp|temp|swap|new))(_?[0-9]+)?$"
_TEMPORARY = re.compile(TEMPORARY_SUFFIX)


def split_name(full_name: str) -> Name:
    """The parts of a name that Databricks gave. No object's name holds a period."""
    return tuple(full_name.lower().split("."))


def parse_name(typed: str) -> Name:
    """The parts of a name that a person typed: letter case and backticks do not matter."""
    parts = _PART.findall(f"{typed.strip().lower()}.")
    return tuple(in_quotes.replace("``", "`") or bare for in_quotes, bare in parts)


def endings(name: Name) -> list[Name]:
    """The names, full or partial, by which SQL can mean this one."""
    return [name[start:] for start in range(len(name))]


def without_temporary_suffix(name: Name) -> Name:
    return (*name[:-1], _TEMPORARY.sub("", name[-1]))


def as_unicode(typed: str) -> str:
    """A terminal in another encoding passes bytes that are not Unicode."""
    if typed != typed.encode(errors="replace").decode():
        raise BadInput(f"{typed[:80]!a} is not valid UTF-8. Set the terminal's encoding to UTF-8.")
    return typed


def quoted(*parts: str) -> str:
    return ".".join(f"`{part.replace('`', '``')}`" for part in parts)


def did_you_mean(name: str, known: Iterable[str], prefix: str = "") -> str:
    """A sentence to append to a message, with its leading space; empty if nothing is close."""
    by_lower_case: dict[str, list[str]] = {}
    for candidate in known:
        by_lower_case.setdefault(candidate.lower(), []).append(candidate)
    close = get_close_matches(name.lower(), by_lower_case, n=3, cutoff=0.7)
    spellings = [prefix + spelling for match in close for spelling in sorted(set(by_lower_case[match]))]
    return f" Did you mean {' or '.join(spellings)}?" if spellings else ""
