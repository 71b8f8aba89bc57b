"""What a view selects from. Its text is not kept: the literals may be secrets."""

from collections import defaultdict
from functools import partial

from lakegraph.sources.databricks.catalog.joins import join_field
from lakegraph.sources.databricks.catalog.locations import volume_or_path
from lakegraph.sources.databricks.catalog.metric_views import read_metric_yaml
from lakegraph.sources.databricks.catalog.namespace import dependencies
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.definitions import in_own_schema, parsed_sources, used_columns
from lakegraph.sources.databricks.listing import dig, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.sql.references import References, references
from lakegraph.sources.failure import Failure
from lakegraph.store.records import Key, Record, key_of


def view_fields(reading: WorkspaceReading, item: Json, key: Key) -> Record:
    declared = dependencies(item.get("view_dependencies") or {})
    if not item.get("view_definition"):
        if item.get("view_dependencies") is not None:
            return {"sources": declared}
        if item.get("table_type") in ("VIEW", "METRIC_VIEW"):
            raise Failure(
                "denied" if item.get("browse_only") else "unavailable", "its definition was withheld"
            )
        return {}
    is_metric = item.get("table_type") == "METRIC_VIEW"
    read = partial(
        read_metric_yaml if is_metric else partial(references, with_needs=True), item["view_definition"]
    )
    namespace = _namespace_of_author(item)
    found = read(*(namespace or key[:2])) if namespace or declared else in_own_schema(reading, key, read)
    columns = _column_fields(found, declared, is_metric=is_metric)
    if declared:
        # Unity Catalog declares no paths.
        return {"sources": declared + [volume_or_path(path) for path in sorted(found.paths)], **columns}
    return {**parsed_sources(reading, found), "sources_origin": "parsed", **columns}


def unchanged_view_fields(reading: WorkspaceReading, item: Json, record: Record) -> Record | None:
    """The listing has a view's text. That must name exactly what Unity Catalog declared for it last time.

    A pipeline can change the sources of a materialized view or streaming table, and leave no sign in either.
    """
    if item.get("table_type") != "VIEW" or not item.get("view_definition") or item.get("browse_only"):
        return None
    before = reading.ledger.earlier_outline(key_of(record))
    is_same = all(name in record and record[name] == before.get(name) for name in ("id", "updated"))
    if not is_same or not before.get("sources") or before.keys() & {"sources_origin", "gaps", "carried_from"}:
        return None
    namespace = _namespace_of_author(item) or (None, None)
    found = references(item["view_definition"], *namespace, with_needs=True)
    named = {("relation", *name) for name in found.tables} | {("function", *name) for name in found.functions}
    if found.gaps or found.paths or named != set(map(tuple, before["sources"])):
        return None
    return {"sources": before["sources"], **_column_fields(found, before["sources"])}


def _column_fields(found: References, declared: list[list[str]], *, is_metric: bool = False) -> Record:
    # Which columns a metric view's expressions take is not worked out.
    return fields(
        used_columns=None if found.gaps or is_metric else used_columns(found),
        needs=_needs(found, declared),
        **join_field(found),
    )


def _needs(found: References, declared: list[list[str]]) -> list[Record] | None:
    """None unless each name in the SQL was resolved as Unity Catalog resolved it."""
    is_declared = not declared or all(["relation", *table] in declared for table in found.tables)
    if found.needs is None or found.gaps or not is_declared:
        return None
    groups = defaultdict(list)
    for need in sorted(found.needs):
        groups[need.tables, need.qualifier].append(need.column)
    return [
        fields(tables=[list(table) for table in tables], qualifier=qualifier or None, names=names)
        for (tables, qualifier), names in groups.items()
    ]


def _namespace_of_author(item: Json) -> tuple[str, str | None] | None:
    """The current catalog and schema of the session that created the view."""
    catalog, schema = (dig(item, "properties", f"view.catalogAndNamespace.part.{n}") for n in (0, 1))
    # Spark's name for the session's own catalog does not say which one that was.
    return (catalog, schema) if catalog and catalog != "spark_catalog" else None
