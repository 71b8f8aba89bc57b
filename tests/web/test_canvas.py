"""The canvas, on an estate small enough to count by hand."""

import csv
import io
import json
import re
import struct

import pytest
from playwright.sync_api import expect

from lakegraph.simulator import Estate, Simulator
from lakegraph.simulator.estate import DEFAULT_SKU
from tests.support.browsing import App
from tests.support.scanning import Workspace
from tests.support.served_shop import service_for
from tests.support.serving import eventually, running

MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = "=HYPERLINK(1)"
ORDERS = "shop.sales.orders"
SALES = "/canvas?focus=shop.sales"
DOTS = "/canvas?as=overview"
# The catalogs shop and bulk, 3 schemas, 6 tables, a view, a stub and 260 more tables; a job,
# 2 dashboards, a share and the warehouse.
ASSETS = 278
NO_WEBGL = """const context = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
        return kind.startsWith("webgl") ? null : context.call(this, kind, ...rest) }"""


def shop():
    estate, job = Estate(), ("JOB", "7")
    estate.table(ORDERS, ["id bigint", "total double"], tags={"tier": "gold"}, comment=FORMULA)
    for name in ("sales.raw_orders", "sales.totals", "sales.archive", "sales.shared", "hr.people"):
        estate.table(f"shop.{name}")
    estate.view("shop.sales.report", [ORDERS])
    for number in range(260):
        estate.table(f"bulk.many.t{number:03}" if number else f"bulk.many.{'long_' * 20}")
    estate.share("partners", ["shop.sales.shared"])
    estate.job(7, MARKUP, [{"task_key": "only"}])
    estate.job_run(7, result_state="FAILED")
    estate.dashboard("d1", "Revenue", ["SELECT * FROM shop.sales.report"])
    estate.dashboard("d2", "Garbled", ["SELECT FROM WHERE ("])
    estate.lineage("shop.sales.raw_orders", ORDERS, 1, job)
    estate.lineage("shop.sales.dropped", ORDERS, 200)
    estate.lineage(ORDERS, "shop.sales.totals", 2)
    estate.lineage(ORDERS, "shop.sales.archive", 100)
    estate.price(DEFAULT_SKU, "0.50")
    estate.usage(10, job_id="7")

    return estate


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with Simulator(shop()) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("canvas"))
        workspace.scan(shallow=True)
        yield workspace


@pytest.fixture(scope="module")
def shop_url(workspace):
    with running(service_for(workspace)) as url:
        yield url


@pytest.fixture
def app(browser, shop_url):
    with App(browser, shop_url) as app:
        yield app


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def card(within, name):
    return within.locator(".react-flow__node").filter(
        has=getattr(within, "page", within).get_by_text(name, exact=True)
    )


def place(node):
    return re.search(r"translate\(.*?\)", node.get_attribute("style"))[0]


def at(spot):
    return re.compile(re.escape(spot))


def shown(within):
    return within.get_by_role("status", name="What is shown")


def expect_dots(within, number):
    expect(within.locator("[data-drawn]")).to_have_attribute("data-drawn", str(number))


def box(within, title):
    return within.get_by_role("group", name=title, exact=True)


def names(within):
    return within.locator(".flow-row .name")


def search(page, text):
    page.get_by_role("combobox", name="Search the canvas").fill(text)


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, right, down):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + right, start[1] + down, steps=8)
    page.mouse.up()


def png_of(app, name, tmp_path):
    png, box = app.downloaded(button(app.page, "PNG")), app.page.locator(".stage").bounding_box()
    (tmp_path / name).write_bytes(png)
    assert struct.unpack(">II", png[16:24]) == pytest.approx((4 * box["width"], 4 * box["height"]), abs=4)
    return png


def has_colour(page, png, token):
    """Whether any of the picture's pixels is in this colour of the theme."""
    return page.evaluate(
        """async ([hex, token]) => {
            const bytes = Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16));
            const image = await createImageBitmap(new Blob([bytes]));
            const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
            pen.drawImage(image, 0, 0);
            pen.fillStyle = getComputedStyle(document.body).getPropertyValue(token);
            pen.fillRect(0, 0, 1, 1);
            const { data } = pen.getImageData(0, 0, image.width, image.height);
            const isNear = (at) => [0, 1, 2].every((part) => Math.abs(data[at + part] - data[part]) < 4);
            for (let at = 4; at < data.length; at += 4) if (isNear(at)) return true;
            return false }""",
        [png.hex(), token],
    )


