"""What could not be seen is not shown as nothing, and what was typed is not lost."""

import pytest
from playwright.sync_api import expect

from lakegraph.simulator import Estate, Simulator
from tests.support.browsing import App
from tests.support.months import early_in_march
from tests.support.scanning import Workspace
from tests.support.served_shop import ORDERS, service_for, stock
from tests.support.serving import eventually, running

TOKENS = {f"{role}_token": f"the-secret-of-the-{role}" for role in ("viewer", "admin")}
ASSET = "**/api/v1/assets/*"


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
    app.post("/api/v1/session", token=TOKENS[f"{role}_token"])


def annotate(app, note):
    app.post("/api/v1/annotations", assets=[ORDERS], note=note)


def test_a_viewer_sees_unknown_where_the_system_tables_were_denied(browser, denied):
    with App(browser, denied) as app:
        log_in(app, "viewer")
        page = app.open("/")
        expect(app.card("Costliest orphans")).to_contain_text("2 tables could not be judged")
        expect(app.card("Costliest orphans")).not_to_contain_text("0 orphans")
        expect(app.card("Score")).to_contain_text("It rests on 1 of 5 dimensions")

        app.open("/health")
        expect(app.card("Use of tables and views")).to_contain_text("The use of every table is unknown")
        expect(app.card("Shown to be unused")).not_to_contain_text("would save")
        steps = app.card("To settle the unknown tables")
        expect(steps.locator("pre").filter(has_text="system.access.table_lineage")).to_contain_text("GRANT")
        expect(steps.get_by_role("row").nth(1).get_by_role("cell").last).to_have_text("unknown")
        app.open("/health?tab=jobs")
        expect(app.card("Job runs")).to_contain_text("Nightly")
        expect(app.card("Job runs")).not_to_contain_text("none seen")
        app.open("/settings")
        expect(page.get_by_role("main")).to_contain_text("That of the profile, if it has one")


def test_savings_are_not_known_without_the_bill(browser, estate, workspace):
    stock(estate)
    estate.steady_lineage()
    workspace.faults.deny("system.billing.usage")
    workspace.scan(shallow=True)
    with running(service_for(workspace)) as url, App(browser, url) as app:
        app.open("/health?tab=orphans")
        orphans = app.card("Shown to be unused")

        expect(orphans).to_contain_text(ORDERS)
        expect(orphans).to_contain_text("What retiring them would save is not known.")
        expect(orphans).not_to_contain_text("0.00")
        app.open("/")
        expect(app.card("What one grant would settle")).to_contain_text("Not read in full: billing usage")


def test_tables_that_were_not_listed_are_not_nothing_to_retire(browser, estate, workspace):
    stock(estate)
    workspace.faults.deny("unity-catalog/tables")
    workspace.faults.deny("information_schema")
    workspace.scan(shallow=True)
    with running(service_for(workspace)) as url, App(browser, url) as app:
        app.open("/")
        expect(app.card("What can be retired")).to_contain_text("None is proven")


def test_a_month_that_billing_has_not_reached_is_not_shown_as_free(browser, tmp_path):
    workspace, _ = early_in_march(tmp_path, hours=4)
    with running(service_for(workspace)) as url, App(browser, url) as app:
        app.open("/")
        month = app.card("What the month costs")
        expect(month).to_contain_text("$5.00")
        expect(month).to_contain_text("Billing has not reached 2026-03 yet.")
        expect(month).not_to_contain_text("$0.00")
        app.open("/cost")
        expect(app.page.get_by_role("button", name="2026-03")).to_contain_text("Not billed")
        app.open("/cost?month=2026-03")
        expect(app.page.get_by_role("main")).to_contain_text("what it costs is unknown")
        expect(app.page.get_by_role("main")).not_to_contain_text("$0.00")


def test_a_note_outlasts_another_edit_and_a_failed_request(browser, denied):
    with App(browser, denied) as app:
        log_in(app, "admin")
        page = app.open(f"/asset?ref={ORDERS}")
        page.get_by_label("Note").fill("mine")
        # The page asks again once the edit is judged, and an answer to that would take the button away.
        with app.holding(ASSET):
            with app.answering(ASSET, lambda route: route.fulfill(status=503, json={"detail": "Busy."})):
                annotate(app, "theirs")
                expect(page.get_by_text("What follows is an earlier answer")).to_be_visible()
            page.get_by_role("button", name="Try again").click()

        expect(app.card("Annotation")).to_contain_text("saving replaces that: theirs")
        app.expect_refusal(503)
        expect(page.get_by_label("Note")).to_have_value("mine")
        with app.holding("**/api/v1/annotations"):
            page.get_by_role("button", name="Save the annotation").click()
            expect(page.get_by_role("button", name="Save the annotation")).to_be_disabled()
        expect(app.card("Annotation")).to_contain_text("Saved.")
        expect(app.card("Annotation")).not_to_contain_text("meanwhile")
        assert app.get("/api/v1/annotations")[0]["note"] == "mine"


def test_an_answer_that_an_edit_overtook_is_asked_for_again(browser, estate, workspace):
    stock(estate)
    workspace.scan(shallow=True)
    with running(service_for(workspace)) as url, App(browser, url) as app:
        page, late = app.page, []
        before = app.get("/api/v1/status")
        with app.answering(ASSET, lambda route: late.append((route, route.fetch()))):
            with app.answering("**/api/v1/status", lambda route: route.fulfill(json=before)):
                page.goto(f"/asset?ref={ORDERS}")
                eventually(lambda: app.judged() and late)
                annotate(app, "theirs")
                eventually(app.judged)
            # This is among what the page asks for when it learns of an edit.
            page.wait_for_event("request", lambda request: request.url.endswith("/workspaces"))
        for route, response in late:
            route.fulfill(response=response)

        expect(page.get_by_label("Note")).to_have_value("theirs")
