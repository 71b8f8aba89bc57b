"""Each figure of the demo, asked for through every front, export and page that shows it."""

import csv
import io
import json
from collections import Counter, defaultdict
from datetime import UTC, datetime

import openpyxl
import pytest
import time_machine

from lakegraph.answers.access.readers import Readers
from lakegraph.building.current import current_snapshot
from lakegraph.model.iris import parse
from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.simulator import Simulator, company
from lakegraph.sparql.catalogue import rows
from tests.support.clients import MCP_HEADERS, tool_call
from tests.support.scanning import Workspace
from tests.support.serving import client_of

CONTAINERS = ("Catalog", "ForeignCatalog", "Schema")
# Dropped, so that no listing shows it, yet it was read in the window and bears cost.
DROPPED = "gold.sales.store_targets"
# A job writes it alone, and nobody reads it: 240 DBUs on each of 30 nights, at 0.15 a DBU.
UNREAD, ITS_DBUS, ITS_COST = "gold.sales.order_snapshots", 7_200, 1_080


class Fronts:
    def __init__(self, http, run, data_dir):
        self._http, self._run, self._data_dir = http, run, data_dir
        self.snapshot = current_snapshot(Settings(data_dir=data_dir))
        columns = self.get("v1/graph")["assets"]
        assets = [dict(zip(columns, each, strict=True)) for each in zip(*columns.values(), strict=True)]
        self.canvas = {
            each["ref"]: each | {"parent": None if each["parent"] is None else columns["ref"][each["parent"]]}
            for each in assets
        }
        self.containers = [ref for ref, each in self.canvas.items() if each["type"] in CONTAINERS]
        self.inventory = {row["fqn"]: row for row in self.cli("query", "inventory")}
        self.scorecard = self.get("v1/scorecard")
        self._book = openpyxl.load_workbook(io.BytesIO(http.get("/api/v1/export/xlsx").content))
        self.csv = list(csv.DictReader(io.StringIO(http.get("/api/v1/export/csv").text, newline="")))

    def cli(self, *arguments):
        result = self._run(*arguments, "--format", "json", "--data-dir", self._data_dir)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def get(self, path, **parameters):
        return self._http.get(f"/api/{path}", params=parameters).raise_for_status().json()

    def mcp(self, tool, **arguments):
        result = self._http.post("/mcp", json=tool_call(tool, **arguments), headers=MCP_HEADERS).json()[
            "result"
        ]
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])

    def mcp_rows(self, name):
        found = []
        while len(found) < (page := self.mcp("query", name=name, limit=200, offset=len(found)))["total"]:
            found += page["rows"]
        return found

    def sheet(self, title):
        headings, *lines = self._book[title].values
        return [dict(zip(headings, line, strict=True)) for line in lines]

    def offenders(self, category):
        return next(group["items"] for group in self.scorecard["offenders"] if group["category"] == category)


@pytest.fixture(scope="module")
def fronts(run, tmp_path_factory):
    # In the early morning, the night's runs are not billed yet, and the window has only 29 nights.
    with time_machine.travel(datetime(2026, 3, 2, 12, tzinfo=UTC)), Simulator(company()) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("figures"))
        workspace.scan()
    data_dir = workspace.data_dir
    with client_of(Service(Settings(data_dir=data_dir), Options(refresh_on_start=False))) as http:
        yield Fronts(http, run, data_dir)


def column(found, key, value):
    return {row[key]: row[value] for row in found if row[key] and row[value] is not None}


def test_contents(fronts):
    assert fronts.canvas[DROPPED]["parent"] == "gold.sales"
    for name in fronts.containers:
        named_within = {ref for ref in fronts.canvas if ref.startswith(f"{name}.")}
        children = {ref for ref in named_within if ref.rpartition(".")[0] == name}
        exported = fronts.get("v1/export/json", scope=name)["nodes"]

        assert {ref for ref, each in fronts.canvas.items() if each["parent"] == name} == children
        assert {each["ref"] for each in fronts.get(f"v1/assets/{name}")["contains"]} == children
        assert {each["ref"] for each in fronts.mcp("describe", asset=name)["contains"]} == children
        assert {node["fqn"] for node in exported} == {name, *named_within}
        # What is gone already cannot go with it.
        going = fronts.get("v1/impact", asset=name)["contains"]
        assert {each["ref"] for each in going} == named_within - {DROPPED}

    tables = Counter(fqn.partition(".")[0] for fqn in fronts.inventory)
    assert column(fronts.scorecard["by_catalog"], "catalog_name", "table_count").items() <= tables.items()
    assert fronts.scorecard["table_count"] == tables.total() == len(fronts.sheet("Table Inventory"))


