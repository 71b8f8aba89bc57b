"""The Estate page, on the demo's planted cases."""

import re

from playwright.sync_api import expect

from tests.support.browsing import App
from tests.support.served_shop import CUSTOMERS, ORDERS, service_for, stock
from tests.support.serving import running


def row(card, text):
    return card.get_by_role("row").filter(has_text=text).first


def test_the_inventory_filters_by_tier(app):
    page = app.open("/estate")
    inventory = app.card("Tables and views")
    app.check("estate-inventory")
    page.get_by_label("Filter inventory").fill("customers")
    expect(row(inventory, "silver.customers.customers")).to_contain_text(
        re.compile("Customer.*silver.*tagged")
    )

    page.get_by_label("Tier", exact=True).select_option("bronze")
    expect(inventory.get_by_role("link", name="silver.customers.customers")).to_have_count(0)


def test_the_demo_has_a_diagram_with_a_minimap(app):
    page = app.open("/estate?tab=erd")
    expect(page.get_by_role("img", name="Minimap")).to_be_visible()
    app.check("estate-erd")


def test_the_diagram_draws_each_kind_of_edge_in_its_own_style(browser, estate, workspace):
    stock(estate)
    estate.table(
        "shop.sales.refunds", ["id bigint", "sale bigint"], foreign_keys=[(["sale"], ORDERS, ["id"])]
    )
    estate.view("shop.sales.recent", [ORDERS])
    workspace.scan(shallow=True)
    with running(service_for(workspace)) as url, App(browser, url) as app:
        page = app.open("/estate?tab=erd")
        edges = {
            f"Declared keys: shop.sales.refunds to {ORDERS}": "none",
            f"Suggested keys: {ORDERS} to {CUSTOMERS}": "7px, 4px",
            f"Lineage: {ORDERS} to shop.sales.recent": "2px, 4px",
        }
        for name, dashes in edges.items():
            expect(page.get_by_label(name).locator("path").first).to_have_css("stroke-dasharray", dashes)
        app.check("estate-erd-small")

        page.get_by_role("checkbox", name="Suggested keys").click()
        expect(page.locator(".react-flow__edge")).to_have_count(2)
        text = app.downloaded(page.get_by_role("link", name="Mermaid ER")).decode()
        assert text.startswith("erDiagram") and "sale" in text
        for kind in ("Declared keys", "Lineage"):
            page.get_by_role("checkbox", name=kind).click()
        expect(page.locator(".react-flow__edge")).to_have_count(0)
        text = app.downloaded(page.get_by_role("link", name="Mermaid flow")).decode()
        assert "sale" in text and "-->" not in text and "-.-o" not in text


def test_a_suggestion_is_rejected_and_taken_back(app):
    page = app.open("/estate?tab=insights")
    app.check("estate-insights")
    page.get_by_role("button", name="Copies").click()
    row(app.card("Copies"), "fct_returns_bak").get_by_role("button", name="Reject").click()
    expect(app.card("Copies")).not_to_contain_text("fct_returns_bak")

    page.get_by_role("button", name="Set aside").click()
    row(app.card("Set aside"), "fct_returns_bak").get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Copies").click()
    expect(app.card("Copies")).to_contain_text("fct_returns_bak")


def test_a_change_is_drafted_previewed_published_and_drafted_back(browser, estate, workspace):
    stock(estate)
    workspace.scan(shallow=True)
    with running(service_for(workspace, {"writeback": True})) as url, App(browser, url) as app:
        page = app.open("/estate?tab=insights")
        row(app.card("Sensitive columns"), "email").get_by_role("button", name="Draft").click()
        expect(page.get_by_role("link", name="Drafted")).to_be_visible()
        app.open(f"/asset?ref={ORDERS}")
        page.get_by_role("button", name="Draft a change").click()
        page.get_by_label("New value").fill("One order")
        page.get_by_role("button", name="Preview the SQL").click()

        expect(row(app.card("Drafts"), ORDERS)).to_contain_text(re.compile("COMMENT ON .*'One order'"))
        expect(row(app.card("Drafts"), f"{CUSTOMERS}.email")).to_contain_text("sensitive")
        app.check("estate-drafts")
        row(app.card("Drafts"), ORDERS).get_by_role("button", name="Publish").click()
        expect(page.get_by_role("button", name="Run 1 statement")).to_be_enabled()
        assert not estate.tables[ORDERS].get("comment")
        page.get_by_role("button", name="Run 1 statement").click()
        expect(page.get_by_label("Outcomes")).to_contain_text("published")
        assert estate.tables[ORDERS]["comment"] == "One order"
        app.check("estate-published")

        page.keyboard.press("Escape")
        page.get_by_role("button", name="Draft its undoing").click()
        expect(row(app.card("Drafts"), ORDERS)).to_contain_text("IS NULL")
