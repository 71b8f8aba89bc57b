"""Values on the estate of conftest.py. L1 to L13 name the faults of Lattice that must not come back."""

import pytest

from tests.support.served_shop import answer, served


def has(node, **fields):
    assert {name: node.get(name) for name in fields} == fields


def ids(refs):
    return [ref["id"] for ref in refs]


def test_use_of_tables(nodes, scanned):
    created = str(scanned.simulator.estate.millis_ago(400))
    has(nodes["table:shop.s.report"], heat="warm", days_since_query=10, query_count_30d=2, created_at=created)
    has(nodes["table:shop.s.report"], source_tables=["shop.s.orders"], catalog_name="shop", schema_name="s")
    has(nodes["table:shop.s.orders"], heat="hot", size_mb=3, uc_tags=[{"key": "tier", "value": "gold"}])
    has(nodes["table:shop.s.dead"], heat="cold", query_count_30d=0, last_queried=None, comment="")


def test_l2_a_long_run_counts_once_and_another_workspaces_job_is_apart(nodes):
    has(nodes["job:7"], total_runs_30d=4, success_runs_30d=3, success_rate_pct=75, heat="warm", dbu_30d=100)
    has(nodes["job:9"], total_runs_30d=0, success_runs_30d=0, heat=None)
    has(nodes["job:99/7"], stub=True, total_runs_30d=None, task_count=None)


def test_l3_consumers_are_downstream_and_contents_are_contents(http):
    found = answer(http.get("/api/impact", params={"node_id": "table:shop.s.orders"}))
    certain = [ref for ref in found["consumers"] if ref["certainty"] == "certain"]

    assert ids(certain) == [
        "dashboard:d",
        "genie:g",
        "job:99/7",
        "table:shop.s.totals",
        "table:shop.s.report",
    ]
    assert not {"table:shop.s.raw", "schema:shop.s", "catalog:shop"} & set(ids(found["consumers"]))
    has(found, contains=[], verdict="breaks")
    assert answer(http.get("/api/nodes/table:shop.s.raw/descendants")) == {"descendants": []}
    assert answer(http.get("/api/nodes/catalog:shop/descendants"))["descendants"] == [
        *(f"shop.s{name}" for name in ["", ".dead", ".orders", ".raw", ".report", ".totals"]),
        *(f"shop.t{name}" for name in ["", ".churn", ".alone", ".clicks", ".index", ".files"]),
    ]


def test_l4_shares_add_up_to_the_bill(http):
    cost = answer(http.get("/api/cost"))

    assert cost["summary"]["total_workspace_dbu_30d"] == 120
    assert {id_: (n["direct_dbu"], n["attributed_dbu"]) for id_, n in cost["nodes"].items()} == {
        "job:7": (100, 0),
        "warehouse:w1": (20, 0),
        "table:shop.s.orders": (0, 50),
        "table:shop.s.dead": (0, 50),
        "schema:shop.s": (0, 100),
        "catalog:shop": (0, 100),
    }
    assert cost["nodes"]["schema:shop.s"]["top_consumers"] == [{"id": "job:7", "name": "Build", "dbu": 100}]


def test_l7_the_scorecard_heeds_its_parameters(http):
    def freshness(**params):
        return answer(http.get("/api/scorecard", params=params))["dimensions"][0]["detail"]

    assert freshness(staleness_days=7)["staleness_window_days"] == 7
    groups = answer(http.get("/api/scorecard?top_offenders=1&catalog=shop"))["offenders"]
    # All seven relations but orders are untagged.
    assert [(g["count"], len(g["items"])) for g in groups if g["category"] == "untagged_tables"] == [(6, 1)]


def test_l9_reading_and_writing_are_two_edges_and_a_materialized_view_has_no_twin(http, nodes):
    edges = answer(http.get("/api/graph"))["edges"]
    pair = [e for e in edges if (e["source"], e["target"]) == ("job:7", "table:shop.s.orders")]

    assert [(e["label"], e["lineage"], e["current"]) for e in pair] == [
        ("reads from", True, False),
        ("writes to", True, True),
    ]
    assert pair[0]["id"] == "job:7--table:shop.s.orders" and len(set(ids(edges))) == len(edges)
    assert [id_ for id_ in nodes if id_.startswith("stub:")] == ["stub:shop.s.gone"]
    assert {edge[end] for edge in edges for end in ("source", "target")} <= set(nodes)


