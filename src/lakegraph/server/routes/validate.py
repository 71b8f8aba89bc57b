"""`/api/v1/validate`: the rules, run once for each snapshot and policy."""

import json
from functools import lru_cache, partial
from threading import Lock
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Query, Request, Response

from lakegraph.api.graph import Graph
from lakegraph.exports.jsonld import ntriples_as_jsonld
from lakegraph.rules.policy import Policy
from lakegraph.server.routes.negotiation import negotiate
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service
from lakegraph.sparql.answers import NoSuchFormat
from lakegraph.stopping import to_the_end
from lakegraph.store.snapshot import Snapshot

_MEDIA_TYPES = {"turtle": "text/turtle", "jsonld": "application/ld+json", "json": "application/json"}

_Bodies = dict[str, bytes]


class _ReportRequest(NamedTuple):
    """All that a report depends on."""

    snapshot: Snapshot
    policy: Policy
    only: tuple[str, ...]
    fail_on: str | None
    strict: bool


def router(service: Service) -> APIRouter:
    routes = APIRouter(tags=["Rules"])
    # A request that comes during a run waits for it, and then finds its report.
    one_at_a_time, newest = Lock(), lru_cache(maxsize=1)(partial(_bodies, service.graph))

    @routes.get(
        "/api/v1/validate",
        summary="The SHACL validation report",
        response_class=Response,
        responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
    )
    @queued("report")
    def validate(
        request: Request,
        format: str | None = None,
        rule: Annotated[
            list[str] | None, Query(description="Run only the rules with these ids, aliases or groups.")
        ] = None,
        fail_on: Annotated[
            Literal["violation", "warning", "info"] | None,
            Query(description="Adds `gate` to the JSON: whether a build at this severity may go on."),
        ] = None,
        strict: Annotated[
            bool, Query(description="A rule that ran in part leaves the gate undecided.")
        ] = False,
    ) -> Response:
        """A W3C report in Turtle or JSON-LD, or findings in plain JSON: by Accept, or `format`."""
        media_type = _MEDIA_TYPES.get(format.lower()) if format else negotiate(request, _MEDIA_TYPES.values())
        if media_type is None:
            offers = ", ".join(f"{media} (format={name})" for name, media in _MEDIA_TYPES.items())
            raise NoSuchFormat(f"The report comes as {offers}.")
        view = service.view()
        with to_the_end():
            snapshot = view.premises()
        with one_at_a_time:
            bodies = newest(
                _ReportRequest(snapshot, view.policy, tuple(sorted(set(rule or ()))), fail_on, strict)
            )
        return Response(bodies[media_type], media_type=media_type, headers={"Vary": "Accept"})

    return routes


def _bodies(graph: Graph, asked: _ReportRequest) -> _Bodies:
    from lakegraph.rules.w3c_report import as_ntriples, as_turtle

    answer = graph.validate(asked.only, fail_on=asked.fail_on, strict=asked.strict)
    return {
        _MEDIA_TYPES["turtle"]: as_turtle(answer.report),
        _MEDIA_TYPES["jsonld"]: ntriples_as_jsonld(as_ntriples(answer.report)),
        _MEDIA_TYPES["json"]: json.dumps(answer.as_json(), ensure_ascii=False).encode(),
    }
