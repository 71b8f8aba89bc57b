"""Quick questions to a workspace, outside a scan. The SDK is slow to import, so it waits for the first."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lakegraph.model.errors import LakegraphError
from lakegraph.settings import Settings
from lakegraph.sources.failure import Failure
from lakegraph.store.stored_profiles import StoredProfile

if TYPE_CHECKING:
    from lakegraph.sources.databricks.client.connection import Client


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


def credentials_for(profile: str | None, stored: StoredProfile | None) -> dict[str, str]:
    """A stored profile takes nothing from the environment, which may be another workspace's."""
    from lakegraph.sources.databricks.client.credentials import configured_credentials

    if not stored:
        return configured_credentials(profile)
    warehouse = {"warehouse_id": stored.warehouse_id} if stored.warehouse_id else {}
    return {"host": stored.host, "token": stored.token, **warehouse}


def sign_in(credentials: Mapping[str, str], settings: Settings) -> "Client":
    """With short timeouts, since a person is waiting."""
    from lakegraph.sources.databricks.client.connection import connect

    return connect(credentials, settings.model_copy(update={"retry_timeout": 5}))


def catalog_types(client: "Client") -> dict[str, str]:
    """By name, for all that can be browsed. Raises `Failure`."""
    from lakegraph.sources.databricks.client.rest import UC

    found = client.rest.items(f"{UC}/catalogs", "catalogs", max_results=0, include_browse=True)
    return {each["name"]: each.get("catalog_type") or "" for each in found}


def choices(credentials: Mapping[str, str], settings: Settings) -> Choices:
    """The catalogs and warehouses to choose among before a scan."""
    catalogs, warehouses, error = None, None, None
    try:
        client = sign_in(credentials, settings)
        listed = {each["id"]: each for each in client.rest.items("/api/2.0/sql/warehouses", "warehouses")}
        warehouses = [
            OfferedWarehouse(id_, w.get("name", id_), w.get("state", "")) for id_, w in listed.items()
        ]
        catalogs = sorted({name.lower() for name in catalog_types(client)})
    except LakegraphError as problem:
        error = str(problem)
    except Failure as failure:
        error = f"The workspace's catalogs or warehouses could not be listed: {failure.reason}"
    return Choices(catalogs, warehouses, credentials.get("warehouse_id"), error)
