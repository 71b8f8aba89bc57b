"""The command and the route."""

import csv
import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from pyld import jsonld
from rdflib import RDF, SH, Literal, URIRef
from rdflib.compare import isomorphic

from lakegraph.curation.view import View
from lakegraph.rules import validation
from lakegraph.rules.graphs import LG
from lakegraph.rules.policy import Policy
from lakegraph.server.routes.problems import explain_errors
from lakegraph.server.routes.validate import router
from tests.rules.estate import BASE, all_read, as_graph, relation
from tests.rules.test_own_shapes import NESTED, rdf_xml
from tests.support.graphs import TURTLE_PREFIXES, snapshot_of
from tests.support.serving import service_of

# One warning (no owner) and one info (no lineage); tags were not read.
ESTATE = BASE + all_read(but="table_tags") + relation("t", 'lg:comment "One order."')


@pytest.fixture
def validate(tmp_path):
    data = tmp_path / "estate.ttl"
    data.write_text(TURTLE_PREFIXES + ESTATE)

    def validate(*options):
        command = [sys.executable, "-m", "lakegraph", "validate", "--data", data, *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return validate


@pytest.fixture
def served(tmp_path):
    snapshots = [snapshot_of(ESTATE, tmp_path / "first")]
    app = FastAPI()
    explain_errors(app)
    app.include_router(router(service_of(lambda: snapshots[-1])))
    with TestClient(app) as client:
        yield client, snapshots


def test_without_a_gate_findings_exit_0_and_blind_spots_are_warned_of(validate):
    done = validate("--format", "json")

    report = json.loads(done.stdout)
    assert (done.returncode, report["conforms"], report["complete"]) == (0, False, False)
    assert [(f["rule"], f["fqn"], f["severity"]) for f in report["findings"]] == [
        ("no_owner", "c.s.t", "warning"),
        ("no_lineage", "c.s.t", "info"),
    ]
    assert "no_tags was not evaluated for 1 node: table_tags was not read" in done.stderr


def test_the_gate_fails_at_its_severity_and_not_above(validate):
    passed = validate("--fail-on", "violation", "--rule", "no_owner")
    stopped = validate("--fail-on", "warning", "--format", "csv")

    assert (passed.returncode, stopped.returncode) == (0, 1)
    assert "Table c.s.t has no owner." in passed.stdout
    assert [row["rule"] for row in csv.DictReader(stopped.stdout.splitlines())] == ["no_owner", "no_lineage"]


def test_bad_input_is_one_line_and_status_2(validate, tmp_path):
    done = validate("--shapes", tmp_path / "none.ttl")

    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_the_route_gives_one_w3c_report_in_turtle_and_json_ld(served):
    client, _ = served
    turtle = client.get("/api/v1/validate")
    linked = client.get("/api/v1/validate", headers={"Accept": "application/ld+json"})

    graph = as_graph(turtle.text, "turtle")
    assert turtle.headers["content-type"].startswith("text/turtle")
    assert isomorphic(graph, as_graph(jsonld.to_rdf(linked.json(), {"format": "application/n-quads"}), "nt"))
    assert graph.value(graph.value(None, RDF.type, SH.ValidationReport), SH.conforms) == Literal(False)
    result = graph.value(None, SH.resultPath, LG.isOwnedBy)
    assert graph.value(result, SH.focusNode) == URIRef("urn:t")
    assert graph.value(result, SH.resultMessage) == Literal("Table c.s.t has no owner.", lang="en")
    assert (None, LG.notEvaluated, Literal("table_tags was not read")) in graph
    assert client.get("/api/v1/validate", headers={"Accept": "image/png"}).status_code == 406


def test_a_snapshot_is_validated_once_while_other_requests_are_answered(served, tmp_path, monkeypatch):
    client, snapshots = served
    started, release, runs = threading.Event(), threading.Event(), []
    real = validation.validate_snapshot

    def held(snapshot, *rest):
        runs.append(snapshot)
        started.set()
        release.wait(60)
        return real(snapshot, *rest)

    def rules_broken(_=None):
        return {f["rule"] for f in client.get("/api/v1/validate?format=json").json()["findings"]}

    monkeypatch.setattr(validation, "validate_snapshot", held)
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(rules_broken) for _ in range(3)]
        started.wait(60)
        assert client.get("/openapi.json").status_code == 200
        assert not any(answer.done() for answer in answers)
        release.set()
    snapshots.append(snapshot_of(ESTATE + "<urn:t> lg:isOwnedBy <urn:ann> .", tmp_path / "second"))

    assert [answer.result() for answer in answers] == [{"no_owner", "no_lineage"}] * 3
    assert (rules_broken(), runs) == ({"no_lineage"}, snapshots)


def test_query_follows_the_policy_as_validate_does(run, tmp_path, demo_dir):
    data_dir = shutil.copytree(demo_dir, tmp_path / "data")
    policy = data_dir / "lakegraph.toml"
    policy.write_text(
        "format = 1\n[thresholds]\nunread_days = 1\n[rules]\nintegrity = false\nno_tags = false"
    )

    def answer(*command):
        done = run(*command, "--format", "json", "--data-dir", data_dir)
        assert f"Using the policy in {policy}." in done.stderr
        return json.loads(done.stdout)

    queried, validated = answer("query", "findings"), answer("validate")["findings"]

    assert {(f["id"], f["message"]) for f in queried} == {(f["id"], f["message"]) for f in validated}
    assert {f["rule"] for f in queried} & {"no_tags", "not_accessed_90d"} == {"not_accessed_90d"}


def test_the_route_runs_chosen_rules_and_gives_the_verdict_of_the_gate(served):
    client, _ = served

    def asked(query):
        report = client.get(f"/api/v1/validate?format=json&{query}").json()
        return [each["rule"] for each in report["rules"]], report["gate"] and report["gate"]["verdict"]

    assert asked("rule=no_owner") == (["no_owner"], None)
    assert asked("rule=no_owner&rule=no_description&fail_on=warning") == (
        ["no_comment", "no_owner"],
        "failed",
    )
    assert asked("rule=no_comment&fail_on=warning") == (["no_comment"], "passed")
    assert asked("rule=no_tags&fail_on=info") == (["no_tags"], "undecided")
    assert client.get("/api/v1/validate?rule=no_onwer").status_code == 404


def test_the_server_refuses_shapes_whose_xml_entities_swell(tmp_path):
    (tmp_path / "own.rdf").write_bytes(rdf_xml(NESTED, "urn:&e10;"))
    snapshot = snapshot_of(ESTATE, tmp_path / "first")
    service = service_of(lambda: snapshot)
    service.view = lambda: View.of(snapshot, Policy(shapes=(tmp_path / "own.rdf",)))
    app = FastAPI()
    explain_errors(app)
    app.include_router(router(service))

    with TestClient(app) as client:
        reply = client.get("/api/v1/validate")

    assert (reply.status_code, "XML entities that expand" in reply.text) == (400, True)
