"""A rescan describes only what may have changed, and gives what a full scan would."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from lakegraph.answers.use.orphans import orphans
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.sources.databricks.delta.reuse import choose
from lakegraph.sources.databricks.delta.signs import ChangeSigns
from tests.support.scanning import Workspace


def rescan(workspace, *scopes, **settings):
    """The graph, and the bare names of the tables that were described for it."""
    workspace.simulator.statements.clear()
    graph = workspace.scan(*scopes, **{"rotation_tables": 0, **settings})
    found = (re.match(r"DESCRIBE DETAIL .*`(\w+)`", sql) for sql in workspace.simulator.statements)
    return graph, {match[1] for match in found if match}


def build(estate, *names):
    for name in names:
        estate.table(f"c.s.{name}", size_bytes=1)
    estate.lineage("elsewhere.s.t", days_ago=0)


def write(estate, name, days_ago=0, *, in_lineage=True):
    estate.commit(f"c.s.{name}", "WRITE", days_ago)
    log = estate.delta[f"c.s.{name}"]
    log.size_bytes += 1
    if in_lineage:
        estate.lineage(None, f"c.s.{name}", days_ago)


@pytest.fixture
def days_pass(monkeypatch, estate):
    def days_pass(days, *, with_lineage=True):
        class Later(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(UTC) + timedelta(days=days)

        monkeypatch.setattr("lakegraph.scan.run.datetime", Later)
        estate.lineage("elsewhere.s.t", days_ago=-days if with_lineage else 0)

    return days_pass


@pytest.mark.scenario
def test_each_sign_of_change_is_followed_and_nothing_else_is_described(estate, workspace):
    build(estate, "quiet", "written", "late", "overtaken", "altered", "reborn", "before", "failed", "unseen")
    estate.table("c.s.external", table_type="EXTERNAL", storage_location="s3://lake/external")
    write(estate, "quiet", 2)
    write(estate, "overtaken", 1)
    write(estate, "unseen", 1, in_lineage=False)
    workspace.faults.fail("HISTORY c.s.failed", times=1)
    first, _ = rescan(workspace)
    write(estate, "written")
    write(estate, "late", 20)
    write(estate, "overtaken", 2)
    estate.lineage(None, "s3://lake/external/day=1", 0)
    estate.tables["c.s.altered"]["updated_at"] += 1
    estate.drop("c.s.reborn")
    estate.table("c.s.reborn")
    estate.rename("c.s.before", "c.s.after")

    graph, described = rescan(workspace)

    assert described == {
        "written", "late", "overtaken", "external", "altered", "reborn", "after", "failed", "unseen"
    }  # fmt: skip
    assert graph.values("lg:isDeltaReused") == {"c.s.quiet": True}
    assert graph.values("lg:historyReadAt")["c.s.quiet"] == first.query("scan")[0]["clock"]
    assert (graph.coverage("delta")["state"], graph.gaps()) == ("complete", set())
    assert graph.coverage("delta")["reason"].startswith("1 of 10 descriptions were reused")
    assert len(rescan(workspace, full=True)[1]) == 10


@pytest.mark.scenario
def test_without_lineage_to_go_by_every_table_is_described(estate, workspace, days_pass):
    estate.table("c.s.a")
    rescan(workspace)
    days_pass(4, with_lineage=False)

    graph, described = rescan(workspace)

    assert described == {"a"}
    assert "lineage has no event in the last 3 days" in graph.coverage("delta")["reason"]

    days_pass(5)
    workspace.faults.cut_result("last_week")
    estate.lineage(None, "elsewhere.s.u")

    graph, described = rescan(workspace)

    assert described == {"a"}
    assert "table_lineage could not be read" in graph.coverage("delta")["reason"]


@pytest.mark.scenario
def test_a_change_is_not_lost_to_a_shallow_scan_or_a_failure(estate, workspace):
    build(estate, "a", "b")
    rescan(workspace)
    write(estate, "a")
    assert rescan(workspace, shallow=True)[0].values("lg:isDeltaReused") == {}
    workspace.faults.deny("DESCRIBE DETAIL", times=1)

    graph, _ = rescan(workspace)

    assert (graph.gaps(), graph.values("lg:isDeltaReused")) == ({("c.s.a", "unread")}, {"c.s.b": True})

    graph, described = rescan(workspace)

    assert (described, graph.values("lg:sizeBytes")) == ({"a"}, {"c.s.a": 2, "c.s.b": 1})


@pytest.mark.scenario
def test_the_rotation_reaches_every_table_oldest_first(estate, workspace):
    build(estate, *"abcd")
    rescan(workspace)
    for name in "abcd":
        estate.commit(f"c.s.{name}", "OPTIMIZE", 0)

    (_, first), (graph, second), (_, third) = (rescan(workspace, rotation_tables=2) for _ in range(3))

    assert (len(first), second, third) == (2, set("abcd") - first, first)
    assert len(graph.values("lg:lastOptimizeAt")) == 4


@pytest.mark.scenario
def test_tables_that_always_fail_do_not_keep_the_others_from_their_turn(estate, workspace, monkeypatch):
    monkeypatch.setattr("lakegraph.sources.databricks.delta.failure_streak._MOST_FAILURES_IN_A_ROW", 3)
    build(estate, "sound")
    workspace.faults.fail("DETAIL c.s.broken")
    for pair in ("ab", "cd"):
        build(estate, *(f"broken_{letter}" for letter in pair))
        rescan(workspace, *(f"c.s.broken_{letter}" for letter in pair), "c.s.sound", full=True)
    estate.commit("c.s.sound", "OPTIMIZE", 0)

    graph, described = rescan(workspace, rotation_tables=1, concurrency=2)

    assert len(described) == 5
    assert graph.values("lg:lastOptimizeAt").keys() == {"c.s.sound"}


@pytest.mark.parametrize(("days_apart", "counts"), [(1, [60] * 35), (7, [420] * 6), (1 / 24, [15] * 3)])
def test_descriptions_are_renewed_at_a_steady_pace(days_apart, counts):
    """1,800 tables in 30 days are 60 a day. On day 30 the last 60 expire, which is their turn."""
    tables = {("c", "s", f"t{n}"): {"key": ["c", "s", f"t{n}"], "id": n} for n in range(1800)}
    signs, clock = ChangeSigns("me", {}), datetime(2026, 1, 1, tzinfo=UTC)
    earlier, sizes = {}, []
    for _ in range(len(counts) + 1):
        queue = choose(tables, earlier, {}, signs, Settings(), clock).queue
        earlier |= {key: {"signs": signs.of(tables[key]), "tried_at": clock.isoformat()} for key in queue}
        sizes.append(len(queue))
        clock += timedelta(days=days_apart)

    assert sizes == [1800, *counts]


def test_a_table_without_a_history_that_changes_unseen_is_described_again(estate, workspace):
    build(estate)
    for name, days_ago in (("busy", 1), ("quiet", 20)):
        estate.table(f"c.s.{name}", data_source_format="ICEBERG")
        estate.detail(f"c.s.{name}", lastModified=estate.ago(days_ago))
    rescan(workspace)

    assert rescan(workspace)[1] == {"busy"}


def test_a_scoped_scan_says_how_many_other_tables_were_never_described(estate, workspace):
    build(estate, "a")
    for name in "bc":
        estate.table(f"c.other.{name}")
    workspace.scan(shallow=True)

    graph, described = rescan(workspace, "c.s")

    assert described == {"a"}
    assert graph.coverage("delta")["reason"] == "2 of 3 tables are outside this scan, and never described"


@pytest.mark.scenario
def test_a_reused_history_is_judged_as_of_its_reading_and_not_for_ever(estate, workspace, days_pass):
    build(estate, "stale", "nearly", "slow")
    write(estate, "stale", 100)
    write(estate, "nearly", 88)
    estate.lineage(None, "c.s.slow", 0)
    day = rescan(workspace)[0].query("scan")[0]["clock"][:10]
    write(estate, "nearly", -1, in_lineage=False)
    write(estate, "slow", -0.1, in_lineage=False)
    days_pass(10)
    estate.steady_lineage(range(-10, 41))

    graph, described = rescan(workspace)

    assert described == {"slow"}
    assert graph.values("lg:daysWithoutWrite") == {"c.s.stale": 100, "c.s.nearly": 88, "c.s.slow": 9}
    [finding] = [row for row in graph.query("findings") if row["rule"] == "stale_data_90d"]
    assert finding["message"].endswith(
        f"100 days, which is over 90. Its files and history were last read on {day}."
    )
    [orphan] = [each for each in orphans(graph.store).orphans if each.fqn == "c.s.nearly"]
    assert any(f"last read on {day}" in statement for statement in orphan.evidence)

    days_pass(31)

    assert rescan(workspace)[1] == {"stale", "nearly"}


NAMES = st.sampled_from("abcde")
CHANGES = st.tuples(st.sampled_from(["create", "drop", "rename", "write", "write late"]), NAMES, NAMES)
# What tells one scan from another, and not one estate from another.
OF_THE_SCAN = ("ReadAt>", "#readAt>", "#isDeltaReused>", "#formerName>", "#renameSeenAt>")


def facts_of_tables(graph):
    """With their findings' rules, and without the tables that only lineage remembers."""
    pattern = "?t a lg:Table ; lg:fqn ?name MINUS { ?t lg:stub ?why }"
    facts = graph.select(
        f"SELECT ?name (CONCAT(STR(?p), '>') AS ?term) ?o {{ {pattern} ?t ?p ?o FILTER isLiteral(?o) }}"
    )
    findings = {(row["fqn"], row["rule"]) for row in graph.query("findings")}
    return {fact for fact in facts if not fact[1].endswith(OF_THE_SCAN)}, findings


