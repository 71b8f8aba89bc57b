"""Loading into Virtuoso, whole or not at all, and a server that follows the loads."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from pyoxigraph import RdfFormat, Store

from lakegraph.model.errors import BadInput
from lakegraph.remote.store import loading
from lakegraph.remote.store.endpoint import Endpoint, StoreConnection, StoreFailed, load_endpoint
from lakegraph.remote.store.pointer import read_pointer
from lakegraph.remote.store.remote import RemoteStore
from lakegraph.server.state.options import Options
from lakegraph.server.state.published import PublishedService
from lakegraph.settings import Settings
from lakegraph.sparql.answers import QueryTooCostly
from lakegraph.sparql.catalogue import rows
from tests.support.serving import client_of
from tests.support.virtuoso import PASSWORD


def shop(name):
    store = Store()
    lg = "urn:lakegraph:vocab#"
    tables = "".join(f'<urn:t{n}> <{lg}kind> "Table" ; <{lg}name> "{name}" .' for n in range(20))
    store.load(f"{tables} <urn:a> <urn:p> [ <urn:q> 1 ] .", RdfFormat.TURTLE)
    return store


def load(settings, name):
    return loading.load(StoreConnection(settings), shop(name), name, pytest.fail).graph


def held(virtuoso, settings):
    """Each snapshot's triples, as any client of the store counts them."""
    query = "SELECT ?g (COUNT(*) AS ?n) { GRAPH ?g { ?s <urn:lakegraph:vocab#name> ?o } } GROUP BY ?g"
    return {
        row["g"]["value"].split(":")[4]: int(row["n"]["value"])
        for row in ask(virtuoso, query)
        if row["g"]["value"].startswith(f"urn:lakegraph:published:{settings.publication}:")
    }


def ask(virtuoso, query):
    headers = {"Accept": "application/sparql-results+json"}
    reply = httpx.post(virtuoso.endpoint, data={"query": query}, headers=headers, trust_env=False, timeout=60)
    return reply.json()["results"]["bindings"]


