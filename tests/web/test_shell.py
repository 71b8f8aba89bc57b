import re

from playwright.sync_api import expect

from lakegraph.server.state.options import Options
from lakegraph.server.state.preferences import read_saved
from lakegraph.server.state.service import Service
from lakegraph.server.state.workspaces import add_workspace
from lakegraph.settings import Settings
from tests.support.browsing import App
from tests.support.served_shop import stock
from tests.support.serving import eventually, running
from tests.support.two_workspaces import two_workspaces


def test_the_overview_shows_the_apis_figures_and_what_was_not_seen(app):
    page = app.open("/")
    cost, orphans = (app.get(f"/api/v1/{name}") for name in ("cost", "orphans"))

    for part in ("billed", "allocated", "idle", "unallocated"):
        expect(app.card("Spend")).to_contain_text(f"${cost[part]:,.2f}")
    expect(app.card("Costliest orphans").get_by_role("row").nth(1)).to_contain_text(
        orphans["orphans"][0]["fqn"]
    )
    expect(app.card("Score")).to_contain_text(re.compile(r"\d+ of 100"))
    expect(page.get_by_text("The scan could not see everything")).to_be_visible()
    app.check("overview")


def test_did_you_see_my_whole_workspace(app):
    page = app.open("/")
    page.get_by_role("link", name="Settings").click()
    app.check("settings")
    page.get_by_role("button", name="Coverage").click()

    expect(app.card("Assets seen")).to_contain_text("Genie space")
    expect(app.card("The last scan")).to_contain_text("SQL statements")
    expect(app.card("Sources").get_by_role("row").nth(1)).to_contain_text(re.compile("partial|denied"))
    app.check("coverage")


def test_the_keyboard_finds_an_asset_and_opens_the_scorecard(app):
    page = app.open("/")
    page.keyboard.press("g")
    expect(page).to_have_url(re.compile("/scorecard$"))

    page.keyboard.press("/")
    page.keyboard.type("net sales")
    expect(page.get_by_role("option").first).to_contain_text("gold.sales.net_sales")
    app.check("search")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"/asset\?ref=gold.sales.net_sales$"))


def test_a_scan_shows_its_progress_and_then_what_changed(app):
    def reading():
        status = app.get("/api/v1/status")
        job = status["job"]
        return job and job["phase"] == "fetch" and job["sources"] and status

    page = app.open("/")
    page.get_by_role("button", name="Scan now").click()
    # The page is kept at this moment of the scan, which a slow browser would miss.
    status = eventually(reading)
    with app.answering("**/api/v1/status", lambda route: route.fulfill(json=status)):
        page.get_by_role("button", name="Reading the workspace").click()
        expect(page.get_by_role("dialog")).to_contain_text("Table lineage")
        app.check("progress")
    page.keyboard.press("Escape")

    expect(app.card("What changed")).to_contain_text("Added", timeout=240_000)
    expect(app.card("Score").get_by_role("img", name=re.compile(r"Scores: \d+, \d+"))).to_be_visible()


def test_a_newcomer_logs_in_and_gets_from_nothing_to_a_first_scan(browser, estate, workspace):
    stock(estate)
    estate.table("other.s.t")
    workspace.faults.deny("system.billing")
    token = "the-secret-of-the-admin"
    service = Service(Settings(data_dir=workspace.data_dir), Options(admin_token=token))
    with running(service) as url, App(browser, url) as app:
        page = app.open("/")
        app.check("login")
        app.expect_refusal(401)
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Log in").click()

        page.get_by_label("Name").fill("prod")
        app.settled()
        page.get_by_label("Host").fill(workspace.simulator.host)
        page.get_by_label("Token", exact=True).fill(workspace.simulator.token)
        page.get_by_role("button", name="Test the connection").click()
        expect(page.get_by_text("Signed in as")).to_be_visible()
        app.check("wizard-connect")
        page.get_by_role("button", name="Save and switch").click()

        page.get_by_role("checkbox", name="shop").check()
        page.get_by_label("SQL warehouse").select_option(workspace.simulator.warehouse_id)
        app.check("wizard-scope")
        page.get_by_role("button", name="Continue").click()

        page.get_by_role("button", name="Check access").click()
        expect(page.get_by_text("GRANT SELECT ON TABLE system.billing.usage")).to_be_visible()
        app.check("wizard-access")
        page.get_by_role("button", name="Start the first scan").click()

        expect(app.card("Executive summary")).to_contain_text("The scan saw 2 tables")
        expect(app.card("Spend")).to_contain_text("The bill could not be read")


def test_a_page_saves_to_the_workspace_that_it_shows(browser, tmp_path):
    with two_workspaces(tmp_path) as (eu, us):
        for name, each in (("eu", eu), ("us", us)):
            add_workspace(tmp_path, name, each.simulator.host, each.simulator.token)
        service = Service(Settings(data_dir=tmp_path), Options(refresh_on_start=False))
        service.switch("eu")
        with running(service) as url, App(browser, url) as app:
            page = app.open("/")
            page.get_by_label("Leave out").fill("hr")
            # The page does not hear of the switch before it saves.
            status = page.request.get(f"{url}/api/v1/status").json()
            page.route("**/api/v1/status", lambda route: route.fulfill(json=status))
            service.switch("us")
            with page.expect_response(lambda reply: reply.request.method == "PUT"):
                page.get_by_role("button", name="Continue").click()

    assert {name: saved.exclude for name, saved in read_saved(tmp_path).workspaces.items()} == {"eu": ["hr"]}
