"""Runs are counted once, for this workspace's jobs alone."""

from datetime import timedelta


def test_runs_are_counted_once_and_their_absence_only_when_seen(estate, workspace):
    def at(days_ago, minutes=0):
        return f"{estate.ago(days_ago) + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"

    for job_id, name in enumerate(["busy", "never", "quarterly"], 1):
        estate.job(job_id, name)
    estate.job_run(1, 40, "FAILED")
    estate.job_run(1, 9, minutes=200)
    estate.job_run(1, 8, "CANCELLED")
    estate.job_run(1, 7, "FAILED", run_id="repaired")
    estate.job_run(1, 6, run_id="repaired")
    estate.job_run(1, 5, "TIMED_OUT", minutes=90)
    estate.job_run(1, 4, "SKIPPED")
    estate.job_run(1, 3, None)
    estate.job_run(2, 1, workspace_id="999")
    estate.job_run(3, 60)
    estate.job_run(3, 400, "FAILED")
    estate.job_run(77, 1, run_type="SUBMIT_RUN")

    graph = workspace.scan()

    columns = ("job", "runs", "failed", "success_rate", "last_run", "last_end", "last_result", "last_success")
    assert [tuple(row[column] for column in columns) for row in graph.query("job-runs")] == [
        ("busy", 6, 1, 0.5, at(3), at(5, 90), "TIMED_OUT", at(7)),
        ("never", 0, 0, None, None, None, None, None),
        ("quarterly", 0, 0, None, at(60), at(60, 10), "SUCCEEDED", at(60)),
    ]
    assert graph.values("lg:lastFinishedRunAt") == {"Job:1": at(5), "Job:3": at(60)}
    assert graph.values("lg:isFailing") == {"Job:1": True}
    assert graph.values("lg:stub") == {}

    workspace.faults.deny("job_run_timeline")
    denied = workspace.scan()

    assert "SELECT ON TABLE system.lakeflow.job_run_timeline" in denied.coverage("job_runs")["grant"]
    assert denied.values("lg:runCount") == {"Job:1": 6}
    assert denied.values("lg:lastRunAt") == {"Job:1": at(3), "Job:3": at(60)}
    assert denied.values("lg:runsReadAt") == graph.values("lg:runsReadAt")
