import shutil
import sys

import pytest

from lakegraph.cli.main import main
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace


@pytest.fixture
def lakegraph(monkeypatch, capsys):
    """Runs the command line in this process, and returns (status, stdout, stderr)."""

    def run(data_dir, *arguments):
        monkeypatch.setattr(sys, "argv", ["lakegraph", *map(str, arguments), "--data-dir", str(data_dir)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def three_scans(tmp_path_factory):
    """Scan 1 has a.s.one and b.s.kept. Scans 2 and 3 read catalog a alone, and each finds one more table."""
    estate, data_dir = Estate(), tmp_path_factory.mktemp("three-scans")
    estate.table("b.s.kept", comment='Quoted "text",\nover \\ lines: é')
    estate.job(7, "nightly")
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, data_dir)
        for name, scopes in (("one", ()), ("two", ("a",)), ("three", ("a",))):
            estate.table(f"a.s.{name}")
            workspace.scan(*scopes, warehouse=False, profile="prod")
    return workspace


@pytest.fixture
def home(three_scans, tmp_path):
    """A copy of that data directory, to change at will."""
    return shutil.copytree(three_scans.data_dir, tmp_path / "home")
