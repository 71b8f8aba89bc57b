"""`diff --fail-on breaking` passes only on proof."""

import pytest

from lakegraph.answers.history.diff import diff
from lakegraph.answers.history.gate import breaking_gate


@pytest.mark.scenario
def test_an_addition_passes_and_a_drop_of_unknown_effect_does_not(estate, workspace):
    estate.table("c.s.one")
    first = workspace.scan(warehouse=False)
    estate.table("c.s.two")
    second = workspace.scan(warehouse=False)
    assert breaking_gate(diff(first.store, second.store)).exit_status == 0
    assert breaking_gate(diff(second.store, second.store)).exit_status == 4

    estate.drop("c.s.one")
    gate = breaking_gate(diff(second.store, workspace.scan(warehouse=False).store))

    assert (gate.exit_status, "unknown what needed c.s.one" in gate.reason) == (4, True)


def test_what_was_not_read_again_may_have_been_dropped(home, lakegraph):
    status, _, stderr = lakegraph(home, "diff", "--fail-on", "breaking")

    assert (status, "not read again" in stderr) == (4, True)
