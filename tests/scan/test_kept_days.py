"""A rescan reads only the days of system tables that have changed, and no answer is the worse for it."""

import gzip
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from lakegraph.scan import run
from lakegraph.scan.purging import purge
from lakegraph.simulator import Estate, Simulator
from lakegraph.simulator.estate import DEFAULT_READER
from lakegraph.store.workspaces import WorkspaceStore
from tests.support.billed_estate import BRONZE, GOLD, SILVER
from tests.support.full_estate import full_estate
from tests.support.scanning import Workspace, plain_triples

pytestmark = pytest.mark.scenario

LINEAGE, HISTORY = "access.table_lineage", "query.history"
VIEW = "c.t.view"
TABLES = [BRONZE, SILVER, GOLD, "c.t.quarterly", "c.t.quiet", "c.t.mine"]


@contextmanager
def at(clock):
    with patch.object(run, "datetime", now=lambda zone: clock):
        yield


def store_of(workspace):
    return WorkspaceStore.of(workspace.data_dir, str(workspace.simulator.estate.workspace_id))


def kept_files(workspace):
    return sorted(store_of(workspace).directory.glob("days/*"))


class Story:
    """A workspace in which time passes. Each method is something that can happen between two scans."""

    def __init__(self, simulator, directory):
        self.estate, self.faults, self.directory = simulator.estate, simulator.faults, directory
        self.workspace = Workspace(simulator, directory / "rescans")
        self.today, self.options, self.names = 0, {}, {name: name for name in TABLES}
        # Or one scan would see the statements of the other.
        self._statement, self.estate.statement = self.estate.statement, lambda *reads, **row: None

    def wait(self, days):
        for day in {self.today + days * part / 4 for part in (1, 2, 3, 4)}:
            self.estate.lineage(self.names[SILVER], self.names[GOLD], -day + 0.01, ("JOB", 7), [("id", "id")])
            self.estate.usage(1, -day + 0.5, "SQL", warehouse_id="w1")
        self.today += days
        for name in (LINEAGE, "access.column_lineage", "access.audit"):  # They are kept for a year.
            rows = self.estate.system[name].rows
            rows[:] = [row for row in rows if row["event_time"] > self.estate.ago(365 - self.today)]

    def read(self, table, age):
        self.estate.lineage(self.names[table], None, age - self.today, ("NOTEBOOK", 5), [("id", None)])

    def write(self, table, age):
        self.estate.lineage(
            self.names[BRONZE], self.names[table], age - self.today, ("JOB", 7), [("id", "id")]
        )

    def vend(self, table, age):
        self.estate.credential(self.names[table], age - self.today, user_agent="Apache-HttpClient/4.5")

    def explain(self, table, age):
        """Only the table that is joined changes."""
        text = {"statement_type": "VACUUM", "statement_text": f"VACUUM {self.names[table]}"}
        self._statement(days_ago=age - self.today, executed_by=DEFAULT_READER, **text)

    def rename(self, table, age):
        old, self.names[table] = self.names[table], f"{self.names[table]}_new"
        text = {"statement_type": "ALTER", "statement_text": f"ALTER TABLE {old} RENAME TO {old}_new"}
        self._statement(days_ago=age - self.today, **text)
        self.estate.rename(old, f"{old}_new")

    def lose(self, age):
        """A hole of a week."""
        rows, end = self.estate.system[LINEAGE].rows, self.estate.ago(age - self.today)
        rows[:] = [row for row in rows if not end - timedelta(days=7) < row["event_time"] < end]

    def correct(self, age):
        """A retraction and a restatement, which arrive today."""
        late = {"ingestion_date": self.estate.ago(-self.today).date(), "job_id": "7"}
        self.estate.usage(-1, age - self.today, "JOBS", record_type="RETRACTION", **late)
        self.estate.usage(3, age - self.today, "JOBS", record_type="RESTATEMENT", **late)

    def redefine(self, table):
        """The view keeps its id and its stamps."""
        view = self.estate.tables[VIEW]
        stamps = {name: view[name] for name in ("table_id", "created_at", "updated_at")}
        self.estate.view(VIEW, [self.names[table]], **stamps)

    def register(self, schema):
        self.estate.model(f"c.empty{schema}.model")

    def deny(self, table):
        self.options["denied"] = table

    def choose(self, name, value):
        self.options[name] = value

    def purge(self):
        if store_of(self.workspace).scan_ids():
            purge(store_of(self.workspace), "quarterly")

    def scan(self, workspace, **more):
        options = self.options | more
        fault = self.faults.deny(options.pop("denied", "nothing at all"))
        with at(self.estate.ago(-self.today)):
            graph = workspace.scan(*options.pop("scopes", ()), shallow=True, **options)
        fault.times = 0
        return graph

    def compare(self):
        """The full scan starts from the same history. Under a cap, it asks for the year in one range."""
        other = Workspace(self.workspace.simulator, self.directory / "full")
        shutil.rmtree(other.data_dir, ignore_errors=True)
        shutil.copytree(self.workspace.data_dir, other.data_dir)
        rescan, full = self.scan(self.workspace), self.scan(other, full=True, lineage_query_limit=10**9)
        assert plain_triples(rescan) ^ plain_triples(full) == set()
        assert "failed" not in rescan.incomplete().values()
        self.options = {}