def test_the_flow_shows_what_nobody_reads_and_what_fails_and_names_more_by_keyboard(app, tmp_path):
    page = app.open("/canvas")
    failing = box(page, "Jobs that write here").get_by_role("button", name=MARKUP)
    expect(failing.get_by_role("img", name="failing")).to_be_visible()
    assert has_colour(page, png_of(app, "flow.png", tmp_path), "--bad")
    many = names(box(page, "bulk.many"))
    at_first = many.count()
    page.get_by_role("application").press("+")
    eventually(lambda: many.count() > at_first)
    page.keyboard.press("0")
    expect(many).to_have_count(at_first)

    button(page, "Failing jobs: 1").press("Enter")
    expect(names(page)).to_have_text([MARKUP])
    page.get_by_role("button", name="Nobody reads").press("Enter")
    # It was written two days ago, so the activity filter would leave it bright.
    expect(box(page, "shop.sales").get_by_role("button", name="totals")).to_have_accessible_name(
        "totals orphan"
    )
    expect(box(page, "shop.sales").get_by_role("button", name="shared use unknown")).to_be_visible()
    expect(names(page).get_by_text("report")).to_have_count(0)

    button(page, "shop.hr").press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="shop.hr.people")).to_be_visible()
    app.check("canvas-unread")
    page.keyboard.press("Escape")
    button(page, "Clear the filters").press("Enter")
    search(page, "t259")
    page.keyboard.press("Enter")
    button(page, "Clear the filters").press("Enter")
    expect(box(page, "bulk.many").get_by_role("button", name="t259", pressed=True)).to_be_in_viewport()
    button(page, "Close the panel").click()
    failing.dblclick(delay=100)
    expect(page.get_by_role("heading", name=f"Neighbours of {MARKUP}")).to_be_visible()


def test_a_long_name_leaves_room_to_see_that_its_schemas_name_is_cut(app):
    home = app.open("/canvas?fold=catalogs&q=long_").locator(".flow-row .home")
    expect(home).to_have_text("many.")
    assert home.bounding_box()["width"] > 20


def test_the_dots_are_every_asset_in_each_layout_and_part(app, tmp_path):
    page = app.open(DOTS)
    expect_dots(page, ASSETS)
    button(page, "Legend").click()
    expect(app.card("Legend")).to_contain_text("Stub, with a dashed outline")
    app.check("canvas-legend")
    page.keyboard.press("Escape")
    assert has_colour(page, png_of(app, "overview.png", tmp_path), "--data")
    for layout in ("Left-right", "Swimlanes"):
        page.get_by_label("Layout").select_option(layout)
        expect_dots(page, ASSETS)
    button(page, "Compute").click()
    expect_dots(page, 4)
    button(page, "Catalog").click()
    expect_dots(page, ASSETS - 4)
    page.get_by_role("combobox", name="Collapse").select_option("Catalogs")
    expect_dots(page, 3)
    expect_dots(app.open(page.url), 3)


def test_a_search_goes_to_its_asset_which_can_be_dragged_and_opened(app):
    page = app.open(DOTS + "&fold=schemas")
    search(page, "orders")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(
        [re.compile(ORDERS), re.compile("raw_orders")]
    )
    app.check("canvas-search")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=ORDERS)).to_be_visible()
    expect_dots(page, 4)
    app.check("canvas-panel")
    x, y = middle(page.locator(".overview"))
    page.mouse.move(x, y)
    expect(page.get_by_role("tooltip")).to_contain_text(ORDERS)
    drag(page, (x, y), 60, 150)
    expect(button(page, "Reset the layout")).to_be_visible()
    button(page, "Clear the filters").click()
    expect(shown(page)).to_contain_text(re.compile(f"^{ASSETS} assets"))
    expect_dots(page, ASSETS - 261)  # bulk.many and shop.hr stay collapsed.
    page.mouse.move(x + 60, y + 150)
    expect(page.get_by_role("tooltip")).to_contain_text(ORDERS)
    page.mouse.dblclick(x + 60, y + 150)
    expect(page.get_by_role("heading", name=f"Neighbours of {ORDERS}")).to_be_visible()


