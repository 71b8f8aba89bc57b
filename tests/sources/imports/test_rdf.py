"""People's own triples."""

import pytest

import lakegraph
from lakegraph.model.errors import BadInput
from lakegraph.scan.packing import pack, unpack
from lakegraph.settings import Settings
from lakegraph.sources.imports import rdf
from tests.support.importing import as_files, imported

PREFIXES = """@prefix ex: <https://example.com/> . @prefix lg: <urn:lakegraph:vocab#> .
@prefix name: <urn:lakegraph:name:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix sh: <http://www.w3.org/ns/shacl#> .
"""
FACTS = f"""{PREFIXES}
ex:keptFor rdfs:domain lg:Table .
name:shop.sales.Orders ex:keptFor [ ex:years 7 ; ex:why "Tax \\"law\\""@en-GB ] .
name:shop.sales.orders.id ex:means ex:OrderNumber .
name:shop.sales.notes ex:keptFor [ ex:years 30 ] .
"""
SHAPE = f"""{PREFIXES}
ex:Short a sh:PropertyShape ; sh:targetSubjectsOf ex:keptFor ;
    sh:path ( ex:keptFor ex:years ) ; sh:maxInclusive 10 .
"""


@pytest.mark.scenario
def test_own_triples_join_the_scan_in_queries_and_shapes_and_change_no_verdict(workspace, estate, tmp_path):
    estate.table("shop.sales.orders", ["id bigint"])
    estate.table("shop.sales.notes")
    estate.steady_lineage()
    estate.audit()
    before = workspace.scan().values("lg:useStatus")
    text = f"{FACTS} name:shop.sales.order ex:means ex:Nothing ."
    report, stored = imported(workspace.data_dir, "rdf", {"keeping.ttl": text})
    (shape := tmp_path / "short.ttl").write_text(SHAPE)

    assert stored.values("<https://example.com/keptFor>/<https://example.com/years>") == {
        "shop.sales.orders": 7,
        "shop.sales.notes": 30,
    }
    assert stored.select('SELECT ?why { ?x ?p ?why FILTER (LANG(?why) = "en-gb") }') == {'Tax "law"'}
    assert "shop.sales.orders.id" in stored.values("<https://example.com/means>")
    assert (report.matched, [each.name for each in report.unmatched]) == (2, ["shop.sales.order"])
    assert stored.values("lg:useStatus") == before
    findings = lakegraph.open(workspace.data_dir).validate(shapes=shape).as_json()["findings"]
    assert [each["fqn"] for each in findings if "Short" in each["rule"]] == ["shop.sales.notes"]

    with (path := tmp_path / "scan.zip").open("wb") as stream:
        pack(Settings(data_dir=workspace.data_dir), "latest", stream)
    assert unpack(Settings(data_dir=tmp_path / "other"), path).place == "current"


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ('name:a.b.c lg:useStatus "orphan" .', "useStatus.* Only lakegraph states"),
        ("ex:report lg:readsFrom name:a.b.c .", "or import edges"),
        ("ex:scan a lg:Scan .", "its own classes"),
        ("ex:needs rdfs:subPropertyOf lg:dependsOn .", "its own classes"),
        ("lg:Table rdfs:subClassOf ex:Thing .", "only assets, columns and principals"),
        ("<urn:lakegraph:rule:no_owner> sh:deactivated true .", "only assets, columns and principals"),
        ("name:orders ex:years 7 .", "catalog, schema and name"),
        ("ex:a ex:b", "a.ttl, line 4 is not valid Turtle"),
        ("", "holds no triples"),
    ],
)
def test_what_lakegraph_states_or_derives_is_refused(said, cause):
    with pytest.raises(BadInput, match=cause):
        list(rdf.read(as_files({"a.ttl": PREFIXES + said})))


def test_credentials_are_cut_and_the_rest_of_a_value_stays():
    said = 'ex:a ex:b <https://ann:hunter2@x.org/?id=1&sig=hunter2>, "Server=db;Password=hunter2;Port=1" .'
    [record] = rdf.read(as_files({"a.ttl": PREFIXES + said}))
    kept = [value for _, value in record["details"]]
    assert kept == ["<https://x.org/?id=1&sig=>", '"Server=db;Password=;Port=1"']
