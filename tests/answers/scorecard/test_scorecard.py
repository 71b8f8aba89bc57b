"""The scorecard of an estate that is worked by hand, over three scans."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict, astuple
from functools import partial

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from markdown_it import MarkdownIt

from lakegraph.answers.scorecard.counts import ScoreCounts, Tally, graded, read_counts, weighted
from lakegraph.answers.scorecard.history import ScoreHistory
from lakegraph.answers.scorecard.scorecard import scorecard
from lakegraph.answers.scorecard.structure import observations
from lakegraph.answers.use.orphans import orphans
from lakegraph.curation.notes import scorecard_note, set_scorecard_note
from lakegraph.exports.scorecard import as_markdown
from lakegraph.model.errors import BadInput
from lakegraph.predecessors.lattice.scorecard import LatticeCounts
from lakegraph.rules.validation import validate_snapshot
from lakegraph.scan.history import snapshot_of
from lakegraph.server.routes.problems import explain_errors
from lakegraph.server.routes.scorecard import router
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore, choose_workspace
from tests.support import graphs
from tests.support.scanning import Workspace

ODD_JOB = "=1+1 | <b>[x](http://example.com)</b> *now*"
NOTE = "# Plan\n- see <img src=x> and `this`"


def worked_estate():
    """Of 7 stored tables that can be judged, 4 are fresh. Of 100 DBUs, 20 are on cold ones.

    Of 9 relations that are old enough, 5 are in use, 3 are orphans and the foreign one is unknown.
    """
    estate = Estate()
    estate.steady_lineage(range(70))
    for table, days_ago in (("a.s.hot", [1, 2]), ("a.s.warm", 20), ("a.s.fed", 3), ("b.default.hot", 1)):
        estate.table(table, tags={"team": "x"} if table == "a.s.hot" else None, comment="One row.")
        estate.lineage(table, None, days_ago, ("JOB", 1))
    estate.table("a.s.cooled", comment="x" * 150, size_bytes=3 * 1024 * 1024)
    estate.lineage("a.s.cooled", None, 45.5)
    estate.table("a.s.unread")
    estate.table("b.default.lonely")
    estate.table("a.s.young", created_at=estate.millis_ago(2), comment="New.")
    estate.table("a.s.foreign", table_type="FOREIGN", comment="Theirs.")
    estate.view("a.s.view", ["a.s.hot"])
    estate.lineage("a.s.view", None, 1)
    estate.schema("a.empty")
    estate.price("DBU", 1)
    estate.warehouse("w", "Busy")
    estate.usage(30, 1, "DBU", warehouse_id="w")
    estate.cluster("k", "Idle")
    for job, name, dbus, table in (
        (1, "Good", 50, "fed"),
        (2, "Flaky", 14, "unread"),
        (3, "Bad", 6, "cooled"),
    ):
        estate.job(job, name)
        estate.usage(dbus, 1, "DBU", job_id=job)
        estate.lineage(None, f"a.s.{table}", 1, ("JOB", job))
    for job, result in ((1, "SUCCEEDED"), (2, "SUCCEEDED"), (2, "FAILED"), (3, "FAILED")):
        estate.job_run(job, 1, result)
    estate.job(4, ODD_JOB)
    return estate


class Scans:
    """The first lacks lineage and the third has tagged seven more tables."""

    def __init__(self, directory):
        estate = worked_estate()
        self.settings = Settings(data_dir=directory)
        with Simulator(estate) as simulator:
            scanner = Workspace(simulator, directory)
            simulator.faults.deny("table_lineage")
            scanner.scan()
            self.workspace = choose_workspace(directory, None)
            set_scorecard_note(UserState(self.workspace), "ada", NOTE)
            simulator.faults.clear()
            scanner.scan()
            for name in ("warm", "fed", "cooled", "unread", "young", "foreign", "view"):
                estate.tags[f"a.s.{name}"] = {"team": "x"}
            scanner.scan()

    def card(self, scan="2", graph_of=None, **options):
        graph_of = graph_of or partial(snapshot_of, self.settings)
        history = ScoreHistory(self.workspace, self.workspace.scan_ids(), graph_of)
        return scorecard(snapshot_of(self.settings, scan).open(), history, **options)


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    return Scans(tmp_path_factory.mktemp("scorecard"))


def offenders(card):
    return {
        group.category: [item.get("fqn") or item["name"] for item in group.items] for group in card.offenders
    }


def steps(card):
    return {dimension.key: (dimension.percent, dimension.score) for dimension in card.dimensions}


def test_the_scores_are_those_worked_by_hand(scans):
    card = scans.card()

    assert [(d.key, d.percent, d.score, d.weight, d.weighted_contribution) for d in card.dimensions] == [
        ("freshness", 57.1, 50, 0.35, 17.5),
        ("cost_efficiency", 80, 50, 0.25, 12.5),
        ("orphan_rate", 55.5, 25, 0.2, 5),
        ("tag_coverage", 10, 0, 0.1, 0),
        ("compute_utilization", 50, 50, 0.1, 5),
    ]
    assert astuple(card.score)[:3] == (40, "D", "At risk")
    assert card.score.at_most == 45  # 6 of 9 would reach 60%.
    freshness, cost, _, _, compute = card.dimensions
    assert freshness.detail == {
        "total_tables": 7,
        "fresh_tables": 4,
        "cold_tables": 3,
        "staleness_window_days": 30,
    }
    assert freshness.not_evaluated == 1
    assert cost.detail == {
        "total_monthly_dbu": 100,
        "wasteful_monthly_dbu": 20,
        "wasteful_table_count": 2,
        "unjudged_monthly_dbu": 0,
    }
    assert compute.detail == {
        "total_compute": 2,
        "active_compute": 1,
        "idle_compute": 1,
        "idle_names": ["Idle"],
    }
    assert (card.table_count, card.compute_count, card.left_out) == (10, 2, [])
    # Each has (35 * 50 + 20 * 25) / 65 = 34.6. With its foreign table in use, a has (35 * 50 + 20 * 50) / 65.
    assert list(map(astuple, card.by_catalog)) == [("a", 35, "D", 42, 8), ("b", 35, "D", 35, 2)]


@pytest.mark.parametrize("scan", ["1", "2", "3"])
def test_a_catalog_has_one_score_and_grade_in_the_list_and_on_its_own_card(scans, scan):
    listed = scans.card(scan).by_catalog

    assert len(listed) == 2
    for each in listed:
        own = scans.card(scan, catalog=each.catalog_name).score
        assert (own.composite, own.grade, own.at_most) == (each.composite, each.grade, each.at_most)


def test_the_orphans_are_those_of_the_orphans_command(demo_snapshot, tmp_path):
    store = demo_snapshot.open()
    card = scorecard(store, ScoreHistory(WorkspaceStore(tmp_path), [], pytest.fail))

    assert set(offenders(card)["orphaned_tables"]) == {each.fqn for each in orphans(store).orphans}


def test_lattices_formulas_count_edges_share_weight_and_grade_catalogs_before_rounding(scans):
    card = scans.card(formulas=LatticeCounts)

    assert (steps(card)["orphan_rate"], card.score.composite) == ((70, 50), 45)
    assert offenders(card)["orphaned_tables"] == ["a.s.foreign", "a.s.young", "b.default.lonely"]
    assert [astuple(each)[:3] for each in card.by_catalog] == [("b", 35, "F"), ("a", 50, "C")]
    # 17.5 + 25 + 5 + 0 + 5, rounded to even. Without lineage: (10 * 0 + 10 * 50) / 20.
    assert scans.card(catalog="b", formulas=LatticeCounts).score.composite == 52
    assert scans.card("1", formulas=LatticeCounts).score.composite == 25


def test_offenders_are_ranked_and_described(scans):
    card = scans.card()

    assert {key: names[:3] for key, names in offenders(card).items()} == {
        "cold_costly_tables": ["a.s.unread", "a.s.cooled"],
        "idle_compute": ["Idle"],
        "orphaned_tables": ["a.s.unread", "a.s.cooled", "b.default.lonely"],
        "untagged_tables": ["a.s.fed", "a.s.view", "a.s.warm"],
        "failing_jobs": ["Bad", "Flaky"],
        "stale_jobs": [ODD_JOB],
        "undocumented_tables": ["a.s.view", "a.s.unread", "b.default.lonely"],
    }
    fields = (
        "days_since_last_query",
        "monthly_dbu",
        "impact_score",
        "heat",
        "size_mb",
        "comment",
        "schema_name",
    )
    assert [tuple(item[field] for field in fields) for item in card.offenders[0].items] == [
        (999, 14, 3.5, "cold", 1, None, "s"),
        (45, 6, 1.5, "cold", 3, "x" * 100, "s"),
    ]
    assert [(job["success_rate_pct"], job["total_runs_30d"]) for job in card.offenders[4].items] == [
        (0, 1),
        (50, 2),
    ]
    assert [(g.count, len(g.items)) for g in scans.card(top_offenders=1).offenders[:4]] == [
        *((2, 1), (1, 1), (3, 1), (9, 1))
    ]


def test_lattices_offenders_are_the_findings_of_the_rules_of_the_same_names(scans):
    report = validate_snapshot(snapshot_of(scans.settings, "2"), [], pytest.fail)

    for category, names in offenders(scans.card(formulas=LatticeCounts)).items():
        assert set(names) == {finding.asset for finding in report.findings if category in finding.counts_for}


def test_fixes_are_worked_out_from_the_steps(scans):
    assert [
        (f.dimension, f.assets, f.points, f.first_assets, f.first_points) for f in scans.card().fixes
    ] == [
        ("freshness", 3, 17.5, 2, 8.8),  # 4 of 5 reach 70%, and only 4 of 4 reach 90%.
        ("cost_efficiency", 2, 12.5, 1, 6.2),  # Without the 14 DBUs, 80 of 86 reach 85%.
        ("orphan_rate", 3, 10, 1, 5),
        ("tag_coverage", 7, 10, 1, 2.5),
        ("compute_utilization", 1, 5, 1, 5),
    ]


def test_a_catalog_and_a_staleness_change_what_is_counted(scans):
    narrow, patient = scans.card(catalog="`B`"), scans.card("3", staleness_days=60)

    assert steps(narrow) == {
        "freshness": (50, 50),
        "orphan_rate": (50, 25),
        "tag_coverage": (0, 0),
    }
    assert (narrow.score.composite, narrow.table_count) == (35, 2)
    assert offenders(narrow)["orphaned_tables"] == ["b.default.lonely"]
    assert list(steps(patient).values())[:2] == [(71.4, 75), (86, 75)]
    assert offenders(patient)["cold_costly_tables"] == ["a.s.unread"]
    assert patient.score.delta is None
    assert "staleness: 30 days then, 60 days now" in patient.score.delta_note
    assert steps(scans.card(staleness_days=7))["freshness"] == (42.8, 25)


def test_opting_out_shares_the_weight_and_hides_the_change_and_the_group(scans):
    card = scans.card("3", without=["freshness"])

    # (25 * 50 + 20 * 25 + 10 * 100 + 10 * 50) / 65
    assert (card.score.composite, card.score.delta, card.score.previous_composite) == (50, None, None)
    assert [d.weighted_contribution for d in card.dimensions] == [19.2, 7.7, 15.4, 7.7]
    assert "cold_costly_tables" not in offenders(card)


def test_denied_lineage_makes_no_table_cold_and_names_the_grant(scans):
    card = scans.card("1")

    assert (steps(card).keys(), card.score.composite) == ({"tag_coverage", "compute_utilization"}, 5)
    assert (card.score.label, card.score.at_most) == ("Partly unknown", 85)
    assert [each.key for each in card.left_out] == ["freshness", "cost_efficiency", "orphan_rate"]
    assert all("table_lineage is denied" in each.reason and "GRANT" in each.grant for each in card.left_out)
    assert offenders(card).keys().isdisjoint({"cold_costly_tables", "orphaned_tables"})
    nothing = scans.card("1", without=["tag_coverage", "compute_utilization"])
    assert (nothing.available, nothing.score, nothing.fixes) == (False, None, [])


def test_freshness_does_not_rise_because_cold_tables_cannot_be_shown_to_be_cold(estate, workspace):
    def card():
        store = workspace.scan(shallow=True).store
        return scorecard(store, ScoreHistory(choose_workspace(workspace.data_dir, None), [], pytest.fail))

    estate.steady_lineage()
    for name, kind in (("read", "MANAGED"), ("cold", "MANAGED"), ("open", "EXTERNAL"), ("files", "EXTERNAL")):
        estate.table(f"a.s.{name}", table_type=kind)
    estate.lineage("a.s.read")
    estate.lineage("a.s.open")
    assert steps(card())["freshness"] == (50, 50)

    workspace.faults.deny("/shares")
    blind = card().dimensions[0]
    assert (blind.percent, blind.detail["cold_tables"], blind.not_evaluated) == (50, 0, 2)


def test_the_change_is_shown_between_comparable_scans_and_old_graphs_are_opened_once(scans):
    shutil.rmtree(scans.workspace.directory / "scorecards", ignore_errors=True)
    first, again = scans.card("3"), scans.card("3", graph_of=pytest.fail)

    assert astuple(first.score)[:7] == (50, "C", "Needs attention", 10, "up", 40, None)
    assert [(point.composite, point.comparable) for point in first.trend] == [
        (5, False),
        (40, True),
        (50, True),
    ]
    assert again == first
    assert "dimensions: tag_coverage, compute_utilization then" in scans.card("2").score.delta_note


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"catalog": "aa"}, "no catalog 'aa'"),
        ({"without": ["freshnes"]}, "Did you mean freshness"),
        ({"staleness_days": 366}, "from 1 to 365 days"),
        (
            {"without": "freshness cost_efficiency orphan_rate tag_coverage compute_utilization".split()},
            "Keep at least one",
        ),
    ],
)
def test_bad_options_are_refused(scans, options, message):
    with pytest.raises(BadInput, match=message):
        scans.card(**options)


def test_in_markdown_names_and_notes_stay_text(scans):
    tokens = MarkdownIt("commonmark").enable("table").parse(as_markdown(asdict(scans.card())))
    inline = [token.children for token in tokens if token.type == "inline"]

    assert {child.type for children in inline for child in children} == {
        "text",
        "strong_open",
        "strong_close",
    }
    assert {"".join(child.content for child in children) for children in inline} >= {
        ODD_JOB,
        *NOTE.splitlines(),
    }


def test_the_command_and_the_route_agree(scans, run):
    def command(*options):
        done = run("scorecard", "--data-dir", scans.settings.data_dir, *options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    app = FastAPI()
    explain_errors(app)
    app.include_router(router(Service(scans.settings)))
    with TestClient(app) as client:
        served = client.get("/api/v1/scorecard?catalog=a&without=orphan_rate&top_offenders=1&scan=2").json()
        assert client.get("/api/v1/scorecard?catalog=none").status_code == 404
    options = ("--catalog", "a", "--without", "orphan_rate", "--top", "1", "--scan", "2")

    assert json.loads(command(*options, "--format", "json")) == served
    assert "50 of 100, grade C: Needs attention. What could not be seen may raise it to 55. +10" in command()
    lines = list(csv.DictReader(io.StringIO(command("--format", "csv", "--note", NOTE))))
    assert (lines[0]["category"], lines[0]["name"], lines[0]["score"]) == ("score", "C", "50")
    assert [line["detail"] for line in lines if line["category"] == "notes"] == [NOTE]
    assert [line["name"] for line in lines if line["category"] == "stale_jobs"] == [f"'{ODD_JOB}"]


def test_a_grade_starts_at_its_bound_and_a_step_is_reached_exactly():
    tallies = [Tally("cost_efficiency", "a", "bad", 2, 0.1 + 0.2)]

    assert weighted(ScoreCounts("1", "", {}, 6.0, tallies).scores(None)) == 100
    assert "".join(graded(score)[0] for score in (80, 79, 65, 64, 50, 49, 35, 34)) == "ABBCCDDF"


def test_structure_is_observed_where_schemas_were_listed(tmp_path):
    sizes = {"a.big": 200, "a.fine": 5, "b.default": 1, "b.x": 1, "b.y": 1, "b.empty": 0, "b.denied": 0}
    turtle = '[] lg:source "tables" ; lg:scope "b.denied" ; lg:shortfall "denied" .'
    for schema, size in sizes.items():
        turtle += f'<urn:{schema}> lg:kind "Schema" ; lg:fqn "{schema}" .'
        turtle += f"[] lg:liesIn <urn:{schema}> ; lg:isScorecardTable true . " * size

    found = observations(graphs.snapshot_of(turtle, tmp_path).open(), None)

    assert [(each.observation, each.severity, each.details) for each in found] == [
        ("oversized_schemas", "warning", [{"schema": "a.big", "table_count": 200}]),
        ("default_schema_tables", "warning", [{"catalog": "b", "table_count": 1}]),
        ("empty_schemas", "info", [{"schema": "b.empty"}]),
        ("single_table_schemas", "info", [{"schema": name} for name in ("b.default", "b.x", "b.y")]),
        ("catalog_concentration", "info", [{"catalog": "a", "table_count": 205, "pct": 98.6}]),
        ("well_sized_schemas", "positive", []),
    ]


def test_notes_belong_to_one_workspace_and_refuse_a_newer_or_damaged_file(tmp_path):
    one, other = (UserState(WorkspaceStore(directory)) for directory in (tmp_path, tmp_path / "other"))
    set_scorecard_note(one, "ada", "Ours")
    assert (scorecard_note(one)[0], scorecard_note(other)) == ("Ours", None)
    set_scorecard_note(one, "ada", " ")
    assert scorecard_note(one) is None

    with closing(sqlite3.connect(one.path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(BadInput, match="has format 99"):
        scorecard_note(one)
    one.path.write_text("not a database " * 20)
    with pytest.raises(BadInput, match="cannot be used"):
        scorecard_note(one)


def test_spend_on_tables_that_cannot_be_judged_does_not_pass_for_efficient():
    tallies = [Tally("cost_efficiency", "c", "bad", 1, 40), Tally("cost_efficiency", "c", "unknown", 1, 900)]

    assert ScoreCounts("1", "", {}, 1000, tallies).good_and_total("cost_efficiency", None) == (60, 1000)


def test_losing_access_is_not_a_change_of_score(estate, workspace):
    estate.table("open.s.t", tags={"k": "v"})
    estate.table("closed.s.t")
    before = read_counts(workspace.scan(shallow=True).store, 30)[0].terms
    estate.browse_only("closed")

    after = read_counts(workspace.scan(shallow=True).store, 30)[0].terms

    assert after.items() - before.items() == {("catalogs seen partly by BROWSE alone", "closed")}


def test_an_estate_with_an_orphan_does_not_get_full_points_for_orphans_except_from_lattice():
    def points(formulas):
        tests = ("orphan_rate", "connection")
        tallies = [Tally(test, "c", *each, 0) for test in tests for each in (("good", 99), ("bad", 1))]
        return {each.key: score for each, score in formulas("1", "", {}, 0, tallies).scores(None).items()}

    assert (points(ScoreCounts), points(LatticeCounts)) == ({"orphan_rate": 75}, {"orphan_rate": 100})
