"""The canvas in Chromium, on 50,000 assets against 2,000. Alone: `python -m benchmarks.canvas [FOLDER]`."""

import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

from benchmarks.answering import served
from benchmarks.canvas_estate import scan_teams, schema_of, teams_of
from benchmarks.measure import Figure, isolated
from lakegraph.answers.canvas.graph import gzipped_graph_of
from lakegraph.answers.search.index import index_of
from lakegraph.building.current import current_snapshot
from lakegraph.model.knowledge import WEB_DIR
from lakegraph.model.vocab import PREFIXES
from lakegraph.settings import Settings

_SMALL, _LARGE = 2_000, 50_000
_ROUNDS = 3
_FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
]
_SEARCH = "Search the canvas"
_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def canvas(scratch: Path) -> Iterator[Figure]:
    """Scans that are in `scratch` already are used again."""
    chromium = shutil.which("chromium")
    if not chromium or not (WEB_DIR / "index.html").exists():
        raise RuntimeError("The canvas benchmark needs chromium on the PATH, and `make web`.")
    data_dirs = {size: scratch / f"canvas-{size}" for size in (_SMALL, _LARGE)}
    totals = {}
    for size, data_dir in data_dirs.items():
        if is_new := not data_dir.exists():
            isolated(scan_teams, size, data_dir)
        totals[size], seconds, size_gzipped = isolated(_prepare, data_dir)
        note = f"{size_gzipped / 2**20:.2f} MiB gzipped"
        if is_new:
            yield Figure(f"graph of {totals[size]:,}, made once for each scan", seconds, "s", None, note)

    runs: dict[int, list[tuple[float, float]]] = {size: [] for size in data_dirs}
    with ExitStack() as stack:
        urls = {size: str(stack.enter_context(served(path)).base_url) for size, path in data_dirs.items()}
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=chromium, args=_FLAGS
        )
        # The sizes take turns, so that a busy moment slows both. The first round warms the servers.
        for turn in range(_ROUNDS + 1):
            for size, url in urls.items():
                run = _visit(browser, url, f"{schema_of(teams_of(size) - 1)}.mart_{turn:02}")
                runs[size] += [run] if turn else []
        dropped = totals[_LARGE] - _dots(browser, urls[_LARGE])
    yield Figure("assets without a dot", dropped, "", 0, f"of {totals[_LARGE]:,}")
    for place, what in enumerate(("first picture", "searched asset")):
        small, large = (statistics.median(run[place] for run in runs[size]) for size in (_SMALL, _LARGE))
        yield Figure(
            f"time to {what} / that at 2,000", large / small, "x", 5, f"{large:.2f} s against {small:.2f} s"
        )


def _prepare(data_dir: Path) -> tuple[int, float, int]:
    """What a server does in the background after a scan. The assets are counted apart from it."""
    snapshot = current_snapshot(Settings(data_dir=data_dir))
    store = snapshot.open()
    start = time.perf_counter()
    graph = gzipped_graph_of(snapshot)
    seconds = time.perf_counter() - start
    index_of(snapshot)
    total = sum(1 for _ in store.query("SELECT ?x { ?x a lg:Asset }", prefixes=PREFIXES))
    return total, seconds, graph.stat().st_size


def _visit(browser: Browser, url: str, table: str) -> tuple[float, float]:
    """With an empty cache: the seconds to the first picture, and from there to the table."""
    with browser.new_context(base_url=url, viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(300_000)
        page = context.new_page()

        def until(condition: str) -> None:
            page.wait_for_function(f"() => {condition}")
            page.evaluate(_PAINTED)

        start = time.perf_counter()
        page.goto("/canvas", wait_until="commit")
        until("document.querySelector('.flow-row')")
        first_picture = time.perf_counter() - start
        page.get_by_role("combobox", name=_SEARCH).focus()
        start = time.perf_counter()
        page.keyboard.insert_text(table)
        page.keyboard.press("Enter")
        until("document.querySelector('[data-boxes=\"1\"]') && document.querySelector('.asset-panel .facts')")
        return first_picture, time.perf_counter() - start


def _dots(browser: Browser, url: str) -> int:
    with browser.new_context(base_url=url) as context:
        (page := context.new_page()).goto("/canvas?as=overview")
        dots = page.locator("[data-drawn]:not([data-drawn='0'])")
        return int(dots.get_attribute("data-drawn", timeout=300_000) or 0)


if __name__ == "__main__":
    with TemporaryDirectory(prefix="lakegraph-bench-") as directory:
        for figure in canvas(Path(sys.argv[1] if sys.argv[1:] else directory)):
            print(figure, flush=True)
