"""The questions that join grants, tags and runs with lineage, on one estate worked by hand."""

import httpx
import pytest

from lakegraph.building.current import current_snapshot
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.sources.registry import all_sources
from lakegraph.sparql.catalogue import catalogue
from tests.support.scanning import Workspace
from tests.support.serving import command_line, serving

ANN, BOB, CY, DEE, OWNER = (f"{name}@example.com" for name in ("ann", "bob", "cy", "dee", "owner"))
ROBOT = "6a1b2c3d-0000-4000-8000-000000000001"
PEOPLE = "c.crm.people"


def add_access(estate):
    estate.service_principal("robot", ROBOT)
    estate.user(BOB)
    estate.user(CY, active=False)
    estate.group("interns", [ANN])
    estate.group("analysts", ["interns"])
    estate.group("staff", ["analysts"])
    estate.function("c.crm.hide")
    estate.function("c.crm.own_rows")
    estate.table(
        PEOPLE,
        ["id bigint", "Email string", "phone string"],
        owner=ROBOT,
        column_tags={"email": {"PII": None}, "phone": {"pii": "false", "team": "crm"}},
        row_filter={"function_name": "c.crm.own_rows", "input_column_names": ["id"]},
    )["columns"][1]["mask"] = {"function_name": "c.crm.hide"}
    estate.grant("account users", "USE CATALOG", "c")
    estate.grant("staff", "SELECT", "c")
    estate.grant("interns", "USE SCHEMA", "c.crm")
    estate.grant(BOB, "MODIFY", PEOPLE)
    estate.grant(CY, "SELECT", PEOPLE)
    estate.grant("outsiders", "ALL PRIVILEGES", "c.crm")


def add_copies(estate):
    estate.table("c.work.tagged", ["mail string"], column_tags={"mail": {"class.email_address": None}})
    estate.table("c.work.copy", ["contact string", "phone string"], owner=CY)
    estate.table("c.work.counts", ["n bigint"], owner=DEE)
    estate.table("c.work.blind", ["x string"], owner="staff")
    estate.table("c.work.after_blind", ["x string"], owner="staff")
    estate.view("c.out.mailing", [PEOPLE], ["email string"])
    estate.view("c.out.ids", [PEOPLE], view_definition=f"SELECT id FROM {PEOPLE}")
    estate.lineage(PEOPLE, "c.work.tagged", columns=[("EMAIL", "mail")])
    estate.lineage(PEOPLE, "c.work.copy", columns=[("phone", "phone")])
    estate.lineage("c.work.tagged", "c.work.copy", days_ago=90, columns=[("mail", "contact")])
    estate.lineage(PEOPLE, "c.work.counts", columns=[("id", "n")])
    estate.lineage(PEOPLE, "c.work.blind")
    estate.lineage("c.work.blind", "c.work.after_blind")
    estate.share("partners", ["c.out"])
    estate.recipient("acme", ["partners"])
    estate.vector_index("c.work.search", "c.work.tagged")


