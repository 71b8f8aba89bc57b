"""Comparing a reply or a system table with `assumed.yaml`.

Every word that comes out of here is from that file or this one, and never from the workspace.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import pyarrow as pa
import yaml

from lakegraph.sources.databricks.client.rest import Json, Rest, segment

Shape = str | list["Shape"] | dict[str, "Shape"]

_JSON_TYPES = {bool: "flag", int: "number", float: "number", str: "text", list: "list", dict: "object"}
_ARROW_TYPES = (
    (pa.types.is_boolean, "flag"),
    (lambda t: pa.types.is_integer(t) or pa.types.is_floating(t) or pa.types.is_decimal(t), "number"),
    (lambda t: pa.types.is_string(t) or pa.types.is_large_string(t), "text"),
    (pa.types.is_timestamp, "time"),
    (pa.types.is_date, "date"),
    (pa.types.is_map, "map"),
    (pa.types.is_list, "list"),
    (pa.types.is_struct, "object"),
)
_ALSO_FITS = {("id", "text"), ("id", "number"), ("map", "object")}


@cache
def _assumed() -> dict[str, Any]:
    return dict(yaml.safe_load((files(__package__) / "assumed.yaml").read_text(encoding="utf-8")))


def assumed_apis() -> dict[str, dict[str, Shape]]:
    return dict(_assumed()["apis"])


def assumed_tables() -> dict[str, dict[str, Shape]]:
    return dict(_assumed()["tables"])


@dataclass(frozen=True)
class Sample:
    """A call about one item of a listing, which is named in the path or `by` a parameter."""

    of: str
    get: str
    by: str | None = None
    like: dict[str, str] = field(default_factory=dict)
    query: Json = field(default_factory=dict)

    def best_of(self, items: Iterable[Json]) -> Json | None:
        readable = (item for item in items if isinstance(item, dict) and not item.get("browse_only"))
        return max(readable, key=lambda item: self.like.items() <= item.items(), default=None)

    def ask(self, rest: Rest, item: Json) -> None:
        path = self.get.format_map({name: segment(str(value)) for name, value in item.items()})
        rest.get(path, **self.query, **({self.by: item[self.by]} if self.by else {}))


def samples() -> list[Sample]:
    return [Sample(**each) for each in _assumed()["samples"]]


def api_of(path: str) -> str | None:
    """The listed form of a path, which has no names in it."""
    forms = assumed_apis()
    return next((api for api in forms if re.fullmatch(re.escape(api).replace(r"\*", "[^/]+"), path)), None)


def reply_differences(shape: dict[str, Shape], reply: Json) -> Iterator[str]:
    yield from _value_differences(shape, reply, "")
    lists = [name for name, part in shape.items() if isinstance(part, list)]
    is_listing = len(lists) == 1 and not any(name.endswith("!") for name in shape)
    # An empty list is left out, so one under another key would pass for none.
    if is_listing and lists[0] not in reply and any(map(_is_list_of_objects, reply.values())):
        yield f"{lists[0]} is absent, and another field has a list of objects"


def is_empty(shape: dict[str, Shape], reply: Json) -> bool:
    """Whether it has nothing to compare, as an empty page of a listing has not."""
    return not any(reply.get(name.rstrip("!")) for name in shape if name != "totalResults")


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _value_differences(shape: Shape, value: Any, place: str) -> Iterator[str]:
    if mismatch := _mismatch(shape, _JSON_TYPES.get(type(value), "null"), place):
        yield mismatch
    elif isinstance(shape, list):
        for item in value:
            yield from _value_differences(shape[0], item, f"{place}[]")
    elif isinstance(shape, dict):
        for spelling, part in shape.items():
            name = spelling.rstrip("!")
            inner = f"{place}.{name}".lstrip(".")
            if value.get(name) is not None:
                yield from _value_differences(part, value[name], inner)
            # BROWSE alone shows only a part of an object.
            elif name != spelling and not value.get("browse_only"):
                yield f"{inner} is absent"


def column_differences(shape: dict[str, Shape], columns: Any, place: str = "") -> Iterator[str]:
    """`columns` is an Arrow schema or struct."""
    types = {column.name.lower(): column.type for column in columns}
    for name, part in shape.items():
        if name not in types:
            yield f"{place}{name} is absent"
            continue
        found = next((word for is_type, word in _ARROW_TYPES if is_type(types[name])), "of another type")
        if mismatch := _mismatch(part, found, place + name):
            yield mismatch
        elif isinstance(part, dict):
            yield from column_differences(part, types[name], f"{place}{name}.")


def _mismatch(shape: Shape, found: str, place: str) -> str | None:
    expected = shape if isinstance(shape, str) else _JSON_TYPES[type(shape)]
    if expected == found or (expected, found) in _ALSO_FITS:
        return None
    return f"{place} is {found}, and was taken to be {expected}"
