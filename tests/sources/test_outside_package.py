"""The package of CONTRIBUTING.md, built and installed beside lakegraph, adds a source and a kind of asset."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

pytestmark = pytest.mark.scenario

PACKAGE = Path(__file__).parent / "acme-reports"
MARGINS = {"id": 7, "title": "Margins", "owner": "ana@acme.test", "tables": ["Shop.Sales.Margins"]}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *offline, "-t", folder, PACKAGE], check=True
    )
    return folder


@pytest.fixture(scope="module")
def scanned(site, tmp_path_factory):
    """Two scans: the package was installed between them."""
    folder, estate = tmp_path_factory.mktemp("scanned"), Estate()
    for name in ("margins", "idle"):
        estate.table(f"shop.sales.{name}")
    estate.steady_lineage()
    estate.audit()
    (folder / "reports.json").write_text(json.dumps([MARGINS]))
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, folder / "data")
        assert set(workspace.scan().values("lg:useStatus").values()) == {"orphan"}
        result = run(site, "scan", ACME_REPORTS=str(folder / "reports.json"), **workspace.environment())
    assert result.returncode == 0, result.stderr
    return workspace.data_dir


def python(site, *args, **environment):
    """A new interpreter, since entry points are looked up once. Without a site, it lacks the package."""
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), site and str(site)]))
    environment = os.environ | environment | {"PYTHONPATH": path}
    return subprocess.run([sys.executable, *map(str, args)], env=environment, capture_output=True, text=True)


def run(site, *args, **environment):
    return python(site, "-m", "lakegraph", *args, **environment)


def ask(site, data_dir, *args):
    result = run(site, *args, "--data-dir", data_dir, "--format", "json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def fqns(tables):
    return {table["fqn"] for table in tables}


def test_its_asset_is_in_impact_and_the_table_that_it_reads_is_no_orphan(site, scanned):
    impact, orphans = ask(site, scanned, "impact", "shop.sales.margins"), ask(site, scanned, "orphans")

    assert impact["verdict"] == "breaks"
    assert [(a["ref"], a["type"], a["name"], a["owner"], a["certainty"]) for a in impact["affected"]] == [
        ("report:7", "Report", "Margins", "ana@acme.test", "certain")
    ]
    assert (fqns(orphans["orphans"]), orphans["unknown"]) == ({"shop.sales.idle"}, [])


def test_the_new_kind_is_looked_up_searched_drawn_and_exported(site, scanned, tmp_path):
    program = """
import json, sys
from pathlib import Path
from fastapi.testclient import TestClient
from lakegraph.server.app import create_app
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings

app = create_app(Service(Settings(data_dir=Path(sys.argv[1]))))
with TestClient(app, base_url="http://localhost", raise_server_exceptions=False) as client:
    for name, path in json.loads(sys.argv[3]).items():
        reply = client.get("/api/v1/" + path)
        Path(sys.argv[2], name).write_bytes(reply.content)
"""
    formats = ("jsonld", "turtle", "json", "csv", "mermaid", "drawio")
    paths = {
        "asset": "assets/report:Margins",
        "impact": "impact?asset=report:7",
        "search": "search?q=margins",
        "listed": "queries/assets?type=report",
        "counts": "queries/asset-counts",
        "canvas": "graph",
        "summary": "summary",
        "diff": "diff",
        **{name: f"export/{name}" for name in (*formats, "xlsx")},
    }
    result = python(site, "-c", program, scanned, tmp_path, json.dumps(paths))
    assert result.returncode == 0, result.stderr

    def reply(name):
        return json.loads((tmp_path / name).read_text())

    assert (reply("asset")["ref"], reply("search")["hits"][0]["ref"]) == ("report:7", "report:7")
    assert reply("impact")["verdict"] == "unknown"
    assert [row["name"] for row in reply("listed")] == ["Margins"]
    assert {"type": "Report", "count": 1, "stubs": 0} in reply("counts")
    assert "report:7" in reply("canvas")["assets"]["ref"]
    assert (reply("summary")["figures"]["tables"], reply("summary")["gaps"]) == ({"Table": 2}, [])
    assert (reply("diff")["added"], reply("diff")["unseen"][0]["ref"]) == ([], "report:7")
    assert [node["id"] for node in reply("json")["nodes"] if node["type"] == "Report"] == ["report:7"]
    assert [name for name in formats if "Margins" not in (tmp_path / name).read_text()] == []
    with ZipFile(tmp_path / "xlsx") as workbook:
        assert any(b"Margins" in workbook.read(name) for name in workbook.namelist())


def test_the_graph_with_its_asset_passes_the_integrity_rules(site, scanned):
    rules = [rule for rule in ask(site, scanned, "validate")["rules"] if rule["group"] == "integrity"]

    assert {rule["failed"] for rule in rules} == {0}


def test_a_changed_mapping_or_term_rebuilds_the_graph(site, scanned, tmp_path):
    site, data_dir = shutil.copytree(site, tmp_path / "site"), shutil.copytree(scanned, tmp_path / "data")
    module, terms = site / "acme_reports" / "__init__.py", site / "acme_reports" / "terms.ttl"

    def verdicts():
        found = ask(site, data_dir, "orphans")
        return fqns(found["orphans"]), fqns(found["unknown"])

    module.write_text(module.read_text().replace("LG.queries", "LG.shows"))
    undefined = verdicts()
    terms.write_text(terms.read_text() + "lg:shows a owl:ObjectProperty ; rdfs:subPropertyOf lg:queries .")

    assert undefined == (set(), {"shop.sales.margins", "shop.sales.idle"})
    assert verdicts() == ({"shop.sales.idle"}, set())


def test_without_the_package_no_table_of_its_scan_is_an_orphan(scanned, tmp_path):
    orphans = ask(None, shutil.copytree(scanned, tmp_path / "data"), "orphans")

    assert (orphans["orphans"], fqns(orphans["unknown"])) == ([], {"shop.sales.margins", "shop.sales.idle"})
    assert [(gap["state"], gap["reason"]) for gap in orphans["gaps"] if gap["source"] == "reports"] == [
        ("failed", "no installed package provides it")
    ]


def test_its_pack_opens_only_where_the_package_is(site, scanned, tmp_path):
    pack, elsewhere = tmp_path / "scan.zip", tmp_path / "elsewhere"
    assert run(site, "pack", "-o", pack, "--data-dir", scanned).returncode == 0

    refused = run(None, "unpack", pack, "--data-dir", elsewhere)
    taken = run(site, "unpack", pack, "--data-dir", elsewhere)

    assert (refused.returncode, taken.returncode) == (2, 0)
    assert "install the package that provides it" in " ".join(refused.stderr.split())
    assert fqns(ask(site, elsewhere, "orphans")["orphans"]) == {"shop.sales.idle"}
