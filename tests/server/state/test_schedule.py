from datetime import datetime

import pytest

from lakegraph.server.state.schedule import parse_schedule

FRIDAY = datetime.fromisoformat("2026-03-06T05:00+02:00")


@pytest.mark.parametrize(
    ("typed", "due"),
    [
        ("0 2 * * MON-FRI", "2026-03-09T02:00Z"),
        ("*/20  * * * *", "2026-03-06T03:20Z"),
        ("0 0 1 * *", "2026-04-01T00:00Z"),
        ("03:00", "2026-03-07T03:00Z"),
        ("4:05", "2026-03-06T04:05Z"),
        ("6h", "2026-03-06T09:00Z"),
    ],
)
def test_the_next_scan_is_worked_out_in_utc(typed, due):
    assert parse_schedule(typed).next_after(FRIDAY) == datetime.fromisoformat(due)


@pytest.mark.parametrize(
    "typed", ["0 0 30 2 *", "61 * * * *", "0 0 2 * * 1", "*/0 * * * *", "² * * * *", "x"]
)
def test_a_schedule_that_is_wrong_or_never_due_is_refused(typed):
    with pytest.raises(ValueError, match="five fields"):
        parse_schedule(typed)
