"""The compiled checks against plain pySHACL, on random shapes and data."""

import math
from collections import Counter
from functools import cache

import pyshacl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyoxigraph import NamedNode, RdfFormat, Store, parse
from pyshacl.errors import ReportableRuntimeError
from rdflib import RDF, SH, Graph, URIRef

from lakegraph.rules.engine import Engine
from lakegraph.rules.facts import Facts, StoredFacts
from lakegraph.rules.graphs import GuardedGraph, from_oxigraph
from lakegraph.rules.policy import Policy
from lakegraph.rules.rulebook import rulebook_of, rules_in
from tests.support.graphs import TURTLE_PREFIXES

PREFIXES = TURTLE_PREFIXES + "@prefix : <urn:x:> .\n"
NUMBERS = [
    "0",
    "1",
    "2",
    "-1",
    "1.0",
    "1.50",
    "1.5e0",
    '"01"^^xsd:integer',
    '"2"^^xsd:int',
    '"INF"^^xsd:double',
]
TIMES = [
    '"2026-01-01T00:00:00Z"^^xsd:dateTime',
    '"2026-01-02T00:00:00"^^xsd:dateTime',
    '"2026-01-01"^^xsd:date',
]
OTHERS = ['""', '"a"', '"Ab"', '"1"', '"é\\n"', '"a"@en', "true", "false", '"a"^^xsd:anyURI', '"a"^^:odd']
ILL_TYPED = ['"x"^^xsd:integer', '"1.5"^^xsd:integer', '"soon"^^xsd:dateTime', '"NaN"^^xsd:double']

iris = st.sampled_from([":a", ":b", ":c"])
subjects = iris | st.just("_:n")
literals = st.sampled_from(NUMBERS + TIMES + OTHERS + ILL_TYPED)
predicates = st.sampled_from([":p", ":q"])
classes = st.sampled_from([":A", ":B", ":C"])
counts = st.sampled_from([1, 0, 2])


def spelt(template, *parts):
    return st.tuples(*parts).map(lambda values: template.format(*values))


def listed(members, least=2):
    return st.lists(members, min_size=least, max_size=3).map(lambda items: f"( {' '.join(items)} )")


paths = st.recursive(
    predicates | spelt("[ sh:inversePath {} ]", predicates),
    lambda inner: listed(inner) | spelt("[ sh:alternativePath {} ]", listed(inner)),
    max_leaves=3,
)
ON_ANY_SHAPE = {
    "class": classes,
    "datatype": st.sampled_from(
        "xsd:integer xsd:string xsd:decimal xsd:double xsd:dateTime xsd:boolean rdf:langString :odd".split()
    ),
    "nodeKind": st.sampled_from("sh:IRI sh:Literal sh:BlankNode sh:BlankNodeOrIRI sh:IRIOrLiteral".split()),
    **dict.fromkeys(
        ("minInclusive", "minExclusive", "maxInclusive", "maxExclusive"),
        st.sampled_from(["1", "1.5", "1.0e0", '"a"', *TIMES]),
    ),
    "hasValue": iris | literals,
    "in": listed(iris | literals, least=0),
    "pattern": st.sampled_from(['"^a"', '"b$"', '"^A" ; sh:flags "i"', '"^[^A-Z]+$"', '"1"']),
    "minLength": counts,
}
ON_PROPERTY_SHAPES = {"minCount": counts, "maxCount": counts, "lessThanOrEquals": predicates}


@cache
def shape_bodies(depth, is_property):
    kinds = dict(ON_ANY_SHAPE) | (ON_PROPERTY_SHAPES if is_property else {})
    nesting = {}
    if depth:
        node, held = (spelt("[ {} ]", shape_bodies(depth - 1, each)) for each in (False, True))
        either = node | held
        nesting = {"not": either, "node": node, "property": held, "and": listed(either), "or": listed(either)}
        if is_property:
            template = "{} ; sh:qualifiedMinCount {} ; sh:qualifiedMaxCount {}"
            nesting["qualifiedValueShape"] = spelt(template, either, counts, counts)
    favoured = sorted(nesting) or (["minCount", "maxCount"] if is_property else ["class"])
    names = st.sampled_from(sorted(kinds)) | st.sampled_from(favoured)
    arguments = kinds | nesting
    constraints = names.flatmap(lambda name: arguments[name].map(lambda argument: f"sh:{name} {argument}"))
    return spelt(
        "{} ; {} {}",
        spelt("sh:path {}", paths) if is_property else st.just("a sh:NodeShape"),
        st.lists(constraints, min_size=1, max_size=2, unique_by=lambda each: each.split()[0]).map(" ; ".join),
        st.sampled_from([""] * 19 + ["; sh:deactivated true"]),
    )


