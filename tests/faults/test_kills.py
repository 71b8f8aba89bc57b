"""Processes that are killed or interrupted, and two at once."""

import shutil
import signal
import sqlite3
from contextlib import closing

from lakegraph.store.user_state import UserState
from tests.faults.site import AFTER, BEFORE, NOTE, ended, wait_until


def kill_at_line(site, words):
    with site.started("scan") as scan:
        assert any(line.startswith(words) for line in scan.stderr)


def test_a_scan_killed_in_any_phase_changes_nothing_and_is_resumed(site):
    history = site.history()
    for call in ("/Me", "/unity-catalog/tables", "DESCRIBE HISTORY c.s.new"):
        stall = site.faults.stall(call, 300)
        with site.started("scan") as scan:
            wait_until(lambda: stall.fired, scan)  # noqa: B023
        site.faults.clear()
        assert (site.answers(), site.history()) == (BEFORE, history), call
    for phase in ("Loading", "Deriving", "Suggesting", "Applying"):
        kill_at_line(site, phase)
        assert (site.answers(), site.history()) == (BEFORE, history), phase
    site.simulator.statements.clear()

    assert site.run("scan").returncode == 0

    assert (site.answers(), len(site.history()), site.litter()) == (AFTER, 2, [])
    assert site.graph().values("lg:sizeBytes").keys() == AFTER
    assert site.described() == set()
    assert not site.store.journal_path.exists()


def test_a_scan_killed_as_it_publishes_is_there_whole_or_not_at_all(site):
    with site.started("scan") as scan:
        wait_until(lambda: any(site.store.directory.glob("snapshots/000002-*/built-with")), scan)

    assert (site.answers(), len(site.history())) in [(BEFORE, 1), (AFTER, 2)]
    site.scan()
    assert (site.answers(), site.litter()) == (AFTER, [])


def test_a_first_scan_killed_in_its_build_never_enters_history(site):
    shutil.rmtree(site.data_dir)
    kill_at_line(site, "Loading")

    scan = site.scan().manifest.scan_id

    assert (site.history(), site.litter()) == ([scan], [])


def test_a_second_scan_is_refused_and_ctrl_c_keeps_what_was_described(site):
    # A test run in the background ignores Ctrl-C, and so would its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    stall = site.faults.stall("DESCRIBE DETAIL", 300, after=2)
    with site.started("scan", LAKEGRAPH_CONCURRENCY="2") as first:
        wait_until(lambda: stall.fired, first)

        second = site.run("scan")

        assert second.returncode == 2 and "Another scan is writing to" in second.stderr
        assert site.run("annotate", "c.s.b", "--note", "Meanwhile.").returncode == 0
        first.send_signal(signal.SIGINT)
        assert ended(first).returncode == 130
    assert (site.answers(), site.litter()) == (BEFORE, [])
    site.faults.clear()
    site.simulator.statements.clear()

    site.scan()

    assert (len(site.described()), site.answers(), site.notes()) == (2, AFTER, {NOTE, "Meanwhile."})


def test_an_annotation_killed_in_any_phase_is_there_whole_or_not_at_all(site):
    state = UserState(site.store)
    annotate = ("annotate", "c.s.b", "c.s.c", "--note", "Second.")
    with closing(sqlite3.connect(state.path)) as reader:
        # An open read keeps the writer from committing.
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM entries").fetchall()
        for sign in ("snapshots/*/overlaid/*/", "user.sqlite-journal"):
            with site.started(*annotate) as writer:
                wait_until(lambda: any(site.store.directory.glob(sign)), writer)  # noqa: B023
    assert (site.answers(), site.notes()) == (BEFORE, {NOTE})

    revision = state.revision()
    with site.started(*annotate) as writer:
        wait_until(lambda: state.revision() != revision, writer)

    assert [row["note"] for row in site.graph().query("annotations")] == [NOTE, "Second.", "Second."]
    assert site.litter() == []
