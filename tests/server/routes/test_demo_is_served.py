"""The serving side on a graph that a scan built, not one written by hand."""

import httpx
import pytest
from pyoxigraph import BlankNode, RdfFormat, parse

from lakegraph.sparql.catalogue import catalogue
from tests.support.serving import serving


@pytest.fixture(scope="module")
def http(demo_snapshot):
    with (
        serving(lambda: demo_snapshot) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=120) as client,
    ):
        yield client


@pytest.mark.parametrize("name", sorted(catalogue().keys() - {"annotations"}))
def test_a_named_query_finds_what_the_connectors_wrote(http, name):
    values = {
        key: "silver.sales.orders"
        for key, parameter in catalogue()[name].parameters.items()
        if parameter.required
    }

    response = http.get(f"/api/v1/queries/{name}", params=values)

    assert response.status_code == 200 and response.json() != []


def test_the_streamed_export_holds_the_whole_graph(http, demo_snapshot):
    def summary(quads):
        """Blank nodes' labels may change, so their triples are only counted."""
        named = {q for q in quads if BlankNode not in (type(q.subject), type(q.object))}
        return len(quads), named

    exported = list(parse(http.get("/api/export/jsonld").content, RdfFormat.JSON_LD))

    assert summary(exported) == summary(list(demo_snapshot.open()))
