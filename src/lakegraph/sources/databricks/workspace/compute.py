"""SQL warehouses, all-purpose clusters and the serverless pool."""

from collections.abc import Iterator

from lakegraph.model.vocab import LG, Term, Triple
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.describe import console, describe, properties
from lakegraph.sources.databricks.listing import Listing, dig, fields, tags_in
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.describe import edge
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_SPECIFICATION = {
    "size": LG.size,
    "workers": LG.workerCount,
    "auto_stop": LG.autoStopMinutes,
    "serverless": LG.isServerless,
    "runtime": LG.runtimeVersion,
}


def _warehouse(item: Json) -> Record:
    return fields(
        key=[str(item["id"])],
        id=item["id"],
        name=item.get("name"),
        creator=item.get("creator_name"),
        state=item.get("state"),
        subtype=item.get("warehouse_type"),
        size=item.get("cluster_size"),
        workers=item.get("num_clusters"),
        auto_stop=item.get("auto_stop_mins"),
        serverless=bool(item.get("enable_serverless_compute")),
        tags=tags_in({tag["key"]: tag.get("value") for tag in dig(item, "tags", "custom_tags") or ()}),
    )


def _cluster(item: Json) -> Record:
    workers = item.get("num_workers")
    return fields(
        key=[str(item["cluster_id"])],
        id=item["cluster_id"],
        name=item.get("cluster_name"),
        creator=item.get("creator_user_name"),
        created=item.get("start_time"),
        state=item.get("state"),
        subtype=item.get("cluster_source"),
        size=item.get("node_type_id"),
        workers=dig(item, "autoscale", "max_workers") if workers is None else workers,
        auto_stop=item.get("autotermination_minutes"),
        runtime=item.get("spark_version"),
        tags=tags_in(item.get("custom_tags")),
    )


def _triples(kind: str, page: str, record: Record, context: Context) -> Iterator[Triple]:
    compute = context.iris.of(kind, *record["key"])
    yield from describe(compute, kind.capitalize(), record, context, console(context, page, *record["key"]))
    yield from properties(compute, record, **_SPECIFICATION)


def runs_on_serverless(work: Term, context: Context) -> Iterator[Triple]:
    """No API lists the pool: it exists because something runs on it."""
    pool = context.iris.of("serverless", "pool")
    record = {"key": ["pool"], "id": "pool", "name": "Serverless compute"}
    yield from describe(pool, "Serverless", record, context, console(context, "compute"))
    yield from edge(work, LG.runsOn, pool)


WAREHOUSES = WorkspaceSource(
    "warehouses",
    Listing(
        "/api/2.0/sql/warehouses", "warehouses", _warehouse, "Give {who} CAN VIEW on the SQL warehouses."
    ).fetch,
    lambda record, context: _triples("warehouse", "sql/warehouses", record, context),
    kind="Warehouse",
)
CLUSTERS = WorkspaceSource(
    "clusters",
    Listing(
        "/api/2.1/clusters/list",
        "clusters",
        _cluster,
        "Give {who} CAN ATTACH TO on the clusters.",
        # Unfiltered, the listing has a cluster for each job run of the last 30 days.
        {"filter_by": {"cluster_sources": ["UI", "API"]}, "page_size": 100},
    ).fetch,
    lambda record, context: _triples("cluster", "compute/clusters", record, context),
    kind="Cluster",
    by_name=lambda reading, key: _cluster(reading.rest.get("/api/2.1/clusters/get", cluster_id=key[0])),
)
