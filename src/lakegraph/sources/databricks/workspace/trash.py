"""Dashboards, alerts and saved queries that were deleted. A call by id still finds them for a while."""

from collections.abc import Iterable, Iterator

from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.listing import dig
from lakegraph.sources.failure import Missing


class Trashed(Missing):
    """Unlike other missing things, it is known to be deleted rather than hidden."""

    def __init__(self, since: object) -> None:
        super().__init__("unavailable", "it is in the trash")
        self.since = since


def _is_trashed(item: Json) -> bool:
    return dig(item, "lifecycle_state") in ("TRASHED", "DELETED")


def refuse_trashed(item: Json) -> Json:
    if _is_trashed(item):
        raise Trashed(item.get("update_time"))
    return item


def outside_trash(items: Iterable[Json]) -> Iterator[Json]:
    return (item for item in items if not _is_trashed(item))
