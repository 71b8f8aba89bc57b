"""What a scan did not read stays with the table that it was read of, whole, and with no other."""

from lakegraph.answers.impact.impact import impact
from lakegraph.scan.scoping import ScopeOptions
from lakegraph.sources.databricks.delta import descriptions as delta


def test_a_table_that_one_scan_alone_excludes_keeps_its_lineage(estate, workspace):
    for name in ("old.s.source", "old.s.target", "c.s.t"):
        estate.table(name)
    estate.volume("old.s.files")
    estate.lineage("old.s.source", "old.s.target", columns=[("id", "id")])
    estate.lineage("/Volumes/old/s/files/a.csv", "old.s.new")
    before = workspace.scan(shallow=True)

    graph = workspace.scan(exclude=["old"], shallow=True, scope_options=ScopeOptions(is_one_off=True))

    assert graph.edges("feedsInto") == before.edges("feedsInto") == {
        ("old.s.source", "old.s.target"),
        ("old.s.source.id", "old.s.target.id"),
        ("old.s.files", "old.s.new"),
    }  # fmt: skip
    assert [each.fqn for each in impact(graph.store, "old.s.source").affected] == ["old.s.target"]


def test_unread_tags_and_keys_neither_outlive_their_table_nor_pass_to_its_namesake(estate, workspace):
    for name in ("kept", "reborn", "dropped"):
        estate.table(f"c.s.{name}", primary_key=["id"], tags={"a": "1"}, column_tags={"id": {"b": "2"}})
    workspace.scan(shallow=True)
    estate.drop("c.s.dropped")
    estate.drop("c.s.reborn")
    estate.table("c.s.reborn")
    workspace.faults.deny("information_schema")
    workspace.faults.deny("unity-catalog/tables/")

    graph = workspace.scan(shallow=True)

    assert graph.values("lg:hasTag/lg:tagKey") == {"c.s.kept": "a", "c.s.kept.id": "b"}
    assert graph.values("lg:hasKey/lg:columnList") == {"c.s.kept": "id"}
    assert graph.values("lg:stub") == {}


def test_a_source_that_is_cut_off_keeps_nothing_of_a_table_that_is_gone(estate, workspace, monkeypatch):
    for name in ("kept", "now_a_view"):
        estate.table(f"c.s.{name}", size_bytes=1)
    workspace.scan()
    estate.drop("c.s.now_a_view")
    estate.view("c.s.now_a_view", ["c.s.kept"])
    read_signs = delta.read_signs

    def with_no_time_left(reading):
        reading.spend(reading.plan.settings.source_deadline + 1)
        return read_signs(reading)

    monkeypatch.setattr(delta, "read_signs", with_no_time_left)

    graph = workspace.scan()

    assert "LAKEGRAPH_SOURCE_DEADLINE" in graph.coverage("delta")["reason"]
    assert graph.values("lg:sizeBytes") == {"c.s.kept": 1}
