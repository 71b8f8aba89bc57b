"""`scan` and `doctor` as a user runs them."""

import json
import socket
import subprocess
import sys

import pytest

from lakegraph.model.errors import BadInput
from lakegraph.settings import load_settings
from lakegraph.sources.databricks.client.credentials import configured_credentials


def one_message(result, status):
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    [line] = result.stderr.splitlines()
    return line


def test_a_scan_with_gaps_lists_them_and_succeeds_and_answers_need_no_credentials(estate, workspace, run):
    estate.table("c.s.t")
    workspace.faults.deny("table_lineage")

    result = run("scan", "--exclude", "typo*", "--format", "json", env=workspace.environment())

    assert result.returncode == 0, result.stderr
    assert {"source": "table_lineage", "state": "denied"}.items() <= next(
        row for row in json.loads(result.stdout) if row["source"] == "table_lineage"
    ).items()
    assert "GRANT SELECT ON TABLE system.access.table_lineage TO `scanner@example.com`;" in result.stderr
    assert "The pattern typo* excluded nothing" in result.stderr
    assets = run("query", "assets", "type=Table", "--format", "json", "--data-dir", workspace.data_dir)
    assert [row["fqn"] for row in json.loads(assets.stdout)] == ["c.s.t"]


def test_bad_input_gets_one_message_and_leaves_the_snapshot(estate, workspace, run):
    estate.table("sales.s.t")
    workspace.scan()
    pointer = next(workspace.data_dir.rglob("current.json"))
    before = pointer.read_text()
    env = workspace.environment()

    wrong_token = one_message(run("scan", env=env | {"DATABRICKS_TOKEN": "dapi-wrong"}), 3)
    assert "token" in wrong_token
    assert "dapi-wrong" not in wrong_token
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert f"Could not read {host}" in one_message(run("scan", env=env | {"DATABRICKS_HOST": host}), 3)
    assert "Did you mean sales?" in one_message(run("scan", "sale", env=env), 2)
    assert "no profile named prod" in one_message(run("scan", "--profile", "prod", env=env), 2)
    assert "LAKEGRAPH_CONCURRENCY is 'many'" in one_message(
        run("scan", env=env | {"LAKEGRAPH_CONCURRENCY": "many"}), 2
    )
    assert "DATABRICKS_HOST" in one_message(run("scan", "--data-dir", workspace.data_dir), 2)
    assert pointer.read_text() == before


def test_plain_http_is_refused_off_loopback_before_any_connection(monkeypatch):
    from lakegraph.sources.databricks.client.credentials import make_config

    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: pytest.fail("tried to connect"))
    with pytest.raises(BadInput, match="unencrypted"):
        make_config({"host": "http://workspace.invalid", "token": "t"})


def test_doctor_prints_the_grant_for_each_denied_source_and_stores_nothing(estate, workspace, run):
    estate.table("open.s.t")
    estate.table("closed.s.t")
    for denied in ("catalog_name=closed", "column_lineage", "/shares"):
        workspace.faults.deny(denied)

    result = run("doctor", env=workspace.environment())

    assert result.returncode == 0, result.stderr
    assert (
        "GRANT BROWSE, USE CATALOG, USE SCHEMA ON CATALOG `closed` TO `scanner@example.com`;" in result.stdout
    )
    assert "GRANT SELECT ON TABLE system.access.column_lineage TO `scanner@example.com`;" in result.stdout
    assert "GRANT USE SHARE ON METASTORE TO `scanner@example.com`;" in result.stdout
    assert "`open`" not in result.stdout
    assert not workspace.data_dir.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_profile_is_never_mixed_with_another_workspaces_credentials(tmp_path, monkeypatch, encoding):
    config = tmp_path / "cfg"
    config.write_bytes(
        "[DEFAULT]\r\nhost = https://d\r\ntoken = d%1\r\n[prod]\r\nHOST=https://p\r\n".encode(encoding)
    )
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(config))
    assert configured_credentials(None)["token"] == "d%1"
    monkeypatch.setenv("DATABRICKS_HOST", "https://e")
    monkeypatch.setenv("DATABRICKS_TOKEN", "e")

    assert configured_credentials("prod") == {"host": "https://p", "profile": "prod"}
    assert configured_credentials(None)["token"] == "e"


def test_quotes_comments_and_old_line_ends_in_the_config_file_are_not_part_of_a_value(tmp_path, monkeypatch):
    config = tmp_path / "cfg"
    config.write_bytes(b"[prod]\rhost = \"https://p\"  # production\rtoken = 'a#b' ; mine\r")
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(config))

    assert configured_credentials("prod").items() >= {"host": "https://p", "token": "a#b"}.items()


def test_a_broken_config_file_is_named_without_quoting_it(tmp_path, monkeypatch):
    config = tmp_path / "cfg"
    config.write_text("[prod]\nhost = https://p\ndapi-pasted-here\n")
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(config))

    with pytest.raises(BadInput, match="cfg, line 3,") as error:
        configured_credentials("prod")
    assert "dapi" not in str(error.value)


def test_lattice_settings_work_and_ours_win(monkeypatch):
    for name, value in {
        "LATTICE_CATALOGS": "a,b",
        "LATTICE_TABLE_LIMIT": "5",
        "LAKEGRAPH_TABLE_LIMIT": "7",
        "DATABRICKS_PROFILE": "dev",
    }.items():
        monkeypatch.setenv(name, value)

    settings = load_settings()

    assert (settings.catalogs, settings.table_limit, settings.profile) == ("a,b", 7, "dev")


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "lakegraph", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}

    assert "typer" in imported
    assert not imported & {"databricks", "pyshacl", "fastapi", "rdflib", "duckdb", "sqlglot"}
