"""`/sparql`: the query operation of the SPARQL 1.1 Protocol."""

from email.message import Message
from urllib.parse import parse_qs

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from lakegraph.exports import jsonld
from lakegraph.model.errors import BadInput
from lakegraph.server.routes.access import VIEWER
from lakegraph.server.routes.negotiation import negotiate
from lakegraph.server.state.service import Service
from lakegraph.sparql import answers
from lakegraph.sparql.answers import NoSuchFormat, QueryTooLong, Question
from lakegraph.sparql.description import service_description
from lakegraph.sparql.guard import READ_ONLY

_FORM = "application/x-www-form-urlencoded"
_DIRECT = "application/sparql-query"
_NO_NAME = ("", answers.RDFLIB_DEFAULT_GRAPH)
# What a client may ask for, the default first, and what the worker then writes.
_RESULTS = {
    answers.RESULTS_JSON: answers.RESULTS_JSON,
    answers.RESULTS_XML: answers.RESULTS_XML,
    answers.CSV: answers.CSV,
    answers.TSV: answers.TSV,
    "application/json": answers.RESULTS_JSON,
    "application/xml": answers.RESULTS_XML,
}
_GRAPHS = {
    answers.TURTLE: answers.TURTLE,
    answers.N_TRIPLES: answers.N_TRIPLES,
    answers.RDF_XML: answers.RDF_XML,
    jsonld.MEDIA_TYPE: answers.N_TRIPLES,
    "application/json": answers.N_TRIPLES,
    "application/xml": answers.RDF_XML,
}
_RESPONSES = {
    "200": {"description": "The answer.", "content": {media_type: {} for media_type in _RESULTS | _GRAPHS}}
}
_TEXT = {"type": "string"}
_DATASET = [
    {"name": name, "in": "query", "schema": {"type": "array", "items": _TEXT}}
    for name in ("default-graph-uri", "named-graph-uri")
]
_GET = {"responses": _RESPONSES, "parameters": [{"name": "query", "in": "query", "schema": _TEXT}, *_DATASET]}
_BODIES = {_DIRECT: {"schema": _TEXT}, _FORM: {"schema": {"type": "object", "properties": {"query": _TEXT}}}}
_POST = {
    **VIEWER,
    "responses": _RESPONSES,
    "parameters": _DATASET,
    "requestBody": {"required": True, "content": _BODIES},
}


def router(service: Service) -> APIRouter:
    routes, settings = APIRouter(tags=["SPARQL"]), service.settings()

    def answer(request: Request, fields: dict[str, list[str]]) -> Response:
        results_type, graph_type = negotiate(request, _RESULTS), negotiate(request, _GRAPHS)
        question = Question(
            _only_query(fields),
            results_type=_RESULTS.get(results_type or ""),
            graph_type=_GRAPHS.get(graph_type or ""),
            default_graphs=tuple(
                name for name in fields.get("default-graph-uri", ()) if name not in _NO_NAME
            ),
            named_graphs=tuple(filter(None, fields.get("named-graph-uri", ()))),
            base_iri=_endpoint(request),
        )
        found = service.graph.ask(question)
        response = _graph(found.body, graph_type) if found.is_graph else _respond(found.body, results_type)
        for warning in found.warnings:
            response.headers.append("Lakegraph-Warning", ascii(warning[:500])[1:-1].strip())
        return response

    async def query(request: Request) -> Response:
        """Answer a SPARQL 1.1 query. A GET without one gives the service description."""
        if request.method not in ("GET", "HEAD", "POST"):
            raise HTTPException(
                405, f"Send a query by GET or POST. {READ_ONLY}", {"Allow": "GET, HEAD, POST"}
            )
        fields = _fields(request.scope["query_string"])
        if request.method == "POST":
            for name, values in (await _posted_fields(request, settings.query_max_bytes)).items():
                fields.setdefault(name, []).extend(values)
        elif not fields:
            return _describe(request)
        async with service.queue.turn("query", request.receive):
            return await run_in_threadpool(answer, request, fields)

    summary = "Run a SPARQL query"
    routes.add_api_route(
        "/sparql", query, methods=["GET"], name="query_by_get", summary=summary, openapi_extra=_GET
    )
    routes.add_api_route(
        "/sparql", query, methods=["POST"], name="query_by_post", summary=summary, openapi_extra=_POST
    )
    # The framework's own 405 would name only the first route's method as allowed.
    others = ["HEAD", "PUT", "PATCH", "DELETE", "OPTIONS"]
    routes.add_api_route("/sparql", query, methods=others, include_in_schema=False, openapi_extra=VIEWER)
    routes.add_api_route(
        "/sparql/", query, methods=["GET", "POST", *others], include_in_schema=False, openapi_extra=VIEWER
    )
    return routes


def _endpoint(request: Request) -> str:
    return f"{request.url.scheme}://{request.headers['host']}/sparql"


def _describe(request: Request) -> Response:
    media_type = negotiate(request, _GRAPHS)
    if media_type is None:
        raise NoSuchFormat(
            f"Send a query as ?query=..., or accept {answers.TURTLE} for the service description."
        )
    return _graph(service_description(_endpoint(request), _GRAPHS[media_type]), media_type)


def _graph(body: bytes, media_type: str | None) -> Response:
    if media_type in (jsonld.MEDIA_TYPE, "application/json"):
        body = jsonld.ntriples_as_jsonld(body)
    return _respond(body, media_type)


def _respond(body: bytes, media_type: str | None) -> Response:
    return Response(
        body, media_type=media_type, headers={"Vary": "Accept", "X-Content-Type-Options": "nosniff"}
    )


def _only_query(fields: dict[str, list[str]]) -> str:
    if "update" in fields:
        raise BadInput(f"Updates are refused. {READ_ONLY}")
    queries = fields.get("query", [])
    if len(queries) != 1:
        raise BadInput(f"Send exactly one parameter named query; this request has {len(queries)}.")
    return queries[0].removeprefix("\N{BYTE ORDER MARK}")


async def _posted_fields(request: Request, max_bytes: int) -> dict[str, list[str]]:
    header = Message()
    header["content-type"] = request.headers.get("content-type", "")
    media_type = header.get_content_type()
    if media_type == "application/sparql-update":
        raise HTTPException(415, f"Updates are refused. {READ_ONLY}")
    if media_type not in (_FORM, _DIRECT):
        raise HTTPException(415, f"Set Content-Type to {_DIRECT}, or to {_FORM} with a field named query.")
    if header.get_content_charset("utf-8") not in ("utf-8", "utf8", "us-ascii"):
        raise HTTPException(415, "Send the query as UTF-8.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > encoded_size(max_bytes):
            raise QueryTooLong(max_bytes)
    return _fields(bytes(body)) if media_type == _FORM else {"query": [_utf8(bytes(body))]}


def encoded_size(query_bytes: int) -> int:
    """The most room that a query takes once it is percent-encoded, with other fields and headers."""
    return 3 * query_bytes + 65_536


def _fields(encoded: bytes) -> dict[str, list[str]]:
    # Latin-1 keeps the bytes as they are, so that bad UTF-8 is refused and not quietly replaced.
    fields = parse_qs(encoded.decode("latin-1"), keep_blank_values=True, encoding="latin-1")
    return {name: [_utf8(value.encode("latin-1")) for value in values] for name, values in fields.items()}


def _utf8(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise BadInput("The request is not valid UTF-8. Send the query as UTF-8.") from None
