"""A statement as sqlglot's tokens. Its parser leaves much of Databricks' DDL opaque, so that is read here."""

import re
from collections.abc import Iterator
from itertools import accumulate

from sqlglot import Dialect
from sqlglot.dialects.databricks import Databricks
from sqlglot.tokenizer_core import Token, TokenType

from lakegraph.actions.check.places import CannotRead
from lakegraph.model.names import Name

DIALECT = Dialect.get_or_raise("databricks")
STRINGS = {TokenType.STRING, TokenType.RAW_STRING}
NOT_UNDERSTOOD = "The statement has a form that is not understood."


class WholeTokenizer(Databricks.Tokenizer):
    """The usual one takes all that follows a word such as EXECUTE for one string."""

    COMMANDS = set()  # noqa: RUF012


def word_of(token: Token) -> str:
    """A keyword or sign in upper case. Quoted text is never one."""
    return "" if token.token_type in (*STRINGS, TokenType.IDENTIFIER) else token.text.upper()


class Words:
    def __init__(self, tokens: list[Token], sql: str) -> None:
        self.tokens, self.sql = tokens, sql

    def __bool__(self) -> bool:
        return bool(self.tokens)

    def __iter__(self) -> Iterator[str]:
        return map(word_of, self.tokens)

    def text(self) -> str:
        return self.sql[self.tokens[0].start : self.tokens[-1].end + 1] if self.tokens else ""

    def sees(self, *phrases: str) -> str:
        """The first of the phrases that comes next, if any."""
        ahead = " ".join(map(word_of, self.tokens[:6])) + " "
        return next((phrase for phrase in phrases if ahead.startswith(f"{phrase} ")), "")

    def take(self, *phrases: str) -> str:
        left = len((phrase := self.sees(*phrases)).split())
        while left > 0:
            left -= len(word_of(self.tokens.pop(0)).split())
        return phrase

    def need(self, *phrases: str) -> str:
        if not (phrase := self.take(*phrases)):
            raise CannotRead(NOT_UNDERSTOOD)
        return phrase

    def end(self) -> None:
        if self.tokens:
            raise CannotRead(NOT_UNDERSTOOD)

    def name(self) -> Name:
        if self.sees("IDENTIFIER (", ":"):
            raise CannotRead("A name is worked out when the statement runs. Give its parameters with --var.")
        parts = [self._part()]
        while self.take("."):
            parts.append(self._part())
        return tuple(parts)

    def _part(self) -> str:
        token = self.tokens.pop(0) if self.tokens else None
        if not token or not (
            token.token_type == TokenType.IDENTIFIER or re.fullmatch(r"\w+", word_of(token))
        ):
            raise CannotRead(NOT_UNDERSTOOD)
        return token.text.lower()

    def until(self, *stops: str, in_types: bool = False) -> "Words":
        """All before the first of these words that is not within brackets. A type's < and > are brackets."""
        depth = angles = 0
        end, before = len(self.tokens), ""
        for index, word in enumerate(self):
            if depth == angles == 0 and word in stops and before != ".":
                end = index
                break
            depth += (word == "(") - (word == ")")
            if in_types:
                angles += (word == "<" and before in ("STRUCT", "ARRAY", "MAP")) - (
                    word == ">" and angles > 0
                )
            before = word
        taken, self.tokens = self.tokens[:end], self.tokens[end:]
        return Words(taken, self.sql)

    def bracketed(self) -> "Words":
        self.need("(")
        inside = self.until(")")
        self.need(")")
        return inside

    def items(self) -> Iterator["Words"]:
        """Those of a list with commas, with or without brackets around it."""
        listed = self.bracketed() if self.sees("(") else self.until()
        yield listed.until(",", in_types=True)
        while listed.take(","):
            yield listed.until(",", in_types=True)

    def nesting(self) -> int:
        return max(accumulate((word in ("(", "[")) - (word in (")", "]")) for word in self), default=0)
