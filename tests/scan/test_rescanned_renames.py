"""Lineage knows a renamed table's past by its old name, which must not make it look unused."""

from tests.scan.test_rescans import days_pass  # noqa: F401


def test_a_rename_is_seen_however_the_scans_fall(estate, workspace):
    for name in ("c.a.moved", "c.a.hidden", "c.a.early", "c.out.upstream", "c.far.returns", "c.b.dead"):
        estate.table(name)
    estate.lineage("c.out.upstream", "c.a.moved", days_ago=100)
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
    assert graph.values("lg:useStatus") == dict.fromkeys(former, "unknown") | {"c.b.dead": "orphan"}


def test_a_rename_still_counts_after_the_window(estate, workspace, days_pass):  # noqa: F811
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
        "c.s.by_job_2": "unknown",
        "c.s.by_person_2": "unknown",
        "c.s.by_turns_2": "unknown",
        "c.s.once_2": "orphan",
    }
    assert "renamed from c.s.once" in graph.values("lg:caveat")["c.s.once_2"]
    assert graph.values("lg:daysWithoutRead") == {"c.s.once_2": 40}
    assert graph.values("lg:isReadAgeExact") == {}
    assert "not_accessed_90d" not in {row["rule"] for row in graph.query("findings")}