def test_a_double_click_opens_a_dot_however_long_its_first_click_takes(app):
    page = app.open(DOTS + "&q=raw_orders")
    page.get_by_role("combobox", name="Search the canvas").press("Enter")
    expect(page.get_by_role("heading", name="shop.sales.raw_orders")).to_be_visible()
    page.mouse.move(*middle(page.locator(".overview")))
    expect(page.get_by_role("tooltip")).to_contain_text("raw_orders")
    # Only the second click comes now. The browser counts it by the time at which it was made.
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.get_by_role("heading", name="Neighbours of shop.sales.raw_orders")).to_be_visible()


def test_cards_keep_dragged_places_through_filters_and_reflow_until_a_reset(app, tmp_path):
    page = app.open(f"/canvas?focus={ORDERS}")
    expect(page.locator(".react-flow__node")).to_have_count(8)
    expect(card(page, MARKUP)).to_contain_text("10 DBU")
    expect(card(page, "dropped")).to_contain_text("stub")
    app.check("canvas-neighbours")
    assert has_colour(page, png_of(app, "cards.png", tmp_path), "--accent")
    totals, raw = card(page, "totals"), card(page, "raw_orders")
    at_first, raw_at_first = place(totals), place(raw)
    drag(page, middle(totals), 30, 120)
    expect(totals).not_to_have_attribute("style", at(at_first))
    expect(totals).not_to_contain_class("dragging")
    dragged = place(totals)
    page.get_by_role("checkbox", name=re.compile("^Table")).uncheck()
    expect(totals).to_have_count(0)
    page.get_by_role("checkbox", name=re.compile("^Table")).check()
    expect(totals).to_have_attribute("style", at(dragged))
    page.get_by_role("checkbox", name="Feeds into").uncheck()
    expect(page.get_by_label("orders feeds into totals")).to_have_count(0)
    expect(page.get_by_label("orders selected by report")).to_have_count(1)

    search(page, "raw")
    expect(totals).to_have_count(0)
    page.keyboard.press("Escape")
    expect(raw).to_have_attribute("style", at(raw_at_first))
    button(page, "Reflow the matches").click()
    expect(raw).not_to_have_attribute("style", at(raw_at_first))
    button(page, "Reset the layout").click()
    button(page, "Clear the filters").click()
    expect(totals).to_have_attribute("style", at(at_first))
    expect(raw).to_have_attribute("style", at(raw_at_first))
    page.get_by_label("Steps").select_option("2 steps")
    expect(card(page, "Revenue")).to_be_visible()


def test_the_timeline_dims_only_what_is_known_to_be_inactive(app):
    page = app.open(SALES + "&layout=lanes")
    button(page, "30d").click()
    expect(page.locator(".asset-card.inactive strong")).to_have_text(["archive", "report"])
    expect(page.locator(".asset-card.unknown strong")).to_have_text(["dropped", "shared"])
    expect(shown(page)).to_contain_text("5 active, 2 inactive, 2 unknown")
    page.get_by_role("checkbox", name="Cost overlay").check()
    expect(card(page, "orders")).to_contain_text("$5.00")
    app.check("canvas-activity")
    # Lineage reaches back 200 days, so it cannot say that the view lay idle for a year.
    button(page, "1y").click()
    expect(page.locator(".asset-card.inactive")).to_have_count(0)
    expect(card(page, "report")).to_contain_text("activity unknown")


