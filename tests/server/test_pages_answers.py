"""What the web app's pages need of the answers, which the other fronts get too."""

import csv
import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import lakegraph
from lakegraph.cli.answer_footer import print_footer
from lakegraph.curation.notes import dimensions_left_out, leave_out_dimensions
from lakegraph.model.errors import BadInput
from lakegraph.server.mcp.tools import Tools
from lakegraph.simulator import Estate, Simulator
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore
from tests.support.scanning import Workspace
from tests.support.served_shop import CUSTOMERS, ORDERS, answer, query, served, service_for, stock
from tests.support.serving import eventually

EMAIL = f"{CUSTOMERS}.email"


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    stock(estate := Estate())
    estate.job(8, "amount check")
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("shop"))
        workspace.scan(shallow=True)
        with served(workspace) as client:
            yield client


@pytest.mark.parametrize(
    ("text", "refs"),
    [
        (EMAIL, [EMAIL, CUSTOMERS]),
        ("Customers.Email", [EMAIL, CUSTOMERS]),
        ("email", [CUSTOMERS]),
        ("job:7", ["job:7"]),
        ("7", ["job:7"]),
        ("amount", ["job:8", ORDERS]),
        ("which table has amount", [ORDERS]),
        ("Which tables have an amount column?", [ORDERS]),
        ("jobs with amount", ["job:8"]),
        ("where are the emails?", [CUSTOMERS]),
        ("which column has email", [EMAIL]),
        ("which table has zebras", []),
    ],
)
def test_search_finds_ids_and_columns_and_reads_questions(http, text, refs):
    assert [hit["ref"] for hit in answer(http.get("/api/v1/search", params={"q": text}))["hits"]] == refs


def test_references_are_given_their_names(http):
    found = answer(http.get("/api/v1/labels", params={"asset": ["job:7", EMAIL, "job:9", "shop.*", "`"]}))

    assert {ref: (label["name"], label["type"]) for ref, label in found.items()} == {
        "job:7": ("Nightly", "Job"),
        EMAIL: ("email", "Column"),
    }


def test_waivers_are_counted_for_their_rule_and_name_their_asset(http):
    for rule, asset in (("no_tags", ORDERS), ("stale_jobs", "job:7")):
        body = {"rule": rule, "asset": asset, "reason": "Later.", "expires": "2999-01-01"}
        answer(http.post("/api/v1/waivers", json=body))

    assert [each["name"] for each in answer(http.get("/api/v1/waivers"))] == [ORDERS, "Nightly"]
    eventually(lambda: not answer(http.get("/api/v1/status"))["is_judging"])
    counts = {row["rule"]: (row["failed"], row["waived"]) for row in query(http, "rules")}
    assert (counts["no_tags"], counts["no_comment"]) == ((2, 1), (2, 0))


def test_a_note_does_not_replace_one_that_its_author_never_saw(http):
    def annotate(**body):
        return http.post("/api/v1/annotations", json={"assets": [CUSTOMERS], **body})

    answer(annotate(tags=["bookmark"], note="theirs"))
    assert annotate(note="mine", replaces="").status_code == 409
    [saved] = answer(annotate(note="mine", replaces="theirs"))
    assert (saved["tags"], saved["note"]) == (["bookmark"], "mine")

    before = answer(http.get("/api/v1/status"))["revision"]
    notes = [{"text": "theirs"}, {"text": "mine", "replaces": ""}, {"text": "mine", "replaces": "theirs"}]
    assert [http.put("/api/v1/scorecard/notes", json=body).status_code for body in notes] == [204, 409, 204]
    assert answer(http.get("/api/v1/status"))["revision"] != before


def test_dimensions_are_left_out_for_the_workspace_and_the_csv_has_the_score(http):
    answer(http.put("/api/v1/scorecard/dimensions", json={"without": ["Tag-Coverage"]}))
    card = answer(http.get("/api/v1/scorecard"))

    assert card["without"] == ["tag_coverage"]
    assert answer(http.get("/api/v1/scorecard?without=none"))["without"] == []
    assert http.put("/api/v1/scorecard/dimensions", json={"without": ["taste"]}).status_code == 400
    rows = csv.DictReader(io.StringIO(http.get("/api/v1/scorecard/export?format=csv&without=none").text))
    scores = {row["name"]: row["score"] for row in rows if row["category"] in ("score", "dimension")}
    whole = answer(http.get("/api/v1/scorecard?without=none"))["score"]
    assert (scores[whole["grade"]], scores["tag_coverage"]) == (str(whole["composite"]), "0")


@pytest.mark.parametrize("format_", ["1", "2"])
def test_stored_state_gains_left_out_dimensions_and_keeps_the_rest(tmp_path, format_):
    [stored] = (Path(__file__).parents[1] / "formats" / format_ / "data").glob("workspaces/*/user.sqlite")
    shutil.copy(stored, tmp_path)
    state = UserState(WorkspaceStore(tmp_path))

    def entries():
        with closing(sqlite3.connect(state.path)) as database:
            return database.execute("SELECT * FROM entries WHERE kind != 'scorecard'").fetchall()

    before = entries()
    assert before and dimensions_left_out(state) == []
    leave_out_dimensions(state, "ada", {"freshness"})
    assert dimensions_left_out(state) == ["freshness"]
    assert entries() == before

    with state.editing("later") as edit:
        edit.put("scorecard", "without", {"format": 2})
    with pytest.raises(BadInput, match="newer lakegraph"):
        dimensions_left_out(state)


@pytest.mark.parametrize(
    ("text", "loose"),
    [
        ("SELECT ?kind ?name (COUNT(?a) AS ?n) { ?a lg:kind ?kind ; lg:name ?name } GROUP BY ?kind", "?name"),
        ("SELECT ?kind (COUNT(?a) AS ?n) { ?a lg:kind ?kind }", "?kind"),
        ("SELECT ?a { { SELECT $a ?k { ?a lg:kind ?k } GROUP BY ?k ORDER BY ?a } }", "?a"),
    ],
)
def test_a_grouping_error_names_its_variable(http, text, loose):
    detail = http.get("/sparql", params={"query": text}).json()["detail"]

    assert f"{loose} is selected, but" in detail and detail.count("is selected") == 1


def test_a_chosen_warehouse_does_not_pass_for_the_profiles(http):
    own = answer(http.get("/api/v1/settings/choices"))["default_warehouse_id"]
    answer(http.put("/api/v1/settings", json={"warehouse_id": "another"}))

    assert answer(http.get("/api/v1/settings/choices"))["default_warehouse_id"] == own != "another"
    assert "Value error" not in http.put("/api/v1/settings", json={"catalogs": ["a.b.c.d"]}).text


def test_one_denial_is_told_once_with_its_grant_in_the_terminal_and_to_an_agent(estate, workspace):
    stock(estate)
    workspace.faults.deny("system.access")
    workspace.scan(shallow=True)
    grant = "GRANT SELECT ON TABLE system.access.table_lineage"

    found, lines = lakegraph.open(workspace.data_dir).orphans(), []
    print_footer(found.gaps, [], found.basis, lambda line, _: lines.append(line))
    [denial] = [line for line in lines if "Insufficient privileges" in line]
    assert "table_lineage, table_use" in denial and sum(grant in line for line in lines) == 1

    tools = Tools(service_for(workspace))
    [gap] = tools.findings("gold_reads_bronze")["gaps"]
    assert gap["source"] == "table_lineage" and grant in gap["grant"]
    assert tools.findings("no_comment")["gaps"] == []
