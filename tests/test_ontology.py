"""The vocabulary is whole and sound, and nothing uses a term that it lacks."""

import json
import re
import runpy
from pathlib import Path

import owlrl
import pytest
from owlrl.Namespaces import ERRNS
from rdflib import OWL, RDF, RDFS, SKOS, BNode, Graph, URIRef

from lakegraph.model.ontology import defined_terms, ontology_files
from lakegraph.model.vocab import PREFIXES

ROOT = Path(__file__).parents[1]
LG = PREFIXES["lg"]
KINDS = {OWL.Class, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty}
MENTION = re.compile(r"""(?:\bLG\.|\bLG\[["']|\blg:|urn:lakegraph:vocab#)([A-Za-z]\w*)""")


@pytest.fixture
def ontology():
    graph = Graph()
    for path in ontology_files():
        graph.parse(path)
    return graph


def our_terms(graph):
    return {term for triple in graph for term in triple if isinstance(term, URIRef) and term.startswith(LG)}


def test_every_term_has_one_kind_one_label_and_one_definition(ontology):
    def is_whole(term):
        kinds, *texts = (list(ontology.objects(term, p)) for p in (RDF.type, SKOS.prefLabel, SKOS.definition))
        return len(KINDS.intersection(kinds)) == 1 and all(
            len(text) == 1 and text[0].strip() for text in texts
        )

    assert {term for term in our_terms(ontology) if not is_whole(term)} == set()
    assert {term.removeprefix(LG) for term in our_terms(ontology)} == defined_terms()


def test_the_ontology_stays_within_owl_2_rl(ontology):
    """Each of these axioms is in RL when its ends are named, or are the inverse of a named property."""
    axioms = {RDFS.subClassOf, RDFS.subPropertyOf, OWL.inverseOf, OWL.disjointWith, OWL.equivalentClass}
    declarations = {*KINDS, OWL.Ontology, OWL.versionInfo, RDFS.label}
    logical = {t for triple in ontology for t in triple if t.startswith((str(OWL), str(RDFS)))}

    assert logical <= axioms | declarations
    for blank in {node for node in ontology.all_nodes() if isinstance(node, BNode)}:
        assert list(ontology.predicates(blank)) == [OWL.inverseOf]
        assert list(ontology.predicates(None, blank)) == [RDFS.subPropertyOf]
    for narrow, wide in ontology.subject_objects(RDFS.subPropertyOf | RDFS.subClassOf):
        assert len({*ontology.objects(narrow, RDF.type), *ontology.objects(wide, RDF.type)}) <= 1


def inconsistencies(graph):
    """With an instance of each class, since a class that can have none is no error by itself."""
    for kind in list(graph.subjects(RDF.type, OWL.Class)):
        graph.add((BNode(), RDF.type, kind))
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    return list(graph.objects(None, ERRNS.error))


def test_the_ontology_is_consistent(ontology):
    contradiction = "<urn:A> a owl:Class ; rdfs:subClassOf <urn:B> ; owl:disjointWith <urn:B> ."

    assert inconsistencies(ontology) == []
    assert inconsistencies(Graph().parse(data=f"PREFIX owl: <{OWL}> PREFIX rdfs: <{RDFS}> {contradiction}"))


@pytest.mark.parametrize(
    ("directory", "pattern"),
    [("src", "*.py"), ("queries", "*.rq"), ("shapes", "*.ttl"), ("ontology", "*.ttl")],
)
def test_only_defined_terms_are_used(directory, pattern):
    used = {
        (term, str(path.relative_to(ROOT)))
        for path in (ROOT / directory).rglob(pattern)
        for term in MENTION.findall(path.read_text(encoding="utf-8"))
    }

    assert used
    assert {(term, path) for term, path in used if term not in defined_terms()} == set()


def test_the_generated_pages_are_up_to_date():
    pages = runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]()

    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run `python docs/generate.py`"


def test_the_demo_graph_uses_only_defined_terms(demo_snapshot):
    query = "SELECT DISTINCT ?t { { ?s ?t ?o } UNION { ?s a ?t } UNION { ?s lg:edge ?t } }"
    used = {row["t"].value for row in demo_snapshot.open().query(query, prefixes=PREFIXES)}

    assert LG + "Table" in used
    assert {term.removeprefix(LG) for term in used if term.startswith(LG)} - defined_terms() == set()


def test_the_web_app_has_the_kinds_of_today():
    script = runpy.run_path(str(ROOT / "web" / "describe_kinds.py"))

    assert json.loads(script["PATH"].read_text()) == script["described"](), (
        "run `python web/describe_kinds.py`"
    )
