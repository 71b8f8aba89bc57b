"""The typed parameters of named queries, and how a value becomes an RDF term."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from pyoxigraph import Literal, NamedNode

from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.kinds import kinds_of
from lakegraph.model.names import as_unicode, did_you_mean, parse_name
from lakegraph.model.vocab import PREFIXES

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str = "string"
    description: str = ""
    required: bool = False
    default: object = None
    # For a name: the class that it must belong to, and whether a stub is refused. Text may be of Principal.
    of: str | None = None
    described: bool = False
    # For text: the values that it may have, or the `lg:` property whose values they are.
    choices: list[str] | None = None
    among: str | None = None

    @property
    def is_looked_up(self) -> bool:
        return bool(self.type in ("fqn", "asset") or self.of or self.choices or self.among)

    def json_schema(self) -> dict[str, object]:
        schemas: dict[str, dict[str, object]] = {
            "integer": {"type": "integer"},
            "number": {"type": "number"},
            "boolean": {"type": "boolean"},
            "dateTime": {"type": "string", "format": "date-time"},
            "iri": {"type": "string", "format": "iri"},
            "kind": {"type": "string", "enum": list(asset_kinds().values())},
        }
        default = {} if self.default is None else {"default": self.default}
        return schemas.get(self.type, {"type": "string"}) | default

    def terms(self, value: object) -> list[NamedNode | Literal]:
        """One term for a single value, and one for each distinct member of a collection."""
        values = value if isinstance(value, list | tuple | set | frozenset) else [value]
        return list(dict.fromkeys(self._term(member) for member in values))

    def _term(self, value: object) -> NamedNode | Literal:
        if isinstance(value, NamedNode | Literal):
            return value
        convert, expected = TYPES[self.type]
        try:
            return convert(value)
        except (ValueError, TypeError, KeyError, OverflowError):
            raise BadInput(f"The parameter {self.name} must be {expected}, not {value!r}.") from None


def gather(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Values by key, as a command line or a URL gives them: a repeated key binds several terms."""
    values: dict[str, list[str]] = {}
    for key, value in pairs:
        values.setdefault(key, []).append(value)
    return values


def normalise_fqn(name: str) -> str:
    """A Unity Catalog name as `lg:fqn` spells it: in lower case and without quoting."""
    return ".".join(parse_name(as_unicode(name)))


@cache
def asset_kinds() -> dict[str, str]:
    """The values of `lg:kind`, by their lower-case spelling."""
    return {kind.lower(): kind for kind in kinds_of()}


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _iri(value: object) -> NamedNode:
    return NamedNode(_text(value).strip().removeprefix("<").removesuffix(">"))


def _kind(value: object) -> Literal:
    kinds = asset_kinds()
    if kind := kinds.get(re.sub(r"[\s_-]", "", _text(value).removeprefix("lg:").lower())):
        return Literal(kind)
    raise UnknownName(
        f"{value!r} is not a type of asset.{did_you_mean(str(value), kinds.values())} "
        f"The types are {', '.join(kinds.values())}."
    )


def _integer(value: object) -> Literal:
    number = int(str(value))
    # The store compares and adds larger ones as if they were not numbers.
    if not -(2**63) <= number < 2**63:
        raise OverflowError
    return Literal(number)


def _number(value: object) -> Literal:
    number = float(str(value))
    if not math.isfinite(number):
        raise ValueError
    return Literal(number)


def _date_time(value: object) -> Literal:
    moment = datetime.fromisoformat(str(value).strip())
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return Literal(
        moment.isoformat().replace("+00:00", "Z"), datatype=NamedNode(PREFIXES["xsd"] + "dateTime")
    )


# Each type's conversion, and what to call it when that fails.
TYPES: dict[str, tuple[Callable[[object], NamedNode | Literal], str]] = {
    "string": (lambda value: Literal(_text(value)), "text"),
    "integer": (_integer, "a whole number of at most 18 digits"),
    "number": (_number, "a number such as 12.5"),
    "boolean": (lambda value: Literal(_TRUTH[str(value).strip().lower()]), "true or false"),
    "dateTime": (_date_time, "a date or time such as 2026-01-31 or 2026-01-31T09:00:00Z"),
    "iri": (_iri, "an absolute IRI"),
    "fqn": (lambda value: Literal(normalise_fqn(_text(value))), "a name such as catalog.schema.table"),
    "kind": (_kind, "a type of asset such as Table"),
    # Other ways to name an asset need the graph: see `lookup.find_asset`.
    "asset": (_iri, "an asset's IRI"),
}
