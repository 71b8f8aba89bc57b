import json
import os
import signal
import subprocess
import sys

import httpx
import pytest

from lakegraph.exports.rdf import graph_as_jsonld
from lakegraph.model.errors import BadInput, NoSnapshot
from lakegraph.server.listening import listen
from lakegraph.sparql.catalogue import catalogue
from tests.support.graphs import snapshot_of
from tests.support.serving import ENDLESS, serving


def test_a_named_query_answers_as_json_or_csv(http):
    path = "/api/v1/queries/tags?key=tier"

    assert http.get(path).json() == [
        {"fqn": "shop.sales-eu.orders", "name": "orders", "type": "Table", "key": "tier", "value": "gold"}
    ]
    assert http.get(path, headers={"accept": "text/csv"}).text == (
        "fqn,name,type,key,value\r\nshop.sales-eu.orders,orders,Table,tier,gold\r\n"
    )


def test_every_named_query_is_listed_and_described(http):
    paths = http.get("/openapi.json").json()["paths"]
    (table,) = paths["/api/v1/queries/columns"]["get"]["parameters"]

    assert [query["name"] for query in http.get("/api/v1/queries").json()] == list(catalogue())
    assert all(
        paths[f"/api/v1/queries/{name}"]["get"]["summary"] == q.summary for name, q in catalogue().items()
    )
    assert (table["name"], table["in"], table["required"]) == ("table", "query", True)


@pytest.mark.parametrize(
    ("path", "status", "detail"),
    [
        ("/api/v1/queries/asets", 404, "Did you mean assets"),
        ("/api/v1/queries/assets?tpye=Table", 400, "Did you mean type?"),
        ("/api/v1/queries/columns", 400, "needs table="),
        ("/api/v1/queries/columns?table=shop.sales-eu.order", 404, "Did you mean shop.sales-eu.orders"),
        ("/docs", 404, "Not Found"),
    ],
)
def test_mistakes_are_explained(http, path, status, detail):
    response = http.get(path)

    assert response.status_code == status and detail in response.json()["detail"]


def test_the_export_route_streams_the_json_ld_export(http, shop):
    response = http.get("/api/export/jsonld")

    assert response.headers["content-type"] == "application/ld+json"
    assert response.headers["transfer-encoding"] == "chunked"
    assert response.json() == json.loads(b"".join(graph_as_jsonld(shop.open())))


def test_without_the_web_app_each_page_says_what_is_missing(http, monkeypatch, tmp_path):
    monkeypatch.setattr("lakegraph.server.routes.web.WEB_DIR", tmp_path)
    page = http.get("/canvas", headers={"Accept": "text/html"})

    assert "needs Node.js" in page.text and "default-src 'none'" in page.headers["content-security-policy"]
    assert [http.get(path).status_code for path in ("/", "/canvas", "/static/x.js")] == [200, 404, 404]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:1"}, 200),
        ({"host": "[::1]:1", "origin": "http://localhost:5173"}, 200),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
        ({"host": "rebound.example"}, 403),
        ({"host": "127.0.0.1.rebound.example"}, 403),
        ({"host": "localhost@rebound.example"}, 403),
        ({"origin": "https://localhost.example"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"}, 403),
    ],
)
def test_only_this_machine_is_answered(http, headers, status):
    assert http.get("/api/v1/queries/scan", headers=headers).status_code == status


def test_the_server_follows_what_is_published(shop, tmp_path):
    state = NoSnapshot("Scan first.")

    def current():
        if isinstance(state, Exception):
            raise state
        return state

    with serving(current, query_timeout=1) as url, httpx.Client(base_url=url, trust_env=False) as http:
        for path in ("/readyz", "/sparql?query=ASK{}", "/api/v1/queries/assets", "/api/export/jsonld"):
            assert (http.get(path).status_code, http.get(path).json()) == (503, {"detail": "Scan first."})
        assert http.get("/healthz").status_code == 200

        state = shop
        assert http.get("/readyz").status_code == 200
        assert http.get("/api/v1/queries/assets?type=App").json() == []
        assert http.get("/sparql", params={"query": ENDLESS}).status_code == 504

        state = snapshot_of('<urn:x:app> lg:kind "App" .', tmp_path)
        assert [row["iri"] for row in http.get("/api/v1/queries/assets?type=App").json()] == ["urn:x:app"]

        state = ZeroDivisionError("secret")
        failure = http.get("/readyz")
        assert failure.status_code == 500 and "secret" not in failure.json()["detail"]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "lake.example"])
def test_an_address_that_others_can_reach_is_refused(host):
    with pytest.raises(BadInput, match="no login is set"):
        listen(host, 0)


def test_a_busy_port_is_explained():
    with listen("127.0.0.1", 0) as taken, pytest.raises(BadInput, match="it is in use"):
        listen("127.0.0.1", taken.getsockname()[1])


@pytest.mark.scenario
def test_the_json_log_has_an_object_for_each_request_and_nothing_that_was_typed(tmp_path):
    command = [sys.executable, "-m", "lakegraph", "serve", "--port", "0", "--data-dir", tmp_path]
    environment = os.environ | {"LAKEGRAPH_LOG_FORMAT": "json"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url = (
                next(line for line in server.stderr if "Serving on" in line)
                .split("Serving on ")[1]
                .split()[0]
            )
            httpx.get(f"{url}/api/v1/assets/typed?depth=12345", trust_env=False)
        finally:
            server.terminate()
        [line] = server.stderr.read().splitlines()

    logged = json.loads(line)
    assert logged.keys() >= {"time", "seconds", "user"} and "typed" not in line and "depth" not in line
    assert [logged[key] for key in ("level", "method", "route", "status")] == [
        "info",
        "GET",
        "/api/v1/assets/{asset:path}",
        503,
    ]


@pytest.mark.scenario
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_serve_prints_its_url_and_ends_cleanly(tmp_path, stop):
    command = [sys.executable, "-m", "lakegraph", "serve", "--port", "0", "--data-dir", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr if line.startswith("Serving on")).split()[2]
            assert httpx.get(f"{url}/readyz", trust_env=False).status_code == 503
        finally:
            server.send_signal(stop)

        assert (server.wait(60), server.stderr.read()) == (0, "")
