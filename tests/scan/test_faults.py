"""The ways in which a scan goes wrong in other catalogs."""

import pytest

from lakegraph.model.errors import WorkspaceUnreadable

pytestmark = pytest.mark.faults

FORGIVING = {"retry_timeout": 30}
AWKWARD_NAMES = [
    "sales-eu",
    "sales_eu",
    "a#b",
    "a",
    "50%25",
    "50%",
    "back`tick",
    "it's",
    "заказы",
    "q?x",
    'q"<>',
]


def many_tables(estate, count=10):
    names = {f"c.s.t{n}" for n in range(count)}
    for name in names:
        estate.table(name)
    return names


def test_awkward_pages_are_followed_to_the_end_and_nothing_counts_twice(estate, workspace):
    names = many_tables(estate, 25)
    estate.job(
        1, "Wide", tasks=[{"task_key": f"t{n}", "existing_cluster_id": f"c{n // 249}"} for n in range(250)]
    )

    graph = workspace.scan()

    assert graph.named("Table") == names
    assert graph.select("SELECT ?n { [ lg:source 'tables' ; lg:scope 'c.s' ; lg:recordCount ?n ] }") == {25}
    assert graph.select("SELECT (COUNT(*) AS ?n) { ?job lg:hasTask ?task }") == {250}
    assert graph.edges("runsOn") == {("Job:1", "Cluster:c0"), ("Job:1", "Cluster:c1")}
    assert graph.values("lg:stub") == {"Cluster:c0": "not-visible", "Cluster:c1": "not-visible"}


def test_a_repeated_token_ends_the_listing_as_partial_and_removes_nothing(estate, workspace):
    names = many_tables(estate)
    workspace.scan()
    workspace.faults.repeat_token("/tables?", after=1)

    graph = workspace.scan()

    assert graph.coverage("tables", "c.s")["state"] == "partial"
    assert "repeated a page token" in graph.coverage("tables", "c.s")["reason"]
    assert graph.named("Table") == names
    assert set() < set(graph.values("lg:isStale")) < names


def test_a_result_in_several_chunks_is_read_whole_or_not_trusted(estate, workspace):
    estate.table("c.s.hub")
    for n in range(2500):
        estate.lineage("c.s.hub", f"c.gone.t{n}")
    assert len(workspace.scan().edges("feedsInto")) == 2500
    cut = workspace.faults.cut_result("system.access.table_lineage")

    graph = workspace.scan()

    assert cut.fired
    assert graph.coverage("table_lineage")["state"] == "failed"
    assert len(graph.edges("feedsInto")) == 2500


def test_a_denial_keeps_the_last_facts_as_stale_and_names_the_grant(estate, workspace):
    estate.table("c.open.a")
    estate.table("c.secret.b", tags={"pii": None}, primary_key=["id"])
    estate.job(1, "Load")
    estate.lineage("c.open.a", "c.secret.b")
    first = workspace.scan()
    estate.hide("c.secret.b")
    for denied in (
        "/tables?max_results=0&include_browse=true&catalog_name=c&schema_name=secret",
        "/jobs/",
        "table_lineage",
    ):
        workspace.faults.deny(denied)

    graph = workspace.scan()

    assert graph.coverage("tables", "c.secret")["state"] == graph.coverage("jobs")["state"] == "denied"
    assert "ON CATALOG `c` TO `scanner@example.com`;" in graph.coverage("tables", "c.secret")["grant"]
    grant = graph.coverage("table_lineage")["grant"]
    assert "GRANT SELECT ON TABLE system.access.table_lineage TO `scanner@example.com`;" in grant
    assert graph.values("lg:isStale") == {"c.secret.b": True, "Job:1": True}
    assert graph.values("lg:readAt")["c.secret.b"] == first.values("lg:readAt")["c.secret.b"]
    assert graph.edges("feedsInto") == {("c.open.a", "c.secret.b")}
    assert graph.values("lg:hasTag/lg:tagKey") == {"c.secret.b": "pii"}
    assert graph.values("lg:hasKey/lg:columnList") == {"c.secret.b": "id"}

    workspace.faults.clear()
    recovered = workspace.scan()
    assert recovered.incomplete() == {}
    assert recovered.values("lg:stub") == {"c.secret.b": "not-visible"}
    assert recovered.values("lg:isStale") == recovered.values("lg:hasTag") == {}


