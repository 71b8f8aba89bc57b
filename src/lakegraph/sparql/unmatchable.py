"""Queries that can match nothing, whatever the graph holds. Their zero rows would read as good news."""

import re
from collections.abc import Iterator, Set
from itertools import pairwise, takewhile

from lakegraph.model.errors import BadInput
from lakegraph.model.names import did_you_mean
from lakegraph.model.ontology import allowed_values
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.answers import RDFLIB_DEFAULT_GRAPH, Question
from lakegraph.sparql.tokens import Token, Tokens, expand, prefixes_of, tokenise

_LG = PREFIXES["lg"]
_HEADER = re.compile(r"^[ \t]*#\+", re.MULTILINE)
# The brace is that of a `VALUES`.
_OPERATORS = ("=", "!", "NOT", "IN", "{")


def refuse_unmatchable(question: Question, graphs: Set[str]) -> None:
    tokens = tokenise(question.text)
    if _has_a_pattern(tokens):
        given = (*question.default_graphs, *question.named_graphs)
        known = graphs | _default_graphs(tokens)
        for name in (*given, *_graphs_after(tokens, "FROM", "NAMED", "GRAPH")):
            if name not in known:
                raise BadInput(
                    f"There is no graph {name[:200]!r}, and none is ever fetched. All data is in the default "
                    "graph: leave out FROM, GRAPH, default-graph-uri and named-graph-uri."
                )
    is_template = is_query_file(question.text) and not question.is_filled
    if is_template and (variable := next(unfilled_values(tokens), None)):
        raise BadInput(
            f"The parameter {variable} has no value, so the query would match nothing. Put one between the "
            f"braces of VALUES {variable} {{}}, or UNDEF for any, or run it with `lakegraph query`."
        )
    for problem in impossible_values(tokens):
        raise BadInput(problem)


def _has_a_pattern(tokens: Tokens) -> bool:
    """The protocol's own tests name graphs for empty patterns, such as `ASK {}`."""
    texts = [token.text.upper() for token in tokens]
    return "{" in texts and (texts[-2:] != ["{", "}"] or "VALUES" in texts or "EXISTS" in texts)


def impossible_values(tokens: Tokens) -> Iterator[str]:
    return filter(None, (_not_allowed(term, value) for term, value in _objects(tokens)))


def is_query_file(text: str) -> bool:
    """Elsewhere an empty `VALUES` may be a program's empty list."""
    return bool(_HEADER.search(text))


def is_from_the_default_graph(tokens: Tokens) -> bool:
    return bool(_default_graphs(tokens))


def _graphs_after(tokens: Tokens, *keywords: str) -> list[str]:
    prefixes = prefixes_of(tokens)
    return [
        expand(name, prefixes)
        for keyword, name in pairwise(tokens)
        if keyword.kind == "word" and keyword.text.upper() in keywords and name.kind in ("iri", "name")
    ]


def unfilled_values(tokens: Tokens) -> Iterator[str]:
    """The first variable of each `VALUES` that has no rows."""
    for at, token in enumerate(tokens):
        if token.kind == "word" and token.text.upper() == "VALUES":
            head = list(takewhile(lambda each: each.text != "{", tokens[at + 1 :]))
            if [each.text for each in tokens[at + len(head) + 2 :][:1]] == ["}"]:
                yield from [each.text for each in head if each.kind == "variable"][:1]


def doubtful_comparisons(tokens: Tokens) -> Iterator[str]:
    """Such as `?t lg:heat ?h FILTER (?h = "frozen")`. The name may be reused, so this only warns."""
    terms = {value.text: term for term, value in _objects(tokens) if value.kind == "variable"}
    for predicate, value in pairwise(tokens):
        if predicate.kind == "name" and predicate.text.partition(":")[2] != terms.get(value.text):
            terms.pop(value.text, None)
    for at, token in enumerate(tokens[:-1]):
        if token.text in terms and tokens[at + 1].text.upper() in _OPERATORS:
            following = list(takewhile(_may_compare, tokens[at + 1 :]))
            if following[0].text in ("=", "!"):
                following = [each for each in following if each.kind == "string"][:1]
            yield from filter(None, (_not_allowed(terms[token.text], value) for value in following))


def _may_compare(token: Token) -> bool:
    return token.kind == "string" or token.text.upper() in (*_OPERATORS, "(", ",")


def _default_graphs(tokens: Tokens) -> set[str]:
    return {RDFLIB_DEFAULT_GRAPH}.intersection(_graphs_after(tokens, "FROM"))


def _objects(tokens: Tokens) -> Iterator[tuple[str, Token]]:
    """What follows each property that takes one of a few words, unless a path offers others."""
    prefixes = prefixes_of(tokens)
    for before, predicate, value in zip(tokens, tokens[1:], tokens[2:], strict=False):
        term = expand(predicate, prefixes).removeprefix(_LG)
        if term in allowed_values() and before.text not in ("|", "!", "^"):
            yield term, value


def _not_allowed(term: str, value: Token) -> str | None:
    is_plain = value.kind == "string" and "\\" not in value.text
    return why_never(term, value.text.strip("\"'")) if is_plain else None


def why_never(term: str, word: str) -> str | None:
    """None if the `lg:` property may have this value."""
    if word in (allowed := allowed_values().get(term, [word])):
        return None
    choices = f" It is one of {', '.join(allowed)}." if term != "kind" else ""
    return f"lg:{term} is never {word[:80]!r}.{did_you_mean(word, allowed)}{choices}"
