"""The catalogs and warehouses that a workspace offers, for choosing among before a scan."""

from collections.abc import Mapping
from dataclasses import dataclass

from lakegraph.model.errors import LakegraphError
from lakegraph.settings import Settings


@dataclass(frozen=True)
class OfferedWarehouse:
    id: str
    name: str
    state: str


@dataclass(frozen=True)
class Choices:
    """A list is null if it could not be read."""

    catalogs: list[str] | None
    warehouses: list[OfferedWarehouse] | None
    default_warehouse_id: str | None
    error: str | None


def choices(credentials: Mapping[str, str], settings: Settings) -> Choices:
    from lakegraph.sources.databricks.client.connection import connect
    from lakegraph.sources.databricks.client.rest import UC
    from lakegraph.sources.failure import Failure

    catalogs, warehouses, error = None, None, None
    try:
        rest = connect(credentials, settings.model_copy(update={"retry_timeout": 5})).rest
        listed = {each["id"]: each for each in rest.items("/api/2.0/sql/warehouses", "warehouses")}
        warehouses = [
            OfferedWarehouse(id_, w.get("name", id_), w.get("state", "")) for id_, w in listed.items()
        ]
        found = rest.items(f"{UC}/catalogs", "catalogs", max_results=0, include_browse=True)
        catalogs = sorted({each["name"].lower() for each in found})
    except LakegraphError as problem:
        error = str(problem)
    except Failure as failure:
        error = f"The workspace's catalogs or warehouses could not be listed: {failure.reason}"
    return Choices(catalogs, warehouses, credentials.get("warehouse_id"), error)