@pytest.mark.parametrize("denied", ["/catalogs?", "/schemas?"])
def test_a_denied_parent_listing_removes_none_of_its_contents(estate, workspace, denied):
    names = many_tables(estate, 2)
    workspace.scan()
    workspace.faults.deny(denied)

    graph = workspace.scan()

    assert graph.named("Table") == names
    assert graph.coverage("tables", "*" if "catalogs" in denied else "c")["state"] == "denied"
    assert ("tables", "c.s") not in {(c["source"], c["scope"]) for c in graph.query("coverage")}


def test_what_a_complete_listing_lacks_is_removed_at_every_level(estate, workspace):
    for name in ("keep.s.a", "keep.s.b", "keep.gone.c", "gone.s.d"):
        estate.table(name, tags={"k": "v"})
    estate.job(1, "Old")
    workspace.scan()
    for name in ("keep.s.b", "keep.gone", "gone", "job:1"):
        estate.drop(name)

    graph = workspace.scan()

    assert set(graph.values("lg:kind")) == {"keep", "keep.s", "keep.s.a", f"Warehouse:{estate.warehouse_id}"}
    assert {c["scope"] for c in graph.query("coverage")} == {"*", "keep", "keep.s"}


def test_each_kind_of_outage_has_its_own_state_and_costs_one_source(estate, workspace):
    names = many_tables(estate, 2)
    faults = workspace.faults
    faults.missing("/api/2.0/apps")
    faults.missing("system.access.column_lineage")
    faults.fail("/api/2.0/pipelines")
    faults.drop("/serving-endpoints")
    faults.throttle("/genie/spaces")

    graph = workspace.scan(retry_timeout=1, shallow=True)

    assert {key: state for key, state in graph.incomplete().items() if state != "skipped"} == {
        ("apps", "*"): "unavailable",
        ("column_lineage", "*"): "unavailable",
        ("column_use", "*"): "unavailable",
        ("pipelines", "*"): "failed",
        ("serving_endpoints", "*"): "failed",
        ("genie_spaces", "*"): "failed",
    }
    assert graph.named("Table") == names


def test_brief_throttling_is_waited_out(estate, workspace):
    names = many_tables(estate, 2)
    throttles = [
        workspace.faults.throttle("/scim/v2/Me", times=2),
        workspace.faults.throttle("/tables?", status=503, times=1),
    ]

    graph = workspace.scan(**FORGIVING)

    assert [throttle.fired for throttle in throttles] == [2, 1]
    assert graph.incomplete() == {}
    assert graph.named("Table") == names


def test_a_stalled_source_ends_at_its_deadline_with_what_it_has(estate, workspace):
    estate.table("c.fast.a")
    estate.table("c.slow.b")
    estate.dashboard("d", "Sales", ["SELECT * FROM c.fast.a"])
    workspace.scan()
    workspace.faults.stall("/tables?max_results=0&include_browse=true&catalog_name=c&schema_name=slow", 600)
    workspace.faults.stall("/lakeview/dashboards/d", 600)
    workspace.faults.stall("system.access.column_lineage", 600)

    graph = workspace.scan(source_deadline=6)

    for source, scope, state in (
        ("tables", "c.slow", "failed"),
        ("dashboards", "*", "partial"),
        ("column_lineage", "*", "failed"),
    ):
        assert graph.coverage(source, scope)["state"] == state
        assert "LAKEGRAPH_SOURCE_DEADLINE" in graph.coverage(source, scope)["reason"]
    assert graph.values("lg:isStale") == {"c.slow.b": True, "Dashboard:d": True}
    assert graph.edges("queries") == {("Dashboard:d", "c.fast.a")}


def test_one_odd_item_never_costs_its_schema(estate, workspace):
    estate.table("c.s.fine", comment="half a pair \ud83d", created_at="yesterday")
    estate.table("c.s.future", table_type="QUANTUM_TABLE")
    estate.view("c.s.dropped_meanwhile", sources=["c.s.fine"])
    estate.view("c.s.undeclared", view_dependencies=None, view_definition="SELECT id FROM fine")
    estate.dashboard("d", "Broken", ["SELEC nonsense FROM (", "SELECT * FROM c.s.fine"])
    estate.genie_space("g", "Read only", tables=["c.s.fine"], can_edit=False)
    workspace.faults.missing("/tables/c.s.dropped_meanwhile")

    graph = workspace.scan(warehouse=False)

    assert graph.named("Relation") == {
        f"c.s.{n}" for n in ("fine", "future", "dropped_meanwhile", "undeclared")
    }
    assert graph.values("lg:tableType")["c.s.future"] == "QUANTUM_TABLE"
    assert graph.gaps() == {
        ("c.s.dropped_meanwhile", "unread"),
        ("Dashboard:d", "unparsed"),
        ("GenieSpace:g", "unread"),
    }
    assert graph.edges("dependsOn") == {("c.s.undeclared", "c.s.fine"), ("Dashboard:d", "c.s.fine")}
    assert graph.coverage("tables", "c.s")["state"] == "partial"
    assert "CAN EDIT" in graph.coverage("genie_spaces")["grant"]


