"""Split SQL into statements and parse each, first respelling the Databricks syntax that sqlglot lacks."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

# Its warnings quote the SQL, which may hold secrets.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL + 1)

MAX_CHARACTERS = 500_000
_MAX_NESTING = 40
# sqlglot backtracks exponentially on some nested calls; a budget of nodes stops it.
_NODES_PER_TOKEN = 50

_DIALECT = Dialect.get_or_raise("databricks")
_LEGACY_PARAMETER = re.compile(r"\{\{\s*([^{}\s][^{}\n]{0,200})\}\}|\$\{([\w.]{1,200})\}")
_PART = r"`(?:[^`]|``)+`|[^\s.`'\"(),;]+"
_NAME = re.compile(rf"\s*(?:{_PART})(?:\s*\.\s*(?:{_PART}))*\s*")
_FIRST_MARK, _PADDING = 0xF0000, "\U0010fffd"
_STRINGS = {TokenType.STRING, TokenType.RAW_STRING}
_BEFORE_A_QUERY = {"(", ")", ",", "=>", "UNION", "EXCEPT", "INTERSECT", "ALL", "DISTINCT", "AS"}


def split_name(text: str) -> list[str] | None:
    """The parts of a dotted name, without their backticks; None if the text is no name."""
    if not _NAME.fullmatch(text):
        return None
    return [p[1:-1].replace("``", "`") if p[0] == "`" else p for p in re.findall(_PART, text)]


class Marks:
    """Text that is only known when the query runs, each piece stood in for by a private-use character.

    A mark passes through the parser as a letter, so `sales_{{env}}` stays one name.
    """

    def __init__(self, defaults: Mapping[str, str]) -> None:
        self._defaults = defaults
        self._marks: dict[tuple[str | None, tuple[str, ...]], str] = {}
        self._meanings: dict[str, tuple[str | None, tuple[str, ...]]] = {_PADDING: ("", ())}

    def mark(self, value: str | None, parameters: tuple[str, ...]) -> str:
        mark = self._marks.setdefault((value, parameters), chr(_FIRST_MARK + len(self._marks)))
        self._meanings[mark] = (value, parameters)
        return mark

    def parameter(self, name: str) -> str:
        return self.mark(self._defaults.get(name), (name,))

    def with_braces(self, text: str) -> str:
        return "".join("{" if letter in self._meanings else letter for letter in text)

    def occur_in(self, text: str) -> bool:
        return any(letter in self._meanings for letter in text)

    def fill(self, text: str) -> tuple[str | None, tuple[str, ...]]:
        """The text with default values put in (None if one is missing), and the parameters it rests on."""
        pieces = [self._meanings.get(letter, (letter, ())) for letter in text]
        parameters = tuple(dict.fromkeys(name for _, names in pieces for name in names))
        values = [value for value, _ in pieces if value is not None]
        return ("".join(values) if len(values) == len(pieces) else None), parameters


@dataclass(frozen=True)
class Statement:
    """Its tree, or else the gap that says why there is none."""

    line: int
    words: tuple[str, ...]
    tree: exp.Expr | None = None
    gap: str = ""


def statements(sql: str, marks: Marks, dialect: str = "databricks") -> Iterator[Statement]:
    """Each statement of the text. One that cannot be parsed does not cost the others."""
    sql = _LEGACY_PARAMETER.sub(lambda found: _marked(found, marks), sql.removeprefix("\ufeff"))
    language = _DIALECT if dialect == "databricks" else Dialect.get_or_raise(dialect)
    tokenizer = language.tokenizer()
    closed = False
    with suppress(TokenError):
        tokenizer.tokenize(sql)
        closed = True
    groups: list[list[Token]] = [[]]
    for token in tokenizer.tokens:
        if token.token_type == TokenType.SEMICOLON:
            groups.append([])
        else:
            groups[-1].append(token)
    for group in groups if closed else groups[:-1]:
        if group:
            yield _parse(group, sql, marks, language)
    if not closed:
        line = tokenizer.tokens[-1].line if tokenizer.tokens else 1
        yield Statement(line, (), gap=f"line {line}: a quote or comment from here on is never closed")


def identifiers_and_literals(sql: str) -> tuple[frozenset[str], list[str]]:
    """Where it is not sure which text is quoted, all of it counts as a literal."""
    try:
        tokens = _DIALECT.tokenize(sql)
    except TokenError:
        return frozenset(), [sql]
    # A word that touches the end of a literal shows that a stray quote has turned the text inside out.
    is_inside_out = any(
        token.token_type in _STRINGS and after.start == token.end + 1 and after.text[:1].isalnum()
        for token, after in pairwise(tokens)
    )
    if is_inside_out or "$$" in sql:
        return frozenset(), [sql]
    # What is quoted and odd may be a literal, such as a URL with a key in it.
    names = (t.text for t in tokens if t.token_type in (TokenType.VAR, TokenType.IDENTIFIER))
    literals = [token.text for token in tokens if token.token_type in _STRINGS]
    return frozenset(name.lower() for name in names if name.isidentifier()), literals


def _marked(found: re.Match[str], marks: Marks) -> str:
    # Padded, so that lines and columns stay those of the original.
    mark = marks.parameter((found[1] or found[2]).strip())
    return mark.ljust(len(found[0]), _PADDING) if "\n" not in found[0] else mark + "\n" * found[0].count("\n")


def _parse(tokens: list[Token], sql: str, marks: Marks, language: Dialect) -> Statement:
    line = tokens[0].line
    words = tuple(token.text.lower() for token in tokens[:10])
    too_deep = Statement(line, words, gap=f"line {line}: the statement is nested too deeply to read")
    if max(accumulate(_step(token) for token in tokens)) > _MAX_NESTING:
        return too_deep
    try:
        if language is _DIALECT:
            tokens = _respell(_resolve_identifier_clauses(tokens, marks))
        parser = language.parser(max_nodes=1000 + _NODES_PER_TOKEN * len(tokens))
        tree = parser.parse(tokens, sql)[0]
    except RecursionError:
        return too_deep
    except ParseError as error:
        at = error.errors[0] if error.errors else {}
        where = f"line {at['line']}, column {at['col']}" if at.get("line") else f"line {line}"
        return Statement(line, words, gap=f"{where}: the statement could not be parsed")
    except Exception:  # sqlglot's function builders raise what they like on odd arguments.
        return Statement(line, words, gap=f"line {line}: the statement could not be parsed")
    # A stray word or two parses as an expression, which is no statement.
    if tree is None or tree.find(exp.Command) or not _is_statement(tree):
        return Statement(line, words, gap=f"line {line}: this kind of statement is not understood")
    # sqlglot takes a literal for a table's name. Databricks does not, and it may be a secret.
    literals = {token.start for token in tokens if token.token_type in _STRINGS}
    names = (part for table in tree.find_all(exp.Table) for part in table.parts)
    if (
        literals
        and not isinstance(tree, exp.Use)
        and any(name.meta.get("start") in literals for name in names)
    ):
        return Statement(line, words, gap=f"line {line}: the statement could not be parsed")
    return Statement(line, words, tree)


def _is_statement(tree: exp.Expr) -> bool:
    kinds = (exp.Query, exp.Values, exp.DML, exp.Create, exp.Drop, exp.Describe, exp.Cache)
    return isinstance(tree, (*kinds, exp.Use, exp.Set, exp.Declare))


def _step(token: Token) -> int:
    return {"(": 1, "[": 1, ")": -1, "]": -1}.get(_word(token), 0)


def _word(token: Token) -> str:
    """A keyword or sign in upper case; quoted text is never one."""
    return (
        "" if token.token_type in _STRINGS or token.token_type == TokenType.IDENTIFIER else token.text.upper()
    )


def _words(tokens: list[Token], start: int, count: int) -> list[str]:
    return [_word(token) for token in tokens[start : start + count]]


def _token(kind: TokenType, text: str, at: Token) -> Token:
    return Token(kind, text, at.line, at.col, at.start, at.end)


def _closing(tokens: list[Token], opening: int) -> int:
    depth = 0
    for index in range(opening, len(tokens)):
        depth += _step(tokens[index])
        if depth == 0:
            return index
    raise ParseError("unclosed bracket")


def _resolve_identifier_clauses(tokens: list[Token], marks: Marks) -> list[Token]:
    """Replace each `IDENTIFIER(…)` by the name it spells, or by a mark where parameters have a say."""
    out: list[Token] = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        if _words(tokens, index, 2) != ["IDENTIFIER", "("]:
            out.append(token)
            index += 1
            continue
        end = _closing(tokens, index + 1)
        text = _concatenation(tokens[index + 2 : end], marks)
        value, parameters = marks.fill(text)
        parts = split_name(value) if value and not parameters else None
        for part in parts or ():
            out += [_token(TokenType.IDENTIFIER, part, token), _token(TokenType.DOT, ".", token)]
        if parts:
            out.pop()
        else:
            out.append(_token(TokenType.VAR, marks.mark(value, parameters), token))
        index = end + 1
    return out


def _concatenation(tokens: list[Token], marks: Marks) -> str:
    """The text that literals and parameters add up to; anything else in there makes it unknown."""
    text = ""
    for index, token in enumerate(tokens):
        if token.token_type in _STRINGS:
            text += token.text
        elif index and _word(tokens[index - 1]) == ":":
            text += marks.parameter(token.text)
        elif marks.occur_in(token.text):
            text += token.text
        elif _word(token) not in {":", "||", "(", ")", ","} and _words(tokens, index, 2) != ["CONCAT", "("]:
            text += marks.mark(None, ())
    return text


def _respell(tokens: list[Token]) -> list[Token]:
    if _words(tokens, 0, 2) == ["SET", "CATALOG"]:
        return [_token(TokenType.USE, "USE", tokens[0]), *tokens[1:]]
    out: list[Token] = []
    index = 0
    while index < len(tokens):
        token, word = tokens[index], _word(tokens[index])
        following = tokens[index + 1] if index + 1 < len(tokens) else None
        index += 1
        if following is None:
            out.append(token)
        elif word == "@" and re.fullmatch(r"[vV]\d+|\d{17}", following.text):
            index += 1  # Time travel: `orders@v3` is `orders`.
        elif word == "LATERAL" and _words(tokens, index + 1, 1) == ["."]:
            continue  # sqlglot takes a qualified table function only without it.
        elif _word(following) == "(" and (word == "VECTOR_SEARCH" or _ends_with_qualifier(out)):
            # Padded, it is not taken for the keyword or built-in function of the same name.
            kind = TokenType.VAR if word else TokenType.IDENTIFIER
            out.append(_token(kind, token.text + _PADDING, token))
        elif word == "TABLE" and (not out or _word(out[-1]) in _BEFORE_A_QUERY):
            bracketed = _word(following) == "("
            end = _end_of_name(tokens, index + bracketed)
            if end == index + bracketed or (bracketed and _words(tokens, end, 1) != [")"]):
                out.append(token)
                continue
            query = [(TokenType.L_PAREN, "("), (TokenType.SELECT, "SELECT"), (TokenType.STAR, "*")]
            out += [_token(kind, text, token) for kind, text in [*query, (TokenType.FROM, "FROM")]]
            out += [*tokens[index + bracketed : end], _token(TokenType.R_PAREN, ")", token)]
            index = end + bracketed
        else:
            out.append(token)
    return out


def _ends_with_qualifier(tokens: list[Token]) -> bool:
    return bool(tokens) and tokens[-1].token_type == TokenType.DOT


def _end_of_name(tokens: list[Token], start: int) -> int:
    if start >= len(tokens) or (
        tokens[start].token_type not in {TokenType.VAR, TokenType.IDENTIFIER}
        and _words(tokens, start + 1, 1) != ["."]
    ):
        return start
    end = start + 1
    while _words(tokens, end, 1) == ["."]:
        end += 2
    return end
