"""The HTTP application."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from lakegraph.api import answers, cost, export, history, index, queries, scorecard, sparql, validate
from lakegraph.api.loopback import LoopbackOnly
from lakegraph.api.problems import explain_errors
from lakegraph.settings import Settings
from lakegraph.sparql.pool import WorkerPool
from lakegraph.store.snapshot import Snapshot


def create_app(settings: Settings, snapshots: Callable[[], Snapshot]) -> FastAPI:
    """`snapshots` is called for each request, so a new scan is served as soon as it is published."""
    workers = WorkerPool(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with workers:
            yield

    app = FastAPI(
        title="lakegraph",
        summary="A Databricks workspace as an RDF knowledge graph.",
        version=version("lakegraph"),
        lifespan=lifespan,
        # Both pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
    )
    app.state.workers = workers
    app.add_middleware(LoopbackOnly)
    explain_errors(app)
    app.include_router(sparql.router(settings, snapshots, workers))
    app.include_router(queries.router(snapshots))
    app.include_router(validate.router(settings, snapshots))
    app.include_router(answers.router(snapshots))
    app.include_router(cost.router(snapshots))
    app.include_router(scorecard.router(settings, snapshots))
    app.include_router(export.router(snapshots))
    app.include_router(history.router(settings))
    app.include_router(index.router(snapshots))
    return app
