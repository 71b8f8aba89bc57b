"""Tables and views, with their columns and what each view selects from."""

from collections.abc import Iterator

from lakegraph.model.vocab import LG, TRUE, Triple
from lakegraph.sources.databricks.catalog.columns import column_records, column_triples
from lakegraph.sources.databricks.catalog.joins import join_triples
from lakegraph.sources.databricks.catalog.keys import declared_keys, key_triples
from lakegraph.sources.databricks.catalog.namespace import (
    BROWSE_GRANT,
    PAGED_WITH_BROWSE,
    containment,
    get_securable,
    list_below,
    securable,
)
from lakegraph.sources.databricks.catalog.view_definition import unchanged_view_fields, view_fields
from lakegraph.sources.databricks.client.rest import UC, Json
from lakegraph.sources.databricks.definitions import may_name_triples
from lakegraph.sources.databricks.delta.properties import allowed_properties, property_triples
from lakegraph.sources.databricks.describe import console, describe, edges_to, properties
from lakegraph.sources.databricks.lineage.column_uses import column_needs, defined_column_uses
from lakegraph.sources.databricks.listing import Listing, dig
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.describe import edge
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_KINDS = {
    "VIEW": "View",
    "METRIC_VIEW": "View",
    "MATERIALIZED_VIEW": "MaterializedView",
    "STREAMING_TABLE": "StreamingTable",
}
_INDEX_FORMAT = "VECTOR_INDEX_FORMAT"


def kind_of(record: Record) -> str:
    if record.get("format") == _INDEX_FORMAT:
        return "VectorSearchIndex"
    return _KINDS.get(record.get("table_type", ""), "Table")


def _record(item: Json) -> Record:
    columns = column_records(item.get("columns") or [])
    return securable(
        item,
        id_field="table_id",
        table_type=item.get("table_type"),
        format=item.get("data_source_format"),
        pipeline=item.get("pipeline_id"),
        properties=allowed_properties(item.get("properties")) or None,
        predictive_optimization={"ENABLE": True, "DISABLE": False}.get(
            dig(item, "effective_predictive_optimization_flag", "value")
        ),
        row_filter=dig(item, "row_filter", "function_name"),
        row_filter_inputs=dig(item, "row_filter", "input_column_names") or None,
        columns=columns or None,
        masks=sorted({column["mask"] for column in columns if "mask" in column}) if columns else None,
    )


def _details(reading: WorkspaceReading, record: Record) -> Record:
    return view_fields(reading, get_securable(reading, "tables", key_of(record)), key_of(record))


def by_name(reading: WorkspaceReading, key: Key) -> Record:
    item = get_securable(reading, "tables", key)
    record = {**_record(item), "keys": declared_keys(item)}
    try:
        return {**record, **(view_fields(reading, item, key) if item.get("table_type") in _KINDS else {})}
    except Failure as failure:
        return {**record, "gaps": [{"kind": "unread", "reason": failure.reason}]}


LISTING = Listing(
    f"{UC}/tables",
    "tables",
    _record,
    # Unity Catalog shows a view's definition to those who may select from it.
    BROWSE_GRANT + "\nGRANT SELECT ON CATALOG {catalog} TO {who}; -- only to read what its views select from",
    PAGED_WITH_BROWSE,
    details=_details,
    needs_details=lambda item: item.get("table_type") in _KINDS,
    details_name="what it selects from",
    known_details=unchanged_view_fields,
    cap_setting="table_limit",
)


def links(record: Record, context: Context) -> Iterator[Triple]:
    iris = context.iris
    relation = iris.of("relation", *record["key"])
    yield from containment(relation, key_of(record), context)
    origin = record.get("sources_origin", "declared")
    yield from edges_to(relation, LG.derivedFrom, record.get("sources", ()), context, origin)
    if "pipeline" in record:
        yield from edge(iris.of("pipeline", record["pipeline"]), LG.writesTo, relation)
    if "row_filter" in record:
        yield from edge(relation, LG.isFilteredBy, iris.named("function", record["row_filter"]))
    for mask in record.get("masks", ()):
        yield from edge(relation, LG.isMaskedBy, iris.named("function", mask))


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    key, kind = key_of(record), kind_of(record)
    relation = context.iris.of("relation", *key)
    yield from describe(relation, kind, record, context, console(context, "explore/data", *key))
    yield from properties(relation, record, table_type=LG.tableType, format=LG.format)
    yield from property_triples(relation, record)
    # A streaming table can be fed by flows that its definition does not name, and a path or a name that
    # we parsed may stand for a table that only lineage knows.
    kinds = {source[0] for source in record.get("sources", ())}
    is_declared = kinds and "path" not in kinds and "sources_origin" not in record
    if is_declared and not record.get("gaps") and kind in ("View", "MaterializedView"):
        yield relation, LG.declaresSources, TRUE
    yield from column_triples(relation, ".".join(key), record.get("columns", []), context)
    yield from links(record, context)
    yield from defined_column_uses(relation, record, context)
    yield from column_needs(relation, record, context)
    yield from join_triples(record)
    yield from may_name_triples(relation, record)
    yield from key_triples(record, context)


TABLES = WorkspaceSource(
    "tables", lambda reading: list_below(reading, LISTING, "schemas"), to_triples, "Table", by_name, links
)
