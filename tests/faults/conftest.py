"""A tiny workspace that was scanned and annotated once, and has since gained a table."""

import shutil

import pytest

from lakegraph.simulator import Estate, Simulator
from tests.faults.site import NOTE, Site


@pytest.fixture(scope="session")
def scanned_once(tmp_path_factory):
    estate = Estate()
    for name in "abc":
        estate.table(f"c.s.{name}")
    estate.lineage("c.s.a", "c.s.b", [1, 2])
    estate.lineage("c.s.b", "c.s.c", [1, 2])
    with Simulator(estate) as simulator:
        site = Site(simulator, tmp_path_factory.mktemp("faults") / "data")
        site.scan()
        assert site.run("annotate", "c.s.a", "--note", NOTE).returncode == 0
        estate.table("c.s.new")
        yield site


@pytest.fixture
def site(scanned_once, tmp_path):
    """With a data directory of its own."""
    simulator = scanned_once.simulator
    simulator.statements.clear()
    yield Site(simulator, shutil.copytree(scanned_once.data_dir, tmp_path / "data"))
    simulator.faults.clear()
    vars(simulator).pop("token", None)
    simulator.estate.assets["warehouse"][simulator.warehouse_id]["state"] = "RUNNING"
