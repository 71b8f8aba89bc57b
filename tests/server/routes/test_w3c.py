"""The W3C's SPARQL 1.1 suites. Their hosts are only names: data is local, requests go to loopback."""

import csv
import io

import httpx
import pytest
from pyoxigraph import NamedNode, Store
from rdflib import RDFS, BNode, Graph, Literal, Namespace
from rdflib.query import Result

from lakegraph.store.snapshot import Snapshot
from tests.support.paths import SHARED_DATA
from tests.support.serving import serving

SUITES = SHARED_DATA / "w3c" / "sparql11"
if not SUITES.is_dir():
    pytest.skip(f"The W3C suites are not in {SUITES}", allow_module_level=True)

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
QT = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-query#")
UT = Namespace("http://www.w3.org/2009/sparql/tests/test-update#")
HT = Namespace("http://www.w3.org/2011/http#")
CNT = Namespace("http://www.w3.org/2011/content#")
RESULTS = {
    ".srj": "application/sparql-results+json",
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
}


def cases(suite, *starts):
    manifest = Graph().parse(SUITES / suite / "manifest.ttl")
    entries = {case.fragment: case for case in manifest.items(next(manifest.objects(None, MF.entries)))}
    return [
        pytest.param(manifest.resource(case), id=name)
        for name, case in entries.items()
        if name.startswith(starts)
    ]


def local(resource):
    return SUITES.joinpath(*resource.identifier.split("/")[-2:])


def members(resource):
    return (
        [resource.graph.resource(item) for item in resource.graph.items(resource.identifier)]
        if resource
        else []
    )


@pytest.fixture(scope="module")
def server():
    published = []
    with (
        serving(lambda: published[-1]) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as http,
    ):
        yield published, http


@pytest.fixture
def endpoint_with(server, tmp_path):
    def publish(files):
        store = Store(str(Snapshot(tmp_path).graph_dir))
        for path, graph in files:
            store.load(path=path, to_graph=graph)
        store.flush()
        published, http = server
        published.append(Snapshot(tmp_path))
        return http

    return publish


def send(http, request):
    body = request.value(HT.body)
    return http.request(
        str(request.value(HT.methodName)),
        request.value(HT.absolutePath).replace("/sparql/", "/sparql", 1),
        headers={
            str(h.value(HT.fieldName)): str(h.value(HT.fieldValue))
            for h in members(request.value(HT.headers))
        },
        content=body.value(CNT.chars).encode(body.value(CNT.characterEncoding)) if body else None,
    )


def test_no_case_is_overlooked():
    assert len(cases("protocol", "query", "bad")) + len(cases("protocol", "update")) == 34
    assert len(cases("json-res", "") + cases("csv-tsv-res", "")) == 10


@pytest.mark.parametrize("case", cases("protocol", "query", "bad"))
def test_protocol(endpoint_with, case):
    http = endpoint_with(
        (local(d.value(UT.graph)), NamedNode(d.value(RDFS.label))) for d in case[UT.graphData]
    )
    (request,) = members(case.value(MF.action).value(HT.requests))
    expected = request.value(HT.resp)

    response = send(http, request)

    statuses = {status.identifier.fragment for status in expected[MF.expectedStatus]}
    assert f"StatusCode{response.status_code // 100}xx" in statuses
    media_type, form = (
        response.headers["content-type"].partition(";")[0],
        str(expected.value(MF.expectedFormat)),
    )
    if form == "RDF":
        assert len(Graph().parse(data=response.text, format=media_type)) == (
            "CONSTRUCT" in str(response.request.content)
        )
    elif form in ("boolean", "tabular"):
        result = Result.parse(io.BytesIO(response.content), content_type=media_type)
        assert result.type == ("ASK" if form == "boolean" else "SELECT")
        if (answer := expected.value(MF.expectedBoolean)) is not None:
            assert result.askAnswer is answer.toPython()


@pytest.mark.parametrize("case", cases("protocol", "update"))
def test_the_suites_updates_are_refused(endpoint_with, case):
    response = send(endpoint_with([]), members(case.value(MF.action).value(HT.requests))[0])

    assert response.is_client_error and "read-only" in response.json()["detail"]


def comparable(content, media_type):
    """Blank nodes have no fixed labels, and the store keeps a number's value but not its spelling."""

    def cell(term):
        if isinstance(term, BNode) or str(term).startswith("_:"):
            return "blank"
        if isinstance(term, Literal) and term.datatype and isinstance(term.value, int | float):
            return term.value
        return "1000000" if term == "1.0E6" else term

    if media_type == "text/csv":
        return [[cell(text) for text in row] for row in csv.reader(io.StringIO(content.decode()))]
    result = Result.parse(io.BytesIO(content), content_type=media_type)
    if result.type == "ASK":
        return result.askAnswer
    return set(result.vars), [{name: cell(row.get(name)) for name in result.vars} for row in result.bindings]


@pytest.mark.parametrize("case", cases("json-res", "") + cases("csv-tsv-res", ""))
def test_result_formats(endpoint_with, case):
    action, expected = case.value(MF.action), local(case.value(MF.result))
    media_type = RESULTS[expected.suffix]

    response = endpoint_with([(local(action.value(QT.data)), None)]).post(
        "/sparql", data={"query": local(action.value(QT.query)).read_text()}, headers={"accept": media_type}
    )

    assert comparable(response.content, media_type) == comparable(expected.read_bytes(), media_type)
