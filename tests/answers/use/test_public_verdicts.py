"""`orphans` and `impact` on published schemas and dashboards."""

import json

import networkx as nx
import pytest

from lakegraph.simulator import load_dashboard, load_schema
from tests.support.paths import SHARED_DATA
from tests.support.public_dashboards import DASHBOARDS_DIR, EXPECTED_TABLES, needs_public_dashboards

READ = ("public.chinook.invoiceline", "public.sakila.payment")


@pytest.mark.scenario
@needs_public_dashboards
def test_the_orphans_are_what_no_dashboard_names_and_no_read_table_refers_to(estate, workspace, run):
    workspace.simulator.page_size = 50
    estate.steady_lineage()
    refers = nx.DiGraph()
    for path in SHARED_DATA.glob("schemas/*.json"):
        load_schema(estate, path, "public", path.stem)
        published = json.loads(path.read_text(encoding="utf-8"))

        def fqn(table, schema=path.stem):
            return f"public.{schema}.{table.lower().replace(' ', '_')}"

        refers.add_nodes_from(fqn(table["name"]) for table in published["tables"])
        refers.add_edges_from((fqn(key["table"]), fqn(key["ref_table"])) for key in published["foreign_keys"])
    for table in READ:
        estate.lineage(table)
    shown = {
        table for tables in EXPECTED_TABLES.values() for table in tables if not table.startswith("system.")
    }
    for table in shown:
        estate.table(table)
    for path in EXPECTED_TABLES:
        load_dashboard(estate, DASHBOARDS_DIR / path)
    workspace.scan(shallow=True)

    def ask(*command):
        return json.loads(run(*command, "--format", "json", "--data-dir", workspace.data_dir).stdout)

    answer = ask("orphans")

    needed = {*READ, *(parent for table in READ for parent in nx.descendants(refers, table))}
    assert "public.chinook.artist" in needed
    assert {each["fqn"] for each in answer["orphans"]} == refers.nodes - needed
    assert (answer["unknown"], answer["counts"]["in-use"] >= len(needed | shown)) == ([], True)
    asked = (min(shown), "public.chinook.artist", "public.chinook.playlist")
    assert [ask("impact", table)["verdict"] for table in asked] == ["breaks", "breaks", "no-use-observed"]
