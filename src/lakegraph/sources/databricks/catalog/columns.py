"""The columns of a relation, down through nested types."""

from collections.abc import Iterator
from itertools import starmap

from lakegraph.model.iris import column_of
from lakegraph.model.vocab import FALSE, LG, TRUE, TYPE, XSD, Term, Triple, literal, text
from lakegraph.sources.databricks.catalog.struct_fields import (
    DEEPEST_NESTING,
    StructField,
    exact_type,
    is_cut,
    nested_fields,
)
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.listing import dig, fields
from lakegraph.sources.describe import edge, gap_triples
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_CUT = "Databricks cut the type of column {} short, so some of its fields are not known"


def column_record(item: Json) -> Record:
    data_type, nested = item.get("type_text") or item.get("type_name") or "", None
    if '"fields"' in (item.get("type_json") or ""):
        data_type, nested = exact_type(item["type_json"], data_type)
    return fields(
        name=item["name"],
        type=data_type,
        fields=nested,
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
        field = StructField(
            record["name"], record.get("type", ""), record.get("comment"), record.get("fields")
        )
        yield from _describe(column, fqn, position, field)
        if "<" in field.type and is_cut(field.type):
            yield from gap_triples(relation, "column_types", "unread", _CUT.format(field.name))
        if "nullable" in record:
            yield column, LG.isNullable, TRUE if record["nullable"] else FALSE
        if "partition" in record:
            yield column, LG.partitionIndex, literal(int(record["partition"]))
        if "mask" in record:
            yield from edge(column, LG.isMaskedBy, context.iris.named("function", record["mask"]))


def _describe(
    column: Term, parent_fqn: str, position: int, field: StructField, depth: int = 0
) -> Iterator[Triple]:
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
        members = nested_fields(field.type) if field.fields is None else starmap(StructField, field.fields)
        for index, nested in enumerate(members):
            child = column_of(column, nested.name)
            yield column, LG.hasField, child
            yield from _describe(child, fqn, index, nested, depth + 1)