@pytest.mark.parametrize("by", ["schema", "catalog"])
def test_cost_of_schemas_and_catalogs(fronts, by):
    groups = fronts.cli("cost", "--by", by)["groups"]
    costs = column([group for group in groups if group["assets"]], by, "allocated")
    names = [name for name in fronts.containers if ("." in name) == (by == "schema")]
    in_workbook = defaultdict(list)
    for asset, amount in column(fronts.sheet("Cost"), "Asset", "Allocated").items():
        in_workbook[".".join(asset.split(".")[: 2 if by == "schema" else 1])].append(amount)

    assert fronts.get("v1/cost", by=by)["groups"] == groups
    in_brief = fronts.mcp("cost", by=by, limit=200)["groups"]
    assert in_brief == groups[: max(len(in_brief), 1)]
    assert column(fronts.mcp_rows(f"cost-by-{by}"), by, "allocated") == pytest.approx(costs, abs=0.01)
    assert {name: cost for name in names if (cost := fronts.canvas[name]["cost"])} == costs
    for group in (group for group in groups if group["assets"]):
        name, parts = group[by], ("allocated", "producing", "querying")
        for answer in (fronts.get("v1/cost", asset=name), fronts.mcp("cost", asset=name)):
            assert [answer[part] for part in parts] == [group[part] for part in parts], name
        # Each table is rounded to its own cent.
        assert sum(in_workbook[name]) == pytest.approx(costs[name], abs=0.011 * len(in_workbook[name]))
    if by == "schema":
        # The one job of each takes 25 or 15 DBUs on each of 30 nights, at 0.15 a DBU.
        assert (costs["silver.legacy"], costs["gold.legacy"]) == (112.5, 67.5)


def test_cost_of_tables(fronts):
    costs = column(fronts.cli("cost")["assets"], "fqn", "allocated")
    orphans = fronts.cli("orphans")

    assert costs[UNREAD] == ITS_COST and costs[DROPPED] > 0
    assert column(fronts.get("v1/cost")["assets"], "fqn", "allocated") == costs
    assert column(fronts.sheet("Cost"), "Asset", "Allocated") == costs
    bill, rest = fronts.cli("cost"), column(fronts.mcp_rows("cost-remainder"), "name", "amount")
    assert sum([*costs.values(), *rest.values()]) == pytest.approx(bill["billed"], abs=0.02)
    assert "{billed:,.2f}, {idle:,.2f} idle and {unallocated:,.2f}".format(**bill) in str(
        fronts.sheet("Cost")
    )
    assert column(fronts.mcp_rows("cost-by-asset"), "fqn", "allocated") == pytest.approx(costs, abs=0.01)
    for fqn in (*fronts.inventory, DROPPED):
        assert fronts.canvas[fqn]["cost"] == costs.get(fqn), fqn
    for fqn in (UNREAD, DROPPED, *list(fronts.inventory)[::20]):
        assert fronts.mcp("cost", asset=fqn, limit=1)["allocated"] == costs.get(fqn, 0), fqn
    for fqn, cost in column(orphans["orphans"] + orphans["unknown"], "fqn", "cost").items():
        assert cost == costs.get(fqn, 0), fqn


def test_dbus(fronts):
    dbus = column(fronts.canvas.values(), "ref", "dbus")
    of_tables = {fqn: dbus.get(fqn, 0) for fqn in (*fronts.inventory, DROPPED)}

    assert dbus[UNREAD] == ITS_DBUS
    for name in fronts.containers:
        within = sum(amount for fqn, amount in of_tables.items() if fqn.startswith(f"{name}."))
        assert dbus.get(name, 0) == pytest.approx(within, abs=0.01), name
    for item in fronts.offenders("cold_costly_tables") + fronts.offenders("orphaned_tables"):
        assert item["monthly_dbu"] == of_tables[item["fqn"]]


def test_layer(fronts):
    tiers = column(fronts.inventory.values(), "fqn", "tier")
    query = "SELECT ?fqn ?layer { ?t lg:layer ?layer ; lg:fqn ?fqn ; lg:useStatus ?status }"
    stated = column(fronts.mcp("sparql", query=query, limit=200)["rows"], "fqn", "layer")
    # The demo's three main catalogs are named for their layers.
    by_name = {
        fqn: layer
        for fqn in fronts.inventory
        if (layer := fqn.partition(".")[0]) in ("bronze", "silver", "gold")
    }

    assert stated[UNREAD] == "gold"
    assert by_name.items() <= stated.items() <= tiers.items()
    assert column(fronts.mcp_rows("tiers"), "table", "tier") == tiers
    assert column(fronts.get("v1/erd")["tables"], "fqn", "tier") == tiers
    assert column(fronts.sheet("Table Inventory"), "FQN", "Tier") == tiers
    assert fronts.get("v1/summary")["figures"]["tiers"] == Counter(tiers.values())


