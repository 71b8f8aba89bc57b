"""A user's query for an external store, where every form travels as a SELECT.

Only a SELECT's answer says whether it was cut, and only there can a number's digits be asked for.
"""

import re
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.model.errors import BadInput
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.answers import Question
from lakegraph.sparql.tokens import Token, spans

_FORMS = ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE")
# Virtuoso runs its own procedures for these, also where they stand as a predicate.
_PROCEDURE = re.compile(r"<?(bif|sql):|<http://www\.openlinksw\.com/", re.IGNORECASE)
_ESCAPED_ASCII = re.compile(r"(?<!\\)(?:\\\\)*\\(?:u00|U000000)[0-7]")
_DECLARATIONS = {"PREFIX": 3, "BASE": 2}


@dataclass(frozen=True)
class QueryParts:
    form: str
    prologue: str
    # None for a DESCRIBE of IRIs alone.
    select: str | None
    # What CONSTRUCT fills in, or the terms that DESCRIBE names.
    template: str = ""


def parts_of(question: Question) -> QueryParts:
    # Oxigraph's parser is the judge of what is standard: it refuses pragmas and other stores' functions.
    Store().query(question.text, prefixes=PREFIXES, base_iri=question.base_iri)
    text = without_comments(question.text)
    found = list(spans(text))
    tokens = [token for token, _, _ in found]
    _refuse_what_leaves_the_graph(question, tokens)
    at = 0
    while tokens[at].text.upper() in _DECLARATIONS:
        at += _DECLARATIONS[tokens[at].text.upper()]
    if (form := tokens[at].text.upper()) not in _FORMS:
        raise BadInput("The query cannot be passed on to the store. Put spaces between its words.")
    prologue, rest = prologue_for(text, question.base_iri) + text[: found[at][1]], text[found[at][2] :]
    if form == "SELECT":
        return QueryParts(form, prologue, f"SELECT {rest}")
    if form == "ASK":
        return QueryParts(
            form, prologue, f"SELECT (1 AS ?found) {{ {{ SELECT {_all(tokens)} {rest}\n}} }} LIMIT 1"
        )
    braces = [(token.text, start, end) for token, start, end in found if token.text in ("{", "}")]
    if form == "DESCRIBE":
        body = text[braces[0][1] :] if braces else None
        named = re.sub(r"(?i)\bWHERE\s*$", "", text[found[at][2] : braces[0][1] if braces else None])
        return QueryParts(form, prologue, body and f"SELECT {_all(tokens)} {body}", named)
    is_short = tokens[at + 1].text.upper() == "WHERE"
    body = rest if is_short else text[braces[1][2] :]
    return QueryParts(form, prologue, f"SELECT {_all(tokens)} {body}", text[braces[0][2] : braces[1][1]])


def without_comments(text: str) -> str:
    pieces, done = [], 0
    for token, start, end in spans(text):
        if token.kind == "comment":
            pieces.append(text[done:start])
            done = end
    return "".join([*pieces, text[done:]])


def prologue_for(text: str, base_iri: str | None = None) -> str:
    """The prefixes that need no declaration in lakegraph, as far as the query uses and lacks them."""
    tokens = [token for token, _, _ in spans(text)]
    names = [(at, token.text.partition(":")[0]) for at, token in enumerate(tokens) if token.kind == "name"]
    declared = {name for at, name in names if tokens[at - 1].text.upper() == "PREFIX"}
    lacking = sorted(({name for _, name in names} - declared) & PREFIXES.keys())
    has_base = any(token.text.upper() == "BASE" for token in tokens)
    base = f"BASE <{base_iri}> " if base_iri and not has_base else ""
    return base + "".join(f"PREFIX {name}: <{PREFIXES[name]}> " for name in lacking)


def _all(tokens: list[Token]) -> str:
    """Virtuoso refuses `*` where there is no variable."""
    return "*" if any(token.kind == "variable" for token in tokens) else "(1 AS ?matched)"


def _refuse_what_leaves_the_graph(question: Question, tokens: list[Token]) -> None:
    """The store may hold other graphs, which this server's callers have no right to."""
    words = (token.text for token in tokens if token.kind in ("word", "name"))
    names_a_graph = any(re.match(r"(?i)(ASK|DESCRIBE)?FROM", word) for word in words)
    if names_a_graph or question.default_graphs or question.named_graphs:
        raise BadInput("This server answers from one published graph. Leave out FROM and other graph names.")
    if any(_PROCEDURE.match(token.text) for token in tokens):
        raise BadInput("A store's own procedures are refused. Use standard SPARQL.")
    # Parsers differ on whether an escaped quote ends its string.
    if any(_ESCAPED_ASCII.search(token.text) for token in tokens):
        raise BadInput(
            r"An ASCII character must not be written as \u00.. here. Type it, or use \n and the like."
        )
