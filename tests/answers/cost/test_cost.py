"""The answers for the estate that is worked by hand, and for the demo."""

import csv
import json
from dataclasses import astuple

import httpx
import pytest

from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.cost.flow import CostFlow
from lakegraph.answers.cost.groups import By
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.answers.cost.of_asset import cost_of
from lakegraph.answers.cost.savings import Retirements
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.simulator import Simulator
from tests.support.billed_estate import (
    BRONZE,
    DEAD_END,
    DEAD_SOURCE,
    DROPPED,
    FILES,
    GOLD,
    REPORT,
    SILVER,
    billed_estate,
)
from tests.support.scanning import Workspace
from tests.support.serving import serving

OWNER = "owner@example.com"

# A query, its parameters, some of its columns and its rows.
ANSWERS = [
    ("cost-by-asset", {}, "fqn type allocated producing querying", [
        (GOLD, "Table", 15.3333, 3.3333, 12), (SILVER, "Table", 7.3333, 5.3333, 2), (FILES, "Table", 6, 0, 6),
        (DEAD_END, "Table", 6, 6, 0), (BRONZE, "Table", 4, 4, 0), (DROPPED, "Table", 3.3333, 3.3333, 0),
        (REPORT, "View", 2, 0, 2), (DEAD_SOURCE, "Table", 1.5, 1.5, 0),
    ]),
    ("cost-by-schema", {}, "schema allocated producing querying assets currency", [
        ("c.g", 17.3333, 3.3333, 14, 2, "USD"), ("c.s", 17.3333, 9.3333, 8, 3, "USD"),
        ("old.s", 10.8333, 10.8333, 0, 3, "USD"),
    ]),
    ("cost-by-catalog", {}, "catalog allocated assets", [("c", 34.6667, 5), ("old", 10.8333, 3)]),
    ("cost-by-owner", {}, "owner allocated", [
        (OWNER, 26.8333), ("ada@example.com", 15.3333), (None, 3.3333),
    ]),
    ("cost-by-tag", {}, "key value allocated assets", [
        (None, None, 22.8333, 6), ("pii", None, 22.6667, 2), ("tier", "silver", 7.3333, 1),
    ]),
    ("cost-remainder", {}, "name amount", [("(idle)", 8), ("(unplaced)", 18.5)]),
    ("cost-by-product", {}, "product billed dbus has_unpriced", [
        ("SQL", 36, 20.5, False), ("JOBS", 15, 30, False), ("DLT", 7.5, 15, False),
        ("ALL_PURPOSE", 7, 14, False), ("APPS", 2, 4, False), ("DATABASE", 2, 4, False),
        ("INTERACTIVE", 1, 2, False), ("VECTOR_SEARCH", 1, 2, False), ("NETWORKING", 0.5, 0, False),
        ("MODEL_SERVING", None, 15, True),
    ]),
    ("cost-by-resource", {}, "name type billed allocated idle unallocated dbus stub", [
        ("BI", "Warehouse", 33, 24, 5, 4, 19, None),
        ("Build", "Job", 10, 10, 0, 0, 20, None),
        ("Forgotten", "Cluster", 7, 0, 0, 7, 14, None),
        ("Legacy", "Pipeline", 6, 6, 0, 0, 12, None),
        ("Ingest", "Job", 4, 4, 0, 0, 8, "not-visible"),
        ("Old BI", "Warehouse", 3, 0, 3, 0, 1.5, "not-visible"),
        ("cockpit", "App", 2, 0, 0, 2, 4, None),
        ("orders", "Database", 2, 0, 0, 2, 4, None),
        ("dead_source", "Table", 1.5, 1.5, 0, 0, 3, None),
        ("One-off", "Job", 1, 0, 0, 1, 2, "not-read"),
        ("notebook 5", "Notebook", 1, 0, 0, 1, 2, None),
        ("search", "VectorSearchEndpoint", 1, 0, 0, 1, 2, None),
        ("NETWORKING", "Product", 0.5, 0, 0, 0.5, None, None),
        ("chat", "ServingEndpoint", None, None, None, None, 15, None),
    ]),
    ("cost-sources", {"asset": SILVER}, "name counts_as rule amount fraction", [
        ("Build", "producing", "job-wrote", 3.3333, 0.3333), ("BI", "querying", "statement-read", 2, 0.0606),
        ("BI", "producing", "statement-wrote", 2, 0.0606),
    ]),
    ("cost-sources", {"asset": "dashboard:d"}, "amount note", [
        (None, "no cost was allocated to it in the window"),
    ]),
    ("unpriced-usage", {}, "sku quantity unit name", [("PREVIEW", 15, "DBU", "chat")]),
    ("unused-compute", {}, "name verdict billed idle", [
        ("BI", "partly-idle", 33, 5), ("Old BI", "unused", 3, 3), ("Forgotten", "unknown", 7, None),
    ]),
]  # fmt: skip


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    with Simulator(billed_estate()) as simulator:
        return Workspace(simulator, tmp_path_factory.mktemp("billed")).scan(shallow=True)


