"""Impact on an estate worked by hand.

raw ─job 1→ clean ─view→ report → dashboard d → (app p uses Genie g over report)
             │ job 2 also writes audit      └→ share → recipient
             ├→ index ← endpoint e
             └→ old (once, long ago)
"""

import json

import httpx
import pytest

from lakegraph.answers.impact.impact import impact
from lakegraph.building.current import current_snapshot
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace
from tests.support.serving import serving

COLUMNS = ["id bigint", "price double", "note string", ("address", "struct<city:string>")]


def shop():
    estate = Estate()
    estate.steady_lineage()
    for name in (
        "in.s.raw",
        "c.s.clean",
        "c.s.summary",
        "c.s.audit",
        "c.s.old",
        "c.idle.unread",
        "c.s.bi_only",
    ):
        estate.table(name, COLUMNS, owner="ann@example.com" if name == "c.s.clean" else "bob@example.com")
    estate.view(
        "c.s.report",
        ["c.s.clean"],
        ["id bigint", "price double"],
        view_definition="SELECT id, price FROM c.s.clean",
    )
    estate.job(1, "Load")
    estate.job(2, "Summarise")
    estate.job(3, "Nightly copy")
    estate.lineage(
        "in.s.raw",
        "c.s.clean",
        entity=("JOB", 1),
        columns=[("price", "price"), ("id", "id"), ("address.city", "note")],
    )
    estate.lineage("c.s.clean", "c.s.summary", entity=("JOB", 2), columns=[("id", "id")])
    estate.lineage(None, "c.s.audit", entity=("JOB", 2))
    estate.lineage("c.s.clean", "c.s.old", 200)
    estate.lineage("c.idle.unread", "c.idle.unread", entity=("JOB", 3))
    estate.statement(
        reads=["c.s.bi_only"], days_ago=3, executed_by="cy@example.com", client_application="Tableau"
    )
    estate.dashboard("d", "Sales", ["SELECT price FROM c.s.report"])
    estate.dashboard("broken", "Broken", ["SELEC ("])
    estate.genie_space("g", "Ask", tables=["c.s.report"])
    estate.app("p", resources=[{"genie_space": {"space_id": "g"}}])
    estate.share("out", objects=["c.s.report"])
    estate.recipient("acme", shares=["out"])
    estate.serving_endpoint("e")
    estate.vector_index("c.s.index", "c.s.summary", "e")
    estate.connection("crm")
    estate.catalog("outside", connection_name="crm")
    estate.table("outside.s.leads", table_type="FOREIGN")
    return estate


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    with Simulator(shop()) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        workspace.scan()  # Its DESCRIBE statements leave lineage, which the next scan must not take for use.
        return workspace, workspace.scan(shallow=True)


@pytest.fixture
def ask(scanned):
    return lambda asset: impact(scanned[1].store, asset)


def reached(answer):
    return {each.ref: (each.depth, each.certainty) for each in answer.affected}


def test_a_table_breaks_all_downstream_of_it_and_nothing_upstream(ask):
    answer = ask("`C`.`s`.Clean")

    assert (answer.asset, answer.verdict) == ("c.s.clean", "breaks")
    assert reached(answer) == {
        "c.s.report": (1, "certain"),
        "c.s.summary": (1, "certain"),
        "job:2": (1, "certain"),
        "dashboard:d": (2, "certain"),
        "geniespace:g": (2, "certain"),
        "out": (2, "certain"),
        "c.s.index": (2, "certain"),
        "app:p": (3, "certain"),
        "acme": (3, "certain"),
        "c.s.old": (1, "possible"),
        "c.s.audit": (2, "possible"),
    }
    by_ref = {each.ref: each for each in answer.affected}
    assert by_ref["acme"].path == ["c.s.clean", "c.s.report", "out", "acme"]
    assert by_ref["c.s.audit"].path == ["c.s.clean", "job:2", "c.s.audit"]
    assert (by_ref["c.s.report"].edge, by_ref["c.s.report"].origin) == ("derivedFrom", "declared")
    assert (by_ref["c.s.summary"].origin, by_ref["c.s.summary"].owner) == ("observed", "bob@example.com")
    assert by_ref["c.s.old"].last_seen < by_ref["c.s.summary"].last_seen
    assert [writer.ref for writer in answer.writers] == ["job:1"]


