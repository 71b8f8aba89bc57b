"""Virtuoso, loaded by `lakegraph publish`, answers as Oxigraph does: on the demo, and with denials."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from pyoxigraph import CanonicalizationAlgorithm, Dataset, RdfFormat, parse

from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.server.state.options import Options
from lakegraph.server.state.published import PublishedService
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.simulator import Simulator, company
from lakegraph.sparql.catalogue import ask, catalogue, rows
from tests.support.importing import imported
from tests.support.parity import CUSTOMERS, as_lines, cases, differences, rounded, urls
from tests.support.scanning import Workspace
from tests.support.serving import client_of


@pytest.fixture(scope="module")
def both(run, virtuoso):
    with ExitStack() as stack:

        def both(settings, name):
            result = run("publish", "--data-dir", settings.data_dir, env=virtuoso.environment(name))
            assert result.returncode == 0, result.stderr
            options = Options(refresh_on_start=False)
            here, there = (
                Service(settings, options),
                PublishedService(Settings(), options, virtuoso.settings(name)),
            )
            here.settle()
            local, remote = (stack.enter_context(client_of(each)) for each in (here, there))
            return SimpleNamespace(oxigraph=here.store(), virtuoso=there.store(), local=local, remote=remote)

        yield both


@pytest.fixture(scope="module")
def demo(both, curated):
    return both(curated, "demo")


@pytest.fixture(scope="module")
def denied(both, tmp_path_factory):
    directory = tmp_path_factory.mktemp("denied")
    with Simulator(company()) as simulator:
        for source in ("system.query", "table_lineage", "/permissions/schema", "Groups", "table_tags"):
            simulator.faults.deny(source)
        Workspace(simulator, directory).scan(shallow=True)
    return both(Settings(data_dir=directory), "denied")


@pytest.fixture(scope="module")
def parameters(demo):
    return cases(demo.oxigraph)


@pytest.mark.parametrize("name", catalogue())
def test_each_named_query_gives_the_same_rows(demo, denied, parameters, name):
    assert parameters[name], "give this query parameters in tests/support/parity.py"
    for values in parameters[name]:
        expected = rows(demo.oxigraph, name, **values)

        assert expected, values
        assert differences(rounded(expected), rounded(rows(demo.virtuoso, name, **values))) == [], values
    values = parameters[name][-1]
    expected, found = (rounded(rows(store, name, **values)) for store in (denied.oxigraph, denied.virtuoso))
    assert differences(expected, found) == []


@pytest.mark.parametrize("estate", ["demo", "denied"])
def test_impact_orphans_cost_and_the_other_answers_are_the_same(request, demo, estate):
    servers, statuses = request.getfixturevalue(estate), []
    for url in urls(demo.oxigraph):
        if estate == "denied" and not url.startswith(
            tuple(f"/api/v1/{x}" for x in ("imp", "orph", "cost", "sc"))
        ):
            continue
        expected, found = servers.local.get(url), servers.remote.get(url)
        slack = 0.011 if "/cost" in url else 0.00011

        assert differences(rounded(expected.json()), rounded(found.json()), slack=slack) == [], url
        statuses.append(found.status_code)
    assert sorted(statuses)[-2:] == [200, 404]


@pytest.mark.parametrize(
    "name", [f"report/{path.stem}" for path in sorted(QUERIES_DIR.glob("report/*.rq"))] + ["erd/columns"]
)
def test_the_workbooks_queries_give_the_same_rows(demo, name):
    tables = [row["iri"] for row in rows(demo.oxigraph, "assets", type="Table")]
    values = {"relation": tables} if name == "erd/columns" else {}

    expected, found = (
        sorted(as_lines(ask(store, name, **values))) for store in (demo.oxigraph, demo.virtuoso)
    )

    assert differences(expected, found) == []


def test_a_columns_impact_is_as_certain_where_its_walk_fans_out(demo):
    url = "/api/v1/impact?asset=bronze.customers.raw_customers.customer_id"

    expected, found = (server.get(url).json() for server in (demo.local, demo.remote))

    assert sum(each["certainty"] == "certain" for each in expected["affected"]) > 10
    assert differences(expected, found) == []


def test_the_answers_compared_are_not_empty(demo, denied):
    assert demo.remote.get(f"/api/v1/impact?asset={CUSTOMERS}").json()["verdict"] == "breaks"
    assert {row["sensitive"] for row in rows(demo.virtuoso, "inventory")} == {
        "tagged",
        "suggested",
        "not-seen",
    }
    assert demo.remote.get("/api/v1/orphans").json()["orphans"]
    assert demo.remote.get("/api/v1/cost").json()["allocated"] > 0
    assert denied.remote.get("/api/v1/orphans").json()["unknown"]
    assert demo.remote.get("/api/v1/queries/annotations?tag=gold").json()[0]["note"].startswith("Käufer 😀")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?f ?cost (?cost > 20 AS ?dear) { ?t lg:allocatedCost ?cost ; lg:fqn ?f } ORDER BY ?f # FROM",
        "PREFIX x: <urn:lakegraph:vocab#> select ?f { ?t x:fqn ?f ; x:sizeBytes ?n } order by desc(?n) ?f",
        "SELECT ?t ?at { ?t lg:runsReadAt ?at } ORDER BY ?t",
        "SELECT ?s { ?e lg:from ?s } ORDER BY ?s LIMIT 0",
        "SELECT * { GRAPH ?g { ?s ?p ?o } } LIMIT 1",
        "ASK { ?t a lg:Table }",
        "ASK { <urn:x> a lg:Table }",
        "CONSTRUCT { ?t <urn:costs> ?c ; <urn:is> ?f } { ?t lg:allocatedCost ?c OPTIONAL { ?t lg:fqn ?f } }",
        "CONSTRUCT WHERE { lg:feedsInto rdfs:subPropertyOf ?p }",
        "DESCRIBE lg:Table",
        f'DESCRIBE ?t WHERE {{ ?t lg:fqn "{CUSTOMERS}" }}',
    ],
)
def test_sparql_answers_the_same_in_every_form_and_to_the_last_digit(demo, query):
    def answer(server):
        reply = server.post("/sparql", data={"query": query})
        assert reply.status_code == 200, reply.text
        if "json" in reply.headers["content-type"]:
            return json.loads(reply.text, object_hook=_by_value)
        graph = Dataset(parse(reply.text, RdfFormat.TURTLE))
        graph.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
        assert len(graph)
        return sorted(map(str, graph))

    assert answer(demo.remote) == answer(demo.local)


def _by_value(cell):
    return cell | {"value": float(cell["value"])} if cell.get("datatype", "").endswith("#double") else cell


def test_more_values_than_virtuoso_takes_in_one_block(demo):
    named = ask(demo.oxigraph, "map/values", property="urn:lakegraph:vocab#name")
    iris = [row["asset"] for row in named] + [f"urn:x:{number}" for number in range(4_200 - len(named))]

    found = ask(demo.virtuoso, "map/values-of", asset=iris, property="urn:lakegraph:vocab#name")

    assert len(iris) > 4_095 and sorted(as_lines(found)) == sorted(as_lines(named))


@pytest.mark.parametrize(
    "query", ["SELECT * { ?s ?p ?o }", "CONSTRUCT WHERE { ?s lg:name ?o . ?s ?p ?x }"], ids=["rows", "graph"]
)
def test_an_answer_that_the_store_cuts_is_an_error(demo, query):
    reply = demo.remote.post("/sparql", data={"query": query})

    assert reply.status_code == 422 and "ResultSetMaxRows" in reply.text


def test_an_answer_that_the_store_gives_up_on_is_an_error(demo, virtuoso):
    from lakegraph.remote.store.pointer import read_pointer
    from lakegraph.remote.store.remote import connection_to
    from lakegraph.remote.store.results import select
    from lakegraph.sparql.answers import QueryTimedOut

    connection = connection_to(virtuoso.settings("demo"))
    endless = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o . ?a ?b ?c FILTER (STR(?o) < STR(?c)) }"

    with pytest.raises(QueryTimedOut, match="partial answer"):
        select(connection, read_pointer(connection).current, endless, seconds=1)


def test_every_route_answers_or_says_that_it_cannot(demo):
    statuses = {}
    for path, methods in demo.remote.get("/openapi.json").json()["paths"].items():
        if not path.startswith(
            ("/api/v1/queries/", "/api/v1/session", "/sparql", "/api/graph", "/api/export")
        ):
            url = path.replace("{format}", "turtle").replace("{", "").replace("}", "")
            statuses |= {(verb, path): demo.remote.request(verb, url).status_code for verb in methods}

    assert {route: status for route, status in statuses.items() if status in (500, 503)} == {}
    # It changes nothing, so it is not turned away unread, and its empty body is what is refused.
    assert statuses.pop(("post", "/api/v1/check")) == 400
    assert {status for (verb, _), status in statuses.items() if verb != "get"} == {501}
    for path in ("/api/v1/scans", "/api/v1/diff", "/api/v1/validate", "/api/v1/export/{format}"):
        assert statuses["get", path] == 501
    for path in ("/readyz", "/metrics", "/api/v1/status", "/api/v1/workspaces", "/api/v1/summary"):
        assert statuses["get", path] == 200


def test_what_was_imported_is_answered_the_same(both, tmp_path):
    rows = "source,target,owner\na.b.c.id,a.b.d.id,\na.b.d,Board pack,cfo@example.com\nb.c,Board pack,\n"
    imported(tmp_path, "edges", {"board.csv": rows})
    servers = both(Settings(data_dir=tmp_path), "imports")

    for url in ("imports", "impact?asset=a.b.c", "impact?asset=a.b.c.id", "queries/edges?asset=a.b.d"):
        expected, found = (http.get(f"/api/v1/{url}") for http in (servers.local, servers.remote))
        assert '"board"' in expected.text, url
        assert differences(rounded(expected.json()), rounded(found.json())) == [], url
