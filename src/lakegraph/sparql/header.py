"""The YAML in a query file's `#+` comments. A slip is refused, since it could cost an answer its warnings."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from lakegraph.model.errors import BadInput
from lakegraph.model.names import did_you_mean

_LINE = re.compile(r"^#\+ ?(.*)$", re.MULTILINE)
_OF_A_QUERY = {"summary": str, "description": str, "needs": list, "walk": str, "parameters": dict}
_OF_A_PARAMETER = {
    "type": str,
    "description": str,
    "required": bool,
    "default": object,
    "of": str,
    "described": bool,
    "choices": list,
    "among": str,
}
_SHAPES = {str: "text", list: "a list in [brackets]", dict: "names with their values", bool: "true or false"}


def read_header(text: str, path: Path) -> dict[str, Any]:
    where = f"The header of {path}"
    try:
        loaded = yaml.safe_load("\n".join(_LINE.findall(text)))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{where} is not valid YAML: {' '.join(str(error).split())}") from None
    header = _checked({} if loaded is None else loaded, _OF_A_QUERY, where)
    for name, declared in header.get("parameters", {}).items():
        _checked(declared, _OF_A_PARAMETER, f"The parameter {name} of {path}")
    return header


def _checked(given: object, kinds: Mapping[str, type], where: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise BadInput(f"{where} must be {_SHAPES[dict]}, such as `description: Text`.")
    for key, value in given.items():
        if key not in kinds:
            hint = did_you_mean(str(key), kinds)
            raise BadInput(f"{where} has the unknown key {key!r}.{hint} It takes {', '.join(kinds)}.")
        if not isinstance(value, kinds[key]):
            raise BadInput(f"{where} must have {_SHAPES[kinds[key]]} for `{key}`.")
    return given