def test_awkward_names_stay_apart_and_keep_their_spelling(estate, workspace):
    estate.table("c-1.s#1.base", [("Unit Price", "double"), ("a.b", "int"), ("a", "struct<b:int>")])
    for name in AWKWARD_NAMES:
        estate.view(f"c-1.s#1.{name}", sources=["c-1.s#1.base"], tags={name: name})

    graph = workspace.scan("`C-1`.`s#1`")

    assert graph.incomplete() == {}
    assert graph.edges("derivedFrom") == {(f"c-1.s#1.{name}", "c-1.s#1.base") for name in AWKWARD_NAMES}
    assert graph.values("lg:hasTag/lg:tagValue") == {f"c-1.s#1.{name}": name for name in AWKWARD_NAMES}
    assert graph.select("SELECT ?n { [ lg:name 'base' ; lg:hasColumn/lg:name ?n ] }") == {
        "Unit Price",
        "a.b",
        "a",
    }
    assert graph.select("SELECT (COUNT(*) AS ?n) { ?c lg:fqn 'c-1.s#1.base.a.b' }") == {2}


def test_browse_alone_lists_assets_and_says_what_it_could_not_read(estate, workspace):
    estate.table("c.s.t")
    estate.view("c.s.v", sources=["c.s.t"])
    estate.browse_only("c")

    graph = workspace.scan(warehouse=False)

    assert set(graph.values("lg:isBrowseOnly")) == {"c", "c.s", "c.s.t", "c.s.v"}
    assert ("c.s.v", "unread") in graph.gaps()
    assert graph.values("lg:declaresSources") == {}
    assert "GRANT SELECT ON CATALOG `c`" in graph.coverage("tables", "c.s")["grant"]


def test_calls_do_not_grow_with_tables_or_columns(estate, workspace):
    workspace.simulator.page_size = 1000
    estate.table("c.s.first")
    # A source that waits longer than this for a shared statement sends its own.
    few = workspace.scan(shallow=True, retry_timeout=60).manifest
    for n in range(40):
        estate.table(
            f"c.s.t{n}", [f"c{i} int" for i in range(30)], primary_key=["c0"], column_tags={"c1": {"k": "v"}}
        )

    many = workspace.scan(shallow=True, retry_timeout=60).manifest

    assert many.statements == few.statements
    assert many.rest_calls <= few.rest_calls + 2  # An empty page more or less.


def test_keys_are_read_table_by_table_if_the_information_schema_is_closed(estate, workspace):
    estate.table("c.s.t", primary_key=["id"])
    workspace.faults.deny("key_column_usage")

    assert workspace.scan().values("lg:hasKey/lg:columnList") == {"c.s.t": "id"}


def test_a_cap_makes_the_source_partial(estate, workspace):
    many_tables(estate, 5)

    graph = workspace.scan(table_limit=2)

    assert len(graph.named("Table")) == 2
    assert graph.coverage("tables", "c.s")["state"] == "partial"
    assert "LAKEGRAPH_TABLE_LIMIT" in graph.coverage("tables", "c.s")["reason"]


def test_a_workspace_that_gives_only_errors_publishes_nothing(estate, workspace):
    many_tables(estate, 1)
    workspace.scan()
    pointer = next(workspace.data_dir.rglob("current.json"))
    before = pointer.read_text()
    workspace.faults.fail("/api/", status=401, after=2)
    workspace.faults.fail("/sql/1.0/", status=401)

    with pytest.raises(WorkspaceUnreadable, match="credentials were refused"):
        workspace.scan()

    assert pointer.read_text() == before
    assert len(list(pointer.parent.glob("scans/*"))) == 1
