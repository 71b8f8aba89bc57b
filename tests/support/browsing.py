"""A browser tab on a lakegraph server."""

import os
from pathlib import Path

from playwright.sync_api import expect

from lakegraph.knowledge import WEB_DIR

AXE = WEB_DIR.parent / "node_modules" / "axe-core" / "axe.min.js"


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

    def open(self, path):
        self.page.goto(path)
        return self.settled()

    def settled(self):
        expect(self.page.get_by_role("heading", level=1).first).to_be_attached()
        expect(self.page.get_by_role("status", name="Loading")).to_have_count(0)
        return self.page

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