def year_long_estate():
    estate = full_estate()
    for name in TABLES[3:]:
        estate.table(name)
    estate.view(VIEW, [GOLD])
    estate.view("c.t.steady", [SILVER])
    for number in range(10):
        estate.schema(f"c.empty{number}")
    estate.lineage(SILVER, GOLD, [*range(1, 45), *range(45, 368, 2)], ("JOB", 7), [("id", "id")])
    estate.lineage("c.t.quarterly", None, [60, 151, 152, 242, 335, 364], ("JOB", 7), [("id", None)])
    estate.lineage(BRONZE, "c.t.quarterly", [3, 11, 100, 101, 200, 290, 356], ("JOB", 7), [("id", "id")])
    estate.lineage(GOLD, None, [n / 3 for n in range(15, 100)], ("NOTEBOOK", 5), [("id", None)])
    estate.lineage("c.t.mine", None, 40, ("JOB", 99))
    estate.job_run(99, 40, run_type="SUBMIT_RUN")
    estate.credential("c.t.quiet", [20, 50], user_agent="Apache-HttpClient/4.5")
    for day in (9, 27, 29):
        ours = estate.statement(days_ago=day, query_tags={"application": "lakegraph"})
        estate.lineage("c.t.mine", days_ago=day, statement_id=ours["statement_id"])
    return estate


_AGES = st.sampled_from([0.05, 2, 6.9, 7.1, 12, 20, 29.9, 30.1, 50, 150, 360])
_OF_ROWS = ("read", "write", "vend", "explain", "rename", "lose")
_EVENTS = st.one_of(
    st.tuples(
        st.sampled_from(["read", "write", "vend", "explain", "rename"]), st.sampled_from(TABLES), _AGES
    ),
    st.tuples(st.sampled_from(["lose", "correct"]), _AGES),
    st.tuples(st.just("redefine"), st.sampled_from(TABLES)),
    st.tuples(st.just("register"), st.integers(0, 9)),
    st.tuples(st.just("deny"), st.sampled_from([LINEAGE, HISTORY, "access.audit", "column_lineage"])),
    st.sampled_from(
        [
            ("choose", "lookback_days", 90),
            ("choose", "window_days", 14),
            ("choose", "scopes", ("c.t",)),
            ("choose", "exclude", ("quarterly",)),
            ("purge",),
        ]
    ),
)
_PAUSES = st.tuples(st.sampled_from([0.3, 1, 1, 3, 9, 40]), st.lists(_EVENTS, max_size=3))


@given(st.lists(_PAUSES, min_size=1, max_size=2))
@example(
    [
        (1, [("write", "c.t.mine", 2), ("correct", 50), ("redefine", "c.t.quiet"), ("register", 4)]),
        (0.3, [("read", "c.t.quiet", 30.1), ("explain", "c.t.quiet", 21), ("lose", 12), ("deny", HISTORY)]),
        (9, [("rename", "c.t.quarterly", 50), ("read", "c.t.quiet", 150)]),
    ]
)
@settings(
    max_examples=2, derandomize=True, deadline=None, database=None, phases=[Phase.explicit, Phase.generate]
)
def test_any_sequence_of_rescans_gives_the_graph_of_a_full_scan(pauses):
    with Simulator(year_long_estate()) as simulator, TemporaryDirectory() as directory:
        story = Story(simulator, Path(directory))
        story.scan(story.workspace)
        for days, events in pauses:
            story.wait(days)
            for name, *arguments in events:
                getattr(story, name)(*arguments)
            # A row that is more than a month late may take another month to be noticed.
            if any(name in _OF_ROWS and arguments[-1] > 32 for name, *arguments in events):
                story.wait(14)
                story.scan(story.workspace)
                story.wait(16)
            story.compare()


