"""The fields nested in a column's type. Its text is for display, and only its JSON is exact."""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

DEEPEST_NESTING = 32

_TOKEN = re.compile(r"""`(?:[^`]|``)*`|'(?:[^'\\]|\\.)*'|[<>(),]""", re.DOTALL)
_CONTAINER = re.compile(r"\s*(struct|array|map)\s*<(.*)>\s*", re.IGNORECASE | re.DOTALL)
# A name that is not quoted may hold colons, and no type starts with a word and a colon.
_FIELD = re.compile(
    r"\s*(?:`(?P<quoted>(?:[^`]|``)*)`\s*:?|(?P<before_colon>[^:<]+(?::[^:<'\s]+)*):|(?P<bare>\S+)\s)"
    r"\s*(?P<type>.+?)(?P<not_null>\s+NOT\s+NULL)?(?:\s+COMMENT\s+'(?P<comment>(?:[^'\\]|\\.)*)')?\s*",
    re.IGNORECASE | re.DOTALL,
)
_CUT = re.compile(r"\.\.\. \d+ more fields?")
_SQL_NAMES = {"long": "bigint", "integer": "int", "short": "smallint", "byte": "tinyint"}


class StructField(NamedTuple):
    name: str
    type: str
    comment: str | None = None
    # Its own fields, where they cannot be told from the text of its type.
    fields: tuple["StructField", ...] | None = None


def is_cut(data_type: str) -> bool:
    return bool(_CUT.search(data_type))


@lru_cache(maxsize=4096)
def nested_fields(data_type: str) -> tuple[StructField, ...]:
    """The fields of the struct that a type is, or holds as an array's element or a map's value."""
    for _ in range(DEEPEST_NESTING):
        if not (container := _CONTAINER.fullmatch(data_type)):
            break
        members = _split(container[2])
        if container[1].lower() == "struct":
            whole = (member for member in members if not _CUT.fullmatch(member.strip()))
            return tuple(_field(match) for member in whole if (match := _FIELD.fullmatch(member)))
        data_type = members[-1]
    return ()


@lru_cache(maxsize=4096)
def exact_type(type_json: str, type_text: str) -> tuple[str, tuple[StructField, ...] | None]:
    """The uncut text, and the fields where that text misleads. Of the metadata only comments are taken."""
    try:
        described = json.loads(type_json)
        spark_type = described["type"] if "name" in described else described
        if not isinstance(spark_type, dict):
            return type_text, None
        whole = _text(spark_type) if is_cut(type_text) or "<" not in type_text else type_text
        return whole, _unless_implied(_fields(spark_type, 0), whole)
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        return type_text, None


def _unless_implied(exact: tuple[StructField, ...], data_type: str) -> tuple[StructField, ...] | None:
    implied = nested_fields(data_type)
    agrees = len(exact) == len(implied) and all(
        one.name == other.name and one.comment in (None, other.comment) and one.fields is None
        for one, other in zip(exact, implied, strict=True)
    )
    return None if agrees else exact


def _fields(spark_type: Any, depth: int) -> tuple[StructField, ...]:
    while isinstance(spark_type, dict) and spark_type["type"] in ("array", "map"):
        spark_type = spark_type.get("elementType") or spark_type["valueType"]
    if not isinstance(spark_type, dict) or depth >= DEEPEST_NESTING:
        return ()
    found = []
    for field in spark_type.get("fields", ()):
        text, comment = _text(field["type"]), (field.get("metadata") or {}).get("comment")
        own = _unless_implied(_fields(field["type"], depth + 1), text)
        found.append(StructField(str(field["name"]), text, comment and str(comment), own))
    return tuple(found)


def _text(spark_type: Any) -> str:
    match spark_type:
        case {"type": "array", "elementType": element}:
            return f"array<{_text(element)}>"
        case {"type": "map", "keyType": key, "valueType": value}:
            return f"map<{_text(key)},{_text(value)}>"
        case {"type": "struct"}:
            members = (f"{field['name']}:{_text(field['type'])}" for field in spark_type.get("fields", ()))
            return f"struct<{','.join(members)}>"
        case {"type": other}:
            return str(other)
    return _SQL_NAMES.get(spark_type, str(spark_type))


def _split(members: str) -> list[str]:
    """At the commas that are in no bracket and no quotation."""
    parts, depth, start = [], 0, 0
    for token in _TOKEN.finditer(members):
        depth += (token[0] in ("<", "(")) - (token[0] in (">", ")"))
        if token[0] == "," and depth == 0:
            parts.append(members[start : token.start()])
            start = token.end()
    return [*parts, members[start:]]


def _field(match: re.Match[str]) -> StructField:
    name = (match["before_colon"] or match["bare"] or "").strip() or match["quoted"].replace("``", "`")
    return StructField(name, match["type"], match["comment"] and re.sub(r"\\(.)", r"\1", match["comment"]))
