"""Each kind of asset and each declared edge, on an estate small enough to work by hand."""

import gzip
from datetime import UTC, datetime

import pytest

from lakegraph.simulator import SECRET_MARKER, Estate, Simulator
from tests.support.scanning import Workspace

ROBOT = "6a1b2c3d-0000-4000-8000-000000000001"


def small_shop():
    estate = Estate(workspace_id=42)
    estate.service_principal("etl-robot", ROBOT)
    estate.group("finance", members=["ann.lee@example.com", ROBOT])
    estate.warehouse("wh1", "BI", enable_serverless_compute=True)
    estate.cluster("c1", "Shared", creator_user_name="Ann.Lee@example.com")
    estate.cluster("c2", "job-1-run-9", cluster_source="JOB")
    estate.function("shop.sales.hide")
    estate.function("shop.sales.own_rows", sources=["shop.sales.customers"])
    estate.table(
        "shop.sales.customers",
        ["region string", "id bigint", "email string"],
        primary_key=["region", "id"],
        owner="finance",
        comment=" One customer. ",
        created_at=1_700_000_000_123,
        tags={"gold": None, "domain": "sales"},
        column_tags={"email": {"pii": "email"}},
    )["columns"][2]["mask"] = {"function_name": "shop.sales.hide"}
    estate.table(
        "shop.sales.orders",
        ["id bigint", "buyer bigint", "buyer_region string"],
        primary_key=["id"],
        foreign_keys=[(["buyer_region", "buyer"], "shop.sales.customers", ["region", "id"])],
        owner=ROBOT,
        comment="  ",
        row_filter={"function_name": "shop.sales.own_rows", "input_column_names": ["buyer"]},
    )
    estate.view("shop.sales.big", sources=["shop.sales.orders"], owner="gone@example.com")
    estate.view("shop.sales.daily", sources=["shop.sales.big"], table_type="MATERIALIZED_VIEW")
    estate.table("shop.raw.clicks", table_type="STREAMING_TABLE", pipeline_id="p1")
    estate.volume("shop.raw.landing")
    estate.model("shop.sales.churn")
    estate.connection("crm")
    estate.catalog("outside", connection_name="crm")
    estate.database_instance("oltp", catalogs=["live"])
    estate.postgres_project("cart")
    estate.share("partners", objects=["shop.sales.orders", "shop.raw"])
    estate.recipient("acme", shares=["partners"])
    estate.pipeline("p1", "Clicks", serverless=True)
    notebook = {"notebook_path": "/Repos/load"}
    estate.job(
        1,
        "Nightly",
        tasks=[
            {"task_key": "a", "notebook_task": notebook, "existing_cluster_id": "c1"},
            {"task_key": "b", "sql_task": {"warehouse_id": "wh1"}, "depends_on": [{"task_key": "a"}]},
            {"task_key": "c", "pipeline_task": {"pipeline_id": "p1"}},
            {"task_key": "d", "for_each_task": {"task": {"task_key": "e", "run_job_task": {"job_id": 2}}}},
            {"task_key": "f", "notebook_task": notebook, "job_cluster_key": "own"},
        ],
        schedule={"quartz_cron_expression": "0 0 2 * * ?", "pause_status": "PAUSED"},
    )
    estate.job(
        2,
        "Score",
        tasks=[{"notebook_task": notebook}],
        trigger={"table_update": {"table_names": ["shop.sales.orders"]}},
    )
    estate.dashboard(
        "d1", "Sales", ["WITH t AS (SELECT * FROM Shop.Sales.Daily) SELECT * FROM t"], warehouse_id="wh1"
    )
    estate.genie_space("g1", "Ask", tables=["shop.sales.customers"], warehouse_id="wh1")
    estate.serving_endpoint("scorer", models=["shop.sales.churn"])
    estate.serving_endpoint("embedder", models=["openai/embed-3"])
    estate.vector_index("shop.sales.search", "shop.sales.customers", "embedder")
    estate.app(
        "portal",
        resources=[
            {"sql_warehouse": {"id": "wh1"}},
            {"job": {"id": "2"}},
            {"serving_endpoint": {"name": "scorer"}},
            {"genie_space": {"space_id": "g1"}},
            {"database": {"instance_name": "oltp"}},
            {"postgres": {"branch": "projects/cart/branches/main"}},
            {"uc_securable": {"securable_type": "VOLUME", "securable_full_name": "shop.raw.landing"}},
            {"secret": {"scope": SECRET_MARKER, "key": SECRET_MARKER}},
        ],
    )
    estate.statement(reads=["shop.sales.orders"])
    return estate


