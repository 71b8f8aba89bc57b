"""What a scan did not read stays with the table that it was read of, whole, and with no other."""

from lakegraph.analysis.impact import impact


def test_a_table_that_is_excluded_later_keeps_its_lineage(estate, workspace):
    for name in ("old.s.source", "old.s.target", "c.s.t"):
        estate.table(name)
    estate.volume("old.s.files")
    estate.lineage("old.s.source", "old.s.target", columns=[("id", "id")])
    estate.lineage("/Volumes/old/s/files/a.csv", "old.s.new")
    before = workspace.scan(shallow=True)

    graph = workspace.scan(exclude=["old"], shallow=True)

    assert graph.edges("feedsInto") == before.edges("feedsInto") == {
        ("old.s.source", "old.s.target"),
        ("old.s.source.id", "old.s.target.id"),
        ("old.s.files", "old.s.new"),
    }  # fmt: skip
    assert [each.fqn for each in impact(graph.store, "old.s.source").affected] == ["old.s.target"]
