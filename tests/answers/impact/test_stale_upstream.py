"""`stale-upstream` says ok only of a step that is shown to be written on time."""

import pytest

from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

DAILY = {"schedule": {"quartz_cron_expression": "0 0 6 * * ?", "pause_status": "UNPAUSED"}}
MONTHLY = (10, 11, 40, 70, 71, 100)
# For each table, how many days ago its job wrote it, and how many days ago that job succeeded.
STEPS = {
    "daily": (range(40), range(40)),
    "in_vain": (range(20, 40), range(40)),
    "just_in_vain": (range(3, 40), range(40)),
    "not_run": (range(20, 40), range(20, 40)),
    "no_commit": (range(40), range(40)),
    "after_outage": ([*range(20, 26), 200], range(40)),
    "weekend": (range(3, 40), range(3, 40)),
    "weekly": ([5, 12, 19, 26] * 5, range(40)),
    "monthly": (MONTHLY, MONTHLY),
    "once": ([20], [20]),
    "once_but_scheduled": ([20], [20]),
    "long_idle": (range(35, 60), range(35, 60)),
}
SINCE = "Its writer has succeeded since, without writing it."
SUCCEEDED = "The last run of its writer succeeded."


def scanned(directory, denied=None):
    estate = Estate()
    for job, (name, (writes, runs)) in enumerate(STEPS.items(), 1):
        estate.table(f"c.s.{name}")
        estate.job(job, name, **(DAILY if name == "once_but_scheduled" else {}))
        estate.lineage(None, f"c.s.{name}", [day + 0.4 for day in writes], ("JOB", job))
        for day in runs:
            estate.job_run(job, day + 0.401)
    estate.commit("c.s.no_commit", "WRITE", 20.4)
    estate.commit("c.s.daily", "WRITE", 0.4001)
    estate.view("c.s.report", [f"c.s.{name}" for name in STEPS])
    with Simulator(estate) as simulator:
        if denied:
            simulator.faults.deny(denied)
        rows = Workspace(simulator, directory).scan().query("stale-upstream", asset="c.s.report")
    return {row["name"]: (row["status"], row["verdict"]) for row in rows}


def test_each_step_is_judged_by_its_own_rhythm(tmp_path):
    def written(age, due, words):
        return f"It was last written {age} ago{due and f', and is due {due}'}. {words}"

    found = scanned(tmp_path)

    assert found == {
        "daily": ("ok", written("less than a day", "daily", SUCCEEDED)),
        "weekly": ("ok", written("5 days", "every 7 days", SUCCEEDED)),
        # Pauses of 29, 30 and 29 days.
        "monthly": ("ok", written("10 days", "every 29 days", SUCCEEDED)),
        "in_vain": ("late", written("20 days", "daily", SINCE)),
        "no_commit": ("late", written("20 days", "daily", SINCE)),
        "after_outage": ("late", written("20 days", "daily", SINCE)),
        "just_in_vain": ("late", written("3 days", "daily", SINCE)),
        "not_run": ("late", written("20 days", "daily", "Its writer has not run since.")),
        "once_but_scheduled": ("late", written("20 days", "daily", "Its writer has not run since.")),
        "long_idle": ("idle", written("35 days", "daily", "Its writer has not run in the last 30 days.")),
        "weekend": (
            "unknown",
            written("3 days", "daily", "It is behind, by no more than a long weekend would explain."),
        ),
        "once": ("unknown", written("20 days", "", "Too few writes were seen to tell when the next is due.")),
        "report": ("view", "It stores nothing, and is as fresh as its sources."),
    }
    assert list(dict.fromkeys(status for status, _ in found.values())) == [
        "late",
        "idle",
        "unknown",
        "ok",
        "view",
    ]


@pytest.mark.parametrize("denied", ["job_run_timeline", "table_lineage"])
def test_nothing_is_ok_where_runs_or_lineage_were_not_seen(tmp_path, denied):
    found = scanned(tmp_path, denied)

    assert found["daily"][0] == "unknown"
    assert "ok" not in {status for status, _ in found.values()}
