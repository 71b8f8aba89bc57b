"""The W3C SHACL test suite, whose files hold the expected reports."""

from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from rdflib import RDF, SH, BNode, Graph, Namespace

from lakegraph.model.errors import BadInput
from lakegraph.rules.rdf_files import read_triples
from lakegraph.rules.validation import validate_file
from lakegraph.rules.w3c_report import as_turtle
from lakegraph.rules.wording import spell_path
from tests.support.paths import SHARED_DATA

SUITE = SHARED_DATA / "w3c" / "shacl"
MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
SHT = Namespace("http://www.w3.org/ns/shacl-test#")
CASES = [
    str(f.relative_to(SUITE)) for f in sorted(SUITE.rglob("*.ttl")) if "sht:Validate" in f.read_text("utf-8")
]
COMPARED = (SH.focusNode, SH.value, SH.resultSeverity, SH.sourceConstraintComponent, SH.sourceShape)

pytestmark = [
    pytest.mark.skipif(not CASES, reason=f"the W3C suite is not in {SUITE}"),
    pytest.mark.filterwarnings("ignore:Parsing weird boolean"),
]


def graph_of(path):
    graph = Graph()
    for triple in read_triples(path):
        graph.add(triple)
    return graph


def results(graph, report):
    def described(result):
        terms = [graph.value(result, predicate) for predicate in COMPARED]
        path = graph.value(result, SH.resultPath)
        return (*("[]" if isinstance(t, BNode) else t for t in terms), path and spell_path(graph, path))

    return Counter(described(result) for result in graph.objects(report, SH.result))


@pytest.mark.parametrize("case", CASES)
def test_case(case, tmp_path):
    manifest = graph_of(SUITE / case)
    entry = manifest.value(None, RDF.type, SHT.Validate)
    action, expected = manifest.value(entry, MF.action), manifest.value(entry, MF.result)
    data, shapes = (
        Path(unquote(urlparse(manifest.value(action, p)).path)) for p in (SHT.dataGraph, SHT.shapesGraph)
    )

    # The standard lets a processor refuse $shapesGraph.
    if expected == SHT.Failure or case.endswith("shapesGraph-001.ttl"):
        with pytest.raises(BadInput):
            validate_file(data, [shapes], print)
        return
    (tmp_path / "report.ttl").write_bytes(as_turtle(validate_file(data, [shapes], print)))

    ours = graph_of(tmp_path / "report.ttl")
    report = ours.value(None, RDF.type, SH.ValidationReport)
    assert results(ours, report) == results(manifest, expected)
    assert ours.value(report, SH.conforms) == manifest.value(expected, SH.conforms)
