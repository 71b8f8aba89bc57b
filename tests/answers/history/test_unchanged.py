"""Scanning again, and the passing of days, are no changes of the workspace."""

from datetime import datetime, timedelta

from lakegraph.answers.history.diff import diff


class Tomorrow(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) + timedelta(days=1)


def test_an_unchanged_workspace_has_an_empty_diff_today_and_tomorrow(estate, workspace, monkeypatch):
    estate.steady_lineage(range(-1, 60))
    estate.table("c.s.idle")
    estate.commit("c.s.idle", "WRITE", 100)
    estate.job(1, "Dormant")
    estate.job_run(1, 50, "SUCCEEDED")
    first, again = workspace.scan(), workspace.scan(rotation_tables=0)
    monkeypatch.setattr("lakegraph.scan.run.datetime", Tomorrow)
    later = workspace.scan(rotation_tables=0)

    messages = [scan.query("findings", rule="stale_data_90d")[0]["message"] for scan in (first, again, later)]
    assert ["last read on" in message for message in messages] == [False, True, True]
    for scan in (again, later):
        answer = vars(diff(first.store, scan.store))
        assert {name for name, part in answer.items() if part} <= {"gaps", "old", "new"}


def test_a_finding_that_names_another_asset_has_changed_though_only_a_digit_differs(estate, workspace):
    estate.view("c.s.v", ["c.s.gone_1"])
    before = workspace.scan(shallow=True)
    estate.view("c.s.v", ["c.s.gone_2"], table_id=estate.tables["c.s.v"]["table_id"])

    changes = diff(before.store, workspace.scan(shallow=True).store).findings

    assert [(each.item, each.change) for each in changes] == [("view_source_gone", "changed")]
