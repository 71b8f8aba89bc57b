"""The columns of a relation with their nested fields, and which changes of type lose nothing."""

import re
from collections.abc import Iterator
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lakegraph.actions.check.words import DIALECT
from lakegraph.model.names import Name

# The type at each path, in order. `a array<int>` is `("a",): "array"` and `("a", "element"): "int"`.
Columns = dict[Name, str]

UNKNOWN = "unknown"
# Before a type that was inferred for an expression, where only its family can be trusted.
ROUGHLY = "about "

_MEMBERS = {"array": ("element",), "map": ("key", "value")}
_DIGITS = {"tinyint": 10, "smallint": 10, "int": 10, "bigint": 20}
_WIDER = {
    "tinyint": ("smallint", "int", "bigint", "double"),
    "smallint": ("int", "bigint", "double"),
    "int": ("bigint", "double"),
    "float": ("double",),
    "date": ("timestamp_ntz",),
}
_FAMILIES = dict.fromkeys((*_DIGITS, "float", "double"), "decimal") | {
    "char": "string",
    "varchar": "string",
    "timestamp_ntz": "timestamp",
}


@lru_cache(maxsize=4096)
def parsed_type(text: str) -> exp.DataType | None:
    try:
        return exp.DataType.build(text, dialect=DIALECT)
    except (SqlglotError, RecursionError, ValueError):
        return None


def flattened(path: Name, data_type: exp.Expr | None) -> Columns:
    if not isinstance(data_type, exp.DataType) or data_type.is_type("unknown", "null"):
        return {path: UNKNOWN}
    if data_type.is_type("struct"):
        kind, members = "struct", [(e.name.lower(), e.args.get("kind")) for e in data_type.expressions]
    elif data_type.is_type("array", "map"):
        kind = "array" if data_type.is_type("array") else "map"
        members = list(zip(_MEMBERS[kind], data_type.expressions, strict=False))
    else:
        text = data_type.sql(DIALECT).lower().replace(", ", ",")
        return {path: re.sub(r"^(decimal\(\d+)\)", r"\1,0)", "decimal(10)" if text == "decimal" else text)}
    columns = {path: kind}
    for name, member in members:
        columns |= flattened((*path, name), member)
    return columns


def type_text(columns: Columns, path: Name) -> str:
    kind = columns[path].removeprefix(ROUGHLY)
    if kind not in ("struct", *_MEMBERS):
        return kind
    members = [(each[-1], type_text(columns, each)) for each in columns if each[:-1] == path]
    named = (f"`{name.replace('`', '``')}`:{text}" if kind == "struct" else text for name, text in members)
    return f"{kind}<{','.join(named)}>"


def moved(columns: Columns, path: Name, to: Name | None) -> Columns:
    """With a column or field renamed, or else dropped."""
    return {
        (to or ()) + each[len(path) :] if each[: len(path)] == path else each: kind
        for each, kind in columns.items()
        if to or each[: len(path)] != path
    }


def differences(old: Columns, new: Columns) -> Iterator[tuple[Name, str]]:
    """Each is `drop`, `retype`, `untyped`, `widen` or `add`. What lies within one is not listed again."""
    for path in old | new:
        if len(path) > 1 and _base(old.get(path[:-1], "")) != _base(new.get(path[:-1], "")):
            continue
        before, after = old.get(path), new.get(path)
        if before is None or after is None:
            yield path, "drop" if after is None else "add"
        elif UNKNOWN in (before, after):
            yield path, "untyped"
        elif after.startswith(ROUGHLY):
            if _FAMILIES.get(_base(before), _base(before)) != _FAMILIES.get(_base(after), _base(after)):
                yield path, "retype"
        elif before != after:
            yield path, "widen" if _widens(before, after) else "retype"


def _base(kind: str) -> str:
    return kind.removeprefix(ROUGHLY).partition("(")[0]


def _widens(old: str, new: str) -> bool:
    """As Delta Lake's type widening allows."""
    before, after = ([int(each) for each in re.findall(r"\d+", kind)] for kind in (old, new))
    if _base(old) in ("char", "varchar"):
        return new == "string" or (_base(new) == "varchar" and after >= before)
    if _base(new) == "decimal" and len(after) == 2 and (old in _DIGITS or _base(old) == "decimal"):
        digits, scale = before if len(before) == 2 else (_DIGITS.get(old, 99), 0)
        return after[1] >= scale and after[0] - after[1] >= digits - scale
    return new in _WIDER.get(old, ())
