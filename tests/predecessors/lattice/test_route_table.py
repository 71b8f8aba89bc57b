"""Lattice's routes, typed out from its source. A shape is a type, a list of one shape, or named fields."""

import re

import pytest

from tests.support.served_shop import answer, served
from tests.support.serving import eventually

NUMBER, NONE = int | float, type(None)


def texts(names):
    return dict.fromkeys(names.split(), str)


def ints(names):
    return dict.fromkeys(names.split(), int)


def numbers(names):
    return dict.fromkeys(names.split(), NUMBER)


def lists(names):
    return {name: [str] for name in names.split()}


def fits(value, shape, where="reply"):
    """A list must have items, or its shape would go unchecked. `*` stands for every key."""
    if isinstance(shape, dict):
        for name, inner in shape.items():
            assert value if name == "*" else name in value, f"{where} lacks {name}"
            for key in value if name == "*" else [name]:
                fits(value[key], inner, f"{where}.{key}")
    elif isinstance(shape, list):
        assert isinstance(value, list) and (value or shape == [str]), f"{where} is {value}"
        for item in value:
            fits(item, shape[0], f"{where}[]")
    else:
        assert isinstance(value, shape) and (shape is bool) == isinstance(value, bool), (
            f"{where} is {value!r}"
        )


NODE, REF = texts("id type name fqn color icon"), texts("id name type fqn")
EDGE = texts("id source target relationship label") | {"lineage": bool}
STATS = ints("node_count edge_count") | {"node_types": {"*": int}}
GRAPH = {"nodes": [NODE], "edges": [EDGE], "stats": STATS}
SCHEMA = texts("owner comment catalog_name created_at updated_at")
SHARING = texts("comment created_at updated_at")
FIELDS = {
    "catalog": texts("owner comment created_at updated_at metastore_id catalog_type connection_name"),
    "schema": SCHEMA,
    "table": SCHEMA | texts("schema_name table_type data_source_format") | {"row_count": int | NONE},
    "model": SCHEMA | texts("schema_name"),
    "volume": SCHEMA | texts("schema_name volume_type storage_location"),
    "stub": {"stub": bool, "comment": str},
    "warehouse": texts("warehouse_type state cluster_size creator_name")
    | ints("num_clusters auto_stop_mins"),
    "serverless": texts("state"),
    "cluster": texts("state spark_version node_type_id creator_user_name cluster_source")
    | ints("num_workers"),
    "job": texts("creator_user_name created_time schedule")
    | lists("cluster_ids")
    | {"task_count": int, "uses_serverless": bool},
    "dashboard": texts("warehouse_id owner created_time updated_time lifecycle_state") | lists("table_fqns"),
    "app": texts("state url description creator")
    | lists("warehouse_ids job_ids database_instance_names uc_catalog_names"),
    "database": texts("catalog_name state creator") | {"read_only": NONE},
    "pipeline": texts("state creator_user_name"),
    "connection": SHARING | texts("owner connection_type"),
    "share": SHARING | texts("owner") | lists("table_names"),
    "recipient": SHARING | texts("authentication_type"),
    "serving": texts("state creator created_at") | lists("model_names"),
    "vsindex": texts("endpoint_name source_table embedding_endpoint index_type status"),
    "genie": texts("warehouse_id description creator") | lists("table_identifiers"),
}
TOP = [texts("id name fqn") | numbers("total_dbu")]
COST = {
    "available": bool,
    "summary": {
        "total_workspace_dbu_30d": NUMBER,
        "top_catalogs": TOP,
        "top_schemas": TOP,
        "top_tables": TOP,
    },
    "nodes": {
        "*": numbers("direct_dbu attributed_dbu total_dbu cost_rank_pct") | {"top_consumers": list},
        "table:shop.s.dead": {"top_consumers": [texts("id name") | numbers("dbu")]},
    },
}
LIMITS = ints("schema_limit table_limit lineage_backfill_jobs lineage_backfill_tables lineage_query_limit")
SETTINGS = LIMITS | {"catalogs": [str], "warehouse_id": str}
ANNOTATION = texts("note created updated") | lists("tags")
CHECK = texts("key name description enabled_feature docs_url") | {"ok": bool, "error": NONE, "fix_sql": NONE}
STATUS = {"ready": bool, "running": bool, "checked_at": NUMBER, "checks": [CHECK]} | texts(
    "user warehouse_id"
)
SCORECARD = {
    "available": bool,
    "score": texts("grade label computed_at delta_direction") | ints("composite delta previous_composite"),
    "dimensions": [
        texts("name key")
        | numbers("score weight weighted_contribution")
        | {"available": bool, "detail": dict}
    ],
    "offenders": [texts("category label") | {"count": int, "items": [texts("id name")]}],
    "workspace_structure": list,
    "by_catalog": list,
    "enrichment_available": bool,
    **texts("notes notes_updated_at"),
    **ints("table_count compute_count"),
}
TABLE_ITEM = texts(
    "id fqn name owner created_at updated_at last_queried heat comment catalog_name schema_name table_type"
) | {"query_count_30d": int | NONE, "num_rows": int | NONE, "size_mb": NUMBER | NONE}
JOB_ITEM = texts("id name last_run creator_user_name created_time schedule") | ints("task_count")
ITEMS = {
    "cold_costly_tables": TABLE_ITEM | numbers("days_since_last_query monthly_dbu impact_score"),
    "idle_compute": texts("id name type state") | numbers("dbu_30d"),
    "orphaned_tables": TABLE_ITEM | numbers("monthly_dbu"),
    "untagged_tables": TABLE_ITEM,
    "failing_jobs": JOB_ITEM | numbers("success_rate_pct total_runs_30d"),
    "stale_jobs": JOB_ITEM,
    "undocumented_tables": TABLE_ITEM,
}
OK = {"ok": bool}