targets = st.one_of(
    spelt("sh:targetClass {}", classes),
    spelt("sh:targetSubjectsOf {}", predicates),
    spelt("sh:targetObjectsOf {}", predicates),
    spelt("sh:targetNode :a, :b, {}", literals),
)
bodies = st.tuples(st.integers(0, 2), st.booleans()).flatmap(lambda drawn: shape_bodies(*drawn))
graphs = spelt(
    "{} {} {}",
    st.lists(spelt("{} {} {} .", subjects, predicates, subjects | literals), min_size=6, max_size=14).map(
        " ".join
    ),
    st.lists(spelt("{} a {} .", subjects, classes), min_size=2, max_size=5).map(" ".join),
    st.lists(spelt("{} rdfs:subClassOf {} .", classes, classes), max_size=2).map(" ".join),
)


def quads_of(turtle):
    return list(parse(PREFIXES + turtle, RdfFormat.TURTLE))


def graph_of(quads, kind=Graph):
    graph = kind()
    for quad in quads:
        graph.add(tuple(map(from_oxigraph, quad.triple)))
    return graph


def by_pyshacl(data, shapes):
    _, report, _ = pyshacl.validate(data, shacl_graph=shapes, inference="none")
    wanted = (SH.focusNode, SH.value, SH.sourceConstraintComponent, SH.sourceShape)
    results = report.objects(report.value(None, RDF.type, SH.ValidationReport), SH.result)
    return Counter(tuple(report.value(result, each) for each in wanted) for result in results)


def by_checks(facts, shapes):
    engine, found = Engine(facts), Counter()
    for targeted in (each for rule in rules_in(shapes, pytest.fail) for each in rule.shapes):
        assert targeted.compiled
        nodes = engine.targets(targeted.shape)
        if prefiltered := engine.prefilter([targeted]):
            suspects = prefiltered.suspects[targeted.shape]
            assert suspects <= nodes
            assert prefiltered.cleared == len(nodes - suspects)
            nodes = suspects
        for focus, value, source in engine.results(targeted, nodes, math.inf):
            value = None if value is None else from_oxigraph(value)
            found[from_oxigraph(focus), value, source.component, source.shape] += 1
    return found


@pytest.mark.parametrize("held_in", ["file", "store"])
@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.lists(spelt("{} ; {}", targets, bodies), min_size=3, max_size=3), graphs)
def test_compiled_checks_give_the_results_of_pyshacl(held_in, shapes, data):
    compare(held_in, shapes, data)


steps = predicates | spelt("[ sh:inversePath {} ]", predicates)
of_a_class = spelt("sh:class {}", classes) | spelt("sh:or {}", listed(spelt("[ sh:class {} ]", classes)))
on_a_step = spelt(
    "sh:path {} ; {}",
    steps | spelt("[ sh:alternativePath {} ]", listed(steps)),
    st.one_of(
        of_a_class,
        *(
            spelt(f"sh:{name} {{}}", argument)
            for name, argument in (ON_ANY_SHAPE | ON_PROPERTY_SHAPES).items()
            if name != "hasValue"
        ),
    ),
)
screenable = spelt(
    "{} ; {}",
    st.lists(targets.filter(lambda each: "targetNode" not in each), min_size=1, max_size=2).map(" ; ".join),
    on_a_step | of_a_class | spelt("sh:property [ {} ]", on_a_step),
)


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.lists(screenable, min_size=5, max_size=5), graphs)
def test_a_prefilter_clears_no_node_that_pyshacl_faults(shapes, data):
    compare("store", shapes, data)


