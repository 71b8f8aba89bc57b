"""A statement as Spark's lexer reads it, for the statements that sqlglot leaves opaque or mangles."""

import re
from collections.abc import Callable
from itertools import count
from typing import TypeVar

from lakegraph.simulator.wire import SqlError

T = TypeVar("T")

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`]|``)+`"""
_TOKEN = re.compile(rf"""\s*({_QUOTED}|:?\w+|[^\s'"`])""", re.S | re.A)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[01][0-7]{2}|.)", re.S)
_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}


def substitute_variables(sql: str) -> str:
    """Spark does this before it parses, so also within quotes. No variable is set here."""
    return re.sub(r"\$\{\S+?\}", "", sql)


def name_markers(sql: str) -> str:
    """Each `?` outside quotes and comments becomes `:_0`, `:_1` and so on."""
    places = count()
    parts = rf"--[^\n]*|/\*.*?\*/|{_QUOTED}|\?"
    return re.sub(parts, lambda found: f":_{next(places)}" if found[0] == "?" else found[0], sql, flags=re.S)


class Tokens:
    def __init__(self, sql: str) -> None:
        self._left: list[str] = []
        sql, position = sql.rstrip("; \n"), 0
        while position < len(sql):
            if not (found := _TOKEN.match(sql, position)):
                raise _syntax_error(sql[position:])
            self._left.append(found[1])
            position = found.end()

    def take(self, *phrases: str) -> str | None:
        """The first of these that comes next."""
        for phrase in phrases:
            words = phrase.split()
            if [token.upper() for token in self._left[: len(words)]] == words:
                del self._left[: len(words)]
                return phrase
        return None

    def need(self, *phrases: str) -> str:
        if not (phrase := self.take(*phrases)):
            raise _syntax_error(self._next())
        return phrase

    def identifier(self) -> str:
        token = self._pop(r"`.+`|\w+")
        return token[1:-1].replace("``", "`") if token.startswith("`") else token

    def name(self) -> list[str]:
        parts = [self.identifier()]
        while self.take("."):
            parts.append(self.identifier())
        return parts

    def text(self) -> str:
        """Adjacent literals are one, so a doubled quote is lost."""
        pieces = [self._pop("['\"].*")]
        while self._next().startswith(("'", '"')):
            pieces.append(self._pop(".*"))
        return "".join(_ESCAPE.sub(_unescaped, piece[1:-1]) for piece in pieces)

    def marker(self) -> str:
        return self._pop(r":\w+")[1:]

    def listed(self, item: Callable[[], T]) -> list[T]:
        self.need("(")
        items = [item()]
        while self.need(",", ")") == ",":
            items.append(item())
        return items

    def end(self) -> None:
        if self._left:
            raise _syntax_error(self._next())

    def _next(self) -> str:
        return self._left[0] if self._left else ""

    def _pop(self, pattern: str) -> str:
        if not re.fullmatch(pattern, self._next(), re.S):
            raise _syntax_error(self._next())
        return self._left.pop(0)


def _unescaped(found: re.Match[str]) -> str:
    code = found[1]
    if len(code) == 1:
        return _ESCAPES.get(code, code)
    return chr(int(code[1:], 16) if code[0] in "uU" else int(code, 8))


def _syntax_error(near: str) -> SqlError:
    where = f"'{near[:40]}'" if near else "end of input"
    return SqlError("PARSE_SYNTAX_ERROR", f"Syntax error at or near {where}.", "42601")
