"""A source that an old scan did not have counts as not read, in every answer."""

import shutil

import pytest

from lakegraph.answers.basis import coverage_gaps
from lakegraph.answers.history.diff import diff
from lakegraph.building.combined_manifest import Member, combined_manifest
from lakegraph.building.current import current_snapshot
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.sparql.catalogue import load_query, named_query
from lakegraph.sparql.needs import unmet_needs
from lakegraph.store.manifest import Manifest
from tests.support.paths import FIRST_FORMAT
from tests.support.scanning import Graph, Workspace

OLD = FIRST_FORMAT
ORDERS = "shop.sales.orders"
SOURCES = {
    "Alert": "alerts",
    "SavedQuery": "saved_queries",
    "Monitor": "monitors",
    "OutsideAsset": "outside_lineage",
}


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """The scan of format 1, one of the whole workspace, and one of a single schema."""
    data_dir = shutil.copytree(OLD, tmp_path_factory.mktemp("versions") / "data")
    old = Graph(current_snapshot(Settings(data_dir=data_dir)).open())
    estate = Estate()
    estate.table(ORDERS)
    estate.table("shop.other.t")
    estate.alert("a", "Too few", f"SELECT count(*) FROM {ORDERS}")
    estate.saved_query("q", "Latest", f"SELECT * FROM {ORDERS}")
    estate.monitor(ORDERS)
    estate.outside_asset("Board report", [ORDERS])
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("today"))
        return old, workspace.scan(), workspace.scan("shop.sales", shallow=True)


@pytest.mark.parametrize("is_backwards", [False, True])
def test_new_kinds_of_asset_are_changed_coverage_and_no_change_of_the_workspace(scans, is_backwards):
    old, new, _ = scans
    answer = diff(new.store, old.store) if is_backwards else diff(old.store, new.store)

    states = ("complete", "skipped") if is_backwards else ("skipped", "complete")
    assert {(source, *states) for source in SOURCES.values()} <= {
        (each.source, each.old, each.new) for each in answer.coverage
    }
    assert SOURCES.keys() <= {each.type for each in answer.unseen if each.what == "asset"}
    changes = [*answer.added, *answer.removed, *answer.edges, *answer.findings]
    assert [each for each in changes if each.type in SOURCES] == []


def test_answers_and_queries_say_that_the_source_was_not_read(scans, tmp_path):
    old, new, _ = scans
    (path := tmp_path / "alerts.rq").write_text("#+ needs: [alerts]\nSELECT * {}\n")

    assert unmet_needs(old.store, load_query(path)) == [
        "The answer may be incomplete or out of date: alerts is skipped: it is not in this scan. "
        "To read it: Scan the whole workspace again."
    ]
    (path := tmp_path / "both.rq").write_text("#+ needs: [alerts, saved_queries]\nSELECT * {}\n")
    [warning] = unmet_needs(old.store, load_query(path))
    assert "alerts, saved_queries are skipped: it is not in this scan." in warning
    assert set(SOURCES.values()) <= {gap.source for gap in coverage_gaps(old.store)}
    assert (unmet_needs(new.store, load_query(path)), coverage_gaps(new.store, *SOURCES.values())) == ([], [])


def test_what_was_carried_forward_is_not_whole(scans):
    *_, narrow = scans
    tables = '?c lg:source "tables" ; lg:scope ?scope ; lg:isReadToEnd true'

    assert narrow.select(f"SELECT ?scope {{ {tables} ; lg:isWhole true }}") == {"shop.sales"}
    assert narrow.select(f"SELECT ?scope ?how ?step {{ {tables} ; lg:shortfall ?how ; lg:step ?step }}") == {
        ("shop.other", "from an earlier scan", "Scan the whole workspace again.")
    }
    assert "tables is from an earlier scan in shop.other." in " ".join(
        unmet_needs(narrow.store, named_query("stale-upstream"))
    )


def test_one_workspace_does_not_vouch_for_a_source_that_the_scan_of_another_lacks(scans):
    old = Manifest.read(max(OLD.glob("workspaces/*/scans/*/manifest.json")))

    both = combined_manifest([Member("old", None, old), Member("new", None, scans[1].manifest)])

    assert [(row.state, row.reason) for row in both.coverage if row.source == "alerts"] == [
        ("skipped", "in old: it is not in this scan")
    ]
