import pytest

from tests.support.graphs import snapshot_of
from tests.support.serving import SHOP, command_line


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return snapshot_of(SHOP, tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="session")
def store(shop):
    return shop.open()


@pytest.fixture
def lakegraph(shop, monkeypatch, capsys):
    return command_line(shop, monkeypatch, capsys)
