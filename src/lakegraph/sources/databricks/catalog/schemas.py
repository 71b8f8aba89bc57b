"""Schemas, and the volumes, models and functions in them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.catalog.namespace import (
    BROWSE_GRANT,
    PAGED_WITH_BROWSE,
    containment,
    dependencies,
    get_securable,
    list_below,
    securable,
)
from lakegraph.sources.databricks.client.rest import UC, Json
from lakegraph.sources.databricks.definitions import in_own_schema, may_name_triples, parsed_sources
from lakegraph.sources.databricks.describe import console, describe, edges_to
from lakegraph.sources.databricks.listing import Listing
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.sql.references import references, unreadable
from lakegraph.sources.failure import ODD_REPLY, Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_SCHEMAS_WORTH_ONE_LISTING = 10


def _source(
    kind: str, console_page: str, listing: Listing, fetch: Callable[[WorkspaceReading], None]
) -> WorkspaceSource:
    source = f"{kind}s"

    def to_triples(record: Record, context: Context) -> Iterator[Triple]:
        key = key_of(record)
        asset = context.iris.of(kind, *key)
        yield from describe(asset, kind.capitalize(), record, context, console(context, console_page, *key))
        yield from containment(asset, key, context)
        yield from may_name_triples(asset, record)
        yield from edges_to(
            asset,
            LG.derivedFrom,
            record.get("sources", ()),
            context,
            record.get("sources_origin", "declared"),
        )

    return WorkspaceSource(
        source,
        fetch,
        to_triples,
        kind.capitalize(),
        lambda reading, key: listing.record(get_securable(reading, source, key)),
    )


def _in_schemas(
    kind: str, listing: Listing, known_empty: Callable[[WorkspaceReading], set[Key]] = lambda reading: set()
) -> WorkspaceSource:
    # A scope that names one table leaves the rest of its schema alone.
    return _source(
        kind,
        f"explore/data/{kind}s",
        listing,
        lambda reading: list_below(
            reading, listing, "schemas", whole_only=True, known_empty=known_empty(reading)
        ),
    )


def _without_models(reading: WorkspaceReading) -> set[Key]:
    """One listing covers the metastore, and shows which schemas need none of their own.

    It leaves out silently what a schema's own would refuse, so it speaks only for those that listed their
    volumes. Nor is it relied on for shared, foreign or system catalogs, or where there were models before.
    """
    if reading.plan.is_probe or reading.plan.settings.full:
        return set()
    records = (*reading.after("catalogs").records(), *reading.after("schemas").records())
    doubtful = {
        key_of(r) for r in records if "browse_only" in r or r.get("subtype") not in (None, "MANAGED_CATALOG")
    }
    schemas: set[Key] = {
        row.scope
        for row in reading.after("volumes").coverage
        if row.state == "complete" and row.read_at == reading.plan.clock and len(row.scope) == 2
        if doubtful.isdisjoint((row.scope, row.scope[:1]))
    }
    if len(schemas) < _SCHEMAS_WORTH_ONE_LISTING:
        return set()
    with suppress(Failure, *ODD_REPLY):
        models = reading.rest.items(
            f"{UC}/models", "registered_models", max_results=1000, include_browse=True
        )
        names = {*(key_of(securable(item)) for item in models), *reading.ledger.earlier_ids()}
        return schemas - {name[:2] for name in names}
    return set()


def _function(item: Json) -> Record:
    declared = item.get("routine_dependencies")
    return securable(
        item, id_field="function_id", sources=None if declared is None else dependencies(declared)
    )


def _lacks_sources(item: Json) -> bool:
    """Of the functions that are not SQL, only a feature specification names tables."""
    language = str(item.get("external_language") or "python").lower()
    may_have_any = item.get("routine_body") != "EXTERNAL" or language not in ("python", "scala", "java")
    return may_have_any and not dependencies(item.get("routine_dependencies") or {})


def _function_details(reading: WorkspaceReading, record: Record) -> Record:
    return _function_sources(reading, get_securable(reading, "functions", key_of(record)), key_of(record))


def _function_sources(reading: WorkspaceReading, item: Json, key: Key) -> Record:
    body, declared = item.get("routine_definition"), _function(item)
    if declared.get("sources") or ("sources" in declared and not body):
        return declared
    if not body:
        raise Failure("denied" if item.get("browse_only") else "unavailable", "its definition was withheld")
    if item.get("routine_body") == "EXTERNAL":
        found = unreadable("its definition is not SQL", body)
    else:
        # The body is a query or an expression, and in brackets either is an expression.
        found = in_own_schema(reading, key, partial(references, f"SELECT ({body}\n)"))
    return {**parsed_sources(reading, found), "sources_origin": "parsed"}


def _function_by_name(reading: WorkspaceReading, key: Key) -> Record:
    item = get_securable(reading, "functions", key)
    record = _function(item)
    if not _lacks_sources(item):
        return record
    try:
        return {**record, **_function_sources(reading, item, key)}
    except Failure as failure:
        return {**record, "gaps": [{"kind": "unread", "reason": failure.reason}]}


SCHEMA_LISTING = Listing(
    f"{UC}/schemas",
    "schemas",
    lambda item: securable(item, id_field="schema_id"),
    BROWSE_GRANT,
    PAGED_WITH_BROWSE,
    cap_setting="schema_limit",
)
SCHEMAS = _source(
    "schema", "explore/data", SCHEMA_LISTING, lambda reading: list_below(reading, SCHEMA_LISTING, "catalogs")
)
VOLUMES = _in_schemas(
    "volume",
    Listing(
        f"{UC}/volumes",
        "volumes",
        lambda item: securable(item, id_field="volume_id", subtype=item.get("volume_type")),
        BROWSE_GRANT,
        PAGED_WITH_BROWSE,
    ),
)
MODELS = _in_schemas(
    "model",
    Listing(
        f"{UC}/models",
        "registered_models",
        securable,
        BROWSE_GRANT,
        PAGED_WITH_BROWSE,
        cap_setting="model_limit",
    ),
    _without_models,
)
_LISTED_FUNCTIONS = _in_schemas(
    "function",
    Listing(
        f"{UC}/functions",
        "functions",
        _function,
        BROWSE_GRANT,
        PAGED_WITH_BROWSE,
        details=_function_details,
        needs_details=_lacks_sources,
        details_name="what it depends on",
    ),
)
FUNCTIONS = replace(_LISTED_FUNCTIONS, by_name=_function_by_name)
