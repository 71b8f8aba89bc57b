"""dbt itself builds the project in bakery/, and says what depends on what."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lakegraph
from tests.support.importing import imported

pytestmark = pytest.mark.dbt
DBT = Path(sys.prefix) / "dbt" / "bin" / "dbt"
S = "shop.sales."


def dbt(project, *arguments):
    quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "HOME": str(project)}
    done = subprocess.run(
        [DBT, "--quiet", *arguments], cwd=project, env=quiet, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    if not DBT.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Run `make dbt`.")
    project = shutil.copytree(Path(__file__).with_name("bakery"), tmp_path_factory.mktemp("dbt") / "bakery")
    dbt(project, "seed")
    dbt(project, "build")
    # `docs generate` writes over the results of the build.
    results = (project / "target" / "run_results.json").read_bytes()
    dbt(project, "docs", "generate")
    (project / "target" / "run_results.json").write_bytes(results)
    return project


@pytest.fixture(scope="module")
def graph(project):
    names = ("manifest.json", "catalog.json", "run_results.json")
    return imported(project / "data", "dbt", {n: (project / "target" / n).read_bytes() for n in names})[1]


def selected(project, selector):
    """What dbt lists, by our names. Tests and ephemeral models are no assets."""
    keys = ["name", "alias", "identifier", "database", "schema", "resource_type", "config"]
    options = ["--target-path", "listed", "--output", "json", "--output-keys", *keys]
    nodes = map(json.loads, dbt(project, "ls", "--select", selector, *options).splitlines())
    return {
        f"{n['database']}.{n['schema']}.{n.get('alias') or n['identifier']}" if "schema" in n else n["name"]
        for n in nodes
        if n["resource_type"] != "test" and n["config"].get("materialized") != "ephemeral"
    }


@pytest.mark.parametrize(
    ("selector", "table"),
    [
        ("source:till.orders", "raw_orders"),
        ("raw_customers", "raw_customers"),
        ("stg_orders", "stg_orders"),
        ("spend", "customer_spend"),
    ],
)
def test_the_impact_of_a_table_is_what_dbt_selects_below_it(project, graph, selector, table):
    affected = lakegraph.open(project / "data").impact(S + table).affected
    assert {each.fqn or each.name for each in affected} == selected(project, f"{selector}+") - {S + table}


def test_the_edges_are_the_parents_that_dbt_selects(project, graph):
    # The depths reach through the two ephemeral models.
    children = {
        "1+stg_orders": S + "stg_orders",
        "1+daily": S + "daily",
        "1+spend 2+named_customers": S + "customer_spend",
        "1+customer_history": "shop.sales_history.customer_history",
        "1+exposure:board_pack": "board_pack",
        "3+exposure:mailer": "mailer",
    }
    theirs = {(child, parent) for by, child in children.items() for parent in selected(project, by) - {child}}
    ours = graph.select("""SELECT (COALESCE(?fqn, ?name) AS ?child) ?parent {
        ?a lg:dependsOn/lg:fqn ?parent ; lg:kind [] ; lg:name ?name . OPTIONAL { ?a lg:fqn ?fqn } }""")
    assert ours == theirs


def test_columns_are_traced_through_ephemeral_models_filters_and_joins(graph):
    def short(pairs):
        return {" ".join(name.split(".", 2)[2] for name in pair) for pair in pairs}

    assert short(pair for pair in graph.edges("feedsInto") if pair[0].count(".") == 3) == {
        "raw_orders.id stg_orders.order_id",
        "raw_orders.buyer stg_orders.buyer",
        "raw_orders.cents stg_orders.amount",
        "raw_orders.day stg_orders.day",
        "stg_orders.day daily.day",
        "stg_orders.amount customer_spend.total",
        "raw_customers.name customer_spend.name",
        "raw_customers.id customer_history.id",
        "raw_customers.email customer_history.email",
    }
    used = short(graph.edges("usesColumn"))
    assert {"stg_orders raw_orders.status", "customer_spend raw_customers.town"} <= used
    assert {"customer_spend stg_orders.buyer", "daily stg_orders.amount"} <= used
    assert not {"stg_orders raw_orders.note", "customer_spend raw_customers.email"} & used
    assert len(graph.edges("hasWholeSqlFor")) == 5


def test_what_the_project_says_of_its_tables(graph):
    assert graph.values("lg:ownerName") == {
        S + "raw_orders": "till@example.com",
        S + "customer_spend": "finance@example.com",
        "Dashboard:bakery.board_pack": "cfo@example.com",
        "Consumer:bakery.mailer": "Marketing",
    }
    assert graph.values("lg:comment") == {
        S + "stg_orders": "One row for each order that was paid.",
        S + "stg_orders.order_id": "The number on the receipt.",
    }
    assert graph.values("lg:dbtTests") == {
        S + "raw_orders": "unique(id)",
        S + "stg_orders": "not_null(order_id), relationships(buyer)",
        S + "customer_spend": "spend_is_positive",
    }
    assert graph.values("lg:failingDbtTests") == {S + "stg_orders": "relationships(buyer)"}
    assert graph.values("lg:definedIn")[S + "customer_spend"] == "models/spend.sql"
    assert graph.values("lg:dbtRunResult")[S + "daily"] == "success"
    assert graph.named("View") == {S + "stg_orders"}
    keys = {(row["column"], row["ref_table"], row["method"]) for row in graph.query("implicit-keys")}
    assert ("buyer", S + "raw_customers", "test") in keys


def test_no_sql_or_credential_is_stored(project, graph):
    assert "SECRET-LITERAL" in (project / "target" / "manifest.json").read_text()
    records = [gzip.decompress(path.read_bytes()) for path in (project / "data").rglob("*.jsonl.gz")]
    assert records and not any(b"SECRET" in each or b"select" in each for each in records)
    assert not graph.select('SELECT ?o { ?s ?p ?o FILTER CONTAINS(STR(?o), "SECRET") }')