def test_a_rescan_reads_only_what_changed_and_anything_unfit_is_read_again(tmp_path):
    estate = Estate(datetime.combine(datetime.now(UTC).date(), time(12), UTC) - timedelta(days=2))
    estate.table("c.s.busy")
    estate.table("c.s.secret")
    estate.lineage("c.s.secret", "c.s.busy", range(365), ("JOB", 1), [("id", "id")])
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path)

        def days_read(**options):
            """For the edges of columns, a day after the last event. There is one row a day."""
            read = simulator.count_rows_read()
            with at(estate.ago(-1)):
                workspace.scan(shallow=True, **options)
            return sum(each.rows for each in read if "AS target_column" in each.sql)

        with at(estate.now):
            workspace.scan(shallow=True)
        # The 7 days that are left of the oldest range, and the 4 that were still open.
        assert days_read() == 7 + 4
        damaged = min(path for path in kept_files(workspace) if path.name.startswith("column_edges"))
        damaged.write_bytes(gzip.compress(gzip.decompress(damaged.read_bytes()).splitlines()[0]))
        assert days_read() == 7 + 3
        assert days_read(full=True) == 365
        purge(store_of(workspace), "secret")
        assert not kept_files(workspace)
        assert days_read() == 365
        estate.me = "other@example.com"
        assert days_read() == 365
        assert days_read(exclude=["secret"]) == 365
        assert not kept_files(workspace)


def test_a_rescan_counts_the_window_and_a_share_of_older_days_unless_a_row_was_very_late(tmp_path):
    estate = Estate(datetime.combine(datetime.now(UTC).date(), time(12), UTC) - timedelta(days=4))
    estate.table("c.s.busy")
    estate.table("c.s.quiet")
    estate.lineage("c.s.busy", None, range(365))
    estate.statement = lambda *reads, **row: None
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path)

        def scan(day):
            read = simulator.count_rows_read()
            with at(estate.ago(-day)):
                graph = workspace.scan(shallow=True)
            return graph, sum(each.rows for each in read if "hidden_count" in each.sql)

        assert scan(0)[1] == 365
        # The 33 days from two before the last window, the 3 oldest, and at most one turn of 13.
        assert 33 + 3 <= scan(1)[1] <= 33 + 3 + 13
        estate.lineage("c.s.quiet", None, [200])
        estate.lineage("c.s.busy", None, [20])

        graph, counted = scan(2)

        assert counted > 365 and "c.s.quiet" in graph.values("lg:lastReadAt")


def test_statements_whose_text_comes_to_show_are_read_again(estate, workspace):
    estate.steady_lineage()
    estate.table("c.s.new")
    estate.lineage("c.s.old", days_ago=[10, 20])
    rename = estate.statement(days_ago=9, statement_type="ALTER", statement_text="<REDACTED>")
    assert "c.s.new" not in workspace.scan(shallow=True).values("lg:lastReadAt")

    rename["statement_text"] = "ALTER TABLE c.s.old RENAME TO c.s.new"

    assert workspace.scan(shallow=True).values("lg:useStatus")["c.s.new"] == "in-use"


def test_no_signature_of_a_path_is_kept(estate, workspace):
    estate.steady_lineage()
    estate.table("c.s.t")
    estate.lineage(
        "https://lake.s3.amazonaws.com/in?X-Amz-Signature=hush", "c.s.t", 20, columns=[("id", "id")]
    )
    estate.lineage("c.s.t", "s3a://key:hush@lake/out", 100, ("JOB", 1))

    workspace.scan()

    kept = b"".join(gzip.decompress(path.read_bytes()) for path in kept_files(workspace))
    assert b"first_seen" in kept and b"hush" not in kept
