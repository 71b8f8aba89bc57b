"""The columns of a relation, down through nested types."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lakegraph.connectors.base import Context
from lakegraph.connectors.describe import edge
from lakegraph.connectors.listing import dig, fields
from lakegraph.databricks.rest import Json
from lakegraph.graph.iris import column_of
from lakegraph.graph.vocab import FALSE, LG, TRUE, TYPE, XSD, Term, Triple, literal, text
from lakegraph.store.records import Record

DEEPEST_NESTING = 32

_TOKEN = re.compile(r"""`(?:[^`]|``)*`|'(?:[^'\\]|\\.)*'|[<>(),]""", re.DOTALL)
_CONTAINER = re.compile(r"\s*(struct|array|map)\s*<(.*)>\s*", re.IGNORECASE | re.DOTALL)
_FIELD = re.compile(
    r"\s*(?:`(?P<quoted>(?:[^`]|``)*)`\s*:?|(?P<before_colon>[^:<]+):|(?P<bare>\S+)\s)\s*(?P<type>.+?)"
    r"(?P<not_null>\s+NOT\s+NULL)?(?:\s+COMMENT\s+'(?P<comment>(?:[^'\\]|\\.)*)')?\s*",
    re.IGNORECASE | re.DOTALL,
)


class Field(NamedTuple):
    name: str
    type: str
    comment: str | None = None


def column_record(item: Json) -> Record:
    return fields(
        name=item["name"],
        type=item.get("type_text") or item.get("type_name"),
        nullable=item.get("nullable"),
        comment=item.get("comment"),
        partition=item.get("partition_index"),
        mask=dig(item, "mask", "function_name"),
        mask_inputs=dig(item, "mask", "using_column_names") or None,
    )


def column_records(items: list[Json]) -> list[Record]:
    """In their declared order. Positions may count from 0 or from 1."""
    return [column_record(item) for item in sorted(items, key=lambda item: item.get("position") or 0)]


def column_triples(relation: Term, fqn: str, columns: list[Record], context: Context) -> Iterator[Triple]:
    for position, record in enumerate(columns):
        column = column_of(relation, record["name"])
        yield relation, LG.hasColumn, column
        yield from _describe(
            column, fqn, position, Field(record["name"], record.get("type", ""), record.get("comment"))
        )
        if "nullable" in record:
            yield column, LG.isNullable, TRUE if record["nullable"] else FALSE
        if "partition" in record:
            yield column, LG.partitionIndex, literal(int(record["partition"]))
        if "mask" in record:
            yield from edge(column, LG.isMaskedBy, context.iris.named("function", record["mask"]))


@lru_cache(maxsize=4096)
def nested_fields(data_type: str) -> tuple[Field, ...]:
    """The fields of the struct that a type is, or holds as an array's element or a map's value."""
    for _ in range(DEEPEST_NESTING):
        if not (container := _CONTAINER.fullmatch(data_type)):
            break
        members = _split(container[2])
        if container[1].lower() == "struct":
            return tuple(_field(match) for member in members if (match := _FIELD.fullmatch(member)))
        data_type = members[-1]
    return ()


def _describe(column: Term, parent_fqn: str, position: int, field: Field, depth: int = 0) -> Iterator[Triple]:
    fqn = f"{parent_fqn}.{field.name.lower()}"
    yield column, TYPE, LG.Column
    yield column, LG.name, text(field.name)
    yield column, LG.fqn, text(fqn)
    yield column, LG.position, f'"{position}"^^{XSD.integer}'
    if field.type:
        yield column, LG.dataType, text(field.type)
    if field.comment and (comment := field.comment.strip()):
        yield column, LG.comment, text(comment)
    if "<" in field.type and depth < DEEPEST_NESTING:
        for index, nested in enumerate(nested_fields(field.type)):
            child = column_of(column, nested.name)
            yield column, LG.hasField, child
            yield from _describe(child, fqn, index, nested, depth + 1)


def _split(members: str) -> list[str]:
    """At the commas that are in no bracket and no quotation."""
    parts, depth, start = [], 0, 0
    for token in _TOKEN.finditer(members):
        depth += (token[0] in ("<", "(")) - (token[0] in (">", ")"))
        if token[0] == "," and depth == 0:
            parts.append(members[start : token.start()])
            start = token.end()
    return [*parts, members[start:]]


def _field(match: re.Match[str]) -> Field:
    name = (match["before_colon"] or match["bare"] or "").strip() or match["quoted"].replace("``", "`")
    return Field(name, match["type"], match["comment"] and re.sub(r"\\(.)", r"\1", match["comment"]))