def cents(amounts):
    return sum(round(amount * 100) for amount in amounts)


def test_the_named_queries_give_the_rows_worked_by_hand(graph):
    for name, values, columns, expected in ANSWERS:
        found = [tuple(row[column] for column in columns.split()) for row in graph.query(name, **values)]
        assert found == expected, name


def test_the_bill_is_split_once_and_its_cents_add_up(graph):
    answer = cost(graph.store)

    assert (answer.billed, answer.allocated, answer.idle, answer.unallocated) == (72, 45.5, 8, 18.5)
    assert (answer.currency, answer.dbus, answer.price_basis, answer.gaps) == ("USD", 106.5, "list price", [])
    # Three assets have a third of 10.00 each, so rounding each alone would lose a cent.
    assert cents(asset.allocated for asset in answer.assets) == 4550
    for asset in answer.assets:
        parts = cents([asset.producing, asset.querying]), cents(source.amount for source in asset.sources)
        assert parts == (cents([asset.allocated]),) * 2
    for by in (By.SCHEMA, By.CATALOG, By.OWNER):
        assert cents(group["allocated"] for group in cost(graph.store, by).groups) == 4550
    assert "overlap" in cost(graph.store, By.TAG).notes[-1]


def test_compute_counts_for_its_owner_where_no_table_s_owner_is_known(graph):
    amounts = {group.name: group.amount for group in cost(graph.store, By.OWNER).groups}

    # 26.83 of tables, 3.33 of job 7 on a dropped one, 4.00 of BI, and 11.00 of the cluster, app and database.
    assert amounts.pop(OWNER) == pytest.approx(45.17, abs=0.011)
    assert amounts.pop("ada@example.com") == pytest.approx(15.33, abs=0.011)
    assert amounts == {"(idle)": 8, "(unplaced)": 3.5, "(no owner)": 0}


def test_producing_cost_flows_to_the_end_products(graph):
    ends = {end.name: end.propagated for end in cost(graph.store).end_products}

    # Silver carries 4.00 + 5.33, and passes half to each of two tables that cost 3.33 themselves.
    assert ends == {"Sales": 8, "dropped": 8, "dead_end": 7.5}
    assert [cost_of(graph.store, name).propagated for name in (SILVER, "dashboard:Sales")] == [9.33, 8]


