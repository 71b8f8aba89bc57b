import shutil
import subprocess

import pytest
from rdflib import RDF, Dataset, Graph, Literal, Namespace, URIRef
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import GET, JSON, POST, POSTDIRECTLY, URLENCODED, SPARQLWrapper

LG = Namespace("urn:lakegraph:vocab#")
SD = Namespace("http://www.w3.org/ns/sparql-service-description#")
SELECT = "SELECT ?comment { ?s lg:comment ?comment }"
CONSTRUCT = "CONSTRUCT WHERE { ?s lg:comment ?comment }"
COMMENT = (URIRef("urn:x:buyer"), LG.comment, Literal("=Käufer\nof it"))
DIRECT = {"content-type": "application/sparql-query"}
FORM = {"content-type": "application/x-www-form-urlencoded"}


@pytest.mark.parametrize("options", [{}, {"method": "POST"}, {"method": "POST_FORM"}])
def test_rdflib_uses_the_endpoint_as_a_store(shop_url, options):
    graph = Graph(SPARQLStore(f"{shop_url}/sparql", **options))

    assert list(graph.triples((None, LG.comment, None))) == [COMMENT]
    assert set(graph.query(CONSTRUCT)) == {COMMENT}
    assert graph.query("ASK { ?s a lg:View }").askAnswer is True


def test_an_rdflib_dataset_gets_the_default_graph_and_no_empty_one(shop_url):
    store = SPARQLStore(f"{shop_url}/sparql")

    assert [row.comment for row in Dataset(store).query(SELECT)] == [COMMENT[2]]
    with pytest.raises(ValueError, match="You did something wrong"):
        Graph(store, identifier=URIRef("urn:x:absent")).query(SELECT)


@pytest.mark.parametrize(
    ("method", "encoding"), [(GET, URLENCODED), (POST, URLENCODED), (POST, POSTDIRECTLY)]
)
def test_sparqlwrapper_queries_the_endpoint(shop_url, method, encoding):
    client = SPARQLWrapper(f"{shop_url}/sparql")
    client.setMethod(method)
    client.setRequestMethod(encoding)

    client.setQuery(CONSTRUCT)
    assert set(client.queryAndConvert()) == {COMMENT}
    client.setQuery(SELECT)
    client.setReturnFormat(JSON)
    assert client.queryAndConvert()["results"]["bindings"] == [
        {"comment": {"type": "literal", "value": "=Käufer\nof it"}}
    ]


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_curl_queries_the_endpoint(shop_url):
    command = [
        "curl",
        "-sS",
        "--noproxy",
        "*",
        "-H",
        "Accept: text/csv",
        "--data-urlencode",
        f"query={SELECT}",
    ]

    printed = subprocess.run([*command, f"{shop_url}/sparql"], capture_output=True, check=True).stdout

    assert printed.decode() == 'comment\r\n"=Käufer\nof it"\r\n'


@pytest.mark.parametrize(
    ("query", "accept", "chosen"),
    [
        (SELECT, "", "application/sparql-results+json"),
        (SELECT, "text/csv;q=0.5, text/tab-separated-values;q=0.9", "text/tab-separated-values"),
        (SELECT, "*/*, Text/CSV", "text/csv"),
        (SELECT, "text/*, text/csv;q=0", "text/tab-separated-values"),
        (SELECT, "application/sparql-results+json;q=0, */*", "application/sparql-results+xml"),
        (SELECT, "text/turtle, application/json; charset=utf-8; q=0.1", "application/json"),
        (CONSTRUCT, "*/*", "text/turtle"),
        (CONSTRUCT, "text/csv, application/n-triples;q=0.2", "application/n-triples"),
    ],
)
def test_the_format_is_negotiated(http, query, accept, chosen):
    response = http.get("/sparql", params={"query": query}, headers={"accept": accept})

    assert (response.headers["content-type"].partition(";")[0], response.headers["vary"]) == (
        chosen,
        "Accept",
    )


