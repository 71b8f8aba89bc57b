"""Findings and scores in a snapshot, under the policy of its scan and under a later one."""

from dataclasses import replace
from datetime import date

import pytest

from lakegraph.building.current import current_snapshot
from lakegraph.model.errors import BadInput
from lakegraph.rules.judged import judged
from lakegraph.rules.policy import Policy
from lakegraph.rules.policy_file import read_policy
from lakegraph.settings import Settings
from lakegraph.sparql.catalogue import rows
from tests.rules.estate import BASE, PREFIXES, all_read, relation
from tests.support.graphs import snapshot_of
from tests.support.scanning import Graph

ESTATE = BASE + all_read(but="table_tags") + relation("t") + relation("u", 'lg:comment "One order."')
WAIVER = """
[[waivers]]
rule = "no_comment"
asset = "*.t"
reason = "To be dropped."
expires = 2999-01-31
"""


@pytest.fixture
def policy(tmp_path):
    def policy(text):
        (tmp_path / "policy.toml").write_text("format = 1\n" + text)
        return read_policy(tmp_path / "policy.toml")

    return policy


def without_blank_nodes(snapshot):
    return {line for line in map(str, snapshot.open()) if "_:" not in line}


def test_the_graph_tells_what_was_found_waived_and_left_unjudged(tmp_path, policy):
    snapshot = judged(snapshot_of(ESTATE, tmp_path / "s"), policy("[rules]\nno_owner = false" + WAIVER))

    store = snapshot.open()
    [finding] = rows(store, "findings", rule="no_comment")
    assert {key: finding[key] for key in ("severity", "fqn", "type", "waived", "waiver_reason")} == {
        "severity": "warning",
        "fqn": "c.s.t",
        "type": "Table",
        "waived": True,
        "waiver_reason": "To be dropped.",
    }
    assert (finding["waiver_expires"], "`c`.`s`.`t`" in finding["remedy"]) == ("2999-01-31", True)
    told = ("enabled", "checked", "failed", "not_evaluated", "reason")
    rules = {row["rule"]: tuple(row[key] for key in told) for row in rows(store, "rules")}
    assert [rules.get(name) for name in ("no_comment", "no_owner", "no_tags", "edge_ends")] == [
        (True, 2, 1, 0, None),
        (False, 0, 0, 0, None),
        (True, 0, 0, 2, "table_tags was not read"),
        None,
    ]
    unjudged = 'SELECT ?fqn { [] lg:fqn ?fqn ; lg:isNotJudgedBy/lg:ruleId "no_tags" }'
    assert Graph(store).select(unjudged) == {"c.s.t", "c.s.u"}


def test_a_clone_is_made_once_for_each_policy_and_again_when_a_waiver_expires(tmp_path, policy):
    snapshot, waiving = snapshot_of(ESTATE, tmp_path / "s"), policy(WAIVER)
    before = set(snapshot.open())

    clone = judged(snapshot, waiving)
    later = judged(clone, replace(waiving, today=date(2999, 2, 1)))

    assert clone == judged(snapshot, policy("# The same, in other words.\n" + WAIVER)) != later
    assert [[f["waived"] for f in rows(s.open(), "findings", rule="no_comment")] for s in (clone, later)] == [
        [True],
        [False],
    ]
    assert set(snapshot.open()) == before


def test_a_scan_pins_its_policy_and_judging_it_again_leaves_nothing_of_that(estate, workspace, policy):
    estate.table("shop.sales.t")
    settings, pinned = Settings(data_dir=workspace.data_dir), policy("[rules]\nno_tags = false" + WAIVER)
    graph = workspace.scan(config=pinned.path, shallow=True)
    snapshot = current_snapshot(settings)

    again = judged(snapshot, Policy())

    assert (graph.manifest.policy.text, judged(snapshot, pinned)) == (pinned.text, snapshot)
    assert [finding["waived"] for finding in graph.query("findings", rule="no_comment")] == [True]
    triples, scores = without_blank_nodes(again), Graph(again.open()).values("lg:healthScore")
    # A graph that is lost is rebuilt by the shipped rules.
    (snapshot.graph_dir / "CURRENT").unlink()
    assert triples == without_blank_nodes(current_snapshot(settings))
    assert scores["shop.sales.t"] < graph.values("lg:healthScore")["shop.sales.t"]


@pytest.mark.parametrize("text", ["[rules]\nno_tag = false", 'shapes = ["own.ttl"]'])
def test_a_broken_policy_is_refused_before_the_workspace_is_asked(workspace, policy, tmp_path, text):
    (tmp_path / "own.ttl").write_text(PREFIXES + '<urn:q> sh:targetNode 1 ; sh:sparql [ sh:select "{" ] .')

    with pytest.raises(BadInput, match=r"Did you mean no_tags|rule q cannot be run"):
        workspace.scan(config=policy(text).path)

    assert not workspace.data_dir.exists()


def test_a_shape_that_fails_only_on_data_does_not_cost_the_graph(tmp_path, policy):
    own = "<urn:my:odd> sh:targetClass lg:Table ; sh:path lg:to ; sh:lessThan lg:name ."
    (tmp_path / "own.ttl").write_text(PREFIXES + own)
    snapshot = snapshot_of(ESTATE + "<urn:t> lg:to [] .", tmp_path / "s")

    rules = {row["rule"]: row for row in rows(judged(snapshot, policy('shapes = "own.ttl"')).open(), "rules")}

    assert (rules["odd"]["not_evaluated"], rules["no_comment"]["failed"]) == (2, 1)
    assert "cannot be run" in rules["odd"]["reason"]
