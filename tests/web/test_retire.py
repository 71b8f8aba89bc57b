"""A retirement in the browser, from the list of orphans to the scripts."""

from playwright.sync_api import expect

TILL, REPORT, BACKUP = (
    "silver.legacy.till_sales",
    "gold.legacy.till_sales_report",
    "gold.sales.fct_returns_bak",
)
UNKNOWN = "gold.marketing.promotion_uplift"


def test_selected_orphans_become_a_plan_and_its_scripts(app):
    page = app.open("/retire")
    page.get_by_role("link", name="selecting orphans").click()
    for table in (TILL, REPORT, BACKUP):
        page.get_by_label("Filter orphans").fill(table)
        page.get_by_role("checkbox", name=f"Select {table}", exact=True).check()
    page.get_by_label("Filter orphans").fill("")
    app.check("retire-selection")
    page.get_by_role("button", name="Plan to retire 3 tables").click()
    page.get_by_role("textbox", name="Name").fill("q1")
    page.get_by_label("Days to wait").fill("0")
    page.get_by_role("button", name="Make the plan").click()
    expect(app.card("Plan q1")).to_contain_text("Jobs to stop:legacy_till_sales")

    app.post("/api/v1/retirements", name="q1", tables=[UNKNOWN])
    app.open("/retire?plan=q1")

    def row(table):
        return (
            app.card("Plan q1")
            .get_by_role("row")
            .filter(has=page.get_by_role("link", name=table, exact=True))
        )

    def record(table, button, reason):
        row(table).get_by_role("button", name=button).click()
        page.get_by_role("dialog").get_by_label("Reason").fill(reason)
        page.get_by_role("button", name="Record it").click()
        expect(page.get_by_role("dialog")).to_have_count(0)

    record(BACKUP, "Keep", "Legal hold <b>7</b>")
    expect(app.card("Holds")).to_contain_text("Legal hold <b>7</b>")
    page.get_by_role("button", name="Announce").click()
    for table, state in {TILL: "clear", REPORT: "clear", BACKUP: "kept", UNKNOWN: "blocked"}.items():
        expect(row(table).get_by_role("cell").nth(1)).to_have_text(state)
    expect(app.card("Notices").get_by_role("link", name=TILL, exact=True, include_hidden=True)).to_have_count(
        1
    )
    app.check("retire-plan")
    record(UNKNOWN, "Accept the doubt", "A one-off.")
    expect(row(UNKNOWN).get_by_role("cell").nth(1)).to_have_text("waiting")

    page.get_by_role("button", name="Write the scripts").click()
    script = app.downloaded(page.get_by_role("button", name="Download drop.sql")).decode()
    assert [line for line in script.splitlines() if line.startswith("DROP")] == [
        "DROP TABLE `gold`.`legacy`.`till_sales_report`;",
        "DROP TABLE `silver`.`legacy`.`till_sales`;",
    ]
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Cancel the plan").click()
    page.get_by_role("button", name="Yes, cancel it").click()
    expect(row(TILL)).to_contain_text("The plan was cancelled.")