def test_l11_to_l13_types_and_links_are_found(nodes):
    has(nodes["warehouse:w1"], type="Warehouse", state="RUNNING", dbu_30d=20, heat="hot")
    has(nodes["warehouse:w2"], type="Serverless", dbu_30d=0, heat="cold")
    has(nodes["catalog:erp"], type="ForeignCatalog", connection_name="pg")
    has(nodes["table:shop.s.raw"], table_type="MANAGED", owner="")
    has(nodes["vsindex:shop.t.index"], source_table="shop.t.clicks", embedding_endpoint="scorer")
    has(nodes["genie:g"], table_identifiers=["shop.s.report"], warehouse_id="w1")
    has(nodes["share:shop"], table_names=["shop.t.clicks"])
    has(nodes["database:live"], catalog_name="lakebase")
    has(nodes["serving:scorer"], model_names=["shop.t.churn"])
    has(nodes["app:cockpit"], warehouse_ids=["w1"], job_ids=["7"], database_instance_names=["live"])
    has(nodes["dashboard:d"], table_fqns=["shop.s.gone", "shop.s.totals"])
    has(nodes["job:7"], cluster_ids=["k"], uses_serverless=False, creator_user_name="owner@example.com")
    has(nodes["job:8"], uses_serverless=True, task_count=2)
    has(nodes["job:9"], uses_serverless=False)


def test_health_and_column_lineage(http):
    health = answer(http.get("/api/health"))

    assert ids(health["orphaned"]) == ["table:shop.s.dead", "table:shop.t.alone"]
    assert ids(health["unowned"]) == ["table:shop.s.raw"]
    assert answer(http.get("/api/nodes/table:Shop.S.Orders"))["column_lineage"] == [
        {"target_col": "id", "source_table": "shop.s.raw", "source_col": "id"}
    ]
    assert answer(http.get("/api/nodes/job:99/7"))["node"]["stub_reason"] == "other-workspace"


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"q": "L SAL"}, ["table:shop.s.orders"]),
        ({"q": "da@exam"}, ["table:shop.s.dead"]),
        ({"q": "p.s.r"}, ["table:shop.s.raw", "table:shop.s.report"]),
        ({"q": "p.s.r", "type": "View"}, ["table:shop.s.report"]),
        ({"type": "Cluster"}, ["cluster:k"]),
        ({"type": "cluster"}, []),
        ({"q": ".*"}, []),
    ],
)
def test_search_is_by_substring(http, params, expected):
    found = answer(http.get("/api/search", params=params))

    assert (ids(found["results"]), found["count"]) == (expected, len(expected))


def test_l1_what_could_not_be_read_is_not_cold_orphaned_or_free(estate, workspace):
    estate.table("c.s.t")
    estate.job(7, "Build")
    workspace.faults.deny("system.")
    workspace.scan(shallow=True)
    with served(workspace) as http:
        graph = answer(http.get("/api/graph"))
        assert not {"heat", "query_count_30d", "dbu_30d", "total_runs_30d"} & set().union(*graph["nodes"])
        assert "table_lineage" in graph["incomplete_sources"]
        has(answer(http.get("/api/health")), orphaned=[], enrichment_available=False, unknown_count=1)
        has(answer(http.get("/api/impact?node_id=table:c.s.t")), consumers=[], verdict="unknown")
        has(answer(http.get("/api/scorecard")), available=False, enrichment_available=False, score=None)
        cost = answer(http.get("/api/cost"))
        has(cost, available=False, reason="no_billing_data", nodes={})
        assert cost["summary"]["total_workspace_dbu_30d"] is None
        assert "t,Table,owner@example.com,unknown,,,c.s.t" in http.get("/api/v1/export/csv").text