@pytest.fixture
def settings(virtuoso, request, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_BYTES", 500)
    return virtuoso.settings(re.sub(r"\W", "", request.node.name)[-60:])


@contextmanager
def answering(respond):
    """A loopback server. `respond` gives a status, headers and a body, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            if reply := respond(self, self.rfile.read(int(self.headers.get("Content-Length", 0)))):
                self.send_response_only(reply[0])
                for name, value in reply[1].items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply[2])

        do_PUT = do_DELETE = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def passed_on(virtuoso, request, body, wanted=("server", "www-authenticate", "content-type")):
    url = f"http://127.0.0.1:{virtuoso.port}{request.path}"
    reply = httpx.request(request.command, url, content=body, headers=dict(request.headers), trust_env=False)
    return (
        reply.status_code,
        {name: reply.headers[name] for name in wanted if name in reply.headers},
        reply.content,
    )


def test_the_current_and_the_former_graph_are_kept_and_the_documented_query_finds_the_current(
    virtuoso, settings
):
    graphs = [load(settings, name) for name in ("one", "two", "three")]

    assert held(virtuoso, settings) == {"two": 20, "three": 20}
    name = f"urn:lakegraph:published:{settings.publication}"
    [found] = ask(
        virtuoso,
        f"""PREFIX dcat: <http://www.w3.org/ns/dcat#> SELECT ?g ?n {{
        GRAPH <{name}> {{ ?x dcat:hasCurrentVersion ?g }} GRAPH ?g {{ <urn:a> <urn:p> [ <urn:q> ?n ] }} }}""",
    )
    assert found["g"]["value"] == graphs[-1]


@pytest.mark.parametrize("fault", ["hangs-up", "loses-a-batch"])
def test_a_load_that_is_not_whole_changes_nothing_and_is_cleared_by_the_next(virtuoso, settings, fault):
    first, batches = load(settings, "one"), []

    def proxy(request, body):
        if b'"Table"' in body or b'"broken"' in body:
            batches.append(body)
            if len(batches) == 3:
                return None if fault == "hangs-up" else (204, {}, b"")
        return passed_on(virtuoso, request, body)

    with answering(proxy) as url, pytest.raises(StoreFailed, match="published before still answers"):
        load(settings.model_copy(update={"graph_store": f"{url}/sparql-graph-crud-auth"}), "broken")

    assert max(map(len, batches)) <= 500
    assert read_pointer(StoreConnection(settings)).current == first
    assert 0 < held(virtuoso, settings)["broken"] < 20
    load(settings, "two")
    assert held(virtuoso, settings) == {"one": 20, "two": 20}


def test_a_server_follows_each_publish_and_a_reader_keeps_its_snapshot_or_fails(virtuoso, settings):
    service = PublishedService(Settings(), Options(), settings)
    with client_of(service) as http:

        def names():
            by_name = {row["name"] for row in http.get("/api/v1/queries/assets").json()}
            found = http.get("/sparql", params={"query": "SELECT ?n { ?t lg:name ?n }"}).json()
            return by_name | {row["n"]["value"] for row in found["results"]["bindings"]}

        assert "Run `lakegraph publish`" in http.get("/readyz").text
        load(settings, "one")
        assert names() == {"one"}
        reader = service.store()
        load(settings, "two")
        assert names() == {"two"}
        assert {row["name"] for row in rows(reader, "assets")} == {"one"}
        load(settings, "three")
        with pytest.raises(StoreFailed, match="replaced while it was being read"):
            rows(reader, "assets")


def test_an_earlier_versions_graph_is_not_served_and_can_be_replaced(virtuoso, settings, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("lakegraph.remote.store.pointer.FORMAT", "1")
        load(settings, "one")
    with client_of(PublishedService(Settings(), Options(), settings)) as http:
        refused = http.get("/api/v1/queries/assets")
        assert refused.status_code == 503 and "`lakegraph publish` again" in refused.text
        load(settings, "two")
        assert {row["name"] for row in http.get("/api/v1/queries/assets").json()} == {"two"}


def test_while_the_store_is_down_everything_is_503_and_it_recovers(virtuoso, settings):
    load(settings, "one")
    is_up = True
    with answering(lambda *request: passed_on(virtuoso, *request) if is_up else None) as url:
        through = settings.model_copy(update={"endpoint": f"{url}/sparql"})
        with client_of(PublishedService(Settings(), Options(), through)) as http:
            paths = ["/readyz", "/api/v1/queries/assets", "/sparql?query=ASK{}"]
            assert [http.get(path).status_code for path in paths] == [200] * 3
            is_up = False
            for reply in map(http.get, [*paths, "/api/v1/orphans"]):
                assert reply.status_code == 503 and "cannot be reached" in reply.text
            assert http.get("/healthz").status_code == 200
            is_up = True
            assert http.get("/readyz").status_code == 200


def test_behind_a_proxy_that_drops_its_headers_no_digit_and_no_row_is_lost_unnoticed(virtuoso, settings):
    store = shop("one")
    store.load("<urn:a> <urn:cost> 1234567.89e0 .", RdfFormat.TURTLE)
    graph = loading.load(StoreConnection(settings), store, "one", pytest.fail).graph
    # There are 43 triples, and this store stops at 10,000 rows.
    cubed = "SELECT ?a ?b ?c { ?a ?p ?x . ?b ?q ?y . ?c ?r ?z }"

    with answering(lambda *request: passed_on(virtuoso, *request, ["content-type"])) as url:
        remote = RemoteStore(
            StoreConnection(settings.model_copy(update={"endpoint": f"{url}/sparql"})), graph, 60
        )

        assert [float(row[0].value) for row in remote.query("SELECT ?n { ?a <urn:cost> ?n }")] == [1234567.89]
        assert len(list(remote.query(f"{cubed} LIMIT 1000"))) == 1_000
        with pytest.raises(QueryTooCostly, match="cut its answer at 10,000 rows"):
            remote.query(cubed)


def test_rows_with_doubles_keep_an_order_that_only_the_store_knows(settings):
    store = Store()
    costs = {"c": (9, 1), "a": (2, 2), "d": (30, 1), "b": (1, 6)}
    text = "".join(f'[] <urn:of> "{of}" ; <urn:cost> {n}.5e0 .' for of in costs for n in costs[of])
    store.load(text, RdfFormat.TURTLE)
    graph = loading.load(connection := StoreConnection(settings), store, "one", pytest.fail).graph

    found = RemoteStore(connection, graph, 60).query(
        "SELECT ?of (SUM(?n) AS ?all) { ?x <urn:of> ?of ; <urn:cost> ?n } GROUP BY ?of ORDER BY DESC(SUM(?n))"
    )

    assert [(of.value, float(n.value)) for of, n in found] == [("d", 32), ("c", 11), ("b", 8), ("a", 5)]


def test_a_count_that_the_store_gives_up_on_is_the_stores_failure(virtuoso, settings):
    first = load(settings, "one")

    def proxy(request, body):
        status, headers, content = passed_on(virtuoso, request, body)
        return status, headers | ({"X-SQL-State": "S1TAT"} if b"COUNT" in body else {}), content

    with answering(proxy) as url, pytest.raises(StoreFailed, match="published before still answers"):
        load(settings.model_copy(update={"endpoint": f"{url}/sparql"}), "two")
    assert read_pointer(StoreConnection(settings)).current == first


def test_two_publishes_of_a_scan_with_a_long_name_share_no_cache(settings):
    service, seen = PublishedService(Settings(), Options(), settings), set()
    for _ in range(2):
        load(settings, "-".join(["workspace"] * 15))
        seen.add(service.snapshot().directory)
    service.close()

    assert len(seen) == 2


def test_what_would_change_or_leave_the_graph_never_reaches_the_store(virtuoso, settings):
    load(settings, "one")
    seen = []

    def proxy(request, body):
        seen.append(body)
        return passed_on(virtuoso, request, body)

    with answering(proxy) as url:
        through = settings.model_copy(update={"endpoint": f"{url}/sparql"})
        with client_of(PublishedService(Settings(), Options(), through)) as http:
            for query in (
                "INSERT DATA { <urn:refused> <urn:p> 1 }",
                f"SELECT * {{ SERVICE <{url}/sparql> {{ ?refused ?p ?o }} }}",
                "SELECT * FROM <urn:refused> { ?s ?p ?o }",
                "SELECT*FROM<urn:refused>{ ?s ?p ?o }",
                "DEFINE input:default-graph-uri <urn:refused> SELECT * { ?s ?p ?o }",
                "SELECT (bif:length('refused') AS ?n) {}",
                "SELECT (<bif:length>('refused') AS ?n) {}",
                "SELECT (<urn:f>('refused') AS ?n) {}",
                "SELECT * { ?s ?p ?o . ?o <bif:contains> 'refused' }",
                "SELECT ?refused {",
            ):
                assert http.post("/sparql", data={"query": query}).status_code == 400, query
            named = {"query": "ASK { ?refused ?p ?o }", "default-graph-uri": "urn:other"}
            assert http.post("/sparql", data=named).status_code == 400

    assert seen and not any(b"refused" in body for body in seen)


def test_a_query_is_stopped_at_its_deadline(virtuoso, settings):
    load(settings, "one")
    release = threading.Event()

    def proxy(request, body):
        return None if b"slow" in body and release.wait(60) else passed_on(virtuoso, request, body)

    with answering(proxy) as url:
        through = settings.model_copy(update={"endpoint": f"{url}/sparql"})
        with client_of(PublishedService(Settings(query_timeout=1), Options(), through)) as http:
            assert http.post("/sparql", data={"query": "ASK { ?slow ?p ?o }"}).status_code == 504
        release.set()


def test_the_command_serves_with_no_data_directory(virtuoso, settings, tmp_path):
    load(settings, "one")
    command = [sys.executable, "-m", "lakegraph", "serve", "--port", "0", "--endpoint", virtuoso.endpoint]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAKEGRAPH_PUBLICATION", settings.publication)
        server = subprocess.Popen(
            [*command, "--data-dir", tmp_path / "none"], stderr=subprocess.PIPE, text=True
        )
    with server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            assert len(httpx.get(f"{url}/api/v1/queries/assets", trust_env=False, timeout=60).json()) == 20
        finally:
            server.terminate()
    assert not (tmp_path / "none").exists()


def test_a_wrong_password_is_named_and_not_shown(run, demo_dir, virtuoso):
    result = run(
        "publish",
        "--data-dir",
        demo_dir,
        env=virtuoso.environment("x") | {"LAKEGRAPH_ENDPOINT_PASSWORD": "hunter2"},
    )

    assert result.returncode == 3
    assert "LAKEGRAPH_ENDPOINT_PASSWORD" in result.stderr and "hunter2" not in result.stderr


def test_no_redirect_is_followed_and_an_echoed_secret_is_hidden():
    elsewhere = []
    with answering(lambda *request: elsewhere.append(request)) as other:
        for status, said in ((307, "redirects"), (500, r"Bearer \*\*\*")):

            def respond(request, _, status=status):
                return status, {"Location": other}, request.headers["Authorization"].encode()

            with answering(respond) as url, pytest.raises(StoreFailed, match=said) as caught:
                read_pointer(StoreConnection(Endpoint(endpoint=url, endpoint_token=PASSWORD)))
            assert PASSWORD not in str(caught.value)
    assert not elsewhere


def test_basic_authentication_is_used_when_the_store_asks_for_it():
    def respond(request, _):
        # Base 64 of ada:pw.
        is_known = request.headers.get("Authorization") == "Basic YWRhOnB3"
        return (204, {}, b"") if is_known else (401, {"WWW-Authenticate": 'Basic realm="x"'}, b"")

    with answering(respond) as url:
        assert (
            StoreConnection(Endpoint(endpoint_user="ada", endpoint_password="pw"))
            .send("POST", url)
            .status_code
            == 204
        )


@pytest.mark.parametrize(
    ("status", "body"), [(200, b'{"head":{"vars":["a"]},"results":{"bindings":[{'), (200, b"<html>")]
)
def test_a_reply_that_is_no_whole_result_is_an_error(status, body):
    with answering(lambda *_: (status, {}, body)) as url, pytest.raises(StoreFailed, match="no whole SPARQL"):
        read_pointer(StoreConnection(Endpoint(endpoint=url)))


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("http://store.invalid/sparql", "unencrypted"),
        (f"https://ada:{PASSWORD}@store.invalid/sparql", "must not hold credentials"),
        ("store.invalid", "must look like"),
        ("https://store.invalid:port/", "must look like"),
    ],
)
def test_a_url_that_is_unfit_is_refused_before_any_request(monkeypatch, url, said):
    monkeypatch.setenv("LAKEGRAPH_ENDPOINT_TOKEN", PASSWORD)

    with pytest.raises(BadInput, match=said) as caught:
        load_endpoint(url)
    assert PASSWORD not in str(caught.value)
