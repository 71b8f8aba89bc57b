"""Public schemas and dashboards, loaded and read back through the SDK."""

import json

import pytest

from lakegraph.simulator import load_dashboard, load_schema
from tests.support.public_dashboards import DASHBOARDS_DIR, needs_public_dashboards

SCHEMAS_DIR = DASHBOARDS_DIR.parent / "schemas"


@pytest.mark.skipif(not SCHEMAS_DIR.is_dir(), reason=f"the public schemas are not in {SCHEMAS_DIR}")
def test_northwind_keeps_its_tables_columns_and_keys(estate, client):
    load_schema(estate, SCHEMAS_DIR / "northwind.json", "public")

    names = {table.full_name for table in client.tables.list("public", "northwind")}
    tables = [client.tables.get(name) for name in names]
    keys = [c.foreign_key_constraint for t in tables for c in t.table_constraints if c.foreign_key_constraint]

    assert (len(tables), sum(len(table.columns) for table in tables), len(keys)) == (13, 88, 13)
    assert "public.northwind.order_details" in names
    assert {key.parent_table for key in keys} <= names


@needs_public_dashboards
def test_a_dashboard_is_served_unchanged(estate, client):
    path = DASHBOARDS_DIR / "databricks-uc-data-discovery" / "uc-data-discovery.lvdash.json"

    served = client.lakeview.get(load_dashboard(estate, path)["dashboard_id"])

    assert served.display_name == "uc-data-discovery"
    assert len(json.loads(served.serialized_dashboard)["datasets"]) == 47