@pytest.mark.scenario
@settings(max_examples=3, phases=[Phase.explicit, Phase.generate])
@given(st.lists(st.lists(CHANGES, min_size=3, max_size=6), min_size=2, max_size=2))
@example([[("write late", "a", "a"), ("rename", "b", "d")], [("rename", "c", "b"), ("create", "c", "c")]])
def test_a_rescan_equals_a_full_scan(tmp_path_factory, rounds):
    estate = Estate()
    build(estate, "a", "b", "c", "untouched")
    late, minutes = [], iter(range(60_000, 0, -1))
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("rescans"))
        for changes in rounds:
            rescan(workspace)
            for change, name, other in changes:
                table, days_ago = f"c.s.{name}", next(minutes) / 1440
                if table not in estate.tables:
                    estate.table(table, size_bytes=1)
                elif change in ("drop", "create"):
                    estate.drop(table)
                    if change == "create":
                        estate.table(table, size_bytes=7)
                elif change == "rename" and f"c.s.{other}" not in estate.tables:
                    estate.rename(table, f"c.s.{other}")
                else:
                    write(estate, name, days_ago, in_lineage=change != "write late")
                    late += [(table, days_ago)] * (change == "write late")
        for table, days_ago in late:
            estate.lineage(None, table, days_ago)

        graph, described = rescan(workspace)
        facts = facts_of_tables(graph)

        assert "untouched" not in described
        assert any(term.endswith("#sizeBytes>") for _, term, _ in facts[0])
        assert facts == facts_of_tables(rescan(workspace, full=True)[0])
