"""Prometheus metrics, and a log line for each request."""

import logging
import time
from collections import Counter as Tally
from contextlib import suppress

from fastapi import APIRouter, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
)
from prometheus_client.process_collector import ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lakegraph.model.errors import LakegraphError
from lakegraph.server.state.figures import Figures
from lakegraph.server.state.service import Service

log = logging.getLogger("lakegraph.requests")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_FIGURES = {
    "findings": ("lakegraph_findings", "The newest scan's findings that are not waived.", ["severity"]),
    "breaking": ("lakegraph_breaking_changes", "Breaking changes since the scan before.", ["verdict"]),
}


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "lakegraph_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self.seconds = Histogram("lakegraph_request_seconds", "Time to answer.", ["route"], registry=registry)


class MetricsMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if not any(name == b"x-content-type-options" for name, _ in message["headers"]):
                    message["headers"] = [*message["headers"], (b"x-content-type-options", b"nosniff")]
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            # The route's pattern and not the path or query, in which people may have typed anything.
            route = getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in _METHODS else "other"
            seconds, caller = time.perf_counter() - start, scope.get("state", {}).get("caller")
            self._metrics.requests.labels(method, route, status).inc()
            self._metrics.seconds.labels(route).observe(seconds)
            facts = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
            log.info(
                "%s %s %s", method, route, status, extra={"facts": facts | {"user": caller and caller.name}}
            )


def router(service: Service, metrics: Metrics) -> APIRouter:
    routes = APIRouter(tags=["Probes"])
    figures = Figures(service)

    @routes.get("/metrics", summary="Prometheus metrics", response_class=Response)
    def get_metrics() -> Response:
        body = generate_latest(metrics.registry) + generate_latest(_of_scans(service, figures))
        return Response(body, media_type=CONTENT_TYPE_LATEST)

    return routes


def _of_scans(service: Service, figures: Figures) -> CollectorRegistry:
    registry = CollectorRegistry()
    jobs = Gauge("lakegraph_scan_jobs", "The last hundred background scans.", ["state"], registry=registry)
    for state, count in Tally(job.state for job in service.jobs.all()).items():
        jobs.labels(state).set(count)
    queued = Gauge(
        "lakegraph_queued_requests", "Heavy requests that run or wait.", ["kind"], registry=registry
    )
    for kind, count in service.queue.counts().items():
        queued.labels(kind).set(count)
    with suppress(LakegraphError):
        workspace = service.workspace()
        if current := workspace.current():
            manifest = workspace.manifest(current.scan_id)
            clock = Gauge(
                "lakegraph_scan_timestamp_seconds", "When the newest scan began.", registry=registry
            )
            clock.set(manifest.clock.timestamp())
            coverage = Gauge(
                "lakegraph_coverage", "Scopes of sources, by state.", ["state"], registry=registry
            )
            for outcome, count in Tally(row.state for row in manifest.coverage).items():
                coverage.labels(outcome).set(count)
            for name, counts in figures.of_scan(current.scan_id).items():
                gauge = Gauge(*_FIGURES[name], registry=registry)
                for label, count in counts.items():
                    gauge.labels(label).set(count)
    return registry
