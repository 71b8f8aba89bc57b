"""An entity-relationship diagram as data. What is unknown is None."""

from dataclasses import dataclass
from enum import StrEnum


class EdgeKind(StrEnum):
    DECLARED = "declared"
    IMPLICIT = "implicit"
    LINEAGE = "lineage"


@dataclass(frozen=True)
class ErdColumn:
    name: str
    type: str | None
    description: str | None
    is_primary_key: bool
    is_foreign_key: bool
    is_implicit_key: bool


@dataclass(frozen=True)
class ErdTable:
    fqn: str
    name: str
    type: str
    description: str | None
    is_description_suggested: bool
    domain: str | None
    tier: str | None
    # Tagged or suggested as sensitive. None if nothing says so and its columns are not known.
    has_pii: bool | None
    size_bytes: int | None
    rows: int | None
    columns: list[ErdColumn]


@dataclass(frozen=True)
class ErdEdge:
    """A key points from the child to its parent, and lineage the way that the data flows."""

    kind: EdgeKind
    source: str
    target: str
    source_columns: tuple[str, ...] = ()
    target_columns: tuple[str, ...] = ()
    # Of a declared key.
    name: str | None = None
    # Of an implicit key.
    confidence: float | None = None
    # Of lineage.
    is_current: bool | None = None


@dataclass(frozen=True)
class Diagram:
    tables: list[ErdTable]
    edges: list[ErdEdge]