def add_pipeline(estate):
    """raw → clean → gold → report → Sales. Jobs 1 and 2 fail; 4 failed too, and was replaced by 3."""
    for name in ("raw", "clean", "gold", "legacy", "side"):
        estate.table(f"c.etl.{name}")
    estate.view("c.etl.report", ["c.etl.gold"])
    estate.dashboard("d", "Sales", ["SELECT * FROM c.etl.report"])
    estate.commit("c.etl.raw", "WRITE", 45)
    estate.job(1, "load", creator_user_name=ANN)
    estate.job(2, "clean", tasks=[{"pipeline_task": {"pipeline_id": "p"}}], creator_user_name=BOB)
    estate.job(3, "build")
    estate.job(4, "old build")
    estate.pipeline("p", "cleaner")
    for job, day, result in [
        (1, 45, "SUCCEEDED"), (1, 1, "FAILED"), (2, 3, "SUCCEEDED"), (2, 2, "FAILED"), (2, 1, "SKIPPED"),
        (3, 2, "FAILED"), (3, 1, "SUCCEEDED"), (4, 100, "SUCCEEDED"), (4, 99, "FAILED"),
    ]:  # fmt: skip
        estate.job_run(job, day, result)
    estate.lineage(None, "c.etl.raw", 44.999, ("JOB", 1))
    estate.lineage("c.etl.raw", "c.etl.clean", 3, ("PIPELINE", "p"))
    estate.lineage("c.etl.clean", "c.etl.gold", 1, ("JOB", 3))
    estate.lineage("c.etl.gold", "c.etl.gold", 1, ("JOB", 3))
    estate.lineage(None, "c.etl.side", 1, ("JOB", 3))
    estate.lineage("c.etl.legacy", "c.etl.gold", 99.999, ("JOB", 4))


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    estate = Estate()
    for add in (add_access, add_copies, add_pipeline):
        add(estate)
    with Simulator(estate) as simulator:
        return Workspace(simulator, tmp_path_factory.mktemp("joined")).scan()


def answer(graph, name, columns, **values):
    return [tuple(row[column] for column in columns.split()) for row in graph.query(name, **values)]


def test_who_can_read_follows_inheritance_groups_and_use(graph):
    columns = "principal access privilege granted_on through use_schema"
    direct = [row for row in graph.query("who-can-read", table=PEOPLE) if not row["via"]]

    assert [tuple(map(row.get, columns.split())) for row in direct] == [
        (ANN, "reads", "SELECT", "c", "interns, analysts, staff", True),
        ("interns", "reads", "SELECT", "c", "analysts, staff", True),
        ("outsiders", "reads", "ALL_PRIVILEGES", "c.crm", None, True),
        (OWNER, "can-grant", "OWNER", "c", None, True),
        (OWNER, "can-grant", "OWNER", "c.crm", None, True),
        (CY, "deactivated", "SELECT", PEOPLE, None, False),
        (ROBOT, "lacks-use", "OWNER", PEOPLE, None, False),
        ("analysts", "lacks-use", "SELECT", "c", "staff", False),
        ("staff", "lacks-use", "SELECT", "c", None, False),
    ]
    facts = ("use_catalog", "row_filter", "masks", "all_grants_seen")
    assert {tuple(map(row.get, facts)) for row in direct} == {
        (True, "c.crm.own_rows", "Email by c.crm.hide", True)
    }


def test_sensitive_columns_are_followed_to_untagged_places(graph):
    email, mail = f"{PEOPLE}.email", "c.work.tagged.mail"

    assert answer(graph, "sensitive-flows", "source reaches column via basis recipients") == [
        (email, "c.out.mailing", "email", email, "same-name", ""),
        (email, "c.work.copy", "contact", mail, "lineage", ""),
        (email, "c.work.search", None, mail, "indexed", ""),
        (email, "partners", None, "c.out.mailing.email", "whole-table", "acme"),
        (mail, "c.work.copy", "contact", mail, "lineage", ""),
        (mail, "c.work.search", None, mail, "indexed", ""),
        (email, "c.work.after_blind", None, "c.work.blind", "columns-unknown", ""),
        (email, "c.work.blind", None, email, "columns-unknown", ""),
    ]
    assert set(answer(graph, "sensitive-flows", "tag source_mask")) == {
        ("PII", "c.crm.hide"),
        ("class.email_address", None),
    }
    assert (f"{PEOPLE}.phone", "c.work.copy") in answer(
        graph, "sensitive-flows", "source reaches", key="Team"
    )
    assert (email, "c.work.tagged") in answer(graph, "sensitive-flows", "source reaches", key="pii")


def test_without_a_key_the_tags_count_that_the_rules_count(estate, workspace):
    tags = {"a": {"contains_pii": None}, "b": {"level": "restricted"}, "c": {"non_pii": None}}
    estate.table("c.s.source", [f"{name} string" for name in tags], column_tags=tags)
    estate.table("c.s.copy", [f"{name} string" for name in tags])
    estate.lineage("c.s.source", "c.s.copy", columns=[(name, name) for name in tags])

    flows = answer(workspace.scan(shallow=True), "sensitive-flows", "column tag")

    assert flows == [("a", "contains_pii"), ("b", "level=restricted")]


