"""`/api/v1/validate`: the rules, run once for each snapshot and policy."""

import asyncio
import json
import threading
from concurrent.futures import Future
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from lakegraph.api.negotiation import negotiate
from lakegraph.exports.jsonld import ntriples_as_jsonld
from lakegraph.rules.policy import Policy
from lakegraph.service.service import Service
from lakegraph.sparql.answers import NoSuchFormat
from lakegraph.store.snapshot import Snapshot

_MEDIA_TYPES = {"turtle": "text/turtle", "jsonld": "application/ld+json", "json": "application/json"}

_Bodies = dict[str, bytes]


class _Asked(NamedTuple):
    snapshot: Snapshot
    policy: Policy
    only: tuple[str, ...]
    fail_on: str | None
    strict: bool


def router(service: Service) -> APIRouter:
    routes = APIRouter(tags=["Rules"])
    # The newest run. Only the event loop touches this, so it needs no lock.
    runs: dict[_Asked, Future[_Bodies]] = {}

    @routes.get(
        "/api/v1/validate",
        summary="The SHACL validation report",
        response_class=Response,
        responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
    )
    async def validate(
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
        view = await run_in_threadpool(service.view)
        snapshot = await run_in_threadpool(view.premises)
        key = _Asked(snapshot, view.policy, tuple(sorted(set(rule or ()))), fail_on, strict)
        run = runs.get(key)
        if run is None or (run.done() and run.exception()):
            runs.clear()
            run = runs[key] = _start(key)
        bodies = await asyncio.wrap_future(run)
        return Response(bodies[media_type], media_type=media_type, headers={"Vary": "Accept"})

    return routes


def _start(asked: _Asked) -> Future[_Bodies]:
    """On a thread of its own, so that waiting requests hold no worker and the server can stop at once."""
    run: Future[_Bodies] = Future()
    run.set_running_or_notify_cancel()  # A client that hangs up must not cancel it for the others.

    def work() -> None:
        try:
            run.set_result(_bodies(asked))
        except Exception as error:
            run.set_exception(error)

    threading.Thread(target=work, name="validate", daemon=True).start()
    return run


def _bodies(asked: _Asked) -> _Bodies:
    # Importing pySHACL takes a second, which a server that is never asked for this need not spend.
    from lakegraph.rules.gate import as_json, gate_of
    from lakegraph.rules.validation import validate_snapshot
    from lakegraph.rules.w3c_report import as_ntriples, as_turtle

    report = validate_snapshot(asked.snapshot, [], lambda warning: None, asked.policy, asked.only)
    gate = gate_of(report, asked.fail_on, strict=asked.strict)
    return {
        _MEDIA_TYPES["turtle"]: as_turtle(report),
        _MEDIA_TYPES["jsonld"]: ntriples_as_jsonld(as_ntriples(report)),
        _MEDIA_TYPES["json"]: json.dumps(as_json(report, gate), ensure_ascii=False).encode(),
    }
