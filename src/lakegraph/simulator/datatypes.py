"""Databricks SQL types, as Unity Catalog describes a column and as Arrow holds its values."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import pyarrow as pa

from lakegraph.simulator.wire import Json, overlay

ColumnSpec = str | tuple[str, str] | tuple[str, str, str | None] | Json
"""`"id bigint"`, `(name, type)`, `(name, type, comment)` or a wire dict."""

_QUOTED = re.compile(r"`(?:[^`]|``)*`")
_MOST_FIELDS_SHOWN = 25
_SPARK_NAMES = {"bigint": "long", "int": "integer", "smallint": "short", "tinyint": "byte"}
_TYPE_NAMES = {
    "bigint": "LONG",
    "integer": "INT",
    "smallint": "SHORT",
    "tinyint": "BYTE",
    "varchar": "STRING",
}
_ARROW_TYPES = {
    "string": pa.string(),
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    # Scale 6, not the real 18: DuckDB overflows on quantity times price at scale 18.
    "decimal": pa.decimal128(38, 6),
}


def split_list(text: str) -> Iterator[str]:
    """Split on the commas that are outside brackets and backticks."""
    depth = start = 0
    for index, character in enumerate(_QUOTED.sub(lambda name: "_" * len(name[0]), text)):
        depth += (character in "<(") - (character in ">)")
        if character == "," and depth == 0:
            yield text[start:index].strip()
            start = index + 1
    if last := text[start:].strip():
        yield last


def _parts(type_text: str) -> tuple[str, list[str]]:
    """`map<string,int>` is `map` with the arguments `string` and `int`."""
    head = re.split(r"[<( ]", type_text, maxsplit=1)[0]
    return head.lower(), list(split_list(type_text[len(head) + 1 : -1]))


def _field(text: str) -> tuple[str, str]:
    if quoted := _QUOTED.match(text):
        return quoted[0][1:-1].replace("``", "`"), text[quoted.end() :].lstrip(" :") or "string"
    head = re.split(r"[<(]", text, maxsplit=1)[0]
    name = head.rpartition(":")[0] or head
    return name.strip(), text[len(name) + 1 :].strip() or "string"


def _displayed(type_text: str) -> str:
    """As Spark shows a type: names lose their backticks, and a long struct its last fields."""
    head, arguments = _parts(type_text)
    if head not in ("array", "map", "struct"):
        return type_text
    if head != "struct":
        return f"{head}<{','.join(map(_displayed, arguments))}>"
    members = [f"{name}:{_displayed(text)}" for name, text in map(_field, arguments)]
    if len(members) > _MOST_FIELDS_SHOWN:
        kept = _MOST_FIELDS_SHOWN - 1
        members[kept:] = [f"... {len(members) - kept} more fields"]
    return f"struct<{','.join(members)}>"


def _spark_type(type_text: str) -> Any:
    head, arguments = _parts(type_text)
    if head == "array":
        return {"type": head, "elementType": _spark_type(arguments[0]), "containsNull": True}
    if head == "map":
        key, value = map(_spark_type, arguments)
        return {"type": head, "keyType": key, "valueType": value, "valueContainsNull": True}
    if head == "struct":
        return {"type": head, "fields": [_spark_field(*_field(text)) for text in arguments]}
    return _SPARK_NAMES.get(head, type_text.lower())


def _spark_field(name: str, type_text: str) -> Json:
    return {"name": name, "type": _spark_type(type_text), "nullable": True, "metadata": {}}


@cache
def _described(name: str, type_text: str) -> Json:
    head, arguments = _parts(type_text)
    precision, scale = [*arguments, "0", "0"][:2] if head == "decimal" else ("0", "0")
    return {
        "name": name,
        "type_text": _displayed(type_text),
        "type_name": _TYPE_NAMES.get(head, head.upper()),
        # What was cut before it got here cannot be known.
        "type_json": None
        if " more fields>" in type_text
        else json.dumps(_spark_field(name, type_text), separators=(",", ":")),
        "type_precision": int(precision),
        "type_scale": int(scale),
        "nullable": True,
    }


def column(spec: ColumnSpec, position: int) -> Json:
    """A finished wire dict is returned as it is, so that large estates can share their columns."""
    if isinstance(spec, dict):
        if spec.get("position") == position and "type_name" in spec:
            return spec
        return overlay(
            _described(spec["name"], spec.get("type_text", "string")), spec | {"position": position}
        )
    name, type_text, *comment = spec.partition(" ")[::2] if isinstance(spec, str) else spec
    described = _described(name, type_text or "string")
    return overlay(described, {"position": position, "comment": comment[0] if comment else None})


def arrow_type(type_text: str) -> pa.DataType:
    head, arguments = _parts(type_text)
    if head == "array":
        return pa.list_(arrow_type(arguments[0]))
    if head == "map":
        return pa.map_(*map(arrow_type, arguments))
    if head == "struct":
        return pa.struct([(name, arrow_type(text)) for name, text in map(_field, arguments)])
    return _ARROW_TYPES[head]


def fields_of(declaration: str) -> list[tuple[str, str]]:
    """Read `a, b:int, c:struct<d,e:date>`, where a field with no type is a string."""
    return [(name, _spelled_out(text)) for name, text in map(_field, split_list(declaration))]


def _spelled_out(type_text: str) -> str:
    head, arguments = _parts(type_text)
    if head == "struct":
        return f"struct<{','.join(f'{name}:{text}' for name, text in fields_of(','.join(arguments)))}>"
    return f"array<{_spelled_out(arguments[0])}>" if head == "array" else type_text


@cache
def arrow_schema(declaration: str) -> pa.Schema:
    return pa.schema([(name, arrow_type(text)) for name, text in fields_of(declaration)])
