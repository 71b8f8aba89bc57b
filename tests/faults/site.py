"""The real `lakegraph` process against a simulator, and what must hold after each fault."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

from lakegraph.cli.common import current_snapshot
from lakegraph.curation.view import unjudged
from lakegraph.scan.history import kept_scans
from lakegraph.settings import Settings
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore
from tests.support.scanning import Graph, Workspace

NOTE = "Typed before the fault."
BEFORE = {"c.s.a", "c.s.b", "c.s.c"}
AFTER = BEFORE | {"c.s.new"}


class Site(Workspace):
    @property
    def store(self):
        return WorkspaceStore.of(self.data_dir, self.simulator.estate.workspace_id)

    @contextmanager
    def started(self, *arguments, prefix=(), **variables):
        command = [*prefix, sys.executable, "-m", "lakegraph", *arguments]
        environment = {**os.environ, **self.environment(), **variables}
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=environment, stdout=pipe, stderr=pipe, text=True) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, *arguments, **options):
        with self.started(*arguments, **options) as process:
            return ended(process)

    def graph(self):
        snapshot = current_snapshot(Settings(data_dir=self.data_dir))
        return Graph(unjudged(snapshot, UserState(self.store)).open())

    def notes(self):
        return {row["note"] for row in self.graph().query("annotations")}

    def answers(self):
        """The tables of the snapshot that answers, which must have the note."""
        assert NOTE in self.notes()
        return self.graph().named("Table")

    def history(self):
        return [scan.id for scan in kept_scans(Settings(data_dir=self.data_dir))]

    def litter(self):
        history, directory = tuple(self.history()), self.store.directory
        found = [path for path in directory.glob("s*s/*") if not path.name.startswith(history)]
        return [*found, *directory.rglob("*draft"), *directory.rglob("unpublished")]

    def described(self):
        return {sql.split("`")[-2] for sql in self.simulator.statements if sql.startswith("DESCRIBE DETAIL")}


def ended(process):
    out, err = process.communicate(timeout=300)
    assert "Traceback" not in err and "a bug" not in err, err
    return subprocess.CompletedProcess(process.args, process.returncode, out, " ".join(err.split()))


def wait_until(condition, process):
    """Closely, as some phases last for milliseconds."""
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None or condition(), process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.001)
