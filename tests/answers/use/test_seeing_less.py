"""Seeing less never makes a live table an orphan, and seeing all finds every dead one."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from lakegraph.answers.blind_spots import blind_spots_of
from lakegraph.answers.impact.impact import impact
from lakegraph.simulator import Estate, Simulator
from tests.support.lives import DEATHS, LIVES, apart, columns
from tests.support.scanning import Workspace

pytestmark = pytest.mark.faults

APIS = """/jobs/ /pipelines lakeview /genie/ /2.0/alerts sql/alerts sql/queries unity-catalog/shares
    serving-endpoints vector-search external-metadata external-lineage /monitor synced_tables /versions
    unity-catalog/models unity-catalog/functions metastore_summary permissions scim/v2/Groups""".split()
SYSTEM_TABLES = """access.table_lineage access.column_lineage access.audit query.history billing.usage
    lakeflow.jobs lakeflow.job_run_timeline information_schema""".split()
KINDS = ("job", "dashboard", "genie_space", "alert", "saved_query")


class World:
    """Tables c.s.t0, c.s.t1 and so on. Each has a fate of its own, and may also feed a later one."""

    def __init__(self, fates, feeds):
        self.estate = Estate()
        self.scopes, self.excluded = [], []
        self.fates = {f"c.s.t{n}": fate for n, fate in enumerate(fates)}
        self.feeds = [(f"c.s.t{min(pair)}", f"c.s.t{max(pair)}") for pair in feeds if pair[0] != pair[1]]
        self.live = {table for table, fate in self.fates.items() if fate in LIVES}
        while more := {source for source, target in self.feeds if target in self.live} - self.live:
            self.live |= more
        self.estate.steady_lineage()
        self.estate.audit()
        self.estate.price("STANDARD", 1)
        self.estate.usage(1, warehouse_id=self.estate.warehouse_id)
        for table in self.fates:
            self.estate.table(table, columns(table))

    def plant(self):
        for n, (table, fate) in enumerate(self.fates.items(), 100):
            (LIVES | DEATHS)[fate](self.estate, table, n)
        for source, target in self.feeds:
            self.estate.lineage(source, target, 8, entity=("NOTEBOOK", 1))

    def blind(self, faults, how, what):
        estate = self.estate
        if how == "lineage":
            # It began lately, stopped, or has a hole.
            since, until = map(estate.ago, what)
            rows = estate.system["access.table_lineage"].rows
            rows[:] = [row for row in rows if not since <= row["event_time"] <= until]
        elif how == "hide":
            estate.admin = False
            estate.grant(estate.me, "USE_SHARE", estate.metastore_id)
            for n, table in enumerate(self.fates, 100):
                if n % 3 == what:
                    for name in (
                        apart(table, "user"),
                        apart(table, "guard"),
                        f"serving_endpoint:scorer_{n}",
                        *(f"{k}:{n}" for k in KINDS),
                    ):
                        estate.hide(name)
        elif how == "scope":
            self.scopes.append(what)
        elif how == "exclude":
            self.excluded.append(what)
        else:
            getattr(faults, how)(what)


@st.composite
def worlds(draw):
    fates = draw(st.permutations([*LIVES, *DEATHS]))
    index = st.integers(0, len(fates) - 1)
    return fates, draw(st.lists(st.tuples(index, index), max_size=8))


BLINDFOLDS = st.one_of(
    st.tuples(st.sampled_from(["deny", "fail"]), st.sampled_from(APIS + SYSTEM_TABLES)),
    st.tuples(st.sampled_from(["lose_rows", "missing"]), st.sampled_from(SYSTEM_TABLES)),
    st.tuples(st.just("lineage"), st.sampled_from([(400, 5), (9, 0), (9, 4), (25, 15)])),
    st.tuples(st.just("hide"), st.integers(0, 2)),
    st.tuples(st.just("scope"), st.sampled_from(["c", "c.s"])),
    st.tuples(st.just("exclude"), st.sampled_from(["d", "*_user", "*_filtered", "*_guard", "*_synced"])),
)


def unused(graph):
    """What either answer calls unused."""
    statuses, sight = graph.values("lg:useStatus"), blind_spots_of(graph.store)
    return {
        table
        for table, status in statuses.items()
        if status == "orphan" or impact(graph.store, table, sight).verdict == "no-use-observed"
    }


@settings(max_examples=3, phases=[Phase.generate])
@given(worlds())
def test_with_everything_visible_the_orphans_are_the_dead_tables(drawn):
    world = World(*drawn)
    world.plant()
    with Simulator(world.estate) as simulator, tempfile.TemporaryDirectory() as folder:
        statuses = Workspace(simulator, Path(folder)).scan().values("lg:useStatus")

    dead = (world.fates.keys() - world.live) | {name for name in world.estate.tables if "_dead" in name}
    assert {table for table, status in statuses.items() if status == "orphan"} == dead


@settings(max_examples=18, phases=[Phase.generate])
@given(worlds(), st.lists(BLINDFOLDS, min_size=1, max_size=2), st.booleans())
@example(([*LIVES], []), [("scope", "c")], False)
@example(([*LIVES], []), [("exclude", "*_user"), ("exclude", "*_filtered")], False)
def test_seeing_less_never_makes_a_live_table_an_orphan(drawn, blindfolds, was_scanned_while_all_was_dead):
    world = World(*drawn)
    with Simulator(world.estate) as simulator, tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(simulator, Path(folder))
        if was_scanned_while_all_was_dead:
            workspace.scan(shallow=True)
        world.plant()
        for how, what in blindfolds:
            world.blind(simulator.faults, how, what)

        found = unused(workspace.scan(*world.scopes, exclude=world.excluded, shallow=True, retry_timeout=0.1))

    assert {table: world.fates[table] for table in found & world.live} == {}
