import json

import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st
from pyld import jsonld
from pyoxigraph import CanonicalizationAlgorithm, Dataset, Literal, NamedNode, Quad, RdfFormat, Store, parse

from lakegraph.exports.destination import replacing
from lakegraph.exports.jsonld import jsonld_chunks
from lakegraph.model.vocab import PREFIXES
from tests.support.graphs import snapshot_of
from tests.support.serving import SHOP, command_line

AWKWARD = r"""
:odd lg:name "", " a ", "@id", "lg:Table", "\"\\\n\r\t\u0001\u2028😀", "Tisch"@de, 5, :orders ;
    lg:position -1, 9007199254740993, "x"^^xsd:integer, "5" ;
    lg:durationSeconds 2e0, 0.1e0, 1e21, 1.5, "plain", :orders ;
    lg:createdAt "2026-01-01T00:00:00.5+02:00"^^xsd:dateTime, "2026-01-01"^^xsd:date, "soon" ;
    lg:contains "no IRI", _:one, <urn:lakegraph:vocab#>, <https://schema.org///x>, <urn:x:%C3%A4#é> ;
    lg:notInTheVocabulary true, "t"^^lg:Table, "u"^^:type ;
    a _:one, "a literal", :Class, lg:Unknown, dcat:Dataset .
_:one lg:contains _:two . _:two lg:contains _:one ; lg:name "two" .
<lg:Table> a lg:Table ; lg:name "only looks like a term" .
:object lg:contains <schema:x>, <name:x> ; lg:name "x"@en .
:predicate <rdf:type> 1 .
:class a <xsd:string> .
:datatype lg:name "1"^^<xsd:integer> .
"""


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return snapshot_of(SHOP + AWKWARD, tmp_path_factory.mktemp("awkward"))


@pytest.fixture
def lakegraph(snapshot, monkeypatch, capsys):
    return command_line(snapshot, monkeypatch, capsys)


def canonical(quads):
    """A store spells each number one way, whatever a reader made of it."""
    store = Store()
    store.extend(quads)
    dataset = Dataset(store)
    dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    return set(map(str, dataset))


def offline(url, options):
    raise AssertionError(f"The document refers to {url}")


def read_by_pyld(text):
    quads = jsonld.to_rdf(json.loads(text), {"format": "application/n-quads", "documentLoader": offline})
    return parse(quads, RdfFormat.N_QUADS)


def read_by_rdflib(text, format="json-ld"):
    return parse(rdflib.Graph().parse(data=text, format=format).serialize(format="nt"), RdfFormat.N_TRIPLES)


@pytest.mark.parametrize(
    ("format", "read"),
    [
        ("jsonld", read_by_pyld),
        ("jsonld", read_by_rdflib),
        ("turtle", lambda text: read_by_rdflib(text, "turtle")),
        ("ntriples", lambda text: read_by_rdflib(text, "nt")),
    ],
    ids=["jsonld-pyld", "jsonld-rdflib", "turtle", "ntriples"],
)
def test_another_parser_reads_back_exactly_the_stores_triples(lakegraph, snapshot, tmp_path, format, read):
    assert lakegraph("export", format, "-o", tmp_path / "out")[0] == 0

    assert canonical(read((tmp_path / "out").read_text(encoding="utf-8"))) == canonical(snapshot.open())
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


def test_json_ld_uses_short_keys_and_native_values(lakegraph):
    nodes = {node["@id"]: node for node in json.loads(lakegraph("export", "jsonld", "-o", "-")[1])["@graph"]}

    assert nodes["urn:x:id"] == {
        "@id": "urn:x:id",
        "name": "ID",
        "fqn": "shop.sales-eu.orders.id",
        "position": 0,
        "dataType": "bigint",
        "isNullable": False,
    }
    assert sorted(nodes["urn:x:orders"]["@type"]) == ["Relation", "Table"]
    assert sorted(nodes["urn:x:orders"]["hasColumn"]) == ["urn:x:buyer", "urn:x:id"]
    assert nodes["urn:x:scan"]["clock"] == "2026-03-01T06:30:00Z"


IRIS = st.builds(
    lambda start, end: NamedNode(start + end),
    st.sampled_from([PREFIXES["lg"], PREFIXES["rdf"], PREFIXES["xsd"], "urn:x:", "lg:", "url:"]),
    st.sampled_from(["name", "contains", "clock", "type", "Table", "dateTime", "a:b", "@id"]),
)
LITERALS = st.builds(Literal, st.text(max_size=5) | st.integers() | st.booleans()) | st.builds(
    Literal, st.just("x"), datatype=IRIS
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.builds(Quad, IRIS, IRIS, IRIS | LITERALS), max_size=6))
def test_any_graph_survives_json_ld(quads):
    assert canonical(read_by_pyld(b"".join(jsonld_chunks(quads)))) == canonical(quads)


def test_json_ld_is_written_before_all_triples_are_read():
    quads = (Quad(NamedNode(f"urn:x:{n}"), NamedNode("urn:x:p"), Literal(n)) for n in range(10_000))

    next(jsonld_chunks(quads))

    assert len(list(quads)) > 5_000


def test_a_failed_export_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")

    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out") as stream:
        stream.write(b"half")
        raise KeyboardInterrupt

    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_a_link_and_a_files_privacy_are_kept(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")

    with replacing(tmp_path / "link") as stream:
        stream.write(b"new")

    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "real").read_text(), (tmp_path / "real").stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(("target", "message"), [(".", "is a folder"), ("no/such.ttl", "does not exist")])
def test_a_place_that_cannot_be_written_is_explained(lakegraph, tmp_path, target, message):
    status, _, err = lakegraph("export", "turtle", "-o", tmp_path / target)

    assert status == 2 and message in err
