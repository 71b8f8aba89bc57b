"""The product with `predecessors/` and its entry in the app's assembly deleted."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import openpyxl
import pytest

import lakegraph
from lakegraph.exports.formats import OF_THE_BILL, ExportFormat
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.server.listening import listen
from tests.support.clients import MCP_HEADERS, tool_call
from tests.support.serving import eventually

pytestmark = pytest.mark.scenario

# The demo drops this table, and a view still reads it.
DROPPED = "gold.sales.store_targets"


@pytest.fixture(scope="module")
def command(tmp_path_factory, demo_dir):
    """Starts the copy's command line, on a copy of the demo's data."""
    root = tmp_path_factory.mktemp("without")
    package = root / "src" / "lakegraph"
    shutil.copytree(Path(lakegraph.__file__).parent, package)
    shutil.rmtree(package / "predecessors")
    assembly = package / "server" / "app.py"
    lines = assembly.read_text(encoding="utf-8").splitlines(keepends=True)
    assembly.write_text("".join(line for line in lines if "predecessors" not in line), encoding="utf-8")
    for folder in ("ontology", "queries", "shapes"):
        (root / folder).symlink_to(QUERIES_DIR.parent / folder)
    shutil.copytree(demo_dir, root / "data")
    variables = {"PYTHONPATH": str(root / "src"), "LAKEGRAPH_DATA_DIR": str(root / "data")}

    def start(*arguments, **options):
        line = [sys.executable, "-m", "lakegraph", *map(str, arguments)]
        return subprocess.Popen(line, env=os.environ | variables, cwd=root, text=True, **options)

    return start


@pytest.fixture(scope="module")
def http(command):
    with listen("127.0.0.1", 0) as free:
        port = free.getsockname()[1]
    with (
        command("serve", "--port", port) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as client,
    ):

        def is_up():
            assert server.poll() is None
            try:
                return client.get("/api/v1/graph").is_success
            except httpx.ConnectError:
                return False

        try:
            eventually(is_up)
            yield client
        finally:
            server.terminate()


def test_only_their_routes_are_gone(http):
    for path in ("/api/graph", "/api/export/jsonld", "/api/environment/aggregate"):
        assert http.get(path).status_code == 404, path
    for path in ("orphans", "cost", "scorecard", "summary", "erd", "search?q=orders", "queries/inventory"):
        assert http.get(f"/api/v1/{path}").status_code == 200, path
    assert http.get("/api/v1/impact", params={"asset": DROPPED}).json()["verdict"] == "breaks"
    reply = http.post("/mcp", json=tool_call("impact", asset=DROPPED), headers=MCP_HEADERS).json()
    assert json.loads(reply["result"]["content"][0]["text"])["verdict"] == "breaks"


@pytest.mark.parametrize(
    "format_", [each for each in ExportFormat if each not in (ExportFormat.XLSX, *OF_THE_BILL)]
)
def test_each_export_has_the_assets(http, format_):
    reply = http.get(f"/api/v1/export/{format_}", params={"scope": "gold.sales"})

    assert reply.status_code == 200
    assert "targets" in reply.text


def test_the_command_line_writes_the_workbook(command, http, tmp_path):
    assert command("export", "xlsx", "-o", tmp_path / "estate.xlsx").wait() == 0

    book = openpyxl.load_workbook(tmp_path / "estate.xlsx", read_only=True)
    assert DROPPED in {row[0] for row in book["Cost"].values}
    assert "gold.sales" in {row[0].rpartition(".")[0] for row in book["Table Inventory"].values}


def test_importing_settings_says_that_it_cannot(command):
    process = command("workspace", "import", "lattice_config.json", stderr=subprocess.PIPE)

    assert "reads no other product's settings" in process.communicate()[1]
    assert process.returncode == 2
