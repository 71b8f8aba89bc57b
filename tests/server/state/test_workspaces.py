import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from lakegraph.server.state.options import Options
from lakegraph.server.state.preferences import Preferences, read_saved
from lakegraph.server.state.service import Service
from lakegraph.server.state.workspaces import add_workspace, remove_workspace
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.store.stored_profiles import StoredProfile, stored_profiles
from tests.support.scanning import Workspace
from tests.support.served_shop import answer, ended, query
from tests.support.serving import client_of, eventually

pytestmark = pytest.mark.scenario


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
            answer(http.delete("/api/v1/workspaces/eu"))
            assert [w["name"] for w in answer(http.get("/api/v1/workspaces"))] == ["primary"]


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


@pytest.fixture
def eu_and_us(tmp_path):
    """Both are stored and scanned, eu is active, and the environment has no workspace."""
    estates = {"us": Estate(workspace_id="2"), "eu": Estate(workspace_id="1")}
    for estate in estates.values():
        estate.table("a.s.t")
    with Simulator(estates["eu"]) as eu, Simulator(estates["us"]) as us:
        for name, simulator in (("us", us), ("eu", eu)):
            add_workspace(tmp_path, name, simulator.host, simulator.token)
            Workspace(simulator, tmp_path).scan(profile=name, warehouse=False)
        Service(Settings(data_dir=tmp_path)).switch("eu")
        yield tmp_path


def active(http):
    return answer(http.get("/api/v1/status"))["workspace"]


def named(workspace):
    return {"Lakegraph-Workspace": workspace}


def test_removing_the_active_workspace_leaves_one_that_answers(eu_and_us):
    with server(eu_and_us) as http:
        answer(http.delete("/api/v1/workspaces/eu"))
        assert (active(http), http.get("/readyz").status_code) == ("us", 200)
    with server(eu_and_us) as http:
        assert (active(http), http.get("/readyz").status_code) == ("us", 200)
        answer(http.delete("/api/profiles/us"))
        assert http.get("/readyz").status_code == 200
    (eu_and_us / "service.json").write_text('{"format": 1, "active": "gone"}')
    with server(eu_and_us) as http:
        assert http.get("/readyz").status_code == 200


def test_a_directory_that_was_left_with_no_active_workspace_serves_one_that_remains(eu_and_us, run):
    remove_workspace(eu_and_us, "eu")
    (eu_and_us / "service.json").write_text('{"format": 1}')

    with server(eu_and_us) as http:
        assert (active(http), http.get("/readyz").status_code) == ("us", 200)
        answer(http.post("/api/v1/annotations", json={"assets": ["a.s.t"], "note": "Back"}))
    listed = json.loads(run("workspace", "list", "--format", "json", "--data-dir", eu_and_us).stdout)
    assert [each["name"] for each in listed if each["active"]] == ["us"]

    (eu_and_us / "service.json").unlink()
    with server(eu_and_us) as http:
        assert "holds several workspaces" in http.get("/api/v1/queries/assets").text


def test_a_name_in_use_keeps_its_host_and_token_unless_they_are_to_be_replaced(tmp_path):
    first, second = "https://one.example", "https://two.example"
    with server(tmp_path) as http:
        answer(add(http, "prod", first, "old"))
        refused = [
            add(http, "prod", second, "new"),
            add(http, "prod", first, "new"),
            http.post("/api/profiles", json={"name": "prod", "host": second, "token": "new"}),
        ]
        assert [reply.status_code for reply in refused] == [409] * 3 and first in refused[0].text
        assert stored_profiles(tmp_path) == {"prod": StoredProfile(first, "old")}

        answer(
            http.post(
                "/api/v1/workspaces", json={"name": "prod", "host": second, "token": "new", "replace": True}
            )
        )
        assert stored_profiles(tmp_path) == {"prod": StoredProfile(second, "new")}


def test_every_workspaces_schedule_runs(eu_and_us):
    with server(eu_and_us) as http:
        for name in ("eu", "us"):
            answer(http.put("/api/v1/settings", json={"schedule": "1s"}, headers=named(name)))

        def scanned():
            return {
                job["workspace"]: job["workspace_id"]
                for job in answer(http.get("/api/v1/scan-jobs"))
                if job["scan"]
            }

        eventually(lambda: scanned() == {"eu": "1", "us": "2"})
        assert active(http) == "eu"


def test_no_write_lands_in_the_workspace_that_someone_else_switched_to(eu_and_us):
    options = Options(refresh_on_start=False, trusted_proxies="127.0.0.1", admins="ada,bo", editors="cy")
    ada, bo, cy = ({"X-Forwarded-User": name} for name in ("ada", "bo", "cy"))
    note = {"assets": ["a.s.t"], "note": "For eu"}
    with client_of(Service(Settings(data_dir=eu_and_us), options), **ada) as http:
        read = answer(http.get("/api/v1/settings")) | {"exclude": ["hr"]}
        answer(http.post("/api/v1/annotations", json=note, headers=cy))
        answer(http.post("/api/v1/workspaces/us/activate", headers=bo))

        refused = [
            http.put("/api/v1/settings", json={"exclude": ["hr"]}),
            http.put("/api/v1/settings", json=read, headers=bo),
            http.post("/api/v1/annotations", json=note, headers=cy | named("eu")),
            http.post("/api/switch", json={"catalog": "a"}),
            http.post("/api/config", json={"catalogs": ["a"]}),
            *(
                http.post(f"/api/v1/{path}", json={})
                for path in ("annotations", "decisions", "waivers", "drafts")
            ),
            *(http.post(f"/api/v1/{path}", json={}) for path in ("scan-jobs", "checks", "writeback/publish")),
            *(
                http.post(f"/api/{path}", json={})
                for path in ("refresh", "annotations/bulk", "environment-scan")
            ),
        ]
        assert {reply.status_code for reply in refused} == {409}
        assert http.put("/api/v1/settings", json={}, headers=named("typo")).status_code == 404

        answer(http.put("/api/v1/settings", json=read, headers=named("eu")))
        answer(http.post("/api/v1/annotations", json=note | {"note": "For us"}, headers=bo))
        for name, exclude in (("eu", ["hr"]), ("us", [])):
            assert answer(http.get("/api/v1/settings", headers=named(name)))["exclude"] == exclude
            assert [
                each["note"] for each in answer(http.get("/api/v1/annotations", headers=named(name)))
            ] == [f"For {name}"]

        # A switch in the web app does not speak for a program that has the same login.
        answer(http.post("/api/v1/workspaces/eu/activate", headers=bo | named("us")))
        assert http.post("/api/v1/annotations", json=note, headers=bo).status_code == 409


def test_work_under_way_stays_with_its_workspace(eu_and_us):
    service = Service(Settings(data_dir=eu_and_us))
    with service.working_on(None), ThreadPoolExecutor(1) as other:
        other.submit(service.switch, "us").result()
        service.prefer(Preferences(exclude=["hr"]))

    assert service.active == "us" and list(read_saved(eu_and_us).workspaces) == ["eu"]


def test_the_command_replaces_a_workspace_only_when_told_to(tmp_path, run):
    add_workspace(tmp_path, "prod", "https://one.example", "old")
    command = ("workspace", "add", "prod", "https://two.example", "--data-dir", tmp_path)

    refused = run(*command, input="new\n")
    assert refused.returncode == 2 and stored_profiles(tmp_path)["prod"].token == "old"
    assert run(*command, "--replace", input="new\n").returncode == 0
    assert stored_profiles(tmp_path) == {"prod": StoredProfile("https://two.example", "new")}
