"""Which workspace a request is for. It is settled on arrival, and holds until the answer."""

from collections.abc import AsyncIterator, Sequence
from urllib.parse import unquote

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from lakegraph.model.errors import Conflict
from lakegraph.server.extension import Extension
from lakegraph.server.routes.access import role_needed
from lakegraph.server.state.service import Service

HEADER = "Lakegraph-Workspace"
# Writes that name their workspace in the path or the body, or that are for the whole server.
_FOR_NONE = (
    "/api/v1/workspaces",
    "/api/v1/scan-jobs/",
    "/api/v1/settings/wizard-complete",
)
# Their bodies may name it, so they check for themselves.
_MAY_NAME_IT = ("/api/v1/settings",)


class Addressing:
    def __init__(self, service: Service, extensions: Sequence[Extension]) -> None:
        self._service = service
        self._for_none = (*_FOR_NONE, *(path for each in extensions for path in each.server_wide_paths))
        self._may_name_it = (*_MAY_NAME_IT, *(p for each in extensions for p in each.self_addressed_paths))

    async def __call__(self, request: Request) -> AsyncIterator[None]:
        service, caller = self._service, request.state.caller
        named = unquote(request.headers.get(HEADER, "")).strip() if caller else ""
        # Whoever names workspaces says nothing about what others with the same token take for granted.
        with service.working_on(None, caller.name if caller and not named else None):
            if named in ("", service.active):
                if not named and self._needs_a_workspace(request):
                    service.check_not_switched()
                yield
                return
            if caller.role != "admin":
                raise Conflict(
                    f"The server has been switched to the workspace {service.active}, and only an admin "
                    f"reaches {named[:130]!r} now. Nothing was changed."
                )
            if not request.scope["route"].path.startswith(self._for_none):
                await run_in_threadpool(service.check_reachable, named)
            with service.working_on(named):
                yield

    def _needs_a_workspace(self, request: Request) -> bool:
        route = request.scope["route"]
        if (
            request.method in ("GET", "HEAD")
            or route.path.startswith(self._for_none)
            or route.path in self._may_name_it
        ):
            return False
        return role_needed(request.method, route.openapi_extra) in ("editor", "admin")
