"""What the user may have meant by a name that does not exist."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(name: str, known: Iterable[str], prefix: str = "") -> str:
    """A sentence to append to a message, with its leading space; empty if nothing is close."""
    by_lower_case: dict[str, list[str]] = {}
    for candidate in known:
        by_lower_case.setdefault(candidate.lower(), []).append(candidate)
    close = get_close_matches(name.lower(), by_lower_case, n=3, cutoff=0.7)
    spellings = [prefix + spelling for match in close for spelling in sorted(set(by_lower_case[match]))]
    return f" Did you mean {' or '.join(spellings)}?" if spellings else ""
