"""Declarative pipelines. Their output tables point back at them; their configuration is never kept."""

from collections.abc import Iterator

from lakegraph.model.vocab import LG, TRUE, Triple, literal
from lakegraph.sources.databricks.client.rest import Json, segment
from lakegraph.sources.databricks.describe import console, describe, edges_to, moment
from lakegraph.sources.databricks.listing import Listing, dig, fields, tags_in
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.workspace.compute import runs_on_serverless
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_AT_WORK = ("DEPLOYING", "STARTING", "RUNNING", "RECOVERING", "RESETTING")


def _record(item: Json) -> Record:
    newest_first = item.get("latest_updates") or [{}]
    return fields(
        key=[str(item["pipeline_id"])],
        id=item["pipeline_id"],
        name=item.get("name") or dig(item, "spec", "name"),
        creator=item.get("creator_user_name"),
        run_as=item.get("run_as_user_name"),
        updated=item.get("last_modified"),
        state=item.get("state"),
        update_began=newest_first[0].get("creation_time") if item.get("state") in _AT_WORK else None,
    )


def _published_event_log(spec: Json) -> list[str] | None:
    log = spec.get("event_log") or {}
    schema = log.get("schema") or spec.get("schema") or spec.get("target")
    name = [log.get("catalog") or spec.get("catalog"), schema, log.get("name")]
    return [str(part).lower() for part in name] if all(name) else None


def by_name(reading: WorkspaceReading, key: Key) -> Record:
    item = reading.rest.get(f"/api/2.0/pipelines/{segment(*key)}")
    connections = (
        dig(item, "spec", part, "connection_name") for part in ("ingestion_definition", "gateway_definition")
    )
    of_clusters = (cluster.get("custom_tags") for cluster in dig(item, "spec", "clusters") or ())
    return {
        **_record(item),
        **fields(tags=tags_in(*of_clusters, dig(item, "spec", "tags"))),
        "serverless": bool(dig(item, "spec", "serverless")),
        "reads": [["connection", name] for name in connections if name],
        "event_log": _published_event_log(item.get("spec") or {}),
    }


LISTING = Listing(
    "/api/2.0/pipelines",
    "statuses",
    _record,
    "Give {who} CAN VIEW on the pipelines.",
    {"max_results": 100},
    details=lambda reading, record: by_name(reading, key_of(record)),
    details_name="its specification",
    cap_setting="pipeline_limit",
)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    pipeline = context.iris.of("pipeline", *record["key"])
    yield from describe(pipeline, "Pipeline", record, context, console(context, "pipelines", *record["key"]))
    yield from edges_to(pipeline, LG.readsFrom, record.get("reads", ()), context)
    if record.get("state") in _AT_WORK:
        yield pipeline, LG.isUpdating, TRUE
    if began := moment(record.get("update_began")):
        yield pipeline, LG.runningSince, literal(began)
    if record.get("event_log"):
        yield context.iris.of("relation", *record["event_log"]), LG.belongsTo, pipeline
    if record.get("serverless"):
        yield from runs_on_serverless(pipeline, context)


PIPELINES = WorkspaceSource("pipelines", LISTING.fetch, to_triples, kind="Pipeline", by_name=by_name)
