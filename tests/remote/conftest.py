import shutil

import pytest

from lakegraph.settings import Settings
from tests.support.parity import curate
from tests.support.virtuoso import Virtuoso


@pytest.fixture(scope="session")
def virtuoso(tmp_path_factory):
    with Virtuoso(tmp_path_factory.mktemp("virtuoso")) as store:
        yield store


@pytest.fixture(scope="session")
def curated(run, demo_dir, tmp_path_factory):
    """The settings of a copy of the demo in which people have typed."""
    settings = Settings(data_dir=shutil.copytree(demo_dir, tmp_path_factory.mktemp("curated") / "data"))
    curate(run, settings)
    return settings
