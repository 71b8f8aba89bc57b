import shutil

import pytest

from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

ORDERS, REPORT, OLD, GONE = (f"shop.sales.{name}" for name in ("orders", "report", "old", "gone"))
COMMENT = "<script>alert(1)</script>\x1b[2J"


@pytest.fixture(scope="package")
def scanned(tmp_path_factory):
    """Two scans, with a table dropped between. `orders` feeds a view that is read; nothing reads `old`."""
    estate = Estate()
    estate.table(ORDERS, ["id bigint", "amount double"], owner="ann@example.com", comment=COMMENT)
    estate.table(OLD, ["id bigint"], owner="bob@example.com")
    estate.table(GONE, ["id bigint"], owner="bob@example.com")
    estate.view(REPORT, sources=[ORDERS])
    estate.steady_lineage()
    estate.lineage(REPORT, days_ago=[1, 2, 3])
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        workspace.faults.deny("system.billing.usage")
        workspace.scan()
        estate.drop(GONE)
        workspace.scan()
        yield workspace


@pytest.fixture
def data_dir(scanned, tmp_path):
    """A copy that may be written to."""
    return shutil.copytree(scanned.data_dir, tmp_path / "data")
