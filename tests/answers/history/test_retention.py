"""Which scans stay, and that no single process decides it."""

import json
import shutil
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakegraph.model.errors import Conflict
from lakegraph.scan.keeping import delete_expired, delete_scan
from lakegraph.store.retention import Retention
from lakegraph.store.workspaces import choose_workspace
from tests.support.paths import FIRST_FORMAT
from tests.support.served_shop import answer, ended, served

DEFAULT = {"all_days": 2, "daily_days": 35, "monthly_months": 24, "newest": 2}
START = datetime(2026, 9, 27, tzinfo=UTC)


def oracle(policy, clocks, now):
    """Walks back through the calendar, and takes the scan that answers for each day and month."""
    days = [now.date() - timedelta(days=back) for back in range(policy.daily_days + 1)]
    periods, end = [(day, day) for day in days], now.date()
    for _ in range(policy.monthly_months + 1):
        periods.append((end.replace(day=1), end))
        end = end.replace(day=1) - timedelta(days=1)
    kept = {clock for clock in clocks if clock + timedelta(days=policy.all_days) >= now}
    for first, last in periods:
        kept.update([clock for clock in clocks if first <= clock.date() <= last][-1:])
    return kept | set(clocks[-policy.newest :])


policies = st.just(Retention()) | st.builds(
    Retention,
    all_days=st.integers(0, 4),
    daily_days=st.integers(0, 40),
    monthly_months=st.integers(0, 14),
    newest=st.integers(1, 4),
)
pauses = st.lists(st.sampled_from([1, 5, 23, 24, 48, 24 * 11, 24 * 35, 24 * 200]), min_size=1, max_size=40)


@given(policies, pauses)
def test_deleting_after_each_scan_leaves_what_the_calendar_asks_for(policy, hours):
    clocks, kept = [], {}
    for number, pause in enumerate(hours):
        clocks.append(now := (clocks[-1] if clocks else START) + timedelta(hours=pause))
        kept[f"{number:06d}"] = now
        kept = {name: kept[name] for name in policy.keeps(kept, now)}

        assert set(kept.values()) == oracle(policy, clocks, now)


def test_hourly_scans_still_answer_for_30_september_at_the_end_of_the_year():
    clocks = {f"{n:06d}": START + timedelta(hours=n) for n in range(96 * 24)}
    now = max(clocks.values())
    assert now == datetime(2026, 12, 31, 23, tzinfo=UTC)

    kept = sorted(clocks[name] for name in Retention().keeps(clocks, now))

    assert kept[:3] == [datetime(2026, *day, 23, tzinfo=UTC) for day in ((9, 30), (10, 31), (11, 26))]
    # Two month ends, the 33 days from 26 November to 28 December, and the last 49 hours.
    assert len(kept) == 2 + 33 + 49


def scanned_on(workspace, *days):
    """Scans that were made at noon on these days."""
    for _ in days:
        workspace.scan(warehouse=False)
    store = choose_workspace(workspace.data_dir, None)
    for scan_id, day in zip(store.scan_ids(), days, strict=True):
        clock = datetime.combine(day, datetime.min.time(), UTC) + timedelta(hours=12)
        store.manifest(scan_id).model_copy(update={"clock": clock}).write(store.manifest_path(scan_id))
    return store


def test_a_scan_says_what_it_deletes_and_spares_what_is_pinned(lakegraph, workspace, monkeypatch):
    store = scanned_on(workspace, date(2020, 1, 1), date(2020, 1, 2), date(2020, 1, 3))
    first, second, third = store.scan_ids()
    home = workspace.data_dir
    assert lakegraph(home, "pin", "2020-01-01")[0] == 0
    report = json.loads(lakegraph(home, "retention", "--format", "json")[1])
    assert report == {"policy": DEFAULT, "pinned": [first], "expired": [second]}
    with pytest.raises(Conflict, match="is pinned"):
        delete_scan(store, first)
    for name, value in workspace.environment().items():
        monkeypatch.setenv(name, value)

    status, _, said = lakegraph(home, "scan", "--shallow")

    assert status == 0 and f"Deleted under the retention policy: {second}." in said
    listed = json.loads(lakegraph(home, "scans", "--format", "json")[1])
    assert [(scan["id"], scan["pinned"]) for scan in listed[:-1]] == [(first, True), (third, False)]
    assert lakegraph(home, "unpin", "1")[0] == 0
    assert delete_expired(store, datetime.now(UTC)) == [first]


def test_the_scans_of_an_upgraded_directory_stay_until_a_person_sets_the_policy(lakegraph, workspace):
    shutil.copytree(FIRST_FORMAT, workspace.data_dir)
    store = choose_workspace(workspace.data_dir, None)
    before = store.scan_ids()

    workspace.scan(warehouse=False)
    workspace.scan(warehouse=False)
    assert store.scan_ids()[:-2] == before
    workspace.scan(warehouse=False, keep_scans=3)
    assert store.scan_ids()[:-3] == before

    chosen = lakegraph(workspace.data_dir, "retention", "--daily-days", "0", "--format", "json")[1]
    assert before[0] in json.loads(chosen)["expired"]


def test_a_process_can_raise_the_count_for_all_and_cannot_lower_it(workspace):
    store = scanned_on(workspace, date(2020, 1, 1), date(2020, 1, 2), date(2020, 1, 3))

    workspace.scan(warehouse=False, keep_scans=5)
    workspace.scan(warehouse=False, keep_scans=1)
    workspace.scan(warehouse=False)

    assert [int(scan_id[:6]) for scan_id in store.scan_ids()] == [2, 3, 4, 5, 6]


@pytest.mark.scenario
def test_the_server_follows_the_policy_that_a_command_set_and_tells_what_went(lakegraph, workspace):
    store = scanned_on(workspace, date(2020, 1, 1), date(2020, 1, 2), date(2020, 1, 3))
    first, second, third = store.scan_ids()
    assert lakegraph(workspace.data_dir, "retention", "--newest", "1")[0] == 0

    with served(workspace) as http:
        assert answer(http.put("/api/v1/scans/2/pin"))["pinned"]
        assert answer(http.put("/api/v1/scans/3/pin"))["pinned"]
        assert not answer(http.delete("/api/v1/scans/3/pin"))["pinned"]
        assert http.put("/api/v1/scans/9/pin").status_code == 404
        report = answer(http.put("/api/v1/retention", json={"all_days": 7}))
        assert report["policy"] == DEFAULT | {"all_days": 7, "newest": 1}
        assert (report["expired"], store.scan_ids()) == ([first, third], [first, second, third])

        job = ended(http, answer(http.post("/api/v1/scan-jobs", json={"shallow": True})))

    assert (job["deleted"], store.scan_ids()) == ([first, third], [second, job["scan"]])


def test_a_policy_that_keeps_nothing_is_refused(lakegraph, home):
    status, _, said = lakegraph(home, "retention", "--newest", "0")

    assert status == 2 and "newest is 0" in said
    assert json.loads(lakegraph(home, "retention", "--format", "json")[1])["policy"] == DEFAULT


def test_a_damaged_scan_does_not_take_the_place_of_a_whole_one(home):
    store = choose_workspace(home, None)
    first, second, third = store.scan_ids()
    for scan_id in (second, third):
        store.manifest_path(scan_id).write_text("{")

    assert delete_expired(store, datetime.now(UTC) + timedelta(days=60)) == []
    assert store.manifest(first).scan_id == first
