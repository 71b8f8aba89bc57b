"""Lattice's routes that write or scan, and its statuses."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lakegraph.answers.canvas import asset_map
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from tests.support.served_shop import answer, served
from tests.support.serving import client_of, eventually


def said(http):
    return {
        fqn: (a["tags"], a["note"]) for fqn, a in answer(http.get("/api/annotations"))["annotations"].items()
    }


def test_l10_annotations_are_keyed_by_fqn_and_reach_nodes_and_the_export(own):
    note = 'it\'s \\ "so"'
    with served(own) as http:
        answer(http.post("/api/annotations/7", json={"tags": [" Needs Migration"], "note": note}))
        answer(http.post("/api/annotations/not/yet.there", json={"note": "soon"}))
        answer(http.post("/api/v1/annotations", json={"assets": ["share:shop"], "tags": ["pii"]}))
        many = {"fqns": ["7", "Shop.S.Raw", "shop.s.raw", "serverless"], "tags": ["mine"], "note": "more"}
        assert answer(http.post("/api/annotations/bulk", json=many)) == {"affected": 3}

        job = {"tags": ["mine", "needs-migration"], "note": f"{note}\nmore"}
        assert said(http) == {
            "7": (["needs-migration", "mine"], job["note"]),
            "not/yet.there": ([], "soon"),
            "shop": (["pii"], ""),
            "shop.s.raw": (["mine"], "more"),
            "serverless": (["mine"], "more"),
        }
        assert answer(http.get("/api/nodes/job:7"))["node"]["annotations"] == job
        exported = {
            n["id"]: n["annotations"] for n in answer(http.get("/api/export"))["nodes"] if "annotations" in n
        }
        assert set(exported) == {"job:7", "share:shop", "table:shop.s.raw", "serverless:pool"}
        styles = answer(http.get("/api/annotations"))["tag_config"]
        assert (styles["pii"], styles["mine"]) == (
            {"color": "coral", "priority": 2},
            {"color": "teal", "priority": 99},
        )

        assert http.post("/api/annotations/7", json={"tags": [], "note": ""}).status_code == 204
        for fqn in ("not/yet.there", "shop", "serverless"):
            assert [http.delete(f"/api/annotations/{fqn}").status_code for _ in range(2)] == [204, 404]
        assert list(said(http)) == ["shop.s.raw"]


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("GET /nodes/table:no.such.thing", None, 404),
        ("GET /nodes/x%00/descendants", None, 404),
        ("GET /impact?node_id=x", None, 404),
        ("GET /impact", None, 422),
        ("GET /scorecard?staleness_days=soon", None, 422),
        ("POST /annotations/7", {"tags": ["no!"]}, 422),
        ("POST /annotations/7", {"tags": list("abcdefghijklmnopqrstu")}, 422),
        ("POST /annotations/7", {"note": "x" * 2001}, 422),
        ("POST /annotations/7", {"note": "\ud800"}, 400),
        ("POST /annotations/" + "x" * 501, {"note": "x"}, 422),
        ("POST /annotations/bulk", {"fqns": [], "tags": ["x"]}, 422),
        ("POST /annotations/bulk", {"fqns": ["x"] * 5001, "tags": ["x"]}, 422),
        ("POST /config", {"catalogs": ["a;b"]}, 400),
        ("POST /config", {"catalogs": ["\ud800"]}, 400),
        ("POST /config", {"table_limit": "many"}, 422),
        ("POST /switch", {"catalog": "ok,../no"}, 400),
        ("POST /switch", {"profile": "nobody"}, 404),
        ("POST /profiles", {"name": "a b", "host": "http://127.0.0.1", "token": "t"}, 422),
        ("POST /profiles", {"name": "a", "host": "ftp://127.0.0.1", "token": "t"}, 422),
        ("POST /profiles", {"name": "a", "host": "http://127.0.0.1", "token": ""}, 400),
        ("DELETE /profiles/nobody", None, 404),
        ("POST /scorecard/notes", {"notes": 1}, 422),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests(http, route, body, status):
    method, path = route.split()
    content = json.dumps(body) if body else None
    reply = http.request(method, "/api" + path, content=content, headers={"Content-Type": "application/json"})

    assert (reply.status_code, type(reply.json()["detail"])) == (status, str)


@pytest.mark.scenario
def test_l8_a_first_refresh_ends_with_its_scan_while_the_server_answers(estate, workspace):
    estate.table("c.s.t")
    estate.pipeline("p", "Ingest")
    estate.steady_lineage()
    with served(workspace, {"shallow": True}, refresh_cooldown=600) as http, ThreadPoolExecutor() as threads:
        assert answer(http.get("/api/graph"))["nodes"] == []
        refresh = threads.submit(http.post, "/api/refresh")
        eventually(lambda: answer(http.get("/api/progress"))["pct"] > 0)
        assert not refresh.done()
        assert [http.post(f"/api/{name}", json={}).status_code for name in ("refresh", "switch")] == [
            429,
            429,
        ]
        # Changed settings start a scan that supersedes the first.
        assert answer(http.post("/api/config", json={"catalogs": ["c"]}))["re_ingesting"]

        types = answer(refresh.result())["stats"]["node_types"]
        assert (types["Table"], types["Pipeline"]) == (1, 1)
        done = {"step": "Ready", "pct": 100, "done": True, "error": False, "graph_ready": True}
        assert answer(http.get("/api/progress")) == done
        assert answer(http.get("/api/health"))["enrichment_available"]


@pytest.mark.scenario
def test_a_failed_refresh_says_so_and_keeps_the_graph(own):
    own.faults.deny("/Me")
    with served(own) as http:
        assert http.post("/api/refresh").status_code == 424
        progress = answer(http.get("/api/progress"))
        assert progress["error"] and progress["done"] and progress["graph_ready"]
        assert set(answer(http.get("/api/catalogs"))) == {"catalogs", "filter", "error"}


def test_status_names_the_missing_grant(own):
    own.faults.deny("system.query")
    with served(own) as http:
        checks = eventually(lambda: answer(http.get("/api/status"))["checks"])

    assert [(check["key"], check["ok"]) for check in checks] == [
        (key, key != "query_history")
        for key in "workspace catalogs warehouse billing_usage table_lineage query_history".split()
    ]
    assert "GRANT" in checks[5]["fix_sql"]


def test_status_tells_a_viewer_of_the_last_scan_and_leaves_the_warehouse_asleep(own):
    token = "the-secret-of-the-viewer"
    own.faults.deny("system.query")
    own.scan(shallow=True)
    # Checks that were run now would pass.
    own.faults.clear()
    with served(own, viewer_token=token) as http:
        http.headers["Authorization"] = f"Bearer {token}"
        status, ours = answer(http.get("/api/status")), answer(http.get("/api/v1/checks"))

    assert (ours["running"], ours["checked_at"]) == (False, None)
    assert status["ready"] and [c["key"] for c in status["checks"] if not c["ok"]] == ["query_history"]
    assert "GRANT" in status["checks"][5]["fix_sql"]


def test_the_streamed_export_is_the_graph_however_it_is_batched(http, monkeypatch):
    monkeypatch.setattr(asset_map, "_ASSETS_IN_A_BATCH", 2)
    whole, streamed = answer(http.get("/api/graph")), answer(http.get("/api/v1/export/json"))
    for graph in (whole, streamed):
        graph["edges"].sort(key=lambda edge: edge["id"])

    assert len(whole["nodes"]) > 20 and streamed == whole


def test_the_active_catalogs_come_first(own):
    with served(own, {"catalogs": "shop"}) as http:
        found = answer(http.get("/api/catalogs?q=ER"))

    assert [(c["name"], c["active"]) for c in found["catalogs"]] == [("shop", True), ("erp", False)]
    assert (found["filter"], found["catalogs"][1]["type"]) == ("shop", "FOREIGN_CATALOG")


@pytest.mark.scenario
def test_the_wizard_works_with_no_scan_and_no_credentials(workspace):
    with client_of(Service(Settings(data_dir=workspace.data_dir))) as http:
        flags = {
            "info": "ingested",
            "progress": "graph_ready",
            "health": "enrichment_available",
            "impact?node_id=x": "graph_available",
            "search": "results",
            "catalogs": "catalogs",
            **dict.fromkeys(("cost", "scorecard", "annotations"), "available"),
        }
        assert not any(answer(http.get(f"/api/{path}"))[flag] for path, flag in flags.items())
        assert not any(check["ok"] for check in answer(http.get("/api/status"))["checks"])
        assert http.post("/api/annotations/x", json={"note": "x"}).status_code == 503
        assert answer(http.get("/api/config"))["is_first_run"]

        login = {"name": "dev", "host": workspace.simulator.host, "token": workspace.simulator.token}
        answer(http.post("/api/profiles", json=login))
        answer(http.post("/api/profiles", json=login | {"token": ""}))
        # L6: the token does not follow the profile to another host.
        moved = login | {"host": login["host"].replace("127.0.0.1", "localhost"), "token": ""}
        assert http.post("/api/profiles", json=moved).status_code == 400
        profiles = answer(http.get("/api/profiles"))["profiles"]
        assert [(p["name"], p["source"], p["active"]) for p in profiles] == [
            ("primary", "env", True),
            ("dev", "lattice", False),
        ]
        limits = {"table_limit": 10**30, "lineage_query_limit": 1, "schema_limit": None}
        assert not answer(http.post("/api/config", json=limits))["re_ingesting"]
        answer(http.post("/api/config/wizard-complete"))

    # L13: saved limits hold after a restart.
    with client_of(Service(Settings(data_dir=workspace.data_dir))) as http:
        config = answer(http.get("/api/config"))
        assert [config[name] for name in (*limits, "is_first_run")] == [1_000, 1_000, None, False]
        answer(http.post("/api/switch", json={"profile": "dev"}))
        eventually(lambda: answer(http.get("/api/progress"))["done"])
        assert answer(http.get("/api/info"))["ingested"]
        assert answer(http.get("/api/cost"))["reason"] == "no_enrichment"
