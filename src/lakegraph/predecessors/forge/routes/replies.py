"""Every error as `{"error": message}`, and no reply for a shared cache."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from lakegraph.model.errors import LakegraphError, NoSnapshot, TooSoon
from lakegraph.server.routes.problems import faults_in, shortened, status_of


class ForgeError(BaseModel):
    error: str


ERRORS: dict[int | str, dict[str, Any]] = {"4XX": {"model": ForgeError}}


class ForgeRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                response = await handle(request)
            except LakegraphError as error:
                response = _error(404 if isinstance(error, NoSnapshot) else status_of(error), str(error))
                if isinstance(error, TooSoon):
                    response.headers["Retry-After"] = str(error.seconds)
            except RequestValidationError as error:
                response = _error(400, faults_in(error))
            except HTTPException as error:
                response = _error(error.status_code, error.detail)
                response.headers.update(error.headers or {})
            response.headers["Cache-Control"] = "private, no-store"
            return response

        return handler


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": shortened(message)}, status)
