"""The shipped rules on graphs that a scan built."""

import pytest

from lakegraph.building.current import current_snapshot
from lakegraph.rules.validation import validate_snapshot
from lakegraph.settings import Settings
from tests.rules.estate import counts, failed, reasons
from tests.support.scanning import Graph


@pytest.fixture(scope="module")
def demo_report(demo_snapshot):
    return validate_snapshot(demo_snapshot, [], pytest.fail)


def judged(workspace, **options):
    workspace.scan(**options)
    return validate_snapshot(current_snapshot(Settings(data_dir=workspace.data_dir)), [], pytest.fail)


def test_the_demo_graph_is_well_formed(demo_report):
    integrity = {each.rule for each in demo_report.rules if each.group == "integrity"}

    assert [finding.message for finding in demo_report.findings if finding.rule in integrity] == []
    assert integrity <= {each.rule for each in demo_report.rules if each.checked}
    assert [r.rule for r in demo_report.rules if r.enabled and not r.checked] == []


def test_findings_on_the_demo_equal_those_of_plain_sparql(demo_report, demo_snapshot):
    graph = Graph(demo_snapshot.open())
    lineage = "lg:feedsInto|lg:derivedFrom|^(lg:feedsInto|lg:derivedFrom|lg:readsFrom|lg:writesTo|lg:queries)"
    paths = {"no_comment": "lg:comment", "no_tags": "lg:hasTag", "no_lineage": lineage + "|^lg:indexesFrom"}
    for rule, path in paths.items():
        lacking = graph.select(
            f"SELECT ?fqn {{ ?t a lg:Relation ; lg:fqn ?fqn FILTER NOT EXISTS {{ ?t lg:stub|{path} ?any }} }}"
        )
        assert failed(demo_report, rule) == lacking != set()
    assert failed(demo_report, "dashboard_source_gone") == {"Store targets"}


def test_denied_tags_make_no_table_untagged(estate, workspace):
    estate.table("shop.sales.orders")
    workspace.faults.deny("table_tags")

    report = judged(workspace)

    assert counts(report, "no_tags") == (0, 0, 1)
    assert [reason.partition(" (")[0] for reason in reasons(report, "no_tags")] == ["table_tags is denied"]
    assert failed(report, "no_comment") == {"shop.sales.orders"}


def test_one_table_with_unreadable_tags_does_not_stop_the_rule_for_others(estate, workspace):
    estate.table("shop.sales.orders")
    estate.table("shop.sales.secret")
    workspace.faults.deny("secret/tags")

    report = judged(workspace, warehouse=False)

    assert (failed(report, "no_tags"), counts(report, "no_tags")) == ({"shop.sales.orders"}, (1, 1, 1))
