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

from tests.support.scanning import Graph

ROOT = Path(__file__).parents[1]
CLASSES = """Catalog ForeignCatalog Schema Table View StreamingTable MaterializedView Model Volume Warehouse
Serverless Cluster Job Dashboard App Pipeline Connection Share Recipient Database ServingEndpoint
VectorSearchIndex GenieSpace Function Notebook StoragePath"""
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

    assert python("-c", "from lakegraph.knowledge import SHAPES_DIR; print(SHAPES_DIR)").startswith(str(site))
    python(site / "bin" / "lakegraph", "demo", "--no-serve")
    views = json.loads(python("-m", "lakegraph", "query", "assets", "type=View", "--format", "json"))
    assert "gold.sales.net_sales" in {view["fqn"] for view in views}
    assert list((site / "lakegraph" / "_knowledge" / "shapes").rglob("*.ttl"))
    has_web_app = (site / "lakegraph" / "_knowledge" / "web" / "dist" / "index.html").exists()
    assert has_web_app == bool(shutil.which("npm"))
