"""What Lattice's routes have in common."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from lakegraph.server.routes.problems import faults_in, problem


@dataclass(frozen=True)
class Done:
    ok: bool = True


@dataclass(frozen=True)
class Refusal:
    detail: str


class _LatticeRoute(APIRoute):
    """Lattice answers 422 to a request of the wrong shape, where our own routes answer 400."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as error:
                return problem(422, faults_in(error))

        return handler


def lattice_routes() -> APIRouter:
    return APIRouter(route_class=_LatticeRoute, responses={422: {"model": Refusal}})
