"""The demo, from a checkout and from an installed package."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx
import psutil
import pytest

from lakegraph.answers.impact.impact import impact
from lakegraph.answers.use.orphans import orphans
from tests.support.scanning import Graph

ROOT = Path(__file__).parents[1]
CLASSES = """Catalog ForeignCatalog Schema Table View StreamingTable MaterializedView Model Volume Warehouse
Serverless Cluster Job Dashboard App Pipeline Connection Share Recipient Database ServingEndpoint
VectorSearchIndex GenieSpace Function Notebook StoragePath Alert SavedQuery Monitor OutsideAsset"""
EDGES = """contains hasColumn feedsInto derivedFrom readsFrom writesTo queries runsOn triggers uses exposes
includes sharedWith serves indexesFrom embeddedBy dependsOn mayDependOn"""


def test_the_graph_holds_every_class_and_edge(demo_snapshot):
    graph = Graph(demo_snapshot.open())

    assert graph.select("SELECT ?kind { ?x a lg:Asset ; lg:kind ?kind MINUS { ?x lg:stub ?why } }") == set(
        CLASSES.split()
    )
    assert [
        edge for edge in EDGES.split() if not graph.select(f"SELECT ?a {{ ?a lg:{edge} ?b }} LIMIT 1")
    ] == []
    assert len(graph.named("Relation")) == 200
    assert graph.gaps() <= {(asset, "unparsed") for asset in graph.named("Dashboard")}


@pytest.fixture(scope="module")
def answer(demo_snapshot):
    return orphans(demo_snapshot.open())


def test_the_planted_orphans_are_proven(answer):
    by_name = {orphan.fqn: orphan for orphan in answer.orphans}
    odd = ("100%-organic", "a%23b", "a#b", "back`tick", "o'brien", "売上")

    assert set(by_name) == {
        *("gold.sales.order_snapshots", "silver.sales.order_stream", "gold.sales.fct_returns_bak"),
        *("bronze.legacy.raw_till_sales", "silver.legacy.till_sales", "gold.legacy.till_sales_report"),
        "sandbox.scratch.order_sample",
        *(f"sandbox.ad-hoc.{name}" for name in odd),
    }
    for orphan in answer.orphans:
        assert {line.partition(":")[0] for line in orphan.evidence} >= {
            *("Reads on Databricks", "Reads without lineage", "Delta Sharing", "Outside engines"),
            *("Definitions", "Definitions that did not parse", "Definitions that could not be seen"),
            "Direct reads of its files",
        }
    assert any("Old till check" in line for line in by_name["gold.legacy.till_sales_report"].evidence)


def test_each_job_is_saved_once(answer):
    """Jobs 201, 202, 203 and 205 take 240, 25, 15 and 30 DBUs a night, at 0.15 each."""
    a_night = (240 + 25 + 15 + 30) * 0.15

    # From 05:05 UTC until the night's runs are billed, the window holds one night less.
    assert answer.savings in (pytest.approx(29 * a_night), pytest.approx(30 * a_night))


def test_tables_that_lineage_shows_no_reader_of_are_in_use(demo_snapshot):
    status = Graph(demo_snapshot.open()).values("lg:useStatus")
    named = ["gold.supply_chain.shelf_gaps", "gold.finance.credit_limits", "gold.finance.board_figures"]
    named += ["gold.products.opening_hours", "store_operations.public.opening_hours"]
    owned = [name for name in status if re.search(r"\.__materialization_mat_|\.event_log_|_metrics$", name)]
    owned.remove("gold.sales.revenue_metrics")

    assert len(owned) == 4
    assert {status[name] for name in (*named, *owned)} == {"in-use"}
    assert status["sandbox.scratch.price_test"] == "too-new"


@pytest.mark.parametrize(
    ("table", "step"),
    [
        ("gold.marketing.promotion_uplift", "Find the statements that name it in query history"),
        ("gold.finance.margin_assumptions", "Repair or delete the dashboard Draft margins"),
        ("gold.products.supplier_sell_through", "Ask the recipients of the share supplier_insights"),
        ("bronze.products.postcodes", 'only_through_databricks = ["s3://retail-landing/"]'),
        ("sandbox.scratch.next_generation", "Ask the owners of the system that it comes from"),
    ],
)
def test_each_unknown_table_has_its_own_step(answer, table, step):
    assert [each.tables for each in answer.settle if step in each.step] == [[table]]


def test_impact_goes_through_the_table_that_dbt_swaps_in(demo_snapshot):
    affected = impact(demo_snapshot.open(), "silver.sales.orders", certain=True).affected
    names = {each.name for each in affected}

    assert names >= {"channel_mix", "Channel mix"}
    assert "channel_mix__dbt_tmp" not in names


@pytest.mark.scenario
def test_the_demo_serves_and_leaves_no_process_behind(tmp_path):
    command = [sys.executable, "-m", "lakegraph", "demo", "--port", "0", "--data-dir", tmp_path]
    environment = {**os.environ, "LAKEGRAPH_SHALLOW": "1"}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as demo:
        try:
            url = next(found[1] for line in demo.stderr if (found := re.search(r"Serving on (\S+)", line)))
            query = "SELECT (COUNT(*) AS ?n) { ?x a lg:Relation MINUS { ?x lg:stub ?why } }"
            reply = httpx.post(
                f"{url.rstrip('/')}/sparql", data={"query": query}, timeout=60, trust_env=False
            )
            children = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.terminate()

    assert reply.json()["results"]["bindings"][0]["n"]["value"] == "200"
    _, alive = psutil.wait_procs(children, timeout=5)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.scenario
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_installed_from_a_git_url_it_runs_outside_the_checkout(tmp_path):
    """pip builds a wheel of the last commit, so this also finds a file that was never added."""
    site = tmp_path / "site"
    install = [
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        site,
    ]
    subprocess.run([sys.executable, "-m", *install, f"git+{ROOT.as_uri()}"], check=True, capture_output=True)
    # -S skips the .pth file that would put the checkout on the path; the dependencies are named instead.
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")]),
        "LAKEGRAPH_DATA_DIR": str(tmp_path / "data"),
        "LAKEGRAPH_SHALLOW": "1",
    }

    def python(*arguments):
        done = subprocess.run(
            [sys.executable, "-S", *arguments], env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert python("-c", "from lakegraph.model.knowledge import SHAPES_DIR; print(SHAPES_DIR)").startswith(
        str(site)
    )
    python(site / "bin" / "lakegraph", "demo", "--no-serve")
    views = json.loads(python("-m", "lakegraph", "query", "assets", "type=View", "--format", "json"))
    assert "gold.sales.net_sales" in {view["fqn"] for view in views}
    assert list((site / "lakegraph" / "_knowledge" / "shapes").rglob("*.ttl"))
    has_web_app = (site / "lakegraph" / "_knowledge" / "web" / "dist" / "index.html").exists()
    assert has_web_app == bool(shutil.which("npm"))
