"""Data quality monitors: the table that each profiles, its baseline, and the metric tables that it keeps."""

from collections.abc import Iterator, Sequence

from lakegraph.model.names import parse_name
from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.catalog.known_tables import known_tables
from lakegraph.sources.databricks.client.rest import UC, Json, segment
from lakegraph.sources.databricks.describe import console, describe, edges_to, properties
from lakegraph.sources.databricks.listing import Listing, dig, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.failure import Failure, Missing
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_METRICS_SUFFIXES = ("_profile_metrics", "_drift_metrics")
_FOUND_BY_METRICS = "the service does not list monitors, so they were found by their metric tables"


def _record(config: Json) -> Record:
    def tables(*names: str) -> list[Key]:
        return [key for name in names if len(key := parse_name(config.get(name) or "")) == 3]

    [table, *_] = tables("monitored_table_name", "table_name")
    schedule = config.get("schedule")
    return fields(
        key=[".".join(table)],
        id=".".join(table),
        name=f"Monitor of {'.'.join(table)}",
        state=config.get("status"),
        schedule=dig(schedule, "quartz_cron_expression"),
        paused=str(schedule.get("pause_status")).rpartition("_")[2] == "PAUSED" if schedule else None,
        reads=[["relation", *key] for key in (table, *tables("baseline_table_name"))],
        keeps=tables("profile_metrics_table_name", "drift_metrics_table_name"),
    )


LISTING = Listing(
    "/api/data-quality/v1/monitors",
    "monitors",
    _record,
    "Give {who} USE CATALOG, USE SCHEMA and SELECT on the tables that have monitors.",
)


def monitored_name(table: Key) -> str | None:
    """The bare name of the table that this one would hold the metrics of."""
    return next((table[-1].removesuffix(end) for end in _METRICS_SUFFIXES if table[-1].endswith(end)), None)


def are_listed(reading: WorkspaceReading) -> bool:
    try:
        next(iter(reading.rest.items(LISTING.path, "monitors")), None)
    except Failure as failure:
        return failure.state != "unavailable"
    return True


def _config_of(reading: WorkspaceReading, table: Key) -> Json:
    return reading.rest.get(f"{UC}/tables/{segment(*table)}/monitor")


def needs_of(reading: WorkspaceReading, table: Key) -> list[Sequence[str]]:
    """The tables that its monitor reads or keeps, if it has one."""
    try:
        record = _record(_config_of(reading, table))
    except Missing:
        return []
    return [*record["reads"], *(["relation", *key] for key in record["keeps"])]


def _by_metric_tables(reading: WorkspaceReading, part: Part) -> Iterator[Json]:
    """Metric tables are named after the table that is monitored, so only its namesakes are asked."""
    names = {name for table in reading.after("tables").records() if (name := monitored_name(key_of(table)))}
    tables = sorted(key for name in names for key in known_tables(reading).meant_by((None, None, name)))
    found: list[Json] = []

    def ask(table: Key) -> None:
        try:
            found.append(_config_of(reading, table))
        except Missing:
            pass
        except Failure as failure:
            part.failure = failure

    reading.each(tables, ask)
    yield from found


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=LISTING.grant.format(who=reading.grantee)) as part:
        # The other kind of monitor watches a whole schema for anomalies, and needs no table of it.
        configs = (
            dig(item, "data_profiling_config") for item in reading.rest.items(LISTING.path, "monitors")
        )
        LISTING.read(reading, part, filter(None, configs))
        if part.failure and part.failure.state == "unavailable":
            part.failure = None
            LISTING.read(reading, part, _by_metric_tables(reading, part))
            part.remark = _FOUND_BY_METRICS if part.lines else None


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    monitor = context.iris.of("monitor", *record["key"])
    link = console(context, "explore/data", *record["key"][0].split("."))
    yield from describe(monitor, "Monitor", record, context, link)
    yield from properties(monitor, record, schedule=LG.schedule, paused=LG.isPaused)
    yield from edges_to(monitor, LG.readsFrom, record["reads"], context)
    for table in record["keeps"]:
        yield context.iris.of("relation", *table), LG.belongsTo, monitor


MONITORS = WorkspaceSource("monitors", fetch, to_triples, kind="Monitor", sees=(LG.UnseenDefinition,))
