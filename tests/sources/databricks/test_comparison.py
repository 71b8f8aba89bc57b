"""`doctor` says how a workspace differs from what is assumed, which is all that a scan reads."""

import json
import re

import pytest
import sqlglot
from sqlglot import exp

from lakegraph.model.knowledge import PACKAGE_DIR
from lakegraph.simulator import SECRET_MARKER, Simulator
from lakegraph.simulator.system_tables import EVENT_TABLES, EventTable
from lakegraph.sources.databricks.client.assumptions import (
    api_of,
    assumed_apis,
    assumed_tables,
    reply_differences,
)
from tests.support.full_estate import add_another_catalog, full_estate
from tests.support.scanning import Workspace
from tests.support.spark import SYSTEM_TABLE


@pytest.fixture
def estate():
    return full_estate()


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    with Simulator(full_estate()) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        add_another_catalog(simulator.estate)
        workspace.scan("c", shallow=True)
        workspace.scan("c.g", warehouse=False)
        yield simulator


def test_every_api_that_a_scan_calls_is_listed(scanned):
    paths = {request[4:].partition("?")[0] for request in scanned.requests if request.startswith("GET /api/")}

    assert len(paths) > 50
    assert {path for path in paths if not api_of(path)} == set()


def test_every_system_table_and_column_that_a_scan_reads_is_listed(scanned):
    sources = "".join(
        path.read_text(encoding="utf-8")
        for path in PACKAGE_DIR.glob("sources/databricks/**/*.py")
        if path.parent.name != "client"
    )
    assert set(re.findall(r'"(system\.\w+\.\w+)"', sources)) <= assumed_tables().keys()

    for sql in scanned.statements:
        tables = set(SYSTEM_TABLE.findall(sql))
        assert tables and tables <= assumed_tables().keys(), sql
        named = {
            column.parts[-1].name for column in sqlglot.parse_one(sql, "databricks").find_all(exp.Column)
        }
        offered = {column["name"] for table in tables for column in scanned.estate.tables[table]["columns"]}
        assert (named & offered) - {name for table in tables for name in assumed_tables()[table]} == set(), (
            sql
        )


def test_a_workspace_that_is_as_assumed_has_no_differences(workspace, run, tmp_path):
    result = run("doctor", "--report", tmp_path / "report.md", env=workspace.environment())

    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "## Differences\n\nNone.\n\n## Sources that were not read in full\n\nNone." in report
    assert re.findall(r"`(.*): not called", report) == [
        "/api/2.1/unity-catalog/tables/*/monitor",
        "/api/2.0/postgres/catalogs/*",
    ]
    assert re.search(r"Compared \d\d of \d\d APIs and (\d\d) of \1 system tables", result.stdout)


def test_the_report_has_each_difference_and_no_name_or_value(estate, workspace, run, tmp_path):
    for catalog in estate.catalogs.values():
        catalog |= {"comment": {"tell_no_one": SECRET_MARKER}, "tell_no_one": 1}
    for table in estate.tables.values():
        table["properties"] = {"tell_no_one": 1}
        del table["table_type"]
    changed = EVENT_TABLES["lakeflow.job_run_timeline"].replace(" job_id,", " job_id:bigint,")
    estate.system["lakeflow.job_run_timeline"] = EventTable(changed.replace("result_state", "outcome"))
    estate.system["billing.list_prices"] = EventTable(
        EVENT_TABLES["billing.list_prices"].replace("effective_list", "effective")
    )
    estate.table("tell_no_one.s.t")
    workspace.faults.deny("catalog_name=tell_no_one")
    workspace.faults.deny("/api/2.0/apps")
    workspace.faults.missing("system.access.audit")

    result = run(
        "doctor", "--format", "json", "--report", tmp_path / "report.md", env=workspace.environment()
    )

    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert re.findall(r"`(.*)`", report.split("## ")[1]) == [
        "/api/2.1/unity-catalog/catalogs/*: comment is object, and was taken to be text",
        "/api/2.1/unity-catalog/catalogs: catalogs[].comment is object, and was taken to be text",
        "/api/2.1/unity-catalog/tables/*: table_type is absent",
        "/api/2.1/unity-catalog/tables: tables[].table_type is absent",
        "system.billing.list_prices: pricing.effective_list is absent",
        "system.lakeflow.job_run_timeline: job_id is number, and was taken to be text",
        "system.lakeflow.job_run_timeline: result_state is absent",
    ]
    for line in (
        "/api/2.0/apps: denied",
        "system.access.audit: unavailable",
        "job_runs: failed (UNRESOLVED_",
    ):
        assert line in report
    private = (
        "tell_no_one",
        SECRET_MARKER,
        "example.com",
        "127.0.0.1",
        estate.workspace_id,
        estate.metastore_id,
    )
    assert [word for word in private if word in report] == []
    assert "result_state is absent" in result.stderr
    assert "catalogs" in {row["source"] for row in json.loads(result.stdout)}


def test_a_list_under_another_key_is_not_taken_for_an_empty_one():
    shape = assumed_apis()["/api/2.0/pipelines"]

    assert list(reply_differences(shape, {"next_page_token": "x"})) == []
    assert list(reply_differences(shape, {"pipelines": [{"pipeline_id": "p"}]})) == [
        "statuses is absent, and another field has a list of objects"
    ]


def test_a_report_that_cannot_be_written_is_bad_input(workspace, run, tmp_path):
    result = run("doctor", "--report", tmp_path / "absent" / "report.md", env=workspace.environment())

    assert (result.returncode, "Could not write" in result.stderr) == (2, True)
