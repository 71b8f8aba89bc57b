import httpx
import pytest

from tests.support.graphs import snapshot_of
from tests.support.serving import SHOP, serving


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return snapshot_of(SHOP, tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="module")
def shop_url(shop):
    with serving(lambda: shop, query_max_rows=100) as url:
        yield url


@pytest.fixture(scope="module")
def http(shop_url):
    with httpx.Client(base_url=shop_url, trust_env=False, timeout=60) as client:
        yield client