@pytest.mark.parametrize(
    "media_type", ["text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json"]
)
def test_graphs_come_in_each_rdf_format(http, media_type):
    def fetch(**params):
        response = http.get("/sparql", params=params, headers={"accept": media_type})
        assert response.headers["content-type"].startswith(media_type)
        return Graph().parse(data=response.text, format=media_type)

    assert set(fetch(query="DESCRIBE <urn:x:pii>")) == {(URIRef("urn:x:pii"), LG.tagKey, Literal("pii"))}
    assert set(fetch(query=r'CONSTRUCT { <urn:s> lg:name "a\r\n<b>" } {}').objects()) == {Literal("a\r\n<b>")}

    description, endpoint = fetch(), URIRef(str(http.base_url.join("/sparql")))
    service = description.value(predicate=RDF.type, object=SD.Service)
    assert description.value(service, SD.endpoint) == endpoint
    assert set(description.objects(service, SD.supportedLanguage)) == {SD.SPARQL11Query}
    assert len(set(description.objects(service, SD.resultFormat))) == 8
    assert (description.value(service, SD.defaultDataset), SD.defaultGraph, None) in description


def test_warnings_come_as_headers(http):
    response = http.post("/sparql", content="ASK { ?s a lg:Tabel ; lg:näme ?n }", headers=DIRECT)

    first, second = response.headers.get_list("lakegraph-warning")
    assert "Did you mean lg:Table" in first and "Did you mean lg:name" in second


@pytest.mark.parametrize(
    ("method", "content", "headers", "status", "detail"),
    [
        ("POST", "ASK {", DIRECT, 400, "not valid SPARQL at line 1"),
        ("POST", "", DIRECT, 400, "empty"),
        ("POST", b"ASK {} #\xff", DIRECT, 400, "UTF-8"),
        ("POST", "query=ASK{}%23%FF", FORM, 400, "UTF-8"),
        ("POST", "sparql=ASK{}", FORM, 400, "exactly one parameter named query"),
        ("POST", "query=ASK{}&default-graph-uri=a+b", FORM, 400, "not an absolute IRI"),
        ("POST", "update=CLEAR+ALL", FORM, 400, "read-only"),
        ("POST", "CLEAR ALL", DIRECT, 400, "read-only"),
        ("POST", "CLEAR ALL", {"content-type": "application/sparql-update"}, 415, "read-only"),
        ("POST", "ASK {}", {"content-type": "application/json"}, 415, "Set Content-Type"),
        ("DELETE", "", {}, 405, "GET or POST"),
        ("POST", SELECT, DIRECT | {"accept": "text/turtle"}, 406, "no format for query results"),
        ("POST", CONSTRUCT, DIRECT | {"accept": "text/csv"}, 406, "no format for a graph"),
        ("POST", r'SELECT ("\u0001" AS ?x) {}', DIRECT | {"accept": "application/xml"}, 406, "XML cannot"),
        ("POST", "CONSTRUCT { <a:s> <a:1> 1 } {}", DIRECT | {"accept": "application/xml"}, 406, "XML cannot"),
        pytest.param("POST", " " * 300_000, DIRECT, 413, "262,144 bytes", id="long"),
        pytest.param("POST", " " * 900_000, FORM, 413, "262,144 bytes", id="very long"),
        ("POST", "SELECT * { ?s ?p ?o }", DIRECT, 422, "more than 100 rows"),
        pytest.param(
            "POST", "ASK" + "{" * 50_000 + "}" * 50_000, DIRECT, 422, "nested too deeply", id="nested"
        ),
    ],
)
def test_a_bad_request_is_explained_and_the_next_is_answered(http, method, content, headers, status, detail):
    response = http.request(method, "/sparql", content=content, headers=headers)

    assert response.status_code == status and detail in response.json()["detail"]
    assert http.get("/sparql", params={"query": "ASK { ?s a lg:Table }"}).json()["boolean"] is True
