"""The walk against NetworkX, on random graphs with diamonds, cycles and self-references."""

from itertools import pairwise

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store

from lakegraph.answers.impact.impact import impact
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.sparql.catalogue import rows
from lakegraph.sparql.derivation import Derivation
from tests.support.graphs import TURTLE_PREFIXES

SCAN = """[] a lg:Scan ; lg:scanId "1" ; lg:clock "2026-01-01T00:00:00Z"^^xsd:dateTime ; lg:scope "*" ;
    lg:scannedAs "me" ; lg:windowDays 30 ; lg:lookbackDays 365 ; lg:seesAllReads true ."""
STEP_INDEX = Derivation.read(QUERIES_DIR / "derive" / "34-step-index.rq")
edges = st.sets(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=25)


def store_of(count, certain, possible):
    lines = [f'<urn:t:{n}> lg:kind "Table" ; lg:name "t{n}" ; lg:fqn "c.s.t{n}" .' for n in range(count)]
    for predicate, pairs in (("dependsOn", certain), ("mayDependOn", possible)):
        lines += [f"<urn:t:{dependant}> lg:{predicate} <urn:t:{needed}> ." for needed, dependant in pairs]
    store = Store()
    store.load("\n".join([TURTLE_PREFIXES, SCAN, *lines]), RdfFormat.TURTLE)
    store.load(STEP_INDEX.run(store), RdfFormat.N_TRIPLES)
    return store


def number(fqn):
    return int(fqn.removeprefix("c.s.t"))


@pytest.mark.scenario
@settings(max_examples=150)
@given(edges, edges)
def test_impact_agrees_with_networkx_and_needs_is_its_mirror(certain, possible):
    store = store_of(12, certain, possible)
    sure, either = nx.DiGraph(certain), nx.DiGraph(certain | possible)
    sure.add_node(0)
    either.add_node(0)
    expected = {n: (depth, "possible") for n, depth in nx.shortest_path_length(either, 0).items()}
    expected |= {n: (depth, "certain") for n, depth in nx.shortest_path_length(sure, 0).items()}
    del expected[0]

    answer = impact(store, "c.s.t0")

    assert {number(each.fqn): (each.depth, each.certainty) for each in answer.affected} == expected
    assert answer.verdict == ("breaks" if nx.descendants(sure, 0) else "no-use-observed")
    for each in answer.affected:
        path = [number(ref) for ref in each.path]
        assert (path[0], path[-1], len(path)) == (0, number(each.fqn), each.depth + 1)
        assert nx.is_path(sure if each.certainty == "certain" else either, path)
    for n in range(1, 12):
        needs = {number(row["fqn"]): row["certainty"] for row in rows(store, "needs", asset=f"c.s.t{n}")}
        assert needs.get(0) == expected.get(n, (0, None))[1]
    # The owner of the table itself is told too.
    told = rows(store, "owners-to-tell", asset="c.s.t0")
    assert sum(row["certain"] + row["possible"] for row in told) == len(expected) + 1


def test_a_chain_a_thousand_deep_is_walked_to_its_end():
    answer = impact(store_of(1001, set(pairwise(range(1001))), set()), "c.s.t0")

    assert [each.depth for each in answer.affected] == list(range(1, 1001))
