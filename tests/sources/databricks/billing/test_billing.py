"""What is left of the hand-worked bill when a source is denied, old or scoped, or a setting is changed."""

import pytest

from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.cost.of_asset import cost_of
from lakegraph.building.current import current_snapshot
from lakegraph.building.reconciliation import CostMismatch
from lakegraph.model.errors import BadInput
from lakegraph.scan.run import Progress, probe
from lakegraph.settings import Settings, load_settings
from lakegraph.sources.databricks.billing import warehouse_work
from lakegraph.store.scope import Scope
from tests.support.billed_estate import DEAD_END, DROPPED, FILES, GOLD, billed_estate

QUERIES = [f"cost-by-{by}" for by in ("asset", "schema", "catalog", "owner", "tag", "product", "resource")]


@pytest.fixture
def estate():
    return billed_estate()


def split(graph):
    answer = cost(graph.store)
    return answer.billed, answer.allocated, answer.idle, answer.unallocated


def gaps(graph):
    return {gap.source: gap for gap in cost(graph.store).gaps}


def verdicts(graph):
    return {row["name"]: row["verdict"] for row in graph.query("unused-compute")}


@pytest.mark.scenario
def test_an_earlier_bill_never_passes_for_one_that_was_denied(workspace):
    assert split(workspace.scan(shallow=True)) == (72, 45.5, 8, 18.5)
    workspace.faults.deny("system.billing.usage")

    graph = workspace.scan(shallow=True)

    grant = "GRANT SELECT ON TABLE system.billing.usage"
    answer, table = cost(graph.store), cost_of(graph.store, DEAD_END)
    assert split(graph) == (None,) * 4
    assert (answer.dbus, answer.assets, answer.resources) == (None, [], [])
    assert (table.allocated, table.propagated, table.savings.amount) == (None,) * 3
    assert grant in gaps(graph)["billing_usage"].grant
    assert graph.select("SELECT ?p { VALUES ?p { lg:billedCost lg:billedDbus lg:amount } ?s ?p ?o }") == set()
    for name in (*QUERIES, "cost-remainder", "unpriced-usage", "cost-sources"):
        [row] = graph.query(name, **({"asset": GOLD} if name == "cost-sources" else {}))
        assert grant in row.pop("note") and set(row.values()) == {None}, name
    assert verdicts(graph) == {None: "unknown"}


def test_without_prices_there_are_dbus_and_no_amounts(workspace):
    workspace.faults.deny("system.billing.list_prices")

    graph = workspace.scan(shallow=True)

    gap = gaps(graph)["billing_usage"]
    assert (split(graph), cost(graph.store).dbus) == ((None,) * 4, 106.5)
    assert gap.state == "partial" and "list_prices" in gap.grant and "billing.usage" not in gap.grant
    assert set(verdicts(graph).values()) == {"unknown"}


def test_without_query_history_nothing_is_idle(workspace):
    workspace.faults.deny("system.query.history")

    graph = workspace.scan(shallow=True)

    assert split(graph) == (72, 21.5, 0, 50.5)
    assert "GRANT SELECT ON TABLE system.query.history" in gaps(graph)["query_history"].grant
    assert (cost_of(graph.store, GOLD).querying, cost_of(graph.store, FILES).allocated) == (None, None)
    assert graph.values("lg:queryingCost") == {}
    assert set(verdicts(graph).values()) == {"unknown"}


def test_without_lineage_only_direct_cost_is_allocated(workspace):
    workspace.faults.deny("system.access.table_lineage")

    graph = workspace.scan(shallow=True)

    assert split(graph) == (72, 1.5, 8, 62.5)
    for source in ("query_history", "billed_writes"):
        assert "GRANT SELECT ON TABLE system.access.table_lineage" in gaps(graph)[source].grant
    assert cost_of(graph.store, DEAD_END).savings.amount is None


def test_without_the_runs_of_jobs_no_estimate_passes_for_none(workspace):
    workspace.faults.deny("job_run_timeline")

    graph = workspace.scan(shallow=True)

    assert split(graph) == (72, 45.5, 8, 18.5)
    assert "job_run_timeline" in gaps(graph)["cluster_runs"].grant
    assert "cluster_runs" in {gap.source for gap in cost_of(graph.store, "job:7").gaps}


def test_old_system_tables_leave_statements_unallocated(workspace):
    workspace.faults.old_system_tables()

    graph = workspace.scan(shallow=True)

    assert split(graph) == (72, 21.5, 8, 42.5)
    assert "no query_tags" in gaps(graph)["query_history"].reason


def test_a_narrow_scan_splits_the_whole_discounted_bill(workspace):
    graph = workspace.scan("c.g", shallow=True, lineage_depth=0, discount=0.1)

    answer = cost(graph.store)
    assert split(graph) == (64.8, 40.95, 7.2, 16.65)
    assert answer.price_basis == "list price less 10%"
    assets = {asset.fqn: (asset.producing, asset.stub) for asset in answer.assets}
    assert (assets[GOLD], assets[DROPPED]) == ((3, None), (3, "not-read"))


@pytest.mark.scenario
def test_amounts_are_in_the_chosen_currency_alone(workspace):
    in_euros = cost(workspace.scan(shallow=True, currency="eur").store)
    in_yen = workspace.scan(shallow=True, currency="JPY")

    # Only the SKU OTHER has a price in euros: 71 DBUs at 5.
    assert (in_euros.currency, in_euros.billed) == ("EUR", 355)
    assert {row["sku"] for row in in_euros.unpriced} == {"SQL", "EGRESS", "PREVIEW"}
    assert split(in_yen) == (None,) * 4
    assert "set LAKEGRAPH_CURRENCY to EUR or USD" in gaps(in_yen)["billing_usage"].reason


@pytest.mark.scenario
def test_a_split_that_makes_money_is_not_published(workspace, monkeypatch):
    published = workspace.scan(shallow=True).manifest.scan_id
    undivided = warehouse_work._SPLIT.replace("c.cost / coalesce(t.sharers, 1)", "c.cost")
    monkeypatch.setattr(warehouse_work, "_SPLIT", undivided)

    with pytest.raises(CostMismatch, match="does not add up"):
        workspace.scan(shallow=True)

    assert cost(current_snapshot(Settings(data_dir=workspace.data_dir)).open()).basis.scan == published


def test_a_probe_runs_the_split_without_reading_the_bill(workspace):
    simulator = workspace.simulator
    credentials = {"host": simulator.host, "token": simulator.token, "warehouse_id": simulator.warehouse_id}

    _, coverage = probe(credentials, Settings(data_dir=workspace.data_dir), Scope.parse((), ()), Progress())

    states = {row.source: row.state for row in coverage}
    assert {states[source] for source in ("billing_usage", "billed_writes", "query_history")} == {"complete"}
    [statement] = [statement for statement in simulator.statements if "idle-hours" in statement]
    assert statement.endswith("LIMIT 0")


def test_a_discount_in_percent_is_refused(monkeypatch):
    monkeypatch.setenv("LAKEGRAPH_DISCOUNT", "15")

    with pytest.raises(BadInput, match=r"LAKEGRAPH_DISCOUNT is '15'.*less than 1"):
        load_settings()