def route_table(simulator):
    login = {"host": simulator.host, "token": simulator.token}
    return [
        ("POST /refresh", None, {"status": str, "stats": STATS}),
        ("GET /graph", None, GRAPH),
        (
            "GET /nodes/table:shop.s.orders",
            None,
            {"node": NODE, "edges": [EDGE], "column_lineage": [texts("target_col source_table source_col")]},
        ),
        ("GET /nodes/schema:shop.s/descendants", None, lists("descendants")),
        (
            "GET /impact?node_id=schema:shop.s",
            None,
            {"contains": [REF], "consumers": [REF], "total": int, "graph_available": bool},
        ),
        ("GET /search?q=ord&type=Table", None, {"results": [NODE], "count": int}),
        (
            "GET /health",
            None,
            ints("orphaned_count unowned_count")
            | {"orphaned": [REF], "unowned": [REF], "enrichment_available": bool},
        ),
        ("GET /cost", None, COST),
        ("GET /progress", None, {"step": str, "pct": int, "done": bool, "error": bool, "graph_ready": bool}),
        ("GET /status", None, STATUS),
        ("GET /version", None, {"current": str, "latest": NONE, "update_available": bool}),
        (
            "GET /catalogs?q=sh&limit=5",
            None,
            {"catalogs": [texts("name type") | {"active": bool}], "filter": str, "total_hint": int},
        ),
        ("POST /annotations/7", {"tags": ["pii"], "note": "n"}, ANNOTATION),
        ("POST /annotations/bulk", {"fqns": ["7", "w1"], "tags": ["x"], "note": ""}, ints("affected")),
        (
            "GET /annotations",
            None,
            {
                "available": bool,
                "annotations": {"*": ANNOTATION},
                "all_tags": [str],
                "tag_config": {"*": {"color": str, "priority": int}},
            },
        ),
        ("GET /export", None, GRAPH),
        ("GET /export/jsonld", None, {"@context": dict, "@graph": [texts("@id")]}),
        ("DELETE /annotations/7", None, NONE),
        ("POST /scorecard/notes", {"notes": "n"}, OK),
        ("GET /scorecard?staleness_days=30&top_offenders=3", None, SCORECARD),
        ("POST /profiles/test", login, OK | texts("user")),
        ("POST /profiles/test", login | {"token": "wrong"}, OK | texts("error")),
        ("POST /profiles", login | {"name": "dev"}, OK | texts("name")),
        ("GET /profiles", None, {"profiles": [texts("name host source") | {"active": bool}], "active": str}),
        ("DELETE /profiles/dev", None, OK),
        ("POST /config/wizard-complete", None, OK),
        ("POST /config", dict.fromkeys(LIMITS, 500), {"saved": SETTINGS, "re_ingesting": bool}),
        ("GET /config", None, SETTINGS | {"version": int, "is_first_run": bool}),
        ("POST /switch", {"catalog": "shop"}, texts("status profile catalog")),
        (
            "GET /info",
            None,
            {"host": str, "catalog_filter": [str], "catalog_limit": NONE, "ingested": bool}
            | ints("schema_limit table_limit"),
        ),
    ]


@pytest.mark.scenario
def test_every_route_answers_with_every_field(own):
    with served(own) as http:
        for route, body, shape in route_table(own.simulator):
            method, path = route.split()
            if path == "/status":
                eventually(lambda: answer(http.get("/api/status"))["ready"])
            reply = http.request(method, "/api" + path, json=body)
            assert reply.status_code == (204 if shape is NONE else 200), (route, reply.text)
            fits(answer(reply), shape, route)
            assert own.simulator.token not in reply.text, route  # L6
            if path.startswith("/export"):
                extension = "jsonld" if "jsonld" in path else "json"
                assert reply.headers["content-disposition"].endswith(f'"lattice_graph.{extension}"')


def test_each_type_of_node_has_its_fields(nodes):
    ours = [node for id_, node in nodes.items() if id_ != "job:99/7"]
    for node in ours:
        prefix = node["id"].partition(":")[0]
        fits(node, NODE | FIELDS[prefix], node["id"])
        assert node["id"] in (f"{prefix}:{node['fqn']}", "serverless:pool")
        assert all(re.fullmatch(r"(\d{13})?", v) for k, v in node.items() if re.match("(cre|upd)ated_", k))

    assert {node["id"].partition(":")[0] for node in ours} == set(FIELDS)
    assert len({node["type"] for node in ours}) == 23


def test_each_group_of_offenders_has_its_fields_and_node_ids(http, nodes):
    groups = answer(http.get("/api/scorecard"))["offenders"]

    assert [group["category"] for group in groups] == list(ITEMS)
    for group in groups:
        fits(group["items"], [ITEMS[group["category"]]], group["category"])
        assert {item["id"] for item in group["items"]} <= set(nodes)
    untagged = next(group["items"] for group in groups if group["category"] == "untagged_tables")
    # Its recipients leave no lineage, so zero would be a guess.
    assert [item["fqn"] for item in untagged if item["query_count_30d"] is None] == ["shop.t.clicks"]
