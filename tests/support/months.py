"""Scanning the bill of `three_months`, and its figures as worked by hand."""

from contextlib import contextmanager
from datetime import UTC, datetime

import time_machine

from lakegraph.answers.cost.months import cost_months
from lakegraph.rules.policy_file import read_policy
from lakegraph.simulator import Estate, Simulator
from lakegraph.simulator.estate import DEFAULT_SKU
from tests.support.scanning import Workspace
from tests.support.three_months import (
    NOW,
    REPORT,
    TEAMS_CSV,
    three_months,
)

NOVEMBER = {"sales": 317.5, "finance": 112.5, "marketing": 30, "(idle)": 8, "(unplaced)": 6}
OCTOBER = {"sales": 120, "finance": 60, "hr": 10, "ml": 10, "ops": 10}
CHANGE = ("previous", "change", "price", "quantity", "new", "gone")


def write_policy(folder, lines=""):
    folder.mkdir(exist_ok=True)
    (folder / "teams.csv").write_text(TEAMS_CSV)
    (folder / "lakegraph.toml").write_text(f'format = 1\n[cost]\nowners = "teams.csv"\n{lines}')
    return folder / "lakegraph.toml"


@contextmanager
def in_december(folder, lines=""):
    write_policy(folder, lines)
    with time_machine.travel(NOW) as clock, Simulator(three_months()) as simulator:
        yield Workspace(simulator, folder), clock


def early_in_march(folder, hours):
    """A scan, that many hours into March, of $5 that were used eight hours before it."""
    with time_machine.travel(datetime(2026, 3, 1, hours, tzinfo=UTC)):
        estate = Estate()
        estate.price(DEFAULT_SKU, "0.50")
        estate.usage(10, days_ago=8 / 24, job_id="7")
        estate.table(REPORT)
        with Simulator(estate) as simulator:
            workspace = Workspace(simulator, folder)
            return workspace, workspace.scan(shallow=True)


def policy_of(folder, lines=""):
    return read_policy(write_policy(folder, lines)).cost


def amounts(answer):
    assert sum(round(group.amount * 100) for group in answer.groups) == round(answer.billed * 100)
    return {group.name: group.amount for group in answer.groups}


def states(graph):
    return {m.month: (m.billed, m.state, m.unchanged_since) for m in cost_months(graph.store, None).months}
