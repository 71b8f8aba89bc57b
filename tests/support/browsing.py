"""A browser tab on a lakegraph server."""

import os
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from lakegraph.model.knowledge import WEB_DIR
from tests.support.serving import eventually

AXE = WEB_DIR.parent / "node_modules" / "axe-core" / "axe.min.js"
# The server closes a connection after five idle seconds, and Playwright, unlike Chromium, does not try again.
ONE_USE = {"Connection": "close"}


class App:
    def __init__(self, browser, url, scheme="light"):
        self.url = url
        self.context = browser.new_context(
            base_url=url,
            viewport={"width": 1440, "height": 900},
            color_scheme=scheme,
            reduced_motion="reduce",
        )
        self.context.set_default_timeout(60_000)
        self.page = self.context.new_page()
        # A test that provokes an error takes it out of this list.
        self.errors = []
        self.page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.context.route(lambda target: not target.startswith(url), self._refuse)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.context.close()
        assert failure or self.errors == [], self.errors

    def _refuse(self, route):
        self.errors.append(f"a request for {route.request.url}")
        route.abort()

    def get(self, path):
        return self.context.request.get(path, headers=ONE_USE).json()

    def post(self, path, **body):
        assert self.context.request.post(path, data=body, headers=ONE_USE).ok

    def judged(self):
        return not self.get("/api/v1/status").get("is_judging")

    def open(self, path):
        """It lets an earlier edit be judged first, since the page asks for everything again after that."""
        eventually(self.judged)
        self.page.goto(path)
        return self.settled()

    def settled(self):
        expect(self.page.get_by_role("heading", level=1).first).to_be_attached()
        expect(self.page.get_by_role("status", name="Loading")).to_have_count(0)
        self.page.evaluate("document.fonts.ready.then(() => null)")
        return self.page

    @contextmanager
    def answering(self, pattern, handle):
        """A route for the length of a block. `unroute` would take away a request that is being handled."""
        is_over = False
        self.page.route(pattern, lambda route: route.fallback() if is_over else handle(route))
        yield
        is_over = True

    @contextmanager
    def holding(self, pattern):
        """These requests reach the server when the block ends."""
        held = []
        with self.answering(pattern, held.append):
            yield
        for route in held:
            route.continue_()

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def expect_refusal(self, status):
        """Chromium logs each reply with an error status."""
        assert any(f"status of {status}" in error for error in self.errors)
        self.errors[:] = [error for error in self.errors if f"status of {status}" not in error]

    def downloaded(self, button):
        with self.page.expect_download() as download:
            button.click()
        return Path(download.value.path()).read_bytes()

    def check(self, name):
        """No serious axe finding, in either theme. With SCREENSHOTS set to a folder, it saves both there."""
        self.settled()
        self.page.evaluate(AXE.read_text(encoding="utf-8") + ";0")
        for scheme in ("dark", "light"):
            self.page.emulate_media(color_scheme=scheme)
            expect(self.page.locator("html")).to_have_attribute("data-theme", scheme)
            if folder := os.environ.get("SCREENSHOTS"):
                self.page.screenshot(path=Path(folder) / f"{name}-{scheme}.png")
            found = self.page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
            serious = [v for v in found if v["impact"] in ("serious", "critical")]
            assert [(scheme, v["id"], v["nodes"][0]["html"][:200]) for v in serious] == []
