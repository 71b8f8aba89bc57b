"""What starts a job, and what its triggers name."""

from collections.abc import Iterator

from lakegraph.model.names import split_name
from lakegraph.sources.databricks.catalog.locations import locations
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.listing import dig, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.store.records import Record

_NO_VARIETY = ("pause_status", "overrides")


def _triggers(settings: Json) -> Iterator[Json]:
    """All in the form of `triggers[]`, which is the alternative to the three older fields."""
    for name in ("schedule", "continuous"):
        if (given := settings.get(name)) is not None:
            yield {name: given, "pause_status": given.get("pause_status")}
    if settings.get("trigger") is not None:
        yield settings["trigger"]
    yield from settings.get("triggers") or ()


def _named(settings: Json, *path: str) -> list[str]:
    return [str(value) for trigger in _triggers(settings) if (value := dig(trigger, *path))]


def watched_tables(settings: Json) -> list[str]:
    # `table` is the earlier name of `table_update`.
    watching = (trigger.get("table_update") or trigger.get("table") for trigger in _triggers(settings))
    return [name for each in watching for name in dig(each, "table_names") or ()]


def other_watched(reading: WorkspaceReading, settings: Json) -> list[list[str]]:
    places = [locations(reading).owner_of(url) for url in _named(settings, "file_arrival", "url")]
    models = map(split_name, _named(settings, "model", "securable_name"))
    return places + [["model", *name] for name in models if len(name) == 3]


def trigger_fields(settings: Json) -> Record:
    triggers = list(_triggers(settings))
    if not triggers:
        return {}
    active = [trigger for trigger in triggers if trigger.get("pause_status") != "PAUSED"]
    first = (active or triggers)[0]
    variety = next((name for name in first if name not in _NO_VARIETY), "trigger")
    return fields(
        schedule=dig(first, "schedule", "quartz_cron_expression") or variety,
        paused=not active,
        starts=[["query", id_] for id_ in _named(settings, "sql_condition", "sql_query_id")] or None,
        compute=[["warehouse", id_] for id_ in _named(settings, "sql_condition", "warehouse_id")] or None,
    )
