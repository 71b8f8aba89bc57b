import gc
import os

import certifi
import pytest
from filelock import FileLock
from hypothesis import settings as hypothesis_settings

from lakegraph.building.current import current_snapshot
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from tests.support.commands import run_command
from tests.support.scanning import Workspace

_END = "-----END CERTIFICATE-----\n"

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for program in {"browser", "virtuoso", "spark"}.intersection(item.fixturenames):
            item.add_marker(program)
        if item.path.parent.name == "faults":
            item.add_marker("faults")


@pytest.fixture(scope="session", autouse=True)
def _no_real_credentials(tmp_path_factory):
    """No test may reach a developer's own workspace or data."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("DATABRICKS_", "LAKEGRAPH_", "LATTICE_")):
                patch.delenv(name)
        patch.setenv("DATABRICKS_CONFIG_FILE", str(home / "no-config"))
        patch.setenv("XDG_DATA_HOME", str(home))
        # All servers here speak plain HTTP, and the SQL connector loads every certificate for each session.
        (home / "one.pem").write_text(certifi.contents().partition(_END)[0] + _END)
        patch.setenv("SSL_CERT_FILE", str(home / "one.pem"))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="module", autouse=True)
def _old_objects_frozen():
    """A scan collects garbage twice, and would each time go over all that pytest holds."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def run():
    return run_command


@pytest.fixture(scope="session")
def demo_dir(run, tmp_path_factory, worker_id):
    """A data directory with the demo's scan, made once for all workers. Do not write to it."""
    base = tmp_path_factory.getbasetemp()
    directory = (base if worker_id == "master" else base.parent) / "demo"
    with FileLock(f"{directory}.lock"):
        if not directory.exists():
            result = run("demo", "--no-serve", "--data-dir", directory)
            assert result.returncode == 0, result.stderr
    return directory


@pytest.fixture(scope="session")
def demo_snapshot(demo_dir):
    return current_snapshot(Settings(data_dir=demo_dir))


@pytest.fixture
def estate():
    return Estate()


@pytest.fixture
def workspace(estate, tmp_path):
    """The `estate` fixture, served by the simulator and ready to be scanned."""
    with Simulator(estate, page_size=3) as simulator:
        yield Workspace(simulator, tmp_path / "data")
