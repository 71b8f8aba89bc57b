import pytest

from tests.support.served_shop import served, stock


@pytest.fixture
def http(estate, workspace):
    stock(estate)
    workspace.scan(shallow=True)
    with served(workspace) as client:
        yield client
