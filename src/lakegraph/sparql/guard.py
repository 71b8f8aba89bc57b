"""Refuses SPARQL that would change the graph or call another host.

The two engines that run users' queries, Oxigraph and (for shapes) rdflib, parse without a separate
tokeniser: `trueSERVICE:x{}` is a call. Where only the grammar can tell how some text is read, every
reading is followed, and one that reaches a `SERVICE` clause is enough to refuse.
"""

import re
import sys

from lakegraph.model.errors import BadInput
from lakegraph.sparql.tokens import COMMENT, IRI, LONG_STRING, SHORT_STRING

READ_ONLY = "The graph is read-only: use SELECT, ASK, CONSTRUCT or DESCRIBE. `lakegraph scan` refreshes it."

_GAP = rf"(?:[ \t\r\n]|{COMMENT})*+"
_NAME = r"""(?:[^ \t\r\n{}<>#?$"'()\\:]|\\.)*+"""
_UPDATE = re.compile(
    rf"{_GAP}(?:(?:BASE{_GAP}{IRI}|PREFIX{_GAP}{_NAME}:{_GAP}{IRI}|VERSION{_GAP}{SHORT_STRING}){_GAP})*+"
    r"(INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY|WITH)",
    re.IGNORECASE,
)
_ENDPOINT = rf"(?:{IRI}|[?$]{_NAME}|{_NAME}(?::{_NAME})++)"
_LANDMARK = re.compile(
    rf"(?P<call>(?i:SERVICE{_GAP}(?:SILENT{_GAP})?){_ENDPOINT}{_GAP}\{{)"
    rf"|(?P<iri>{IRI})|(?P<long>{LONG_STRING})|{SHORT_STRING}|{COMMENT}"
    # A variable and the local part of a name swallow all letters that follow.
    r"|[?$][A-Za-z0-9_]++|:[A-Za-z0-9_][A-Za-z0-9_-]*+|\\."
)
_NEVER_AN_EXPRESSION = re.compile(r"<[A-Za-z]+://")
_PLAIN_ESCAPES = re.compile(r"""(?:[^\\]|\\[tbnrf"'\\])*+""")
# The standard's form, and rdflib's, which takes eight digits after either letter.
_CODE_POINTS = (
    re.compile(r"\\u([0-9A-Fa-f]{4})|\\U([0-9A-Fa-f]{8})"),
    re.compile(r"\\[uU]([0-9A-Fa-f]{8}|[0-9A-Fa-f]{4})"),
)


def refuse_unsafe(query_text: str) -> None:
    """Raise `BadInput` for an update, `LOAD` or `SERVICE`. Other mistakes are left to the parser."""
    for text in _readings(query_text):
        if update := _UPDATE.match(text):
            raise BadInput(f"{update[1].upper()} is an update, and updates are refused. {READ_ONLY}")
        if _calls_a_service(text):
            raise BadInput(
                "SERVICE is refused: a query may not call another host. "
                "To join with other data, load `lakegraph export ntriples` into a store of your own."
            )


def _readings(text: str) -> set[str]:
    """Oxigraph reads the text as it is. rdflib expands escapes first, and only LF ends its comments."""
    return {text} | {pattern.sub(_character, text).replace("\r", " ") for pattern in _CODE_POINTS}


def _character(escape: re.Match[str]) -> str:
    code = int(escape[0][2:], 16)
    return chr(code) if code <= sys.maxunicode else escape[0]


def _calls_a_service(text: str) -> bool:
    pending, seen = [0], {0}
    while pending:
        found = _LANDMARK.search(text, pending.pop())
        if found is None:
            continue
        if found["call"]:
            return True
        resumes = {found.end()}
        if found["iri"] and not _NEVER_AN_EXPRESSION.match(found[0]):
            resumes.add(found.start() + 1)  # A comparison, as in `?a<?b&&?c>1`.
        if found["long"] and not _PLAIN_ESCAPES.fullmatch(found[0]):
            resumes.add(found.start() + 2)  # If the escape is invalid: an empty string, then another.
        pending += resumes - seen
        seen |= resumes
    return False
