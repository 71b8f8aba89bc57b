"""The web app in Chromium. A test fails on any console error, and on any request to another server."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from lakegraph.model.knowledge import WEB_DIR
from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.simulator import simulator_process
from tests.support.browsing import App
from tests.support.serving import running

FLAGS = """--disable-quic --no-first-run --disable-background-networking --disable-component-update
    --disable-sync --no-proxy-server --use-angle=swiftshader --enable-unsafe-swiftshader""".split()
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, since Playwright keeps an event loop running in this thread."""
    chromium = shutil.which("chromium")
    if not chromium or not (WEB_DIR / "index.html").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH, and `make web`")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def demo_url(demo_dir, tmp_path_factory):
    """A server with its own copy of the demo, which a module's tests may edit and scan again."""
    data_dir = shutil.copytree(demo_dir, tmp_path_factory.mktemp("web") / "data")
    settings = Settings(data_dir=data_dir, writeback=True).model_copy(update={"profile": "lakegraph-demo"})
    with simulator_process() as workspace:
        credentials = {
            "host": workspace.host,
            "token": workspace.token,
            "warehouse_id": workspace.warehouse_id,
        }
        options = Options(refresh_on_start=False, refresh_cooldown=0)
        with running(Service(settings, options, credentials=credentials)) as url:
            yield url


@pytest.fixture
def app(browser, demo_url):
    with App(browser, demo_url) as app:
        yield app
