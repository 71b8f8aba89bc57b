"""What could not be seen is not shown as nothing, and what was typed is not lost."""

import pytest
from playwright.sync_api import expect

from lakegraph.simulator import Estate, Simulator
from tests.support.browsing import App
from tests.support.scanning import Workspace
from tests.support.served_shop import ORDERS, service_for, stock
from tests.support.serving import running

TOKENS = {f"{role}_token": f"the-secret-of-the-{role}" for role in ("viewer", "admin")}


@pytest.fixture(scope="module")
def denied(tmp_path_factory):
    stock(estate := Estate())
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("denied"))
        for schema in ("access", "billing", "lakeflow", "query"):
            workspace.faults.deny(f"system.{schema}")
        workspace.scan(shallow=True)
        with running(service_for(workspace, **TOKENS)) as url:
            yield url


def log_in(app, role):
    assert app.context.request.post("/api/v1/session", data={"token": TOKENS[f"{role}_token"]}).ok


def test_a_viewer_sees_unknown_where_the_system_tables_were_denied(browser, denied):
    with App(browser, denied) as app:
        log_in(app, "viewer")
        page = app.open("/")
        expect(app.card("Costliest orphans")).to_contain_text("2 tables could not be judged")
        expect(app.card("Costliest orphans")).not_to_contain_text("0 orphans")
        expect(app.card("Score")).to_contain_text("It rests on 1 of 5 dimensions")

        app.open("/health")
        expect(app.card("Use of tables and views")).to_contain_text("The use of every table is unknown")
        app.open("/health?tab=jobs")
        expect(app.card("Job runs")).to_contain_text("Nightly")
        expect(app.card("Job runs")).not_to_contain_text("none seen")
        app.open("/settings")
        expect(page.get_by_label("SQL warehouse")).to_have_text("That of the profile, if it has one")


def test_a_note_outlasts_another_edit_and_a_failed_request(browser, denied):
    with App(browser, denied) as app:
        log_in(app, "admin")
        page = app.open(f"/asset?ref={ORDERS}")
        page.get_by_label("Note").fill("mine")
        page.route("**/api/v1/assets/*", lambda route: route.fulfill(status=503, json={"detail": "Busy."}))
        assert page.request.post("/api/v1/annotations", data={"assets": [ORDERS], "note": "theirs"}).ok
        expect(page.get_by_text("What follows is an earlier answer")).to_be_visible()
        page.unroute("**/api/v1/assets/*")
        page.get_by_role("button", name="Try again").click()
        app.expect_refusal(503)

        expect(app.card("Annotation")).to_contain_text("saving replaces that: theirs")
        expect(page.get_by_label("Note")).to_have_value("mine")
        page.get_by_role("button", name="Save the annotation").click()
        expect(page.get_by_role("button", name="Save the annotation")).to_be_enabled()
        expect(app.card("Annotation")).not_to_contain_text("meanwhile")
        assert page.request.get("/api/v1/annotations").json()[0]["note"] == "mine"
