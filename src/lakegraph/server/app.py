"""The HTTP application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI
from fastapi.concurrency import run_in_threadpool
from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route

import lakegraph.predecessors
from lakegraph.model.version import __version__
from lakegraph.server.extension import Extension
from lakegraph.server.mcp.server import mcp_server
from lakegraph.server.routes import (
    access,
    addressing,
    answers,
    assets,
    check,
    cost,
    curation,
    erd,
    exclusions,
    export,
    external,
    graph,
    history,
    imports,
    observation,
    operation,
    parameters,
    probes,
    queries,
    queueing,
    retire,
    scorecard,
    sparql,
    validate,
    views,
    web,
    writeback,
)
from lakegraph.server.routes.callers import Callers
from lakegraph.server.routes.problems import explain_errors
from lakegraph.server.state.service import Service

EXTENSIONS: list[Extension] = [
    *lakegraph.predecessors.EXTENSIONS,
]


def create_app(service: Service) -> FastAPI:
    agents = mcp_server(service)
    # The gate checks Host and Origin for all routes alike.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    for_agents = agents.streamable_http_app(
        json_response=True, stateless_http=True, transport_security=unchecked
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.start([each.import_state for each in EXTENSIONS if each.import_state])
        try:
            async with agents.session_manager.run():
                yield
        finally:
            await run_in_threadpool(service.close)

    app = FastAPI(
        title="lakegraph",
        summary="A Databricks workspace as an RDF knowledge graph.",
        version=__version__,
        lifespan=lifespan,
        dependencies=[
            Depends(access.check_role),
            Depends(parameters.check_encoding),
            Depends(parameters.check_names),
            Depends(
                external.check_route if service.is_external else addressing.Addressing(service, EXTENSIONS)
            ),
            Depends(queueing.QueueTurns(service.queue)),
        ],
        # Both pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
    )
    options, snapshots = service.options, service.snapshot
    callers, metrics = Callers(options, service.settings().data_dir), observation.Metrics()
    if origins := options.allowed_origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"])
    app.add_middleware(access.AccessMiddleware, callers=callers, options=options)
    app.add_middleware(observation.MetricsMiddleware, metrics=metrics)
    explain_errors(app)
    app.add_exception_handler(404, web.page_or_not_found)
    for router in (
        sparql.router(service),
        queries.router(service),
        validate.router(service),
        answers.router(service),
        check.router(service),
        assets.router(service),
        cost.router(service),
        scorecard.router(service),
        erd.router(snapshots),
        graph.router(snapshots),
        views.router(service),
        export.router(service),
        history.router(service),
        imports.router(service),
        exclusions.router(service),
        curation.router(service),
        operation.router(service),
        access.router(callers),
        observation.router(service, metrics),
        retire.router(service),
        writeback.router(service),
        *(each.router(service) for each in EXTENSIONS),
        probes.router(snapshots),
        web.router(),
    ):
        app.include_router(router)
    app.router.routes.append(Route("/mcp", access.ForViewers(for_agents), methods=["POST"]))
    return app