def test_several_are_annotated_at_once_and_one_is_bookmarked_by_keyboard(app):
    page = app.open(SALES)
    card(page, "totals").click()
    expect(page.get_by_role("heading", name="shop.sales.totals")).to_be_visible()
    button(page, "Fit the picture").click()
    card(page, "archive").click(modifiers=["Shift"])
    expect(page.locator(".react-flow__node.selected")).to_have_count(2)
    button(page, "deprecated").click()
    button(page, "Add to 2 assets").click()
    expect(page.get_by_role("img", name="Annotated: #deprecated")).to_have_count(2)
    app.check("canvas-several")
    button(page, "Close the panel").click()
    expect(page.locator(".react-flow__node.selected")).to_have_count(0)
    card(page, "totals").press("Enter")
    button(page, "Bookmark").press("Enter")
    expect(page.get_by_role("group", name="Bookmarks")).to_contain_text("totals")
    expect(page.get_by_role("img", name="Annotated: #bookmark #deprecated")).to_have_count(1)
    page.get_by_role("combobox", name="Tag").select_option("#deprecated (2)")
    expect(shown(page)).to_contain_text("2 of 9 assets")


def test_a_saved_view_stays_as_it_was_for_everyone_and_exports_its_own_assets(app, browser):
    page = app.open("/canvas?tag=tier%3Dgold")
    button(page, "Save view").click()
    live, saved = app.card("Live view"), app.card("Saved view")
    saved.get_by_label("Name of the saved view").fill("Golden")
    page.keyboard.press("Enter")
    expect(button(page, "Golden")).to_be_visible()
    button(live, "Clear the filters").click()
    expect(box(live, "bulk.many")).to_be_visible()
    expect(names(saved)).to_have_text(["orders"])
    app.check("canvas-saved")
    [row] = csv.DictReader(io.StringIO(app.downloaded(button(saved, "CSV")).decode("utf-8-sig")))
    assert (row["ref"], row["comment"], row["cost"]) == (ORDERS, f"'{FORMULA}", "5")
    expect(box(live, "Export")).to_contain_text("PNG holds what is in sight; CSV and JSON all")
    document = json.loads(app.downloaded(button(live, "JSON")))
    assert len(document["assets"]) == ASSETS
    edge = {"upstream": ORDERS, "downstream": "shop.sales.archive", "edge": "feedsInto", "current": False}
    assert edge in document["edges"]

    with App(browser, app.url) as other:
        button(page := other.open("/canvas"), "Golden").click()
        button(page, "Make it live").click()
        expect(shown(page)).to_contain_text(f"1 of {ASSETS} assets")
        button(page, "Delete Golden").click()
        expect(button(page, "Golden")).to_have_count(0)
        button(page, "Undo").click()
        button(page, "Delete Golden").click()
        expect(button(page, "Golden")).to_have_count(0)


def test_a_browsers_own_views_stay_private_until_an_editor_shares_them(browser, workspace):
    tokens = {"viewer_token": "the-secret-of-a-viewer", "editor_token": "the-secret-of-an-editor"}
    view = {"query": "q=raw", "moved": {"urn:x": {"x": 1, "y": 2}}, "camera": {"x": 3, "y": 4, "zoom": 2}}
    with running(service_for(workspace, **tokens)) as url, App(browser, url) as app:
        app.post("/api/v1/session", token=tokens["viewer_token"])
        others = app.get("/api/v1/views")
        key = f"canvas-views-1 {app.get('/api/v1/status')['workspace']}"
        app.open("/canvas").evaluate("(item) => localStorage.setItem(...item)", [key, json.dumps([view])])
        page = app.open("/canvas")
        expect(button(page, "All · “raw”")).to_be_visible()
        button(page, "Compare").click()
        expect(page.get_by_role("heading", name="Not saved: All")).to_be_visible()
        assert app.get("/api/v1/views") == others

        app.post("/api/v1/session", token=tokens["editor_token"])
        app.open("/canvas?beside=%3Fq%3Draw")
        expect(page.get_by_role("heading", name="Saved: All · “raw”")).to_be_visible()
        app.check("canvas-private")
        assert app.get("/api/v1/views") == others
        button(page, "Share with everyone: All · “raw”").click()
        expect(page.get_by_label("Name of the saved view")).to_have_value("All · “raw”")
        eventually(lambda: page.evaluate("(key) => localStorage.getItem(key) === null", key))
        [kept] = [each for each in app.get("/api/v1/views") if each not in others]
        assert kept.items() >= (view | {"query": "q=raw&as=overview"}).items()
        button(page, "Delete All · “raw”").click()
        expect(button(page, "All · “raw”")).to_have_count(0)


