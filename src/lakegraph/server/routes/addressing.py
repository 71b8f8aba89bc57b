"""Which workspace a request is for. It is settled on arrival, and holds until the answer."""

from collections.abc import AsyncIterator
from urllib.parse import unquote

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from lakegraph.model.errors import Conflict
from lakegraph.server.routes.access import role_needed
from lakegraph.server.state.service import Service

HEADER = "Lakegraph-Workspace"
# Writes that name their workspace in the path or the body, or that are for the whole server.
_FOR_NONE = (
    "/api/v1/workspaces",
    "/api/v1/scan-jobs/",
    "/api/v1/settings/wizard-complete",
    "/api/profiles",
    "/api/config/wizard-complete",
)
# Their bodies may name it, so they check for themselves.
_MAY_NAME_IT = ("/api/v1/settings", "/api/switch")


class Addressing:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def __call__(self, request: Request) -> AsyncIterator[None]:
        service, caller = self._service, request.state.caller
        named = unquote(request.headers.get(HEADER, "")).strip() if caller else ""
        # Whoever names workspaces says nothing about what others with the same token take for granted.
        with service.working_on(None, caller.name if caller and not named else None):
            if named in ("", service.active):
                if not named and _needs_a_workspace(request):
                    service.check_not_switched()
                yield
                return
            if caller.role != "admin":
                raise Conflict(
                    f"The server has been switched to the workspace {service.active}, and only an admin "
                    f"reaches {named[:130]!r} now. Nothing was changed."
                )
            if not request.scope["route"].path.startswith(_FOR_NONE):
                await run_in_threadpool(service.check_reachable, named)
            with service.working_on(named):
                yield


def _needs_a_workspace(request: Request) -> bool:
    route = request.scope["route"]
    if request.method in ("GET", "HEAD") or route.path.startswith(_FOR_NONE) or route.path in _MAY_NAME_IT:
        return False
    return role_needed(request.method, route.openapi_extra) in ("editor", "admin")