def test_failing_jobs_feed_all_that_is_downstream_even_after_their_writes_have_aged(graph):
    assert answer(graph, "failing-jobs", "job owner last_result feeds") == [
        ("load", ANN, "FAILED", 8),
        ("clean", BOB, "FAILED", 5),
        ("old build", OWNER, "FAILED", 0),
    ]
    assert answer(graph, "failing-job-feeds", "name type direct via owner", job="job:2") == [
        ("clean", "Table", True, "clean", OWNER),
        ("Sales", "Dashboard", False, "c.etl.report", OWNER),
        ("build", "Job", False, "c.etl.clean", OWNER),
        ("gold", "Table", False, "c.etl.clean", OWNER),
        ("report", "View", False, "c.etl.gold", OWNER),
    ]


def test_the_earliest_broken_step_comes_first_and_old_edges_do_not_count(graph):
    columns = "status fqn writer writer_owner last_result steps_before"

    assert answer(graph, "stale-upstream", columns, asset="dashboard:Sales") == [
        ("failing", "c.etl.raw", "load", ANN, "FAILED", 0),
        ("failing", "c.etl.clean", "clean", BOB, "FAILED", 1),
        ("unknown", "c.etl.clean", "cleaner", OWNER, None, 1),
        ("ok", "c.etl.gold", "build", OWNER, "SUCCEEDED", 2),
        ("view", "c.etl.report", None, None, None, 3),
    ]
    first = graph.query("stale-upstream", asset="c.etl.gold")[0]
    assert first["last_write"] == first["last_success"] < first["last_run"]


def test_owners_are_resolved_and_those_who_cannot_answer_come_first(graph):
    owners = answer(graph, "owners", "owner kind assets relations jobs presumed")

    assert [row for row in owners if row[0] != OWNER] == [
        (CY, "deactivated", 1, 1, 0, 0),
        (DEE, "unresolved", 1, 1, 0, 0),
        ("staff", "group", 2, 2, 0, 0),
        (ROBOT, "service-principal", 1, 1, 0, 0),
        (ANN, "person", 1, 0, 1, 1),
        (BOB, "person", 1, 0, 1, 1),
    ]


def test_a_query_needs_only_sources_that_exist():
    needed = {source for query in catalogue().values() for source in query.needs}

    assert "grants" in needed
    assert needed <= {connector.name for connector in all_sources()}


def test_no_rows_come_with_a_warning_when_their_source_was_denied(estate, workspace, monkeypatch, capsys):
    add_pipeline(estate)
    workspace.faults.deny("job_run_timeline")
    workspace.scan(shallow=True)
    snapshot = current_snapshot(Settings(data_dir=workspace.data_dir))

    status, out, err = command_line(snapshot, monkeypatch, capsys)(
        "query", "failing-jobs", "--format", "json"
    )
    with serving(lambda: snapshot) as url:
        warned, quiet = (httpx.get(f"{url}/api/v1/queries/{name}") for name in ("failing-jobs", "owners"))

    assert (status, out.strip(), warned.json()) == (0, "[]", [])
    assert err == f"Warning: {warned.headers['Lakegraph-Warning']}\n"
    assert "job_runs is denied: [INSUFFICIENT_PERMISSIONS]" in err
    assert "GRANT SELECT ON TABLE system.lakeflow.job_run_timeline TO `scanner@example.com`;" in err
    assert "Lakegraph-Warning" not in quiet.headers


def test_without_lineage_a_failing_job_is_not_said_to_feed_nothing(estate, workspace):
    add_pipeline(estate)
    workspace.faults.deny("system.access")

    assert {row["feeds"] for row in workspace.scan(shallow=True).query("failing-jobs")} == {None}
