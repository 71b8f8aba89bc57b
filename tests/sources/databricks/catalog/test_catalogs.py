"""Which catalogs a scan leaves out, and what it says of them."""

import pytest

from lakegraph.simulator.governance import bind_elsewhere


def test_databricks_own_catalogs_are_scanned_only_by_name(estate, workspace):
    estate.catalog("plumbing", catalog_type="INTERNAL_CATALOG")
    for catalog in ("c", "samples", "plumbing", "retyped"):
        estate.table(f"{catalog}.s.t")

    assert workspace.scan(warehouse=False).named("Table") == {"c.s.t", "retyped.s.t"}

    estate.catalogs["retyped"]["catalog_type"] = "SYSTEM_CATALOG"
    workspace.scan("samples", "plumbing.s", warehouse=False)

    assert workspace.scan(warehouse=False).named("Table") == {"c.s.t", "samples.s.t", "plumbing.s.t"}


@pytest.mark.scenario
def test_what_cannot_be_listed_is_said_where_it_applies_and_is_no_gap(estate, workspace, run):
    estate.table("c.s.t")
    estate.table("finance.s.t")
    estate.catalog("ours", isolation_mode="ISOLATED")
    bind_elsewhere(estate, "finance")

    graph = workspace.scan()

    assert graph.incomplete() == {}
    assert graph.coverage("catalogs")["reason"] == (
        "any tables in hive_metastore are not scanned, as Unity Catalog does not list them; "
        "catalogs that are bound only to other workspaces must be scanned from there: finance"
    )
    assert "hive_metastore" in run("doctor", env=workspace.environment()).stdout

    estate.drop("finance")
    workspace.faults.has_hive_metastore = False

    assert workspace.scan(warehouse=False).coverage("catalogs")["reason"] is None
