from datetime import UTC

import rdflib
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import NamedNode, RdfFormat, parse

from lakegraph.model import iris
from lakegraph.model.vocab import literal

IRIS = iris.Iris("m-1", "42")
names = st.lists(st.text(min_size=1).map(str.lower), min_size=1, max_size=3).map(tuple)


def test_unity_catalog_is_keyed_by_metastore_and_the_rest_by_workspace():
    table = IRIS.named("relation", "Shop.Sales.a#b")

    assert table == "<urn:lakegraph:relation:m-1/shop/sales/a%23b>"
    assert iris.column_of(table, "Unit/Price") == "<urn:lakegraph:column:m-1/shop/sales/a%23b/unit%2Fprice>"
    assert IRIS.of("job", "7") == "<urn:lakegraph:job:42/7>"
    assert IRIS.of("job", "7", workspace_id="43") == "<urn:lakegraph:job:43/7>"


@given(names)
def test_an_iri_is_valid_and_gives_its_name_back_so_no_two_names_share_one(name):
    iri = IRIS.of("relation", *name)

    assert str(NamedNode(iri[1:-1])) == iri
    assert iris.parse(iri) == ("relation", "m-1", name)


@given(
    st.one_of(
        st.text(),
        st.integers(),
        st.booleans(),
        st.floats(allow_nan=False, allow_infinity=False),
        st.datetimes(timezones=st.just(UTC)),
    )
)
def test_any_value_stays_one_literal(value):
    [quad] = parse(f"<urn:s> <urn:p> {literal(value)} .\n", RdfFormat.N_TRIPLES)

    assert rdflib.Literal(quad.object.value, datatype=quad.object.datatype.value).toPython() == value
