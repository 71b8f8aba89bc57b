"""A query file's text as standard SPARQL 1.1, in forms that Virtuoso takes too."""

from collections.abc import Iterator

from lakegraph.sparql.tokens import Token, Tokens, spans, tokenise

# Virtuoso refuses more than 4,095 values of one variable, and takes more of two.
_MOST_VALUES = 1_000
_TESTS = {"EXISTS", "NOT", "BOUND", "TRUE", "FALSE", "CONTAINS", "STRSTARTS", "STRENDS", "REGEX", "SAMETERM"}
_TESTS |= {"ISIRI", "ISURI", "ISBLANK", "ISLITERAL", "ISNUMERIC", "LANGMATCHES"}
_OPERATORS = {"=", "<", ">", "!", "&", "|", "IN"}


def portable(text: str) -> str:
    """Without comments and Oxigraph's `LATERAL`, which the files use only to fix the order of a join."""
    found, pieces, done = list(spans(text)), [], 0
    for at, (token, start, end) in enumerate(found):
        if start < done:
            continue
        replacement = None
        if token.kind == "comment" or token.text == "LATERAL":
            replacement = ""
        elif token.text == "VALUES" and found[at + 1][0].kind == "variable":
            last = next(i for i in range(at, len(found)) if found[i][0].text == "}")
            terms = text[found[at + 2][2] : found[last][1]]
            replacement, end = _values(found[at + 1][0].text, terms, found[at + 3 : last]), found[last][2]
        if replacement is not None:
            pieces += [text[done:start], replacement]
            done = end
    return "".join([*pieces, text[done:]])


def _values(variable: str, terms: str, found: list[tuple[Token, int, int]]) -> str:
    if terms.strip() == "UNDEF":
        return ""
    if not found:
        return "FILTER (1 = 0)"
    if len(found) <= _MOST_VALUES or any(token.kind not in ("iri", "string") for token, _, _ in found):
        return f"VALUES {variable} {{{terms}}}"
    # A union of shorter blocks would match nothing there, without an error.
    rows = " ".join(f"({token.text} 1)" for token, _, _ in found)
    return f"VALUES ({variable} {variable}_padding) {{ {rows} }}"


def boolean_variables(text: str) -> set[str]:
    """Those that `(... AS ?name)` gives a truth value."""
    tokens, opened = tokenise(text), []
    names: set[str] = set()
    for at, token in enumerate(tokens):
        if token.text == "(":
            opened.append(at)
        elif token.text == ")" and opened:
            start = opened.pop()
            if tokens[at - 2].text.upper() == "AS" and _is_boolean(tokens[start + 1 : at - 2], names):
                names.add(tokens[at - 1].text[1:])
    return names


def _is_boolean(expression: Tokens, known: set[str]) -> bool:
    if not expression:
        return False
    first = expression[0].text.upper()
    if first in _TESTS or any(token.text.upper() in _OPERATORS for _, token in _outermost(expression)):
        return True
    if len(expression) == 1:
        return expression[0].kind == "variable" and expression[0].text[1:] in known
    if first not in ("IF", "COALESCE", "SAMPLE", "(") or len(list(_outermost(expression))) > 1:
        return False
    inner = expression[1:-1] if first == "(" else expression[2:-1]
    commas = [-1, *(at for at, token in _outermost(inner) if token.text == ","), len(inner)]
    arguments = [inner[commas[n] + 1 : commas[n + 1]] for n in range(len(commas) - 1)]
    return any(_is_boolean(argument, known) for argument in arguments[first == "IF" :])


def _outermost(tokens: Tokens) -> Iterator[tuple[int, Token]]:
    depth = 0
    for at, token in enumerate(tokens):
        if token.text in ("(", "{"):
            depth += 1
        elif token.text in (")", "}"):
            depth -= 1
        elif not depth:
            yield at, token