@pytest.fixture(scope="module", params=[True, False], ids=["with a warehouse", "without"])
def scanned(request, tmp_path_factory):
    with Simulator(small_shop(), page_size=2) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        return workspace, workspace.scan(warehouse=request.param, shallow=True), request.param


@pytest.fixture
def graph(scanned):
    return scanned[1]


def test_each_asset_is_there_once_with_its_own_class(graph):
    assert graph.values("lg:kind") == {
        "shop": "Catalog",
        "live": "Catalog",
        "outside": "ForeignCatalog",
        "shop.sales": "Schema",
        "shop.raw": "Schema",
        "shop.sales.customers": "Table",
        "shop.sales.orders": "Table",
        "shop.sales.big": "View",
        "shop.sales.daily": "MaterializedView",
        "shop.raw.clicks": "StreamingTable",
        "shop.raw.landing": "Volume",
        "shop.sales.churn": "Model",
        "shop.sales.hide": "Function",
        "shop.sales.own_rows": "Function",
        "shop.sales.search": "VectorSearchIndex",
        "crm": "Connection",
        "partners": "Share",
        "acme": "Recipient",
        "Warehouse:wh1": "Warehouse",
        "Cluster:c1": "Cluster",
        "Serverless:pool": "Serverless",
        "Job:1": "Job",
        "Job:2": "Job",
        "Pipeline:p1": "Pipeline",
        "Dashboard:d1": "Dashboard",
        "GenieSpace:g1": "GenieSpace",
        "App:portal": "App",
        "Database:oltp": "Database",
        "Database:cart": "Database",
        "ServingEndpoint:scorer": "ServingEndpoint",
        "ServingEndpoint:embedder": "ServingEndpoint",
    }
    assert graph.named("Asset") == set(graph.values("lg:kind")) == set(graph.values("lg:consoleUrl"))


FORWARD = {
    "derivedFrom": {
        ("shop.sales.big", "shop.sales.orders"),
        ("shop.sales.daily", "shop.sales.big"),
        ("shop.sales.own_rows", "shop.sales.customers"),
    },
    "readsFrom": {("Job:2", "shop.sales.orders")},
    "queries": {("Dashboard:d1", "shop.sales.daily"), ("GenieSpace:g1", "shop.sales.customers")},
    "runsOn": {
        ("Job:1", "Cluster:c1"),
        ("Job:1", "Warehouse:wh1"),
        ("Job:2", "Serverless:pool"),
        ("Pipeline:p1", "Serverless:pool"),
        ("Dashboard:d1", "Warehouse:wh1"),
        ("GenieSpace:g1", "Warehouse:wh1"),
    },
    "triggers": {("Job:1", "Pipeline:p1"), ("Job:1", "Job:2")},
    "uses": {
        ("App:portal", used)
        for used in (
            *("Warehouse:wh1", "Job:2", "ServingEndpoint:scorer", "GenieSpace:g1"),
            *("Database:oltp", "Database:cart", "shop.raw.landing"),
        )
    },
    "includes": {
        ("partners", name)
        for name in ("shop.sales.orders", "shop.raw", "shop.raw.clicks", "shop.raw.landing")
    },
    "serves": {("ServingEndpoint:scorer", "shop.sales.churn")},
    "indexesFrom": {("shop.sales.search", "shop.sales.customers")},
    "embeddedBy": {("shop.sales.search", "ServingEndpoint:embedder")},
    "isFilteredBy": {("shop.sales.orders", "shop.sales.own_rows")},
    "isMaskedBy": {
        ("shop.sales.customers", "shop.sales.hide"),
        ("shop.sales.customers.email", "shop.sales.hide"),
    },
}
BACKWARD = {"exposes": {("crm", "outside"), ("Database:oltp", "live")}, "sharedWith": {("partners", "acme")}}


def test_declared_edges(graph):
    assert {name: graph.edges(name) for name in FORWARD | BACKWARD} == FORWARD | BACKWARD
    assert graph.edges("writesTo") == {("Pipeline:p1", "shop.raw.clicks")}
    assert {child for parent, child in graph.edges("contains") if parent in ("shop", "shop.raw")} == {
        *("shop.sales", "shop.raw", "shop.raw.clicks", "shop.raw.landing")
    }


