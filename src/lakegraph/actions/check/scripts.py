"""The statements of a SQL file or an exported notebook, with variables filled in and comments heeded."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import TokenType

from lakegraph.actions.check.places import CannotRead, Place
from lakegraph.actions.check.words import DIALECT, STRINGS, WholeTokenizer, Words, word_of
from lakegraph.model.names import quoted
from lakegraph.model.text import with_plain_line_ends
from lakegraph.sources.databricks.sql.statements import split_name

_CELL_BREAK = re.compile(r"^[ \t]*-- COMMAND -{5,}[ \t]*$", re.MULTILINE)
_MAGIC = re.compile(r"^[ \t]*-- MAGIC ?", re.MULTILINE)
_LANGUAGE = re.compile(r"^[ \t]*-- MAGIC[ \t]+(%[\w-]+|(?=\S))", re.MULTILINE)
_VARIABLE = re.compile(r"\$\{([\w.:-]+)\}|\{\{[ \t]*([\w.-]+)[ \t]*\}\}|\$(\w+)")
_ACCEPTANCE = re.compile(r"--[ \t]*lakegraph:[ \t]*accept\b[ \t:]*(.*)", re.IGNORECASE)

Piece = tuple[Place, Words | CannotRead]


def statements_of(file: str, text: str, variables: Mapping[str, str]) -> Iterator[Piece]:
    """A cell ends a statement as a semicolon does."""
    line, text = 1, with_plain_line_ends(text)
    if not text.strip():
        yield Place(file, line), CannotRead("It is empty, as after a failed export. A comment would do.")
    for cell in _CELL_BREAK.split(text):
        magic = _LANGUAGE.search(cell)
        if not magic:
            yield from _split(file, line, cell, variables)
        elif magic[1] == "%sql":
            yield from _split(file, line, _MAGIC.sub("", cell.replace(magic[0], "", 1)), variables)
        else:
            if magic[1] not in ("%md", "%md-sandbox"):
                place = Place(file, line + cell.count("\n", 0, magic.start()), acceptance_in(cell))
                yield place, CannotRead(f"A {magic[1] or 'magic'} cell is not SQL, and may change anything.")
            yield from _split(file, line, cell, variables)
        line += cell.count("\n")


def _split(file: str, line: int, sql: str, variables: Mapping[str, str]) -> Iterator[Piece]:
    sql = _VARIABLE.sub(lambda found: variables.get(found[found.lastindex or 0], found[0]), sql)
    tokenizer, is_closed = WholeTokenizer(DIALECT), False
    with suppress(TokenError):
        tokenizer.tokenize(sql)
        is_closed = True
    tokens = tokenizer.tokens
    gaps = [
        sql[a:b]
        for a, b in zip([0, *(t.end + 1 for t in tokens)], [*(t.start for t in tokens), None], strict=True)
    ]
    ends = [index for index, token in enumerate(tokens) if token.token_type == TokenType.SEMICOLON]
    start = counted_to = 0
    for end in (*ends, len(tokens)):
        # A comment behind a semicolon is about the statement that ends there.
        before = gaps[start].partition("\n")[2] if start else gaps[0]
        comments = [
            before,
            *gaps[start + 1 : end + 1],
            *(gap.partition("\n")[0] for gap in gaps[end + 1 : end + 2]),
        ]
        position = tokens[start].start if start < end else len(sql) - len(gaps[start].lstrip())
        is_cut = end == len(tokens) and not is_closed
        if start < end or is_cut:
            line, counted_to = line + sql.count("\n", counted_to, position), position
        if is_cut:
            yield Place(file, line), CannotRead("A quote or comment from here on is never closed.")
        elif start < end:
            place = Place(file, line, acceptance_in("\n".join(comments)))
            if place.accepted is None and any(map(_ACCEPTANCE.search, comments)):
                yield place, CannotRead("`-- lakegraph: accept` needs a reason after it, on the same line.")
            yield place, Words(tokens[start:end], sql)
        start = end + 1


def acceptance_in(comments: str) -> str | None:
    return next((each.strip() for each in _ACCEPTANCE.findall(comments) if re.search(r"\w", each)), None)


def spelt_out(words: Words, variables: Mapping[str, str]) -> Words:
    """With each `IDENTIFIER(…)` of literals and known parameters replaced by the name that it spells."""
    text = words.text()
    for token in words.tokens:
        if word_of(token) in ("$", "{"):
            found = _VARIABLE.match(words.sql, token.start)
        else:
            found = _VARIABLE.search(token.text) if token.token_type == TokenType.IDENTIFIER else None
        if found:
            name = found[found.lastindex or 0]
            raise CannotRead(f"The variable {name} has no value. Give it with --var {name}=VALUE.")
    offset = words.tokens[0].start
    for index in reversed([index for index, word in enumerate(words) if word == "IDENTIFIER"]):
        rest = Words(words.tokens[index + 1 :], words.sql)
        inside = rest.until(")") if rest.take("(") else None
        if inside and rest and (parts := split_name(literal_text(inside, variables) or "")):
            start, end = words.tokens[index].start - offset, rest.tokens[0].end + 1 - offset
            text = f"{text[:start]} {quoted(*parts)} {text[end:]}"
    return words if text == words.text() else Words(WholeTokenizer(DIALECT).tokenize(text), text)


def literal_text(words: Words, variables: Mapping[str, str]) -> str | None:
    """What literals and `:parameters` add up to with `||`. None if anything else has a say."""
    text = ""
    while words:
        if words.take(":"):
            piece = variables.get(words.tokens.pop(0).text) if words else None
        else:
            token = words.tokens.pop(0)
            piece = token.text if token.token_type in STRINGS else None
        if piece is None or _VARIABLE.search(piece) or (words and not words.take("||")):
            return None
        text += piece
    return text
