import pytest

from lakegraph.simulator import Simulator
from tests.simulator.clients import sdk


@pytest.fixture
def simulator(estate):
    with Simulator(estate, page_size=3) as running:
        yield running


@pytest.fixture
def client(simulator):
    return sdk(simulator)