def test_sensitivity(fronts):
    sensitive = {fqn for fqn, row in fronts.inventory.items() if row["sensitive"] != "not-seen"}
    flagged = fronts.mcp_rows("sensitive-columns")
    figures = fronts.get("v1/summary")["figures"]
    in_workbook = column(fronts.sheet("Executive Summary"), "Metric", "Value")
    columns = {(row["table"], row["column"]) for row in flagged}

    assert "silver.customers.customers" in sensitive and UNREAD not in sensitive
    assert {row["table"] for row in flagged if row["confidence"] >= 0.6} == sensitive
    assert {row["fqn"] for row in fronts.mcp_rows("inventory") if row["sensitive"] != "not-seen"} == sensitive
    assert {table["fqn"] for table in fronts.get("v1/erd")["tables"] if table["has_pii"]} == sensitive
    assert figures["sensitive_tables"][""] == in_workbook["Tables With Sensitive Data"] == len(sensitive)
    assert sum(figures["sensitive_columns"].values()) + figures["weakly_suggested_columns"][""] == len(
        columns
    )
    assert figures["weakly_suggested_tables"][""] == len({row["table"] for row in flagged} - sensitive) > 0
    assert {(row["Table FQN"], row["Column"]) for row in fronts.sheet("Sensitivity PII")} == columns
    reviewed = fronts.cli("query", "sensitive-access")
    assert {(row["table"], row["column"]) for row in reviewed if row["column"]} == columns


def test_heat(fronts):
    heat = column(fronts.cli("query", "table-use"), "fqn", "heat")

    assert heat[UNREAD] == "cold" and heat.keys() == fronts.inventory.keys()
    assert column(fronts.mcp_rows("table-use"), "fqn", "heat") == heat
    assert heat.items() <= column(fronts.canvas.values(), "ref", "heat").items()
    assert heat.items() <= {(row["FQN"], row["Activity"]) for row in fronts.csv}
    for category in ("cold_costly_tables", "orphaned_tables", "untagged_tables", "undocumented_tables"):
        assert column(fronts.offenders(category), "fqn", "heat").items() <= heat.items()
    assert {item["heat"] for item in fronts.offenders("cold_costly_tables")} == {"cold"}


def test_verdict(fronts):
    answer = fronts.cli("orphans")
    orphans = {each["fqn"]: each for each in answer["orphans"]}
    status = column(fronts.inventory.values(), "fqn", "status")

    assert UNREAD in orphans
    assert fronts.get("v1/orphans") == answer
    assert fronts.mcp("orphans")["counts"] == answer["counts"]
    assert {row["fqn"] for row in fronts.mcp_rows("orphans")} == orphans.keys()
    assert {item["fqn"] for item in fronts.offenders("orphaned_tables")} == orphans.keys()
    assert {fqn for fqn in status if status[fqn] == "orphan"} == orphans.keys()
    for fqn in status:
        impact = fronts.get("v1/impact", asset=fqn)
        # Even an orphan may have a dead chain, or a job that writes it, to break.
        is_needed = any(each["certainty"] == "certain" for each in impact["affected"])
        assert (impact["verdict"] == "no-use-observed") == (fqn in orphans and not is_needed), fqn
        assert impact["verdict"] == "breaks" or status[fqn] != "in-use", fqn


def test_who_can_read(fronts):
    """The two named queries and the comparison of scans each join the same derived facts."""
    store = fronts.snapshot.open()
    readers, reviewed = Readers(store), defaultdict(set)
    for row in rows(store, "sensitive-access"):
        if row["access"] == "reads" and not row["via"]:
            reviewed[row["table"]].add(row["principal"])

    assert reviewed
    for fqn in fronts.inventory:
        routes = [row for row in rows(store, "who-can-read", table=fqn) if row["access"] == "reads"]
        compared = readers.readers(readers.of("entries", fronts.canvas[fqn]["iri"]))
        # A name that the directory lacks is no proof of an account, so a comparison may leave it out.
        assert {parse(f"<{each}>").key[0] for each in compared if readers.kind(each) != "unresolved"} == {
            row["principal"].lower() for row in routes if row["kind"] != "unresolved"
        }, fqn
        if fqn in reviewed:
            assert reviewed[fqn] == {row["principal"] for row in routes if not row["via"]}, fqn
