"""Published schemas and dashboards, through the simulator and a whole scan."""

import json

import pytest

from lakegraph.simulator import load_dashboard, load_schema
from tests.support.paths import SHARED_DATA
from tests.support.public_dashboards import DASHBOARDS_DIR, EXPECTED_TABLES, needs_public_dashboards

SCHEMAS = sorted(SHARED_DATA.glob("schemas/*.json"))


@pytest.mark.scenario
@pytest.mark.skipif(not SCHEMAS, reason=f"the public schemas are not in {SHARED_DATA}")
@pytest.mark.parametrize("warehouse", [True, False], ids=["keys in bulk", "keys by REST"])
def test_every_table_column_and_key_comes_out(estate, workspace, warehouse):
    workspace.simulator.page_size = 50
    tables, columns, primary_keys, references = set(), set(), set(), set()
    for path in SCHEMAS:
        load_schema(estate, path, "public", path.stem)
        published = json.loads(path.read_text(encoding="utf-8"))

        def fqn(table, schema=path.stem):
            return f"public.{schema}.{table.lower().replace(' ', '_')}"

        for table in published["tables"]:
            name = fqn(table["name"])
            tables.add(name)
            columns |= {(name, n, c["name"], c["type"].lower()) for n, c in enumerate(table["columns"])}
            if table["primary_key"]:
                primary_keys.add((name, ", ".join(table["primary_key"])))
        for key in published["foreign_keys"]:
            for child, parent in zip(key["columns"], key["ref_columns"], strict=True):
                references.add(
                    (f"{fqn(key['table'])}.{child}".lower(), f"{fqn(key['ref_table'])}.{parent}".lower())
                )

    graph = workspace.scan(warehouse=warehouse, shallow=True)

    # The totals are those that the data's own README gives.
    assert (len(tables), len(columns)) == (335, 3129)
    assert graph.named("Table") == tables
    described = "[ lg:fqn ?t ; lg:hasColumn [ lg:position ?n ; lg:name ?c ; lg:dataType ?type ] ]"
    assert graph.select(f"SELECT ?t ?n ?c ?type {{ {described} }}") == columns
    keyed = "[ lg:fqn ?t ; lg:hasKey [ a lg:PrimaryKey ; lg:columnList ?c ] ]"
    assert graph.select(f"SELECT ?t ?c {{ {keyed} }}") == primary_keys
    assert graph.edges("references") == references
    assert graph.select("SELECT (COUNT(*) AS ?n) { ?key a lg:ForeignKey }") == {469}


@needs_public_dashboards
def test_every_dashboard_edge_comes_out(estate, workspace):
    expected = {
        (f"Dashboard:{dashboard['dashboard_id']}", table)
        for path, tables in EXPECTED_TABLES.items()
        for dashboard in [load_dashboard(estate, DASHBOARDS_DIR / path)]
        for table in tables
    }

    graph = workspace.scan(shallow=True)

    relations = graph.select("SELECT ?fqn { [ a lg:Relation ; lg:fqn ?fqn ] }")
    assert {edge for edge in graph.edges("queries") if edge[1] in relations} == expected
    assert graph.values("lg:isBackfilled")["system.billing.usage"]
    assert graph.values("lg:stub")["main.observability.table_storage_snapshot"] == "not-visible"
