import pytest

from lakegraph.sources.databricks.lineage.holes import Stretch, latest_hole

DAY = 86_400_000
NOW = 1000 * DAY + DAY // 2


def but(days, *missing):
    return [day for day in days if not any(day in stretch for stretch in missing)]


@pytest.mark.parametrize(
    ("days_ago", "hole"),
    [
        (range(60), None),
        (but(range(60), range(10, 13)), None),
        (but(range(60), range(10, 14)), (14, 9)),
        (but(range(60), range(5, 10), range(15, 22)), (10, 4)),
        (but(range(60), range(2, 9), range(11, 18), range(20, 28)), (9, 1)),
        (but(range(60), range(35, 50)), None),
        (but(range(60), range(28, 50)), None),
        (but(range(60), range(27, 50)), (30, 26)),
        (but(range(90), range(2, 45)), (30, 1)),
        ([*range(10), 200], (30, 9)),
        (range(0, 200, 7), None),
        ([1, 200], None),
        ([1, 2, 20], None),
        ([], None),
    ],
)
def test_a_hole_is_four_silent_days_in_a_busy_metastore(days_ago, hole):
    days = [Stretch(NOW - day * DAY, NOW - day * DAY) for day in days_ago]

    found = latest_hole(days, Stretch(NOW - 30 * DAY, NOW))

    assert (found and tuple((NOW - time) / DAY for time in found)) == hole
