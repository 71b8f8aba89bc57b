"""Lineage knows a renamed table's past by its old name, which must not make it look unused."""

import pytest

from tests.scan.test_rescans import days_pass  # noqa: F401


@pytest.mark.scenario
def test_a_rename_is_seen_however_the_scans_fall(estate, workspace):
    estate.steady_lineage()
    for name in ("c.a.moved", "c.a.hidden", "c.a.early", "c.out.upstream", "c.far.returns", "c.b.dead"):
        estate.table(name)
    estate.lineage("c.out.upstream", "c.a.moved", days_ago=100)
    for name in ("c.a.moved", "c.a.hidden", "c.a.early", "c.out.upstream", "c.far.returns"):
        estate.lineage(name)
    workspace.scan("c.a", "c.far", shallow=True)
    estate.rename("c.far.returns", "c.a.away")
    estate.rename("c.a.early", "c.a.blinks")
    workspace.scan("c.a", shallow=True)
    estate.rename("c.a.moved", "c.b.moved")
    estate.rename("c.out.upstream", "c.out.renamed")
    for name in ("c.a.hidden", "c.a.blinks"):
        estate.hide(name)
    workspace.scan("c.a", shallow=True)
    estate.hidden.clear()
    estate.rename("c.a.hidden", "c.a.shown")
    estate.rename("c.a.away", "c.far.returns")

    graph = workspace.scan(shallow=True)

    former = {
        "c.b.moved": "c.a.moved",
        "c.a.shown": "c.a.hidden",
        "c.a.blinks": "c.a.early",
        "c.out.renamed": "c.out.upstream",
        "c.far.returns": "c.a.away",
    }
    assert graph.values("lg:formerName") == former
    assert graph.values("lg:useStatus") == dict.fromkeys(former, "in-use") | {"c.b.dead": "orphan"}


@pytest.mark.scenario
def test_a_rename_still_counts_after_the_window(estate, workspace, days_pass):  # noqa: F811
    estate.steady_lineage(range(-39, 41))
    estate.job(1, "Quarterly")
    for name, reader in (("by_job", ("JOB", 1)), ("by_person", None)):
        estate.table(f"c.s.{name}")
        estate.lineage(f"c.s.{name}", days_ago=[10, 101, 192], entity=reader)
    estate.table("c.s.by_turns")
    for day in (10, 101, 192):
        estate.lineage("c.s.by_turns", days_ago=day, created_by=f"auditor{day}@example.com")
    estate.table("c.s.once")
    estate.lineage("c.s.once", days_ago=1)
    workspace.scan(shallow=True)
    for name in ("by_job", "by_person", "by_turns", "once"):
        estate.rename(f"c.s.{name}", f"c.s.{name}_2")
    workspace.scan(shallow=True)
    days_pass(40)

    graph = workspace.scan(shallow=True)

    assert graph.values("lg:useStatus") == {
        "c.s.by_job_2": "in-use",
        "c.s.by_person_2": "in-use",
        "c.s.by_turns_2": "in-use",
        "c.s.once_2": "orphan",
    }
    assert graph.values("lg:formerName")["c.s.once_2"] == "c.s.once"
    assert "not_accessed_90d" not in {row["rule"] for row in graph.query("findings")}


@pytest.mark.scenario
def test_a_table_keeps_the_reads_of_all_its_names_when_history_is_lost(estate, workspace):
    estate.table("c.s.first")
    estate.lineage("c.s.first", days_ago=9)
    estate.rename_by_sql("c.s.first", "c.s.second", 8)
    estate.lineage("c.s.second", days_ago=7)
    workspace.scan(shallow=True)
    workspace.faults.deny("system.query.history")
    for old, new in (("second", "third"), ("third", "fourth")):
        estate.rename(f"c.s.{old}", f"c.s.{new}")
        graph = workspace.scan(shallow=True)

    assert graph.values("lg:readCount30d") == {"c.s.fourth": 2}