def test_writing_self_feeding_and_our_own_statements_are_not_use_nor_is_a_broken_dashboard(
    ask,
):
    answer = ask("c.idle.unread")

    assert (answer.verdict, answer.affected, answer.readers) == ("no-use-observed", [], [])
    assert ("dashboard:broken", "unparsed") in {(gap.scope, gap.state) for gap in answer.gaps}


def test_a_reader_that_is_no_asset_is_listed_apart(ask):
    answer = ask("c.s.bi_only")

    assert (answer.verdict, answer.affected) == ("breaks", [])
    assert [(reader.name, reader.reads_30d) for reader in answer.readers] == [
        ("cy@example.com with Tableau", 1)
    ]


def test_a_container_answers_for_its_contents_which_are_listed_apart(ask):
    answer = ask("in")

    assert [label.ref for label in answer.contains] == ["in.s", "in.s.raw"]
    assert answer.affected[0].path == ["in.s.raw", "c.s.clean"]
    assert len(answer.affected) == 13
    assert ask("c.idle").verdict == "no-use-observed"
    assert not set(reached(ask("c.s"))) & {"c.s.report", "c.s.summary"}


def test_other_kinds_of_asset(ask):
    assert reached(ask("servingendpoint:e")) == {"c.s.index": (1, "certain")}
    assert reached(ask("crm")) == {"outside": (1, "certain"), "outside.s.leads": (1, "possible")}
    job = ask("job:2")
    assert job.verdict == "breaks"
    assert reached(job) == {
        "c.s.summary": (1, "possible"),
        "c.s.audit": (1, "possible"),
        "c.s.index": (2, "possible"),
    }
    # Lineage would not show who looks at a dashboard.
    assert ask("dashboard:Sales").verdict == "unknown"


def test_a_column_reaches_only_what_uses_it(ask):
    answer = ask("in.s.raw.PRICE")

    assert {ref: depth for ref, (depth, certainty) in reached(answer).items() if certainty == "certain"} == {
        "job:1": 1,
        "c.s.clean.price": 1,
        "c.s.clean": 1,
        "c.s.report": 2,
        "dashboard:d": 3,
        "geniespace:g": 3,
        "out": 3,
        "app:p": 4,
        "acme": 4,
    }
    assert {each.ref: each.owner for each in answer.affected}["c.s.clean.price"] == "ann@example.com"
    assert reached(answer)["c.s.summary"][1] == "possible"


def test_a_column_is_unused_only_if_every_readers_columns_are_known(ask):
    assert ask("c.idle.unread.note").verdict == "no-use-observed"
    # Column lineage shows job 2 taking `id` alone, but it may filter on any column.
    by_job = ask("c.s.clean.note")
    assert (by_job.verdict, [reader.ref for reader in by_job.columns_unknown]) == ("unknown", ["job:2"])
    unsure = ask("c.s.bi_only.note")
    assert unsure.verdict == "unknown"
    assert [reader.name for reader in unsure.columns_unknown] == ["cy@example.com with Tableau"]
    # Genie and a share may take any column; the dashboard is known not to.
    assert {reader.ref for reader in ask("c.s.report.id").columns_unknown} == {"geniespace:g", "out"}


@pytest.mark.parametrize("column", ["in.s.raw.address", "in.s.raw.address.city"])
def test_a_nested_field_and_its_column_answer_for_each_other(ask, column):
    assert reached(ask(column))["c.s.clean.note"] == (1, "certain")


