"""What a scan could not see is no change of the workspace."""

import pytest

from lakegraph.answers.history.diff import diff
from lakegraph.scan.scoping import ScopeOptions
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

CHANGES = ("added", "removed", "changed", "breaking", "edges", "findings")
DENIED = ("/jobs/list", "catalog_name=locked", "system.access", "table_tags", "_privileges", "/permissions/")


def changes(answer):
    return {name: found for name in CHANGES if (found := getattr(answer, name))}


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """The same workspace throughout, until the last scan."""
    estate, data_dir = Estate(), tmp_path_factory.mktemp("sight")
    estate.table("open.s.t", tags={"tier": "gold"})
    estate.grant("analysts", "SELECT", "open.s.t")
    estate.view("open.s.v", ["open.s.t"])
    estate.table("open.s.copy")
    estate.lineage("open.s.t", "open.s.copy")
    estate.table("locked.s.t")
    estate.table("later.s.t")
    estate.table("open.s.tmp_1")
    estate.job(7, "nightly")
    estate.app("portal")
    stores = {}

    def scan(name, *scopes, denied=(), **options):
        # Each has a port of its own.
        with Simulator(estate) as simulator:
            for match in denied:
                simulator.faults.deny(match)
            stores[name] = Workspace(simulator, data_dir).scan(*scopes, **options).store

    scan(
        "narrow",
        "open",
        "locked",
        denied=(*DENIED, "/tables/open.s.v"),
        exclude=["tmp_*"],
        scope_options=ScopeOptions(is_one_off=True),
    )
    scan("whole")
    scan("denied", denied=DENIED)
    estate.me = "other@example.com"
    estate.hide("later.s.t")
    estate.drop("open.s.copy")
    scan("other", denied=["/tables/open.s.v"])
    return stores


def test_a_denied_source_gives_no_removals(scans):
    answer = diff(scans["whole"], scans["denied"])

    assert changes(answer) == {}
    assert {
        ("jobs", "*", "complete", "denied"),
        ("tables", "locked", None, "denied"),
        ("table_lineage", "*", "complete", "denied"),
    } <= {(each.source, each.scope, each.old, each.new) for each in answer.coverage}
    assert "jobs" in {gap.source for gap in answer.gaps}
    assert any("Carried forward" in note for note in answer.notes)


def test_a_first_reading_and_a_wider_scope_give_no_additions(scans):
    answer = diff(scans["narrow"], scans["whole"])

    assert changes(answer) == {}
    assert {
        (each.change, each.what, each.ref, each.item) for each in answer.unseen if each.what != "finding"
    } == {
        *(
            ("newly-seen", "asset", ref, None)
            for ref in ("job:7", "locked.s", "locked.s.t", "later", "later.s", "later.s.t", "open.s.tmp_1")
        ),
        ("newly-seen", "tag", "open.s.t", "tier"),
        ("newly-seen", "grant", "open.s.t", "analysts"),
        ("newly-seen", "edge", "open.s.t", "feedsInto"),
        ("newly-seen", "edge", "open.s.v", "derivedFrom"),
    }
    assert [(each.what, each.old, each.new) for each in answer.scope] == [
        ("scope", "locked, open", "*"),
        ("excludes", "tmp_*", None),
    ]
    assert changes(diff(scans["whole"], scans["narrow"])) == {}


def test_another_identity_is_pointed_out_and_one_unread_view_hides_no_drop(scans):
    answer = diff(scans["whole"], scans["other"])

    assert [each.fqn for each in answer.removed] == ["later.s.t", "open.s.copy"]
    assert [(each.old, each.new) for each in answer.identity] == [
        ("scanner@example.com", "other@example.com")
    ]
    assert "hidden looks like dropped" in answer.notes[0]


def test_a_table_that_moved_into_the_only_catalog_read_is_renamed(estate, workspace):
    table_id = estate.table("a.s.t")["table_id"]
    estate.schema("b.s")
    old = workspace.scan(warehouse=False)
    location = estate.tables["a.s.t"]["storage_location"]
    estate.drop("a.s.t")
    estate.table("b.s.t", table_id=table_id, storage_location=location)

    answer = diff(old.store, workspace.scan("b", warehouse=False).store)

    assert (answer.added, answer.removed) == ([], [])
    assert [(each.old, each.new) for asset in answer.changed for each in asset.changes] == [
        ("a.s.t", "b.s.t")
    ]
