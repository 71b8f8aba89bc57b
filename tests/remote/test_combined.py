"""Several workspaces' graph, published, and asked as agents and the web app ask it."""

import json
from types import SimpleNamespace

import anyio
import pytest
from mcp import Client

from lakegraph.server.state.options import Options
from lakegraph.server.state.published import PublishedService
from lakegraph.settings import Settings
from lakegraph.sources.databricks.client.connection import connect
from tests.support.parity import differences, rounded
from tests.support.served_shop import answer, served
from tests.support.serving import client_of
from tests.support.two_workspaces import ORDERS, SHOWN, UNUSED, scan_both, two_workspaces


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    with two_workspaces(tmp_path_factory.mktemp("pair")) as (eu, us):
        scan_both(eu, us)
        yield eu, us


@pytest.fixture(scope="module")
def servers(pair, run, virtuoso):
    eu, _ = pair
    options = ("--profile", "eu,us", "--data-dir", eu.data_dir)
    result = run("publish", *options, env=virtuoso.environment("pair"))
    assert result.returncode == 0, result.stderr
    published = PublishedService(Settings(), Options(), virtuoso.settings("pair"))
    with served(eu, {"profile": "eu,us"}) as local, client_of(published) as remote:
        yield SimpleNamespace(local=local, remote=remote)


def test_an_agent_gets_the_same_from_every_tool(servers, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    calls = {
        "search": {"text": "orders"},
        **{tool: {"asset": SHOWN} for tool in ("describe", "jsonld", "lineage", "impact")},
        **{tool: {} for tool in ("orphans", "imports", "cost", "findings")},
        "check": {
            "sql": f"DROP TABLE {SHOWN}; DROP TABLE {UNUSED}; REVOKE SELECT ON {ORDERS} FROM `account users`"
        },
        "query": {"name": "workspaces"},
        "sparql": {"query": "SELECT ?f { ?t a lg:Table ; lg:fqn ?f } ORDER BY ?f"},
    }

    async def converse(http):
        async with Client(str(http.base_url.join("/mcp"))) as client:
            tools = {tool.name for tool in (await client.list_tools()).tools}
            assert tools == {*calls, "diff", "retirements"}
            # Neither a combined nor a published graph has earlier scans.
            assert (await client.call_tool("diff", {})).is_error
            replies = {tool: await client.call_tool(tool, values) for tool, values in calls.items()}
            assert [reply.content for reply in replies.values() if reply.is_error] == []
            vocabulary = (await client.read_resource("lakegraph://vocabulary")).contents[0].text
        return {tool: json.loads(each.content[0].text) for tool, each in replies.items()}, vocabulary

    expected, found = (anyio.run(converse, http) for http in (servers.local, servers.remote))

    assert [each["fqn"] for each in found[0]["orphans"]["orphans"]] == [UNUSED]
    assert [each["name"] for each in found[0]["impact"]["affected"]] == ["Never opened"]
    assert found[0]["cost"]["billed"] == 70
    assert differences(rounded(expected), rounded(found)) == []


def test_the_web_apps_pages_get_the_same_answers_or_are_told_why_not(servers):
    for route in (
        *("graph", "summary", "orphans", "cost?by=owner", "erd?scope=shop", "search?q=orders"),
        *("cost?by=team", "cost/months?by=resource"),
        *("scorecard?top_offenders=1", "queries", "queries/scan", "queries/coverage"),
        *(f"assets/{ORDERS}", f"impact?asset={SHOWN}", f"cost?asset={ORDERS}"),
    ):
        expected, found = (answer(http.get(f"/api/v1/{route}")) for http in (servers.local, servers.remote))
        assert differences(rounded(expected), rounded(found)) == [], route
    for route in (
        "scorecard/export?format=csv",
        "erd?scope=shop&format=mermaid-er",
        "export/csv",
        "export/xlsx",
    ):
        assert servers.remote.get(f"/api/v1/{route}").status_code == 200, route
    status = answer(servers.remote.get("/api/v1/status"))
    assert status["snapshot"] and status["wizard_completed"] and not status["can_scan"]
    for route in (
        "scans",
        "diff",
        "waivers",
        "drafts",
        "writeback/log",
        "settings/choices",
        "retirements",
        "holds",
    ):
        assert servers.remote.get(f"/api/v1/{route}").status_code == 501, route


def test_delta_tables_are_written_through_the_workspace_that_is_named_first(pair, run, tmp_path):
    eu, us = pair
    simulator = us.simulator
    simulator.estate.table("ops.graph.other")
    credentials = {"host": simulator.host, "token": simulator.token, "warehouse_id": simulator.warehouse_id}
    config = tmp_path / "databrickscfg"
    config.write_text("\n".join(["[us]", *(f"{name} = {value}" for name, value in credentials.items())]))

    options = ("--tables", "ops.graph", "--profile", "us,eu", "--data-dir", eu.data_dir)
    result = run("publish", *options, env={"DATABRICKS_CONFIG_FILE": str(config)})

    assert result.returncode == 0, result.stderr
    warehouse = connect(credentials, Settings(retry_timeout=2)).warehouse
    costs = list(warehouse.rows("SELECT resource, amount FROM ops.graph.lakegraph_costs WHERE amount > 0"))
    assets = [row["iri"] for row in warehouse.rows("SELECT iri FROM ops.graph.lakegraph_assets")]
    warehouse.close()
    assert sorted((row["resource"], row["amount"]) for row in costs) == [("Load eu", 20), ("Load us", 50)]
    assert len(assets) == len(set(assets))
