"""The catalogs that the workspace has now, to choose a scope from."""

from collections.abc import Sequence
from dataclasses import dataclass

from lakegraph.model.errors import BadInput, WorkspaceUnreadable
from lakegraph.server.state.service import Service
from lakegraph.store.scope import Scope


@dataclass(frozen=True)
class ListedCatalog:
    name: str
    type: str
    # Named by the scopes.
    active: bool


def list_catalogs(service: Service, scopes: Sequence[str]) -> list[ListedCatalog]:
    from lakegraph.sources.databricks.catalog.namespace import PAGED_WITH_BROWSE
    from lakegraph.sources.databricks.client.connection import connect
    from lakegraph.sources.databricks.client.rest import UC
    from lakegraph.sources.failure import Failure

    if not service.can_scan():
        raise BadInput("This server cannot reach the workspace. Add a profile for it.")
    client = connect(service.credentials(), service.settings().model_copy(update={"retry_timeout": 5}))
    try:
        items = client.rest.items(f"{UC}/catalogs", "catalogs", **PAGED_WITH_BROWSE)
        types = {item["name"]: item.get("catalog_type") or "" for item in items if item["name"][:2] != "__"}
    except Failure as failure:
        raise WorkspaceUnreadable(f"The catalogs could not be listed: {failure.reason}") from None
    named = {request.scope[0] for request in Scope.parse(scopes).requests if request.scope}
    found = (ListedCatalog(name, type_, name.lower() in named) for name, type_ in types.items())
    return sorted(found, key=lambda catalog: catalog.name)
