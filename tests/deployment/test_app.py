"""app.yaml's command, started as Databricks Apps starts it, stopped, and started again on an empty disk."""

import gzip
import io
import os
import socket
import subprocess
import sys
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import yaml
from databricks.sdk.service.apps import AppResource

from lakegraph.simulator import SECRET_MARKER, Estate, Simulator
from tests.support.served_shop import ORDERS, answer, ended, stock
from tests.support.serving import eventually

pytestmark = pytest.mark.scenario

ROOT = Path(__file__).parents[2]
APP, BUNDLE = (yaml.safe_load((ROOT / name).read_text()) for name in ("app.yaml", "databricks.yml"))
STORED_TOKEN, USERS_TOKEN = "dapi-stored-on-the-app", "forwarded-token-of-a-user"
ADA = {"X-Forwarded-Email": "ada@example.com", "X-Forwarded-Access-Token": USERS_TOKEN}
ADA |= {"X-Forwarded-Host": "lakegraph-1.aws.databricksapps.com", "X-Forwarded-User": "1@2"}
KEPT = ("annotations", "drafts", "writeback/log", "settings")


@contextmanager
def started(simulator, disk, seen):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    resources = {"sql-warehouse": simulator.warehouse_id, "state-volume": "/Volumes/ops/app/state"}
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
        "PYTHONPATH": str(ROOT / "src"),
        "HOME": str(disk),
        "DATABRICKS_APP_NAME": "lakegraph",
        "DATABRICKS_APP_PORT": port,
        "DATABRICKS_HOST": simulator.host,
        "DATABRICKS_WORKSPACE_ID": simulator.estate.workspace_id,
        "DATABRICKS_CLIENT_ID": simulator.oauth.client_id,
        "DATABRICKS_CLIENT_SECRET": simulator.oauth.client_secret,
        "LAKEGRAPH_ADMINS": "ada@example.com",
        "LAKEGRAPH_WRITEBACK": "true",
        **{each["name"]: each.get("value") or resources[each["valueFrom"]] for each in APP["env"]},
    }
    command = [word.replace("$DATABRICKS_APP_PORT", port) for word in APP["command"]]
    hooks = {"response": [lambda reply: seen.extend([reply.read(), str(reply.headers.raw).encode()])]}
    with (
        (disk / "log").open("wb") as log,
        subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log) as app,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=ADA, trust_env=False, timeout=60, event_hooks=hooks
        ) as http,
    ):

        def is_ready():
            assert app.poll() is None, (disk / "log").read_text()
            with suppress(httpx.TransportError):
                return http.get("/readyz").is_success

        try:
            eventually(is_ready, 60)
            yield http
            app.terminate()
            assert app.wait(15) == 0
        finally:
            app.kill()


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """The service principal is no admin. It may keep its state, and write comments but no tags."""
    stock(estate := Estate())
    estate.volume("ops.app.state")
    told = SimpleNamespace(estate=estate, seen=[], disks=[tmp_path_factory.mktemp("disk") for _ in "12"])
    with Simulator(estate) as told.simulator:
        estate.me, estate.admin = told.simulator.oauth.client_id, False
        estate.service_principal("app", estate.me)
        for privilege in ("USE CATALOG", "USE SCHEMA", "CREATE TABLE", "READ VOLUME", "WRITE VOLUME"):
            estate.grant(estate.me, privilege, "ops")
        for privilege in ("USE CATALOG", "USE SCHEMA", "MODIFY"):
            estate.grant(estate.me, privilege, "shop")
        with started(told.simulator, told.disks[0], told.seen) as http:
            told.scan = ended(http, answer(http.get("/api/v1/scan-jobs"))[0])["scan"]
            note = {"assets": [ORDERS], "note": "Keep"}
            told.of_viewer = http.post(
                "/api/v1/annotations", json=note, headers={"X-Forwarded-Email": "bo@b.c"}
            )
            answer(http.post("/api/v1/annotations", json=note))
            answer(http.post("/api/v1/drafts", json={"asset": ORDERS, "comment": "Sold", "tags": {"k": "v"}}))
            answer(http.post("/api/v1/writeback/publish", json={"all": True}))
            answer(http.put("/api/v1/settings", json={"exclude": ["tmp_*"]}))
            stored = {"name": "other", "host": told.simulator.host, "token": STORED_TOKEN}
            answer(http.post("/api/v1/workspaces", json=stored))
            http.post("/api/v1/workspaces/test", json={"name": "other"})
            told.before = {name: answer(http.get(f"/api/v1/{name}")) for name in KEPT}
            paths = answer(http.get("/openapi.json"))["paths"]
            for path in (path for path in paths if "get" in paths[path] and "{" not in path):
                http.get(path)
            for format in ("jsonld", "turtle", "json", "csv", "xlsx", "mermaid", "drawio"):
                assert http.get(f"/api/v1/export/{format}").is_success, format
        # The new scan never ends, so all that is answered came from the volume, and SIGTERM meets a busy app.
        stall = told.simulator.faults.stall("/jobs/list", 300)
        with started(told.simulator, told.disks[1], told.seen) as http:
            told.after = {name: answer(http.get(f"/api/v1/{name}")) for name in KEPT}
            told.status = answer(http.get("/api/v1/status"))
            eventually(lambda: stall.fired)
    return told


def test_the_forwarded_name_decides_the_role_and_signs_the_edit(story):
    assert story.of_viewer.status_code == 403
    assert [each["author"] for each in story.before["annotations"]] == ["ada@example.com"]
    outcomes = {(e["field"], e["outcome"], e["published_by"]) for e in story.before["writeback/log"]}
    assert outcomes == {("comment", "published", "ada@example.com"), ("tag", "failed", "ada@example.com")}


def test_the_scan_and_what_people_typed_outlast_the_disk(story):
    assert story.after == story.before
    assert all(story.after.values())
    assert story.scan in str(story.status)


def test_no_token_is_in_any_reply_log_record_export_or_copy(story):
    files = [path for disk in story.disks for path in disk.rglob("*") if path.is_file()]
    [holder] = [path for path in files if STORED_TOKEN.encode() in path.read_bytes()]
    assert (holder.stat().st_mode & 0o777, holder.is_relative_to(story.disks[0])) == (0o600, True)
    contents = [*story.seen, *story.estate.files.values(), *(p.read_bytes() for p in files if p != holder)]
    everything = b"".join(
        [*map(unpacked, contents), str([story.estate.rows, story.simulator.statements]).encode()]
    )
    oauth = story.simulator.oauth
    secrets = [STORED_TOKEN, USERS_TOKEN, SECRET_MARKER, oauth.client_secret, *oauth.issued]

    assert oauth.issued
    assert [secret for secret in secrets if secret.encode() in everything] == []


def unpacked(content):
    if content.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def test_the_bundle_gives_each_resource_that_the_app_reads_in_terms_that_the_sdk_knows():
    resources = BUNDLE["resources"]["apps"]["lakegraph"]["resources"]

    assert {each["name"] for each in resources} == {e["valueFrom"] for e in APP["env"] if "valueFrom" in e}
    assert [AppResource.from_dict(each).as_dict() for each in resources] == resources
