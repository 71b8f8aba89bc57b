"""A scan leaves out a call only where a listing proves what it would give."""

import re

import pytest


def calls(workspace, path, **settings):
    workspace.simulator.requests.clear()
    graph = workspace.scan(shallow=True, warehouse=False, **settings)
    return graph, [each for each in workspace.simulator.requests if f"unity-catalog/{path}" in each]


def test_only_a_view_whose_listing_proves_its_sources_is_not_fetched_again(estate, workspace):
    for name in "ab":
        estate.table(f"c.s.{name}")
    views = {name: estate.view(f"c.s.{name}", ["c.s.a"]) for name in ("same", "edited", "touched", "mute")}
    views["stream"] = estate.view("c.s.stream", ["c.s.a"], table_type="STREAMING_TABLE")
    views["short"] = estate.view("c.s.short", ["c.s.a"], view_definition="SELECT id FROM a")
    del views["mute"]["view_definition"]
    before, fetched = calls(workspace, "tables/")
    assert len(fetched) >= 6
    # None of these changes moves the stamp.
    views["edited"]["view_definition"] = "SELECT * FROM c.s.b"
    moved = ("edited", "mute", "stream", "short")
    for name in moved:
        views[name]["view_dependencies"] = {"dependencies": [{"table": {"table_full_name": "c.s.b"}}]}
    views["touched"]["updated_at"] += 1

    graph, fetched = calls(workspace, "tables/c.s.same")

    assert not fetched
    assert any("tables/c.s.touched" in each for each in workspace.simulator.requests)
    assert graph.edges("derivedFrom") == {(f"c.s.{n}", "c.s.b" if n in moved else "c.s.a") for n in views}
    assert graph.values("lg:declaresSources") == before.values("lg:declaresSources")
    assert calls(workspace, "tables/c.s.same", full=True)[1]


@pytest.mark.parametrize("is_refused", [False, True])
def test_schemas_are_asked_for_models_only_if_the_metastore_shows_some(estate, workspace, is_refused):
    for number in range(12):
        estate.schema(f"c.s{number}")
    estate.model("c.s3.m")
    estate.browse_only("c.s5")
    workspace.faults.deny("schema_name=s5")
    if is_refused:
        workspace.faults.deny("models?max_results=1000")

    graph, listed = calls(workspace, "models?")

    assert graph.named("Model") == {"c.s3.m"}
    asked = {number for number in range(12) if any(f"schema_name=s{number}&" in f"{u}&" for u in listed)}
    assert asked == (set(range(12)) if is_refused else {3, 5})
    assert {scope for source, scope in graph.incomplete() if source == "models"} == {"c.s5"}


def test_the_metastore_speaks_only_for_plain_open_schemas_and_never_in_a_full_scan(estate, workspace):
    for number in range(12):
        estate.schema(f"c.s{number}")
    estate.catalog("shared", catalog_type="DELTASHARING_CATALOG")
    estate.schema("shared.theirs")
    # Nothing in the listing of schemas shows that this one is closed.
    workspace.faults.deny("schema_name=s5")

    def asked(listed):
        return {found[1] for each in listed if (found := re.search(r"schema_name=(\w+)", each))}

    graph, listed = calls(workspace, "models?")

    assert asked(listed) == {"s5", "theirs"}
    assert {scope for source, scope in graph.incomplete() if source == "models"} == {"c.s5"}
    assert sum("metastore_summary" in each for each in workspace.simulator.requests) == 1
    assert len(asked(calls(workspace, "models?", full=True)[1])) == 13