def test_only_offenders_leave_the_store_and_the_rest_are_counted():
    store = Store()
    store.extend(quads_of(":a a :A ; :p 1 . :b a :A ; :p 1, 2 . :c a :A . :d a :A ; :q 1 . :e :p 1, 2 ."))
    body = ":shape sh:targetClass :A ; sh:path :p ; sh:minCount 1 ; sh:maxCount 1 ."
    [rule] = rules_in(graph_of(quads_of(body), GuardedGraph), pytest.fail)

    suspects, cleared = Engine(StoredFacts(store)).prefilter(rule.shapes, exempt=NamedNode("urn:x:q"))

    assert [{node.value for node in nodes} for nodes in suspects.values()] == [{"urn:x:b", "urn:x:c"}]
    assert cleared == 1


def test_every_integrity_shape_is_prefiltered():
    rules = [rule for rule in rulebook_of(Policy()).rules if rule.group == "integrity"]

    assert [rule.id for rule in rules if not Engine(StoredFacts(Store())).prefilter(rule.shapes)] == []


def compare(held_in, shapes, data):
    quads = quads_of(data)
    facts = Facts(quads)
    if held_in != "file":
        # A predicate with many triples is looked up for each node, and one with few is read whole.
        store = Store()
        store.extend(quads + quads_of("".join(f":pad{n} :q :pad ." for n in range(len(data) % 2 * 20))))
        # The store respells literals, so pySHACL is given them as they come back.
        facts, quads = StoredFacts(store), list(store)
    for body in shapes:
        graph = graph_of(quads_of(f":shape {body} ."), GuardedGraph)
        try:
            expected = by_pyshacl(graph_of(quads), graph)
        except (ReportableRuntimeError, TypeError, ArithmeticError):
            # It cannot compare some pairs, such as a blank node with anything.
            assert "lessThanOrEquals" in body or "NaN" in data + body
            continue
        assert by_checks(facts, graph) == expected, body


@pytest.mark.parametrize(
    "rare",
    [
        "sh:path :p ; sh:qualifiedValueShape [ sh:nodeKind sh:Literal ] ; sh:qualifiedMaxCount 1",
        "sh:path :p ; sh:qualifiedValueShape [ sh:minInclusive 1 ] ; sh:qualifiedMinCount 2",
        "sh:path :p ; sh:lessThanOrEquals :q",
        "sh:path :p ; sh:property [ sh:path :p ; sh:property [ sh:path :q ; sh:minLength 2 ] ]",
        "sh:path [ sh:alternativePath ( :r [ sh:inversePath :r ] ) ] ; sh:minCount 1",
    ],
)
def test_so_do_those_that_chance_seldom_breaks(rare):
    mixed = ", ".join(NUMBERS + TIMES + OTHERS)
    quads = quads_of(f":a :p :b, :c, {mixed} ; :q {mixed} . :b :p :c, 1 ; :r :c . :c :p :a, :c ; :q 1, :b .")
    shapes = graph_of(quads_of(f":shape sh:targetSubjectsOf :p ; {rare} ."), GuardedGraph)

    assert by_checks(Facts(quads), shapes) == by_pyshacl(graph_of(quads), shapes) != Counter()


@pytest.mark.parametrize(
    "constraint",
    [
        "sh:path [ sh:oneOrMorePath :p ] ; sh:maxCount 1",
        "sh:path [ sh:inversePath ( :p :p ) ] ; sh:minCount 1",
        "sh:xone ( [ sh:class :A ] [ sh:nodeKind sh:IRI ] )",
        "sh:not [ sh:path :p ; sh:disjoint :q ]",
        "sh:closed true",
    ],
)
def test_any_other_shape_goes_to_pyshacl(constraint, tmp_path):
    store = Store(str(tmp_path))
    store.extend(quads_of(":a a :A ; :p :b . :b :p :c ."))
    shapes = graph_of(quads_of(f":shape sh:targetNode :a ; {constraint} ."), GuardedGraph)
    [targeted] = rules_in(shapes, pytest.fail)[0].shapes
    engine = Engine(StoredFacts(store))

    results = engine.results(targeted, engine.targets(targeted.shape), math.inf)

    assert targeted.compiled is None
    assert {from_oxigraph(result.focus) for result in results} == {URIRef("urn:x:a")}


def test_every_shipped_shape_compiles():
    rules = rulebook_of(Policy()).rules

    assert [rule.id for rule in rules for shape in rule.shapes if not shape.compiled] == []
