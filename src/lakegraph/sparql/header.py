"""The YAML in a query file's `#+` comments. A slip is refused, since it could cost an answer its warnings."""

import re
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from lakegraph.model.errors import BadInput
from lakegraph.model.names import did_you_mean
from lakegraph.sparql.parameters import TYPES, Parameter

_LINE = re.compile(r"^(?:[ \t]*#\+ ?(.*)|.*)$", re.MULTILINE)


class Header(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    summary: str = ""
    description: str = ""
    # The sources without which rows would be missing.
    needs: list[str] = []
    # The direction of a walk from the parameter `asset`, whose result is what the query gets.
    walk: Literal["dependants", "needs"] | None = None
    parameters: dict[str, Parameter] = {}

    @field_validator("parameters", mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: {**p, "name": name} if isinstance(p, dict) else p for name, p in given.items()}

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for each in self.parameters.values():
            if each.type not in TYPES:
                raise ValueError(f"{each.name} has the type {each.type!r}. The types are {', '.join(TYPES)}")
        if self.walk and [(p.name, p.type, p.required) for p in self.parameters.values()] != [_WALKED_FROM]:
            raise ValueError("a walk takes one parameter, `asset: {type: asset, required: true}`")
        return self


_WALKED_FROM = ("asset", "asset", True)


def read_header(text: str, path: Path) -> Header:
    where = f"The header of {path}"
    # A query copied from a web page is indented with no-break spaces. Other lines stay, empty, to be counted.
    lines = _LINE.findall(text.replace("\N{NO-BREAK SPACE}", " "))
    try:
        return Header.model_validate(yaml.safe_load("\n".join(lines)) or {})
    except ValidationError as error:
        problem = error.errors()[0]
        place = [str(key) for key in problem["loc"]]
        if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            known = [each.name for each in fields(Parameter)[1:]] if place[1:] else list(Header.model_fields)
            hint = f"{did_you_mean(place[-1], known)} It takes {', '.join(known)}."
            raise BadInput(f"{where} has the unknown key {place[-1]!r}.{hint}") from None
        what = problem["msg"].removeprefix("Value error, ")
        if problem["type"] in ("model_type", "dataclass_type"):
            what = "write names with their values, such as `description: Text`"
        raise BadInput(f"{where} is wrong{' at ' * bool(place)}{'.'.join(place)}: {what}.") from None
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInput(f"{where} is not valid YAML{line}: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{where} is not valid YAML: {' '.join(str(error).split())}") from None