def test_needs_mirrors_impact_and_the_owners_to_tell_are_those_affected(scanned):
    graph = scanned[1]

    needs = {row["fqn"] or row["name"]: row["certainty"] for row in graph.query("needs", asset="dashboard:d")}
    assert needs == {
        "c.s.report": "certain",
        "c.s.clean": "certain",
        "in.s.raw": "certain",
        "Load": "possible",
    }
    owners = [
        (row["owner"], row["certain"], row["possible"])
        for row in graph.query("owners-to-tell", asset="c.s.clean")
    ]
    # The Genie space has no owner, and nor has the index.
    assert owners == [
        ("owner@example.com", 6, 0),
        (None, 2, 0),
        ("bob@example.com", 1, 2),
        ("ann@example.com", 1, 0),
    ]
    [of_column] = [
        row
        for row in graph.query("owners-to-tell", asset="in.s.raw.price")
        if row["owner"] == "ann@example.com"
    ]
    assert of_column["assets"] == "c.s.clean"


def test_a_wrong_name_is_an_error_with_suggestions(ask):
    with pytest.raises(UnknownName, match=r"Did you mean c\.s\.clean"):
        ask("c.s.claen")
    with pytest.raises(BadInput, match="neither an asset nor a column"):
        ask("urn:lakegraph:vocab#Table")


def test_the_command_and_the_route_agree(scanned, run):
    data_dir = scanned[0].data_dir
    printed = json.loads(run("impact", "c.s.clean", "--format", "json", "--data-dir", data_dir).stdout)
    tree = run("impact", "c.s.clean", "--data-dir", data_dir, env={"PYTHONPROFILEIMPORTTIME": "1"})
    with serving(lambda: current_snapshot(Settings(data_dir=data_dir))) as url:
        served = httpx.get(f"{url}/api/v1/impact", params={"asset": "c.s.clean"}, trust_env=False)
        missing = httpx.get(f"{url}/api/v1/impact", params={"asset": "c.s.claen"}, trust_env=False)

    assert served.json() == printed
    assert printed.keys() >= {"asset", "verdict", "affected", "readers", "contains", "gaps"}
    assert printed["affected"][0].keys() >= {"fqn", "name", "type", "depth", "certainty", "path", "owner"}
    assert missing.status_code == 404
    assert "│  └─ out  Share" in tree.stdout
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in tree.stderr.splitlines()}
    assert "pyoxigraph" in imported
    assert not imported & {"databricks", "pyshacl", "fastapi"}
    mistyped = run("impact", "c.s.claen", "--data-dir", data_dir)
    assert (mistyped.returncode, mistyped.stdout) == (2, "")


def test_without_lineage_the_verdict_is_unknown_and_names_the_grant_but_old_lineage_still_shows_use(
    estate, workspace
):
    estate.table("c.s.read")
    estate.table("c.s.unread")
    estate.lineage("c.s.read", days_ago=2)
    workspace.scan(shallow=True)
    workspace.faults.deny("system.access")

    graph = workspace.scan(shallow=True)

    answer = impact(graph.store, "c.s.unread")
    assert answer.verdict == "unknown"
    assert "GRANT SELECT ON TABLE system.access.table_lineage" in answer.settle[0]
    assert impact(graph.store, "c.s.read").verdict == "breaks"
    assert graph.values("lg:heat") == {"c.s.read": "hot", "c.s.unread": "unknown"}
    assert graph.values("lg:readCount30d") == {}


def test_what_lies_beyond_the_scope_is_unknown_and_a_cut_is_listed(estate, workspace):
    for name in ("a.s.t", "a.other.t", "b.s.t", "b.s.beyond"):
        estate.table(name)
    estate.steady_lineage()
    estate.lineage("a.s.t", "b.s.t", 100)
    estate.lineage("b.s.t", "b.s.beyond", 100)

    store = workspace.scan("a.s", shallow=True, lineage_depth=1).store

    answer = impact(store, "a.s.t")
    assert (answer.verdict, reached(answer)) == ("no-use-observed", {"b.s.t": (1, "possible")})
    assert {(gap.scope, gap.state) for gap in answer.gaps} >= {("b.s.t", "lineage-cut"), ("a.s", "partial")}
    assert impact(store, "b.s.t").verdict == impact(store, "a").verdict == "unknown"
