"""SPARQL's tokens: enough to tell code from comments, strings and IRIs."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lakegraph.model.vocab import PREFIXES

COMMENT = r"#[^\r\n]*+"
IRI = r'<[^<>"{}|^`\x00-\x20]*+>'
LONG_STRING = "(?:{})".format("|".join(rf"{q * 3}(?:{q}{{0,2}}(?:[^{q}\\]|\\.))*+{q * 3}" for q in "\"'"))
SHORT_STRING = "(?:{})".format("|".join(rf"{q}(?:[^{q}\\\r\n]|\\.)*+{q}" for q in "\"'"))

_LOCAL = r"(?:[\w:%-]|\\.)"
_TOKEN = re.compile(
    rf"(?P<comment>{COMMENT})|(?P<string>{LONG_STRING}|{SHORT_STRING})|(?P<iri>{IRI})|(?P<variable>[?$]\w+)"
    rf"|(?P<name>(?:[^\W\d][\w.-]*+)?:(?:(?!-){_LOCAL}++(?:\.+{_LOCAL}++)*+)?)|(?P<word>@?\w+)|(?P<mark>\S)"
)


class Token(NamedTuple):
    kind: str
    text: str


Tokens = tuple[Token, ...]


@lru_cache(maxsize=1)
def tokenise(query_text: str) -> Tokens:
    """The likeliest reading, without comments. Each check of a query asks for it; the guard does not."""
    return tuple(token for token, _, _ in spans(query_text) if token.kind != "comment")


def spans(query_text: str) -> Iterator[tuple[Token, int, int]]:
    """Each token, comments too, with where it starts and ends."""
    for found in _TOKEN.finditer(query_text):
        yield Token(found.lastgroup or "", found[0]), found.start(), found.end()


def prefixes_of(tokens: Tokens) -> dict[str, str]:
    """Those that need no declaring, and the query's own."""
    return PREFIXES | {
        name.text.removesuffix(":"): iri.text[1:-1]
        for keyword, name, iri in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if keyword.text.upper() == "PREFIX" and name.kind == "name" and iri.kind == "iri"
    }


def expand(token: Token, prefixes: dict[str, str]) -> str:
    """The IRI that the token stands for, or nothing."""
    if token.kind == "name":
        prefix, _, local = token.text.partition(":")
        return prefixes.get(prefix, "") + local
    return token.text[1:-1] if token.kind == "iri" else ""
