"""`lakegraph publish --tables`, through the real connector."""

import json
from datetime import date

import pytest

from lakegraph.building.current import current_snapshot
from lakegraph.cli.policy import under_policy
from lakegraph.model.errors import Conflict, WorkspaceUnreadable
from lakegraph.remote import delta_tables as tables
from lakegraph.settings import Settings
from lakegraph.sources.databricks.client.connection import connect
from lakegraph.sparql.catalogue import rows

COMMENT = "It's ${x} `a` \\ \"q\" :rows %(x)s 😀\n'); --"
NAMES = {f"ops.graph.lakegraph_{name}" for name in ("assets", "edges", "findings", "costs", "coverage")}


@pytest.fixture
def shop(estate, workspace):
    estate.table("ops.graph.other")
    estate.table("shop.sales.orders", comment=COMMENT)
    estate.view("shop.sales.recent", ["shop.sales.orders"])
    workspace.faults.deny("system.billing")
    workspace.faults.deny("system.access")
    return workspace.scan("shop", shallow=True).store


@pytest.fixture
def warehouse(workspace):
    simulator = workspace.simulator
    credentials = {"host": simulator.host, "token": simulator.token, "warehouse_id": simulator.warehouse_id}
    client = connect(credentials, Settings(retry_timeout=2))
    yield client.warehouse
    client.warehouse.close()


def write(warehouse, store, workspace="1"):
    return tables.write_tables(warehouse, store, ("ops", "graph"), workspace, lambda _: None)


def read(warehouse, name, rest=""):
    return list(warehouse.rows(f"SELECT * FROM ops.graph.lakegraph_{name} {rest}"))


def ours(estate):
    return {name for name in estate.tables if "lakegraph_" in name}


def test_text_stays_text_unknown_stays_null_and_a_second_publish_replaces(
    run, estate, workspace, shop, warehouse
):
    for _ in range(2):
        result = run("publish", "--tables", "Ops.`graph`", "--format", "json", env=workspace.environment())
        assert result.returncode == 0, result.stderr

    assert {row["name"] for row in json.loads(result.stdout)} == ours(estate) == NAMES
    [orders] = read(warehouse, "assets", "WHERE fqn = 'shop.sales.orders'")
    assert (orders["scan"], orders["comment"]) == (rows(shop, "scan")[0]["scan"], COMMENT)
    assert (orders["use_status"], orders["reads_30d"], orders["size_bytes"]) == ("unknown", None, None)
    assert {(e["source_fqn"], e["edge"], e["target_fqn"]) for e in read(warehouse, "edges")} >= {
        ("shop.sales", "contains", "shop.sales.orders"),
        ("shop.sales.recent", "derivedFrom", "shop.sales.orders"),
        ("shop.sales.recent", "dependsOn", "shop.sales.orders"),
    }
    costs = read(warehouse, "costs")
    assert costs and all(row["amount"] is None and row["note"] for row in costs)
    assert read(warehouse, "coverage", "WHERE source = 'billing_usage'")[0]["state"] == "denied"


def test_the_demos_tables_hold_what_lakegraph_answers(run, estate, curated, warehouse):
    estate.table("ops.graph.other")
    store = under_policy(current_snapshot(curated), curated).open()
    cost = json.loads(run("cost", "--format", "json", "--data-dir", curated.data_dir).stdout)

    write(warehouse, store)

    assert sum(row["amount"] or 0 for row in read(warehouse, "costs")) == pytest.approx(
        cost["billed"], abs=0.01
    )
    idle = read(warehouse, "costs", "WHERE counts_as = 'idle'")
    assert sum(row["amount"] for row in idle) == pytest.approx(cost["idle"], abs=0.01)
    assets = read(warehouse, "assets", "WHERE stub IS NULL")
    assert sorted(row["iri"] for row in assets) == sorted(row["iri"] for row in rows(store, "assets"))
    assert len(read(warehouse, "findings")) == len(rows(store, "findings"))
    [waived] = read(warehouse, "findings", "WHERE waived")
    assert isinstance(waived["waiver_expires"], date)


def test_a_write_that_breaks_off_replaces_nothing(estate, workspace, shop, warehouse, monkeypatch):
    monkeypatch.setattr(tables, "BYTES_IN_A_STATEMENT", 1_500)
    write(warehouse, shop)
    before = read(warehouse, "assets")
    estate.table("shop.sales.new")
    later = workspace.scan("shop", shallow=True).store
    workspace.faults.deny("INSERT INTO `ops`.`graph`.`lakegraph_coverage_loading`", after=1)

    with pytest.raises(WorkspaceUnreadable, match="No table was replaced"):
        write(warehouse, later)

    assert read(warehouse, "assets") == before and ours(estate) == NAMES


def test_a_batch_that_arrives_twice_is_noticed(estate, shop, warehouse, monkeypatch):
    run = warehouse.run
    monkeypatch.setattr(
        warehouse, "run", lambda sql, values=None: [run(sql, values) for _ in range(2 if values else 1)]
    )

    with pytest.raises(WorkspaceUnreadable, match="rows were sent"):
        write(warehouse, shop)
    assert ours(estate) == set()


@pytest.mark.parametrize("name", ["lakegraph_costs", "lakegraph_edges_loading"])
def test_a_table_of_someone_elses_is_left_alone(estate, shop, warehouse, name):
    theirs = estate.table(f"ops.graph.{name}")

    with pytest.raises(Conflict, match="lakegraph did not create it"):
        write(warehouse, shop)
    assert ours(estate) == {f"ops.graph.{name}"} and estate.tables[f"ops.graph.{name}"] is theirs


def test_another_workspaces_tables_are_left_alone(shop, warehouse):
    write(warehouse, shop)

    with pytest.raises(Conflict, match="another workspace"):
        write(warehouse, shop, workspace="2")


def test_the_documented_grants_are_needed_and_enough(estate, shop, warehouse):
    estate.admin = False
    for name in ("ops", "ops.graph"):
        (estate.catalogs | estate.schemas)[name]["owner"] = "someone@example.com"
    estate.grants["ops"] = [(estate.me, "USE_CATALOG")]
    estate.grants["ops.graph"] = [(estate.me, "USE_SCHEMA")]
    with pytest.raises(WorkspaceUnreadable, match="CREATE TABLE"):
        write(warehouse, shop)

    estate.grants["ops.graph"].append((estate.me, "CREATE_TABLE"))
    assert write(warehouse, shop) == write(warehouse, shop)


def test_a_schema_that_is_not_unicode_is_refused(run):
    result = run("publish", "--tables", "ops.gr\udce4ph")

    assert result.returncode == 2 and "not valid UTF-8" in result.stderr


@pytest.mark.parametrize(
    "arguments", [(), ("--tables", "ops"), ("--tables", "a.${b}"), ("--graph-store", "x")]
)
def test_a_missing_or_bad_target_is_refused(run, arguments):
    result = run("publish", *arguments)

    assert result.returncode == 2 and ("must look like" in result.stderr or "Say where" in result.stderr)