def test_impact_is_drawn_with_its_certainty_and_gaps(app):
    page = app.open(f"/asset?ref={ORDERS}&tab=impact")
    for name in ("impact-picture", "canvas-impact"):
        for asset, certainty in (("Revenue", "certain"), ("totals", "certain"), ("archive", "possible")):
            expect(card(page, asset)).to_contain_text(certainty)
        expect(page.locator(".react-flow__node", has_text="The scan could not see")).to_contain_text(
            "Dashboards"
        )
        possible = page.get_by_label("orders possible: feeds into archive").locator("path").first
        expect(possible).to_have_css("stroke-dasharray", "7px, 5px")
        app.check(name)
        if name == "impact-picture":
            page.get_by_role("link", name="Open on the canvas").click()
            expect(page.get_by_role("heading", name=f"Impact of {ORDERS}")).to_be_visible()
    document = json.loads(app.downloaded(button(page, "JSON")))
    assert (document["impact"]["asset"], document["impact"]["verdict"]) == (ORDERS, "breaks")
    assert [asset["ref"] for asset in document["assets"] if asset["verdict"]] == [ORDERS]
    app.open(f"/canvas?focus={ORDERS}.total")
    expect(page.get_by_role("heading", name=f"Neighbours of {ORDERS}", exact=True)).to_be_visible()


def test_without_webgl_it_says_so_and_the_cards_say_what_they_leave_out(app):
    app.page.add_init_script(NO_WEBGL)
    page = app.open(DOTS)
    expect(page.get_by_text("This browser has no WebGL 2")).to_be_visible()
    expect(box(page, "shop.hr")).to_be_visible()
    button(page, "Cards").click()
    button(page, "Expand shop.hr").click()
    expect(card(page, "people")).to_be_visible()
    app.check("canvas-no-webgl")
    button(page, "Expand bulk.many").click()
    expect(page.get_by_text("which leaves out 21 assets")).to_be_visible()


def test_nothing_found_an_unknown_asset_and_a_failure_each_say_what_to_do(app):
    page = app.open("/canvas?q=nosuchword&layout=odd&days=x")
    expect(page.get_by_text("No asset matches.")).to_be_visible()
    app.check("canvas-empty")
    app.open("/canvas?focus=shop.sales.nope")
    expect(page.get_by_role("alert")).to_contain_text("shop.sales.nope")
    app.check("canvas-unknown")
    app.expect_refusal(404)
    page.route("**/api/v1/graph", lambda route: route.fulfill(status=503, json={"detail": "Busy."}), times=1)
    app.open("/canvas")
    expect(page.get_by_role("alert")).to_have_text("Busy.")
    app.check("canvas-failure")
    app.expect_refusal(503)
    button(page, "Try again").click()
    expect(box(page, "shop.sales")).to_be_visible()


def test_with_lineage_denied_nothing_is_said_to_be_unread_or_to_feed_nothing(browser, tmp_path):
    estate = Estate()
    estate.table(ORDERS)
    estate.job(7, "Load", [{"task_key": "only"}])
    estate.lineage(ORDERS, "shop.sales.totals", 2)
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path)
        workspace.faults.deny("system.access")
        workspace.faults.deny("system.lakeflow")
        workspace.faults.deny("system.billing")
        workspace.scan(shallow=True)
        with running(service_for(workspace)) as url, App(browser, url) as app:
            page = app.open(f"/canvas?asset={ORDERS}&cost=on")
            expect(button(page, "Cost: unknown")).to_be_visible()
            expect(button(page, "Nobody reads: 1 unknown")).to_be_visible()
            expect(button(page, "Failing jobs: 1 unknown")).to_be_visible()
            panel = page.get_by_role("complementary", name="Chosen assets")
            for tab in ("About", "Impact", "Connections"):
                button(panel, tab).click()
                app.settled()
                expect(panel).to_contain_text("could not see")
                expect(panel).not_to_contain_text(re.compile(r"feeds\s*0|\b0 assets", re.IGNORECASE))
