"""Money is neither made nor lost, on random graphs with diamonds and cycles."""

from itertools import pairwise

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store

from lakegraph.answers.cost.cents import apportion
from lakegraph.answers.cost.flow import CostFlow
from lakegraph.building.reconciliation import CostMismatch, reconcile_cost
from lakegraph.model.knowledge import QUERIES_DIR
from tests.support.graphs import TURTLE_PREFIXES

assets = st.sampled_from("abcdefgh")
edges = st.lists(st.tuples(assets, assets), max_size=16)
amounts = st.floats(0, 1e6)


@given(edges, st.dictionaries(assets, amounts))
def test_the_ends_carry_all_cost_and_no_asset_more_than_is_upstream(edges, own):
    flow, graph = CostFlow(edges), nx.DiGraph(edges)
    graph.add_nodes_from(own)

    carried = flow.propagate(own)

    assert sum(carried[end] for end in flow.ends(carried)) == pytest.approx(sum(own.values()))
    assert set(flow.ends(graph)) == set().union(*nx.attracting_components(graph))
    for asset, amount in carried.items():
        assert amount <= sum(own.get(each, 0) for each in {asset, *nx.ancestors(graph, asset)}) + 1e-6


@given(edges, assets, st.sets(assets, max_size=2))
def test_a_feeder_goes_if_all_that_it_reaches_leads_only_to_the_asset(edges, asset, kept):
    graph = nx.DiGraph(edges)
    graph.add_node(asset)
    graph.remove_edges_from(list(graph.out_edges(asset)))
    may_go = (nx.ancestors(graph, asset) - kept) | {asset}

    expected = {feeder for feeder in may_go if nx.descendants(graph, feeder) <= may_go}

    assert CostFlow(edges).retired_with(asset, set("abcdefgh") - kept) == expected


def test_a_diamond_and_a_cycle_count_their_source_once():
    flow = CostFlow(["ab", "ac", "bd", "cd", "de", "ed", "ef"])

    assert flow.propagate({"a": 8, "b": 1, "e": 3}) == {"a": 8, "b": 5, "c": 4, "d": 6, "e": 6, "f": 12}


def test_a_chain_may_be_longer_than_the_recursion_limit():
    chain = [str(number) for number in range(2000)]
    flow = CostFlow(pairwise(chain))

    assert flow.propagate(dict.fromkeys(chain, 1))[chain[-1]] == 2000
    assert flow.retired_with(chain[-1], set(chain)) == set(chain)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1))
def test_rounded_parts_add_up_and_stay_within_a_cent(parts):
    rounded = apportion(sum(parts), parts)

    assert sum(round(part * 100) for part in rounded) == round(sum(parts) * 100)
    assert rounded == pytest.approx(parts, abs=0.0100001)


def derived(jobs, listed_total):
    """The graph for jobs that are each given as a list cost and the tables written."""
    lines = [f"<urn:bill> lg:listTotal {listed_total:.17e} ; lg:discount 0.25e0 ."]
    for number, (cost, tables) in enumerate(jobs):
        lines.append(f"<urn:job:{number}> lg:kind 'Job' ; lg:hasCharge [ lg:listCost {cost:.17e} ] .")
        lines += [
            f"<urn:job:{number}> lg:wroteInWindow <urn:{t}> . <urn:{t}> lg:kind 'Table' ." for t in tables
        ]
    store = Store()
    store.load(TURTLE_PREFIXES + "\n".join(lines), RdfFormat.TURTLE)
    for path in sorted((QUERIES_DIR / "derive").glob("5*.rq")):
        store.load(store.query(path.read_text()).serialize(format=RdfFormat.N_TRIPLES), RdfFormat.N_TRIPLES)
    return store


@settings(max_examples=30)
@given(st.lists(st.tuples(amounts, st.sets(assets)), max_size=5))
def test_the_derived_split_is_even_and_a_missing_cent_is_noticed(jobs):
    total = sum(cost for cost, _ in jobs)
    store = derived(jobs, total)

    reconcile_cost(store)

    rows = store.query("SELECT ?table ?cost { ?table <urn:lakegraph:vocab#allocatedCost> ?cost }")
    assert {table.value[-1]: float(cost.value) for table, cost in rows} == {
        table: pytest.approx(sum(0.75 * cost / len(others) for cost, others in jobs if table in others))
        for _, tables in jobs
        for table in tables
    }
    with pytest.raises(CostMismatch, match="the workspace"):
        reconcile_cost(derived(jobs, total + 0.01))
