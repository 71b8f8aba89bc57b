import pytest

from lakegraph.simulator import Estate, Simulator
from tests.predecessors.forge.shop import scanned, stock
from tests.support.scanning import Workspace
from tests.support.served_shop import served


@pytest.fixture(scope="session")
def forge(tmp_path_factory):
    """A server, and the id of its newest scan: the second of `shop`, after one of the whole workspace."""
    stock(estate := Estate())
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("forge"))
        workspace.scan()
        with served(workspace) as http:
            scanned(http, "shop")
            yield http, scanned(http, "shop")