def test_savings_count_only_what_would_stop(graph):
    iris = graph.select("SELECT ?fqn ?iri { ?iri a lg:Relation ; lg:fqn ?fqn }")
    retirements = Retirements(graph.store, CostLedger(graph.store))
    savings = {iri: retirements.savings(iri, CostFlow.of(graph.store)) for _, iri in iris}
    found = {fqn: (savings[iri].amount, savings[iri].at_most, len(savings[iri].feeders)) for fqn, iri in iris}

    assert found[DEAD_END] == (7.5, 7.5, 1)
    # Its job has other outputs, and the table that feeds it has other consumers.
    assert found[DROPPED] == (0, 3.33, 0)
    # The job that loaded bronze is deleted already; the warehouse and the job that builds silver go on.
    assert found[SILVER] == (0, 7.33, 1)
    # Gold feeds only the view, but has readers of its own.
    assert found[REPORT] == (0, 2, 0)
    retirement = cost_of(graph.store, SILVER).savings
    lists = (retirement.feeders, retirement.stops, retirement.keeps_running)
    assert [{each.name for each in labels} for labels in lists] == [{"bronze"}, set(), {"BI", "Build"}]


def test_a_schema_answers_for_its_tables_and_a_resource_for_its_bill(graph):
    schema, warehouse = cost_of(graph.store, "C.S"), cost_of(graph.store, "warehouse:w1")

    assert (schema.allocated, schema.producing, schema.querying, schema.savings) == (17.33, 9.33, 8, None)
    assert {astuple(part) for part in warehouse.bill_parts if not part.asset} == {
        (None, "idle", "idle-hours", 5),
        (None, "unallocated", "lakegraph-statements", 2),
        (None, "unallocated", "statement-without-table", 2),
    }
    assert cents(part.amount for part in warehouse.bill_parts) == cents([warehouse.bill["billed"]]) == 3300


def test_what_has_no_cost_to_show_is_an_error(graph):
    with pytest.raises(UnknownName, match=f"Did you mean {GOLD}"):
        cost_of(graph.store, "c.g.gould")
    with pytest.raises(BadInput, match="another workspace"):
        cost_of(graph.store, "urn:lakegraph:job:9/7")
    [column] = graph.select(f"SELECT ?c {{ [] lg:fqn '{GOLD}' ; lg:hasColumn ?c }} LIMIT 1")
    with pytest.raises(BadInput, match="ask about its table"):
        cost_of(graph.store, column)


def test_the_demo_shows_its_planted_problems(demo_snapshot):
    store = demo_snapshot.open()
    answer, unread = cost(store), cost_of(store, "gold.sales.order_snapshots")
    resources = {row["id"]: row for row in answer.resources}

    assert cents([answer.allocated, answer.idle, answer.unallocated]) == cents([answer.billed])
    assert [row["sku"] for row in answer.unpriced] == ["PREMIUM_AI_GATEWAY_PREVIEW"]
    # 240 DBUs a night, without the 500 of another workspace's job 201.
    assert resources["201"]["dbus"] in (29 * 240, 30 * 240)
    assert unread.savings.amount == unread.producing == pytest.approx(resources["201"]["billed"], abs=0.011)
    assert resources["0601-080000-idle0001"]["allocated"] == 0 < answer.idle
    chain = cost_of(store, "gold.legacy.till_sales_report").savings
    assert {job.ref for job in chain.stops} == {"job:202", "job:203"}


def test_the_command_and_the_route_agree(run, demo_dir, demo_snapshot):
    def command(*arguments):
        return run("cost", *arguments, "--data-dir", demo_dir)

    answer = json.loads(command("--format", "json").stdout)
    with (
        serving(lambda: demo_snapshot) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as http,
    ):
        assert http.get("/api/v1/cost").json() == answer
        job = http.get("/api/v1/cost", params={"asset": "job:201"}).json()
        assert http.get("/api/v1/cost", params={"asset": "job:201", "by": "tag"}).status_code == 400

    assert [part["asset"] for part in job["bill_parts"]] == ["gold.sales.order_snapshots"]
    assert f"Billed: {answer['billed']:,.2f} USD" in command().stdout
    assert "Stops: order_snapshots" in command("gold.sales.order_snapshots").stdout
    schemas = csv.DictReader(command("--by", "schema", "--format", "csv").stdout.splitlines())
    assert cents(float(row["allocated"]) for row in schemas) == cents([answer["allocated"]])
