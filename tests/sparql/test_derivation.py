"""Steps that run side by side give what they would give one after another."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store, parse

from lakegraph.sparql import derivation
from lakegraph.sparql.derivation import Derivation, add_triples, derive, steps

LG = "urn:lakegraph:vocab#"
TERMS = "abcd"


def step(reads, writes, unless):
    pattern = f"?x lg:{reads} true MINUS {{ ?x lg:{unless} true }}"
    query = f"PREFIX lg: <{LG}> CONSTRUCT {{ ?x lg:{writes} true }} WHERE {{ {pattern} }}"
    return Derivation(query, frozenset({f"lg:{writes}"}), frozenset({f"lg:{reads}", f"lg:{unless}"}))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.sampled_from(TERMS)] * 3), max_size=8))
def test_the_result_is_that_of_running_in_order(rules):
    holders = {term: {f"urn:{term}"} for term in TERMS}
    store = Store()
    store.load("".join(f"<urn:{term}> <{LG}{term}> true ." for term in TERMS), RdfFormat.TURTLE)
    for reads, writes, unless in rules:
        holders[writes] |= holders[reads] - holders[unless]

    with ThreadPoolExecutor(2) as threads:
        derive(store, threads, [step(*rule) for rule in rules])

    assert {(quad.subject.value, quad.predicate.value) for quad in store} == {
        (holder, LG + term) for term in TERMS for holder in holders[term]
    }


def test_a_step_that_fails_stops_the_build():
    with ThreadPoolExecutor(2) as threads, pytest.raises(SyntaxError):
        derive(Store(), threads, [Derivation("CONSTRUCT {", frozenset(), frozenset())])


def test_a_blank_node_stays_one_node_across_transactions(monkeypatch):
    monkeypatch.setattr(derivation, "_BYTES_PER_TRANSACTION", 1)
    store = Store()

    add_triples(store, b'<urn:s> <urn:p> _:one .\n<urn:s> <urn:q> "x" .\n_:one <urn:q> "y" .\n')

    assert [row[0].value for row in store.query("SELECT ?v { <urn:s> <urn:p>/<urn:q> ?v }")] == ["y"]
    assert len(store) == 3


def test_each_shipped_step_names_what_it_writes(demo_snapshot):
    store = demo_snapshot.open()
    for each in steps():
        quads = list(parse(each.run(store), RdfFormat.N_TRIPLES, lenient=True))
        terms = {q.object if q.predicate.value.endswith("ns#type") else q.predicate for q in quads}

        assert {term.value.replace(LG, "lg:") for term in terms} <= each.writes, each.query
