"""That the demo's pictures can be read at first sight, on a small screen."""

import re

from playwright.sync_api import expect

CUSTOMERS = "silver.customers.customers"
# The texts of these elements that are not whole within their box.
CUT = """(elements) => elements.filter((element) => {
    const [own, box] = [element, element.closest(".flow-box")].map((each) => each.getBoundingClientRect());
    return element.scrollWidth > element.clientWidth + 1 || own.right > box.right
        || element.innerText.includes("…");
}).map((element) => element.innerText)"""
PIXELS = """(name) => parseFloat(getComputedStyle(name).fontSize)
    * name.closest(".asset-card").getBoundingClientRect().width / name.closest(".asset-card").offsetWidth"""


def opened(app, path):
    app.page.set_viewport_size({"width": 1280, "height": 800})
    return app.open(path)


def test_the_canvas_opens_on_the_flow_with_whole_titles_and_amounts(app):
    page = opened(app, "/canvas")
    titles = ("s3://retail-landing", "bronze.sales", "silver.sales", "gold.sales", "Dashboards")
    boxes = [page.get_by_role("group", name=title, exact=True) for title in titles]
    for box in boxes:
        expect(box).to_be_in_viewport(ratio=0.99)
    lefts = [box.bounding_box()["x"] for box in boxes]
    assert lefts == sorted(set(lefts))
    expect(boxes[3].get_by_role("button", name="order_snapshots orphan")).to_be_visible()
    expect(boxes[2].locator(".heat.hot").first).to_have_text("●")
    unused = app.get("/api/v1/orphans")
    counts = f"{len(unused['orphans'])} orphans, {len(unused['unknown'])} unknown"
    expect(page.get_by_role("button", name="Nobody reads")).to_contain_text(counts)
    app.check("canvas")

    page.get_by_role("button", name="Filters").click()
    for option, amount in (("DBU badges", r"[\d.]+K DBU$"), ("Cost overlay", r"\$1,\d{3}\.\d\d$")):
        page.get_by_role("checkbox", name=option).check()
        expect(boxes[3].locator(".flow-title")).to_have_text(re.compile(amount))
        assert page.locator(".flow-title strong, .flow-box .amount").evaluate_all(CUT) == []
    expect(page.get_by_role("checkbox", name="DBU badges")).not_to_be_checked()
    app.check("canvas-cost")


def test_an_impact_and_a_neighbourhood_open_readable_around_their_subject(app):
    for path in (
        f"/canvas?impact={CUSTOMERS}",
        f"/canvas?focus={CUSTOMERS}",
        f"/asset?ref={CUSTOMERS}&tab=impact",
    ):
        page = opened(app, path)
        page.locator(".cards").scroll_into_view_if_needed()
        expect(page.locator(".asset-card.root")).to_be_in_viewport(ratio=0.99)
        assert page.locator(".asset-card.root strong").evaluate(PIXELS) >= 11
        expect(page.locator(".asset-card strong", has_text=re.compile(r"^\w+:\w"))).to_have_count(0)
    page.get_by_role("button", name="more out of sight").click()
    expect(page.get_by_role("button", name="more out of sight")).to_have_count(0)
    expect(opened(app, "/asset?ref=job:207&tab=impact").locator(".asset-card.root")).to_contain_text(
        "replenishment_plan"
    )


def test_a_columns_picture_leads_to_the_column_that_it_comes_from(app):
    page = opened(app, f"/asset?ref={CUSTOMERS}.email")
    page.get_by_label("Column bronze.customers.raw_customers.email").press("Enter")
    expect(page.get_by_role("heading", name="bronze.customers.raw_customers.email")).to_be_visible()
