import json
import stat

from lakegraph.service.options import Options
from lakegraph.service.service import Service
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from tests.support.served_shop import answer, ended, query
from tests.support.serving import client_of


def server(data_dir):
    return client_of(
        Service(Settings(data_dir=data_dir), Options(refresh_on_start=False, refresh_cooldown=0))
    )


def add(http, name, host, token):
    return http.post("/api/v1/workspaces", json={"name": name, "host": host, "token": token})


def test_each_workspace_has_its_own_graph_and_annotations(tmp_path, monkeypatch):
    estates = {"eu": Estate(workspace_id="1"), "primary": Estate(workspace_id="2")}
    for name, estate in estates.items():
        estate.table(f"{name}.s.t")
    with Simulator(estates["eu"]) as eu, Simulator(estates["primary"]) as primary:
        monkeypatch.setenv("DATABRICKS_HOST", primary.host)
        monkeypatch.setenv("DATABRICKS_TOKEN", primary.token)
        with server(tmp_path) as http:
            answer(add(http, "eu", eu.host, eu.token))
            for name in estates:
                answer(http.post(f"/api/v1/workspaces/{name}/activate"))
                assert http.get("/api/v1/queries/assets").status_code == 503
                assert ended(http, answer(http.post("/api/v1/scan-jobs")))["state"] == "complete"
                answer(http.post("/api/v1/annotations", json={"assets": [f"{name}.s.t"], "note": name}))
            answer(http.post("/api/v1/workspaces/eu/activate"))
        with server(tmp_path) as http:
            assert [row["fqn"] for row in query(http, "assets", type="Table")] == ["eu.s.t"]
            assert [row["note"] for row in query(http, "annotations")] == ["eu"]

            answer(http.delete("/api/v1/workspaces/eu"))
            assert [row["note"] for row in query(http, "annotations")] == ["primary"]
            assert [(w["name"], w["source"]) for w in answer(http.get("/api/v1/workspaces"))] == [
                ("primary", "env"),
                ("eu", "scanned"),
            ]


def test_a_stored_token_is_private_and_goes_to_its_own_host_alone(tmp_path):
    with Simulator(Estate()) as home, Simulator(Estate()) as other, server(tmp_path) as http:
        replies = [
            add(http, "home", home.host, home.token),
            add(http, "home", f"{home.host}/", ""),
            add(http, "home", other.host, ""),
            add(http, "plain", "http://workspace.example", "a-token"),
            http.post("/api/v1/workspaces/test", json={"name": "home"}),
            http.post("/api/v1/workspaces/test", json={"name": "home", "host": other.host}),
            http.get("/api/v1/workspaces"),
        ]

    assert [reply.status_code for reply in replies] == [200, 200, 400, 400, 200, 200, 200]
    assert replies[4].json()["user"] and "sent to no other host" in replies[5].json()["error"]
    assert other.requests == []
    assert home.token not in "".join(reply.text for reply in replies)
    assert stat.S_IMODE((tmp_path / "profiles.json").stat().st_mode) == 0o600


def test_a_lattice_config_gives_a_profile_that_scans(workspace, estate, run, tmp_path):
    estate.table("a.s.t")
    simulator = workspace.simulator
    config = {
        "version": 1,
        "catalogs": ["a"],
        "table_limit": "many",
        "profiles": {
            "prod": {"host": simulator.host, "token": simulator.token},
            "bare": {"host": "x.example"},
        },
    }
    (tmp_path / "lattice_config.json").write_text(json.dumps(config), encoding="utf-8-sig")
    environment = {"LAKEGRAPH_DATA_DIR": str(workspace.data_dir)}

    result = run("workspace", "import", tmp_path / "lattice_config.json", "--format", "json", env=environment)

    assert {row["item"]: row["outcome"].split()[0] for row in json.loads(result.stdout)} == {
        "profile prod": "imported",
        "profile bare": "left",
        "catalogs": "imported",
        "table_limit": "left",
    }
    assert run("scan", "--profile", "prod", env=environment).returncode == 0
    assert "a.s.t" in run("query", "assets", "--profile", "prod", env=environment).stdout