def test_dependencies_run_from_what_would_break_to_what_it_needs(graph):
    forward = {pair for pairs in FORWARD.values() for pair in pairs}
    backward = {(end, start) for pairs in BACKWARD.values() for start, end in pairs}

    assert graph.edges("dependsOn") == forward | backward
    assert graph.edges("mayDependOn") == {("shop.raw.clicks", "Pipeline:p1")}


def test_a_composite_foreign_key_pairs_its_columns_in_order(graph):
    assert graph.edges("references") == {
        ("shop.sales.orders.buyer_region", "shop.sales.customers.region"),
        ("shop.sales.orders.buyer", "shop.sales.customers.id"),
    }
    assert graph.select(
        "SELECT ?t ?c { ?x lg:fqn ?t ; lg:hasKey [ a lg:PrimaryKey ; lg:columnList ?c ] }"
    ) == {
        ("shop.sales.customers", "region, id"),
        ("shop.sales.orders", "id"),
    }


def test_owners_are_resolved_or_said_to_be_unresolved(graph):
    kinds, names = graph.values("lg:isOwnedBy/lg:principalKind"), graph.values("lg:isOwnedBy/lg:name")
    bases = graph.values("lg:ownerBasis")

    def owner(asset):
        return names[asset], kinds[asset], bases[asset]

    assert owner("shop.sales.customers") == ("finance", "group", "declared")
    assert owner("shop.sales.orders") == ("etl-robot", "service-principal", "declared")
    assert owner("shop.sales.big") == ("gone@example.com", "unresolved", "declared")
    assert owner("Cluster:c1") == ("Ann Lee", "person", "creator")
    assert owner("Dashboard:d1") == ("Owner", "person", "home-folder")
    assert "GenieSpace:g1" not in names


def test_comments_times_links_and_schedules(graph):
    assert graph.values("lg:comment") == {"shop.sales.customers": "One customer."}
    created = graph.values("lg:createdAt")["shop.sales.customers"]
    assert datetime.fromisoformat(created) == datetime(2023, 11, 14, 22, 13, 20, 123_000, UTC)
    links = graph.values("lg:consoleUrl")
    assert links["shop.sales.orders"].endswith("/explore/data/shop/sales/orders?o=42")
    assert links["Job:1"].endswith("/jobs/1?o=42")
    assert graph.values("lg:schedule") == {"Job:1": "0 0 2 * * ?", "Job:2": "table_update"}
    assert graph.values("lg:isPaused") == {"Job:1": True, "Job:2": False}
    assert graph.select("SELECT ?a ?b { [ lg:name ?a ; lg:runsAfter/lg:name ?b ] }") == {("b", "a")}


def test_a_tag_with_no_value_is_kept(scanned):
    _, graph, has_warehouse = scanned
    tags = graph.select(
        "SELECT ?f ?k ?v { ?x lg:fqn ?f ; lg:hasTag ?t . ?t lg:tagKey ?k OPTIONAL { ?t lg:tagValue ?v } }"
    )

    on_tables = {("shop.sales.customers", "gold", None), ("shop.sales.customers", "domain", "sales")}
    assert tags == on_tables | ({("shop.sales.customers.email", "pii", "email")} if has_warehouse else set())


def test_without_a_warehouse_the_sql_sources_say_so(scanned):
    workspace, graph, has_warehouse = scanned
    incomplete = graph.incomplete()

    if has_warehouse:
        assert {source for source, _ in incomplete} <= {"delta"}
    else:
        assert set(incomplete.values()) == {"skipped"}
        assert {"table_lineage", "column_lineage", "column_tags"} <= {source for source, _ in incomplete}
        assert "DATABRICKS_WAREHOUSE_ID" in graph.coverage("table_lineage")["reason"]
        assert workspace.simulator.statements == []


def test_no_secret_reaches_records_or_graph(scanned):
    workspace, graph, _ = scanned
    stored = [path.read_text() for path in workspace.data_dir.rglob("*.json")]
    stored += [gzip.decompress(path.read_bytes()).decode() for path in workspace.data_dir.rglob("*.gz")]
    everything = "\n".join([*stored, *map(str, graph.store)])

    assert "shop.sales.orders" in everything
    assert SECRET_MARKER not in everything
    assert workspace.simulator.token not in everything


def test_standard_vocabularies_need_no_reasoner(graph):
    assert graph.select(
        "SELECT ?t { [ a dcat:Dataset ; dcterms:title ?t ; dcterms:isPartOf/lg:fqn 'shop.raw' ] }"
    ) == {*("clicks", "landing")}
    assert graph.values("prov:wasDerivedFrom/lg:fqn")["shop.sales.big"] == "shop.sales.orders"
