"""Plans and holds from the command line and over HTTP, on one scan."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

import lakegraph
from lakegraph.actions.retire.table_list import tables_in
from lakegraph.model.errors import BadInput
from lakegraph.simulator import Estate, Simulator
from tests.support.retiring import (
    CLEAN,
    FILES,
    LEGAL,
    ORDERS,
    RAW,
    REPORT,
    SIDE,
    SPARE,
    reason,
    states,
    stock,
)
from tests.support.scanning import Workspace
from tests.support.served_shop import answer, served

PLANS = "/api/v1/retirements"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    stock(estate := Estate())
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        workspace.store = workspace.scan().store
        yield workspace


@pytest.fixture(scope="module")
def http(shop):
    with served(shop) as http:
        yield http


@pytest.fixture
def command(run, shop):
    def command(*arguments, format="json"):
        result = run(*arguments, "--format", format, env=shop.environment())
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout) if format == "json" else result.stdout

    return command


def test_the_commands_go_from_the_csv_of_orphans_to_the_scripts(command, tmp_path):
    (listing := tmp_path / "orphans.csv").write_text(command("orphans", "--scope", "old.t", format="csv"))

    assert states(command("retire", "plan", "cli", "--from", listing, "--wait", 0)) == {SPARE: "waiting"}
    assert "To ann@example.com: 1 table to be retired" in command("retire", "announce", "cli", format="table")
    (tmp_path / "undo.sql").write_text("CREATE VIEW kept")
    assert command("retire", "script", "cli", "-o", tmp_path)["tables"] == [SPARE]

    assert (tmp_path / "drop.sql").read_text().endswith("\nDROP TABLE `old`.`t`.`it's-spare`;\n")
    assert "\nUNDROP TABLE WITH ID '" in (tmp_path / "undo.sql").read_text()
    assert [path.read_text() for path in tmp_path.glob("undo-*.sql")] == ["CREATE VIEW kept"]
    assert "cli" in [plan["name"] for plan in command("retire", "status")]


def test_a_table_does_not_go_before_what_is_built_from_it(http):
    plan = answer(http.post(PLANS, json={"name": "part", "tables": [RAW, CLEAN], "wait": 0}))

    assert states(plan) == {RAW: "blocked", CLEAN: "blocked"}
    assert reason(plan, CLEAN) == f"{REPORT} is built from it, and is not in the plan."
    assert (plan["savings"], plan["jobs_to_stop"]) == (0, [])
    assert http.post(f"{PLANS}/part/announce").status_code == 409

    answer(http.post(PLANS, json={"name": "part", "owner": "bo@example.com"}))
    assert set(states(answer(http.post(f"{PLANS}/part/announce"))).values()) == {"clear"}
    assert answer(http.post(f"{PLANS}/part/script"))["tables"] == [REPORT, CLEAN, RAW]
    assert (
        answer(http.get(f"{PLANS}/part"))["savings"] == answer(http.get("/api/v1/orphans"))["savings"] == 30
    )
    assert answer(http.post(f"{PLANS}/part/cancel"))["cancelled"]


def test_use_can_be_neither_accepted_nor_cleared(http):
    answer(http.post(PLANS, json={"name": "used", "csv": f"fqn\n{ORDERS}\n{FILES}\n"}))
    body = {"tables": [ORDERS], "reason": "Trust me."}

    assert [http.post(f"{PLANS}/used/{step}", json=body).status_code for step in ("accept", "clear")] == [
        409
    ] * 2
    plan = answer(http.post(f"{PLANS}/used/accept", json=body | {"tables": [FILES]}))
    assert states(plan) == {ORDERS: "blocked", FILES: "waiting"}


def test_a_hold_shows_in_the_answers_until_it_ends_or_is_lifted(shop, http, command):
    until = datetime.now(UTC).date() + timedelta(days=3)
    hold = command("retire", "keep", LEGAL, "--reason", "Case 7", "--until", until)
    assert (hold["fqn"], hold["reason"], hold["until"]) == (LEGAL, "Case 7", str(until))

    for route in ("orphans", f"impact?asset={LEGAL}.id", "impact?asset=old.s"):
        assert answer(http.get(f"/api/v1/{route}"))["holds"] == [hold]
    assert answer(http.get(f"/api/v1/impact?asset={SIDE}"))["holds"] == []
    assert f"until {until}: Case 7" in command("impact", LEGAL, format="table")
    rows = csv.DictReader(io.StringIO(command("orphans", format="csv")))
    assert {row["fqn"]: row["hold"] for row in rows if row["hold"]} == {LEGAL: "Case 7"}
    assert states(answer(http.post(PLANS, json={"name": "held", "tables": [LEGAL]}))) == {LEGAL: "kept"}

    for days, state in ((3, "kept"), (4, "waiting")):
        with time_machine.travel(datetime.now(UTC) + timedelta(days=days)):
            assert lakegraph.open(shop.data_dir).retirement("held").tables[0].state == state
    answer(http.delete(f"/api/v1/holds/{LEGAL}"))
    assert answer(http.get("/api/v1/holds")) == answer(http.get("/api/v1/orphans"))["holds"] == []


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"name": "a/b", "tables": [SIDE]}, "A plan's name"),
        ({"name": "bad"}, "Name tables"),
        ({"name": "bad", "tables": [SIDE], "scope": "old"}, "Name tables"),
        ({"name": "bad", "tables": [SIDE, "old.s"]}, "old.s is no table"),
        ({"name": "bad", "tables": [SIDE], "wait": -1}, "0 to 365 days"),
        ({"name": "bad", "scope": "live"}, "No orphan matches"),
    ],
)
def test_a_plan_that_is_refused_is_not_stored(http, body, words):
    assert words in http.post(PLANS, json=body).text
    assert http.get(f"{PLANS}/bad").status_code == 404


@pytest.mark.parametrize(
    "text",
    [
        f"{RAW}\n\n{SIDE}",
        f'\ufeffTo retire;;\r\n\r\nOwner;"Full name";Cost\r\nann;{RAW.upper()};1,5\r\n;;\r\nbo; {SIDE} \r\n',
        "table\tschema\tcatalog\nraw\ts\told\nside\ts\told\n",
    ],
)
def test_a_list_of_tables_is_read_as_people_save_it(shop, text):
    found = tables_in(shop.store, text.encode(), "list.csv")
    assert [iri.rpartition("/")[2] for iri in found] == ["raw", "side"]


@pytest.mark.parametrize("text", [f"fqn\n{RAW}\nold.s.sied\n", f"{RAW}\n\n{SIDE},{CLEAN}\n", "fqn,x\n\n,1\n"])
def test_one_wrong_row_refuses_the_list(shop, text):
    with pytest.raises(BadInput, match=r"list\.csv, line 3: "):
        tables_in(shop.store, text.encode(), "list.csv")
