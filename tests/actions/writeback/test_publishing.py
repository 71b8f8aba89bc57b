"""Drafting and publishing through the server and the command line."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace
from tests.support.served_shop import CUSTOMERS, ORDERS, answer, query, rename, served, stock
from tests.support.serving import eventually

ON = {"writeback": True}
KINDS = ["shop", "shop.sales", "shop.sales.files", "shop.sales.report", "shop.sales.daily", "shop.sales.feed"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """One scan for the tests that each keep to a table of their own."""
    stock(estate := Estate())
    estate.group("stewards")
    estate.volume(KINDS[2])
    estate.view(KINDS[3], [ORDERS])
    estate.view(KINDS[4], [ORDERS], table_type="MATERIALIZED_VIEW")
    estate.table(KINDS[5], table_type="STREAMING_TABLE")
    estate.schema("shop.tagged", tags={"team": "red"})
    for name in "abcdefghijk":
        estate.table(f"shop.lab.{name}", comment=" Old\n", tags={"team": "red"}, owner="Owner@Example.com")
    with Simulator(estate, page_size=3) as simulator:
        (workspace := Workspace(simulator, tmp_path_factory.mktemp("data"))).scan()
        workspace.of_the_scan = [*simulator.requests], [*simulator.statements]
        with served(workspace, ON) as workspace.http:
            yield workspace


@pytest.fixture
def http(shop):
    yield shop.http
    shop.faults.clear()
    shop.simulator.estate.admin = True
    for each in waiting(shop.http):
        answer(shop.http.delete(f"/api/v1/drafts/{each['id']}"))


def draft(http, asset=None, **body):
    return answer(http.post("/api/v1/drafts", json={"asset": asset, **body}))


def waiting(http):
    return answer(http.get("/api/v1/drafts"))["drafts"]


def publish(http, *drafts):
    body = {"drafts": [each["id"] for each in drafts], "all": not drafts}
    return answer(http.post("/api/v1/writeback/publish", json=body))


def outcomes(http, *drafts):
    return [entry["outcome"] for entry in publish(http, *drafts)]


def table(shop, name):
    return shop.simulator.estate.tables[f"shop.lab.{name}"]


def test_a_scan_writes_nothing(shop):
    requests, statements = shop.of_the_scan

    assert {r.split()[0] for r in requests if "/sql/1.0/" not in r} == {"GET"}
    assert {s.split()[0].upper() for s in statements} <= {"SELECT", "WITH", "DESCRIBE"}
    assert len(statements) > 10


@pytest.mark.parametrize("asset", [*KINDS, ORDERS])
def test_each_kind_takes_a_comment_a_tag_and_last_an_owner(shop, http, asset):
    estate, sent = shop.simulator.estate, len(shop.simulator.requests)
    drafts = draft(http, asset, owner="stewards", comment="New", tags={"k": "v"})
    assert len(shop.simulator.requests) == sent

    assert outcomes(http) == ["published"] * 3
    changed = (estate.catalogs | estate.schemas | estate.tables | estate.volumes)[asset]
    assert (changed["owner"], changed["comment"], estate.tags[asset]) == ("stewards", "New", {"k": "v"})
    assert shop.simulator.statements[-3:] == [each["sql"] for each in drafts]
    assert drafts[-1]["field"] == "owner"
    assert waiting(http) == []


@pytest.mark.parametrize("relation", [*KINDS[3:], ORDERS])
def test_a_column_takes_a_comment_and_a_tag(shop, http, relation):
    draft(http, f"{relation}.ID", comment="Key", tags={"k": ""})

    assert outcomes(http) == ["published"] * 2
    assert shop.simulator.estate.tables[relation]["columns"][0]["comment"] == "Key"
    assert shop.simulator.estate.column_tags[relation] == {"id": {"k": ""}}


def test_only_the_named_draft_is_published_and_a_replaced_one_cannot_be(shop, http):
    [previewed] = draft(http, "shop.lab.a", comment="First")
    draft(http, "shop.lab.a", comment="Second")

    assert http.post("/api/v1/writeback/publish", json={"drafts": [previewed["id"]]}).status_code == 404
    assert http.post("/api/v1/writeback/publish", json={}).status_code == 400
    assert outcomes(http, *draft(http, "shop.lab.a", untag=["team"])) == ["published"]
    assert [each["after"] for each in waiting(http)] == ["Second"]
    assert table(shop, "a")["comment"] == " Old\n"


def test_a_value_that_changed_is_a_conflict_until_it_is_drafted_again(shop, http):
    draft(http, "shop.lab.b", comment="Mine")
    table(shop, "b")["comment"] = "Theirs"

    assert [(e["outcome"], e["before"]) for e in publish(http) + publish(http)] == [
        ("conflict", "Theirs")
    ] * 2
    assert table(shop, "b")["comment"] == "Theirs"
    assert draft(http, "shop.lab.b", comment="Mine")[0]["before"] == "Theirs"
    assert outcomes(http) == ["published"]


def test_a_tag_that_no_scan_reads_is_not_overwritten(shop, http):
    assert not draft(http, "shop.tagged", tags={"team": "blue"})[0]["before_is_known"]

    assert outcomes(http) == ["conflict"]
    assert shop.simulator.estate.tags["shop.tagged"] == {"team": "red"}


def test_a_second_draft_follows_our_own_change_and_each_can_be_undone(shop, http):
    first = publish(
        http, *draft(http, "shop.lab.c", comment="1", tags={"new": "1"}, untag=["team"], owner="stewards")
    )
    [second] = publish(http, *draft(http, "shop.lab.c", comment="2"))
    assert (second["outcome"], second["before"]) == ("published", "1")

    for entry in (second, *first):
        assert outcomes(http, *draft(http, revert=entry["id"])) == ["published"]

    assert (table(shop, "c")["comment"], table(shop, "c")["owner"]) == (" Old\n", "owner@example.com")
    assert shop.simulator.estate.tags["shop.lab.c"] == {"team": "red"}
    assert answer(http.get("/api/v1/writeback/log?limit=6"))[-1] == second


def test_what_cannot_be_read_or_was_created_again_is_not_written(shop, http):
    draft(http, "shop.lab.d", tags={"k": "v"})
    draft(http, "shop.lab.e", comment="New")
    shop.faults.deny("tables/shop.lab.d/tags")
    shop.simulator.estate.drop("shop.lab.e")
    shop.simulator.estate.table("shop.lab.e", comment=" Old\n")

    assert outcomes(http) == ["unreadable", "conflict"]
    assert shop.simulator.statements[-1] == "SELECT 1"


def test_a_refused_statement_fails_alone_and_keeps_its_draft(shop, http):
    estate = shop.simulator.estate
    draft(http, "shop.lab.f", comment="New", tags={"k": "v"})
    estate.admin = False
    for privilege in ("USE CATALOG", "USE SCHEMA", "MODIFY"):
        estate.grant(estate.me, privilege, "shop")

    by_field = {entry["field"]: entry for entry in publish(http)}

    assert (by_field["comment"]["outcome"], by_field["tag"]["outcome"]) == ("published", "failed")
    assert "APPLY TAG" in by_field["tag"]["detail"]
    assert [each["field"] for each in waiting(http)] == ["tag"]
    assert http.post("/api/v1/drafts", json={"revert": by_field["tag"]["id"]}).status_code == 400


def test_a_lost_answer_is_unknown_and_the_statement_is_not_sent_again(shop, http):
    [made] = draft(http, "shop.lab.g", comment="New")
    shop.faults.lose_reply("COMMENT ON")

    assert outcomes(http) + outcomes(http) == ["unknown", "unchanged"]
    assert shop.simulator.statements.count(made["sql"]) == 1


def test_a_killed_publisher_leaves_its_attempt_in_the_log_and_no_lock(shop, http):
    [made] = draft(http, "shop.lab.h", comment="New")
    stall = shop.faults.stall("COMMENT ON", 1.5, times=1)
    environment = {**os.environ, **shop.environment(), "LAKEGRAPH_WRITEBACK": "true"}
    command = [sys.executable, "-m", "lakegraph", "writeback", "publish", "--all"]
    with subprocess.Popen(command, env=environment) as child:
        eventually(lambda: stall.fired)
        child.kill()

    [entry] = answer(http.get("/api/v1/writeback/log?limit=1"))
    assert (entry["draft"], entry["outcome"], entry["before"]) == (made["id"], "unknown", " Old\n")
    eventually(lambda: table(shop, "h")["comment"] == "New")
    assert outcomes(http) == ["unchanged"]


def test_two_publishers_never_run_one_draft_twice(shop, http):
    [made] = draft(http, "shop.lab.i", comment="New")
    stall = shop.faults.stall("COMMENT ON", 1)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(outcomes, http)
        eventually(lambda: stall.fired)
        second = http.post("/api/v1/writeback/publish", json={"all": True})

    assert first.result() == ["published"]
    assert second.status_code == 409 or second.json() == []
    assert shop.simulator.statements.count(made["sql"]) == 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"asset": ORDERS}, "Give an owner"),
        ({"asset": "job:7", "comment": "x"}, "is no catalog"),
        ({"asset": f"{ORDERS}.id", "owner": "stewards"}, "has no owner"),
        ({"asset": ORDERS, "owner": " "}, "An owner is"),
        ({"asset": ORDERS, "owner": "${x}"}, "variable"),
        ({"asset": ORDERS, "comment": "fine", "tags": {"a-b": ""}}, "tag's key"),
        ({"asset": ORDERS, "tags": {"k": "v" * 256}}, "up to 255"),
        ({"asset": ORDERS, "tags": {"k": ""}, "untag": ["k"]}, "both set and removed"),
        ({"asset": ORDERS, "comment": "\ud800"}, "not Unicode"),
        ({"insights": [f"key:{ORDERS}.customer_id"], "comment": "x"}, "Give one of"),
    ],
)
def test_bad_input_names_its_cause_and_drafts_nothing(http, body, cause):
    reply = http.post(
        "/api/v1/drafts", content=json.dumps(body), headers={"Content-Type": "application/json"}
    )

    assert reply.status_code == 400
    assert cause in reply.json()["detail"]
    assert waiting(http) == []


@pytest.mark.scenario
def test_the_command_line_drafts_offline_and_publishes_only_when_enabled(shop, http, run):
    offline, on = {"LAKEGRAPH_DATA_DIR": str(shop.data_dir)}, {"LAKEGRAPH_WRITEBACK": "1"}
    drafted = run("writeback", "draft", "shop.lab.j", "--tag", "k=a=b", env=offline)
    assert "ALTER TABLE `shop`.`lab`.`j` SET TAGS ('k' = 'a=b')" in drafted.stdout

    refused = run("writeback", "publish", "--all", env=shop.environment())
    assert (refused.returncode, "LAKEGRAPH_WRITEBACK" in refused.stderr) == (2, True)
    with Simulator(Estate(workspace_id=99)) as other:
        elsewhere = run("writeback", "publish", "--all", env=offline | other.environment() | on)
    assert (elsewhere.returncode, other.statements) == (2, [])
    assert run("writeback", "publish", "--all", env=shop.environment() | on).returncode == 0
    assert shop.simulator.estate.tags["shop.lab.j"] == {"team": "red", "k": "a=b"}


@pytest.mark.scenario
def test_drafts_follow_a_rename_and_accepted_insights_satisfy_our_rules(estate, workspace):
    stock(estate)
    estate.table(raw := "shop.bronze.orders")
    estate.table(dropped := "shop.sales.old")
    estate.lineage(dropped, CUSTOMERS)
    workspace.scan()

    def broken(http):
        return {(gap["category"], gap["table"]) for gap in query(http, "governance-gaps")}

    with served(workspace, ON) as http:
        gaps = {("pii_untagged", CUSTOMERS), ("no_description", CUSTOMERS)}
        assert gaps <= broken(http)
        kinds = [
            f"sensitivity:{CUSTOMERS}.email",
            f"description:{CUSTOMERS}",
            f"domain:{CUSTOMERS}",
            f"tier:{raw}",
        ]
        draft(http, insights=kinds)
        draft(http, ORDERS, comment="Sold")
        rename(estate, ORDERS, "shop.sales.purchases")
        [orphaned] = draft(http, dropped, comment="Late")
        estate.drop(dropped)
        workspace.scan()

        assert [each["warning"] for each in waiting(http) if each["warning"]] == [
            "The last scan did not find it."
        ]
        assert outcomes(http, orphaned) == ["unreadable"]
        answer(http.delete(f"/api/v1/drafts/{orphaned['id']}"))
        assert set(outcomes(http)) == {"published"}
        assert estate.tables["shop.sales.purchases"]["comment"] == "Sold"
        estate.tables["shop.sales.purchases"]["comment"] = "Later"
        workspace.scan()

        assert draft(http, "shop.sales.purchases", comment="Last")[0]["before"] == "Later"
        assert not gaps & broken(http)
        [email] = [row for row in query(http, "sensitive-columns") if row["column"] == "email"]
        assert (email["category"], email["method"]) == ("email", "tag")
        assert query(http, "domains", table=CUSTOMERS)[0]["method"] == "tag"
        assert query(http, "tiers", table=raw)[0]["method"] == "tag"


@pytest.mark.scenario
def test_a_draft_is_not_published_once_its_insight_is_rejected_or_replaced(estate, workspace):
    stock(estate)
    workspace.scan(shallow=True)
    clients = "shop.sales.clients"

    with served(workspace, ON) as http:
        insights = [f"sensitivity:{CUSTOMERS}.email", f"description:{CUSTOMERS}", f"domain:{CUSTOMERS}"]
        made = draft(http, insights=insights)
        rename(estate, CUSTOMERS, clients)
        workspace.scan(shallow=True)
        rejected = [f"sensitivity:{clients}.email", f"description:{clients}"]
        answer(http.post("/api/v1/decisions", json={"insights": rejected, "decision": "rejected"}))
        answer(http.post("/api/v1/domains", json={"asset": clients, "domain": "Elsewhere"}))

        assert ["was rejected or replaced" in each["warning"] for each in waiting(http)] == [True] * len(made)
        assert outcomes(http) == ["conflict"] * len(made)
        assert not (estate.tables[clients].get("comment") or estate.tags or estate.column_tags)

        answer(http.post("/api/v1/decisions", json={"insights": rejected[:1], "decision": None}))
        assert outcomes(http).count("published") == 2
        assert estate.column_tags[clients] == {"email": {"sensitive": "email"}}
