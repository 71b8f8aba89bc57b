"""The catalogs that the workspace has now, to choose a scope from."""

from collections.abc import Sequence
from dataclasses import dataclass

from lakegraph.model.errors import BadInput, WorkspaceUnreadable
from lakegraph.remote.workspace import catalog_types, sign_in
from lakegraph.server.state.service import Service
from lakegraph.sources.failure import Failure
from lakegraph.store.scope import Scope


@dataclass(frozen=True)
class ListedCatalog:
    name: str
    type: str
    # Named by the scopes.
    active: bool


def list_catalogs(service: Service, scopes: Sequence[str]) -> list[ListedCatalog]:

    if not service.can_scan():
        raise BadInput("This server cannot reach the workspace. Add a profile for it.")
    client = sign_in(service.credentials(), service.settings())
    try:
        types = {name: type_ for name, type_ in catalog_types(client).items() if name[:2] != "__"}
    except Failure as failure:
        raise WorkspaceUnreadable(f"The catalogs could not be listed: {failure.reason}") from None
    named = {request.scope[0] for request in Scope.parse(scopes).requests if request.scope}
    found = (ListedCatalog(name, type_, name.lower() in named) for name, type_ in types.items())
    return sorted(found, key=lambda catalog: catalog.name)
