"""One problem is one finding, and every id that names it keeps working."""

import json
import shutil
from collections import defaultdict
from itertools import combinations

import pytest

from lakegraph.rules.judged import judged
from lakegraph.rules.policy_file import read_policy
from lakegraph.rules.validation import validate_snapshot
from lakegraph.sparql.catalogue import rows
from tests.rules.estate import BASE, all_read, relation
from tests.support.graphs import snapshot_of
from tests.support.paths import FIRST_FORMAT
from tests.support.serving import command_line

# All that it lacks is a comment.
FACTS = ("lg:isOwnedBy <urn:ann>", "lg:hasTag <urn:tag>", "lg:feedsInto <urn:gone>", "lg:isConnected true")
TABLE = relation("t", *FACTS, "lg:isScorecardTable true", 'lg:useStatus "in-use"')
WAIVER = '[[waivers]]\nrule = "{}"\nasset = "c.s.t"\nreason = "Soon."\nexpires = 2999-01-01'


@pytest.fixture
def under(tmp_path):
    """The graph's findings, and the points that the comment costs in health and in governance."""
    snapshot = snapshot_of(BASE + all_read() + TABLE, tmp_path / "snapshot")

    def under(policy, **values):
        (tmp_path / "policy.toml").write_text("format = 1\n" + policy)
        store = judged(snapshot, read_policy(tmp_path / "policy.toml")).open()
        [scores] = rows(store, "table-scores")
        found = [(row["rule"], row["waived"]) for row in rows(store, "findings", **values)]
        return found, scores["failed"]

    return under


@pytest.mark.parametrize("rule", [None, "no_comment", "no_description", "undocumented_tables"])
def test_a_missing_comment_is_one_finding_that_counts_in_both_scores(under, rule):
    assert under("", rule=rule) == ([("no_comment", False)], "no_comment, no_description")


@pytest.mark.parametrize("rule", ["no_comment", "no_description", "undocumented_tables"])
def test_a_waiver_or_a_switch_takes_any_of_the_ids(under, rule, caplog):
    assert under(WAIVER.format(rule)) == ([("no_comment", True)], None)
    assert under(f"[rules]\n{rule} = false") == ([], None)
    assert ("is another name of no_comment" in caplog.text) == (rule != "no_comment")


@pytest.mark.parametrize(
    ("switches", "reported_as", "counted"),
    [
        ("offender = false", "no_comment", "no_comment, no_description"),
        ("governance = false", "no_comment", "no_comment"),
        ("health = false", "no_description", "no_description"),
        ("no_description = false\nno_comment = true", "no_comment", "no_comment"),
    ],
)
def test_a_problem_is_reported_while_any_rule_for_it_is_on(under, switches, reported_as, counted):
    assert under(f"[rules]\n{switches}") == ([(reported_as, False)], counted)


@pytest.mark.parametrize("rule", ["no_comment", "no_description"])
def test_a_baseline_from_before_the_aliases_excuses_the_merged_finding(tmp_path, monkeypatch, capsys, rule):
    """The second scan of format 1 added `refunds`. No table has a comment in either."""
    data_dir = shutil.copytree(FIRST_FORMAT, tmp_path / "data")
    gate = ("validate", "--rule", rule, "--fail-on", "warning", "--format", "json")

    status, out, _ = command_line(None, monkeypatch, capsys)(*gate, "--baseline", "1", "--data-dir", data_dir)

    assert (status, json.loads(out)["gate"]["failing"]) == (1, 1)
    assert [(f["rule"], f["name"], f["baseline"]) for f in json.loads(out)["findings"]] == [
        *(("no_comment", name, "known") for name in ("customers", "old_orders", "orders", "recent")),
        ("no_comment", "refunds", "new"),
    ]


def test_no_two_rules_report_nearly_the_same_assets_of_the_demo(demo_snapshot):
    failing = defaultdict(set)
    for finding in validate_snapshot(demo_snapshot, [], pytest.fail).findings:
        failing[finding.rule].add(finding.focus)

    many = {rule: assets for rule, assets in failing.items() if len(assets) > 10}
    assert len(many) > 5
    assert [
        (a, b) for a, b in combinations(many, 2) if len(many[a] & many[b]) > 0.9 * len(many[a] | many[b])
    ] == []
