"""Vector Search indexes, which are listed endpoint by endpoint."""

from collections.abc import Iterator

from lakegraph.model.names import split_name
from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.catalog.namespace import containment
from lakegraph.sources.databricks.client.rest import Json, segment
from lakegraph.sources.databricks.describe import console, describe, edges_to, properties
from lakegraph.sources.databricks.lineage.column_uses import defined_column_uses
from lakegraph.sources.databricks.listing import Listing, dig, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Record, key_of

_API = "/api/2.0/vector-search"


def _record(item: Json) -> Record:
    return fields(
        key=split_name(item["name"]),
        name=item["name"].rpartition(".")[2],
        creator=item.get("creator"),
        subtype=item.get("index_type"),
        endpoint=item.get("endpoint_name"),
    )


def _details(reading: WorkspaceReading, record: Record) -> Record:
    item = reading.rest.get(f"{_API}/indexes/{segment(*record['key'])}")
    spec = item.get("delta_sync_index_spec") or item.get("direct_access_index_spec") or {}
    embedders = {
        column.get(name)
        for column in spec.get("embedding_source_columns") or ()
        for name in ("embedding_model_endpoint_name", "model_endpoint_name_for_query")
    }
    source = spec.get("source_table")
    embedded = [column["name"] for column in spec.get("embedding_source_columns") or () if column.get("name")]
    # With no list of columns to sync, an index takes them all.
    synced = [*embedded, item.get("primary_key") or "*", *(spec.get("columns_to_sync") or ["*"])]
    return fields(
        state=dig(item, "status", "detailed_state"),
        sources=[["relation", *split_name(source)]] if source else [],
        used_columns={source.lower(): sorted({name.lower() for name in synced})} if source else None,
        embedders=[["endpoint", name] for name in sorted(filter(None, embedders))],
    )


LISTING = Listing(
    f"{_API}/indexes",
    "vector_indexes",
    _record,
    "Give {who} CAN USE on the Vector Search endpoints, and SELECT on their indexes.",
    details=_details,
    details_name="its source table",
)


def endpoints(reading: WorkspaceReading) -> list[Json]:
    return list(reading.rest.items(f"{_API}/endpoints", "endpoints"))


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=LISTING.grant.format(who=reading.grantee)) as part:

        def indexes() -> Iterator[Json]:
            for endpoint in endpoints(reading):
                name, shown = endpoint["name"], set()
                try:
                    for index in reading.rest.items(LISTING.path, LISTING.list_key, endpoint_name=name):
                        shown.add(dig(index, "name"))
                        yield index
                except Failure as failure:
                    part.failure = failure
                if len(shown) < (total := endpoint.get("num_indexes") or 0):
                    part.limited(f"the endpoint {name} shows {len(shown):,} of its {total:,} indexes")

        LISTING.read(reading, part, indexes())


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    key = key_of(record)
    index = context.iris.of("relation", *key)
    yield from describe(index, "VectorSearchIndex", record, context, console(context, "explore/data", *key))
    yield from containment(index, key, context)
    yield from properties(index, record, endpoint=LG.vectorEndpoint)
    yield from edges_to(index, LG.indexesFrom, record.get("sources", ()), context)
    yield from defined_column_uses(index, record, context)
    yield from edges_to(index, LG.embeddedBy, record.get("embedders", ()), context)


VECTOR_INDEXES = WorkspaceSource(
    "vector_indexes", fetch, to_triples, kind="Table", sees=(LG.UnseenDefinition,)
)
