"""The first-week jobs, each done as a user would do it, on the demo's planted cases."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

from tests.support.browsing import App
from tests.support.served_shop import ORDERS, service_for, stock
from tests.support.serving import running


def find(app, words):
    page = app.open("/")
    page.keyboard.press("/")
    page.keyboard.type(words)
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/asset"))
    expect(app.card("Properties")).to_be_visible()
    return app.settled()


def tab(app, name):
    app.page.get_by_role("group", name="Sections").get_by_role("button", name=name).click()
    app.settled()


def row(card, text):
    return card.get_by_role("row").filter(has_text=text).first


def test_which_table_should_i_use_and_what_breaks_if_i_drop_its_column(app):
    page = find(app, "silver.sales.orders")
    expect(app.card("Properties")).to_contain_text("Reads in 30 days")
    expect(page.get_by_role("link", name="Open in Databricks")).to_have_attribute(
        "href", re.compile("orders")
    )
    app.check("asset")
    tab(app, "Columns")
    app.check("asset-columns")
    page.get_by_role("link", name="discount_amount", exact=True).click()

    expect(app.card("If it goes")).to_contain_text("breaks")
    expect(app.card("Certainly affected")).to_contain_text("gold.sales.fct_orders.discount_amount")
    app.check("asset-impact")


def test_this_dashboard_is_stale_what_upstream_failed(app):
    feeds = app.get("/api/v1/queries/failing-job-feeds")
    [dashboard] = [each["name"] for each in feeds if each["type"] == "Dashboard"]
    find(app, dashboard)
    tab(app, "Freshness")

    first = app.page.get_by_role("row").nth(1)
    expect(first).to_contain_text("failing")
    expect(first).to_contain_text("replenishment_plan")
    expect(app.page.get_by_role("row").nth(2)).to_contain_text("Its writer is failing.")
    app.check("asset-freshness")


def test_which_tables_can_i_retire_and_what_does_one_cost(app):
    page = app.open("/")
    page.get_by_role("link", name="All orphans").click()
    orphans = app.card("Shown to be unused")
    # $36 a night. By the hour of the scan, the window holds a night more or fewer.
    month = r"\$1,(044|080|116).00"
    expect(row(orphans, "gold.sales.order_snapshots")).to_contain_text(re.compile(month))
    expect(row(orphans, "Still written by order_snapshots").get_by_role("link")).to_have_text(
        "order_snapshots"
    )
    expect(app.card("Could not be judged")).to_contain_text("Delta Share")
    app.check("health-orphans")

    orphans.get_by_role("button", name="Size").click()
    expect(page).to_have_url(re.compile("sort=-Size"))
    page.reload()
    expect(orphans.get_by_role("columnheader", name="Size")).to_have_attribute("aria-sort", "descending")
    orphans.get_by_role("link", name="gold.sales.order_snapshots").click()
    tab(app, "Cost")
    expect(app.card("Cost in 30 days")).to_contain_text(re.compile(rf"To produce{month}To query\$0.00"))
    expect(app.card("Where it comes from")).to_contain_text("job-wrote")
    app.check("asset-cost")


def test_why_is_it_an_orphan_and_what_would_settle_the_rest(app):
    app.open("/health?tab=orphans")
    orphans, steps = app.card("Shown to be unused"), app.card("To settle the unknown tables")
    # Four jobs take 310 DBUs a night at $0.15, on 29 or 30 nights.
    expect(orphans).to_contain_text(re.compile(r"all of them would save \$1,(348.50|395.00) in 30 days"))
    snapshots = row(orphans, "Still written by order_snapshots")
    proof = snapshots.get_by_text("Delta Sharing: every share was seen")
    expect(proof).to_be_hidden()
    snapshots.get_by_text("8 ways of use checked").click()
    expect(proof).to_be_visible()

    # 40 DBUs a night.
    cost = re.compile(r"query history.*\$(174|180).00")
    expect(row(steps, "gold.marketing.promotion_uplift")).to_contain_text(cost)
    expect(row(app.card("Could not be judged"), "promotion_uplift")).to_contain_text(
        re.compile(r"\$1\d\d.00")
    )
    line = row(steps, "bronze.products.postcodes").locator("pre").inner_text()
    assert tomllib.loads(line) == {"only_through_databricks": ["s3://retail-landing/"]}
    app.check("health-settle")

    steps.get_by_role("link", name="bronze.products.postcodes").click()
    expect(app.card("Properties")).to_contain_text("its files may be read directly")
    tab(app, "Impact")
    expect(app.card("If it goes")).to_contain_text("unknown")
    expect(app.card("To settle it")).to_contain_text("If only Databricks reads s3://retail-landing/")


def test_whom_must_i_tell_and_what_is_only_possibly_affected(app):
    app.open("/asset?ref=silver.sales.orders&tab=impact&affected.filter=fct_")
    certain, possible = app.card("Certainly affected"), app.card("Possibly affected")
    expect(certain).to_contain_text("gold.sales.fct_returns")
    # It was copied from fct_returns once, months ago.
    copy = "gold.sales.fct_returns_bak"
    expect(certain).not_to_contain_text(copy)
    expect(possible.get_by_role("table")).to_be_hidden()
    possible.get_by_text("reached only by an old edge").click()
    expect(possible.get_by_role("link", name=copy)).to_be_visible()

    app.open("/asset?ref=gold.sales.channel_mix&tab=impact")
    people = app.card("People to tell")
    expect(people.get_by_role("row")).to_have_count(3)
    expect(row(people, "data-platform")).to_contain_text(re.compile("owns.*gold.sales.channel_mix"))
    expect(row(people, "@example.com").get_by_role("link", name="Channel mix")).to_be_visible()
    app.check("asset-people")


def test_where_did_the_spend_go_and_does_it_add_up(app):
    page = app.open("/")
    page.get_by_role("link", name="See where it went").click()
    expect(app.card("By product")).to_be_visible()
    billed, *parts = (
        round(100 * float(text.replace(",", "")))
        for text in re.findall(r"\$([\d,.]+\d)", app.card("Spend").inner_text())
    )
    assert len(parts) == 3 and sum(parts) == billed
    app.check("cost")
    tab(app, "Owners")
    expect(app.card("Billed by owner")).to_contain_text("data-platform")
    app.check("cost-owners")
    tab(app, "Unpriced")
    expect(page.get_by_role("table")).to_contain_text("PREMIUM_AI_GATEWAY_PREVIEW")


def test_what_does_each_team_owe_for_a_month_and_why_did_it_change(app):
    app.page.set_viewport_size({"width": 1280, "height": 800})
    page = app.open("/cost")
    feet = "(bars) => bars.map((bar) => bar.getBoundingClientRect().bottom)"
    first, *rest = app.card("Month by month").locator(".column").evaluate_all(feet)
    assert rest and rest == pytest.approx([first] * len(rest), abs=1)
    app.card("Month by month").get_by_role("button", name="closed").last.click()
    expect(page).to_have_url(re.compile(r"month=\d{4}-\d\d"))
    expect(page.get_by_text("is closed, and unchanged since")).to_be_visible()
    expect(page.get_by_role("table", name="movers")).to_contain_text("ERP migration")
    teams = app.card("What each team owes")
    expect(row(teams, "sales")).to_contain_text("schema-tag")
    app.check("cost-month")

    teams.get_by_role("button", name="sales", exact=True).click()
    teams.get_by_role("button", name="order_snapshots").click()
    # $36 a night, in a month of 28 to 31.
    expect(row(teams, "gold.sales.order_snapshots")).to_contain_text(re.compile(r"\$1,(008|044|080|116).00"))
    app.check("cost-team")
    lines = app.downloaded(teams.get_by_role("link", name="CSV statement")).decode().splitlines()
    assert {line.split(",")[2] for line in lines} == {"Team", "sales"}
    page.go_back()
    expect(teams.get_by_role("button", name="order_snapshots")).to_be_visible()


def test_where_does_tagged_personal_data_end_up_and_who_can_read_it(app):
    page = app.open("/health")
    tab(app, "Sensitive data")
    app.check("health-sensitive")
    page.get_by_role("link", name="sandbox.scratch.mailing_list").first.click()

    expect(app.card("Who can read it").get_by_role("row").nth(1)).to_be_visible()
    app.check("asset-access")


def test_which_assets_have_nobody_accountable(app):
    page = app.open("/health")
    tab(app, "Ownership")
    app.check("health-owners")
    page.get_by_label("Filter unowned-assets").fill("former.employee")

    lines = app.downloaded(page.get_by_role("button", name="Export unowned-assets")).decode().splitlines()
    assert len(lines) > 1 and all("former.employee@example.com" in line for line in lines[1:])


def test_a_finding_has_its_remedy_and_can_be_waived(app):
    page = app.open("/")
    expect(app.card("What can be retired")).to_contain_text("1 of the orphans would save is not known")
    page.get_by_role("link", name="A dashboard's datasets name something").click()
    expect(app.card("Findings").get_by_role("link", name="gold.sales.store_targets")).to_be_visible()
    app.card("Findings").get_by_text("What to do").click()
    expect(app.card("Findings")).to_contain_text("grant the scanning identity BROWSE")
    app.check("health-findings")
    page.get_by_role("button", name="Waive", exact=True).click()
    page.get_by_label("Reason").fill("Being rebuilt.")
    page.get_by_role("button", name="Save the waiver").click()
    page.get_by_label("Show 1 waived").check()
    expect(app.card("Findings")).to_contain_text("waived until")

    tab(app, "Rules")
    expect(page.get_by_role("columnheader", name="Not evaluated")).to_be_visible()
    app.check("health-rules")
    tab(app, "Table scores")
    app.check("health-scores")
    tab(app, "Waivers")
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("Nothing is waived")).to_be_visible()


def test_the_scorecard_leaves_a_dimension_out_and_exports_its_note(app):
    page = app.open("/scorecard")
    expect(app.card("Offenders")).to_contain_text("Cold + Costly Tables")
    app.check("scorecard")
    page.get_by_role("checkbox", name="Freshness").click()
    expect(app.card("Offenders")).not_to_contain_text("Cold + Costly Tables")
    page.get_by_label("Notes on the scorecard").fill("Reviewed in March")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved at")).to_be_visible()

    for name in ("CSV", "Markdown", "JSON"):
        text = app.downloaded(page.get_by_role("link", name=name)).decode()
        assert "Reviewed in March" in text and "cold_costly" not in text and "Costly Tables" not in text


def test_which_costly_jobs_feed_only_tables_that_nobody_reads(app):
    page = app.open("/query")
    page.get_by_role("button", name="Run").click()
    expect(row(app.card("Results"), "order_snapshots").get_by_role("link")).to_have_text("order_snapshots")
    app.check("query")

    page.get_by_role("textbox", name="SPARQL query").press("ControlOrMeta+a")
    page.keyboard.type("SELECT * { ?t a lg:Tabel ; lg:feedsI")
    expect(page.get_by_role("option", name="lg:feedsInto")).to_be_visible()
    page.keyboard.type("nto ?x }")
    page.keyboard.press("Control+Enter")
    expect(app.card("Results")).to_contain_text("Did you mean lg:Table")

    page.get_by_role("textbox", name="SPARQL query").fill('SELECT ?a ?b { VALUES (?a ?b) { ("=1+1" -2) } }')
    page.keyboard.press("Control+Enter")
    expect(app.card("Results")).to_contain_text("=1+1")
    saved = app.downloaded(page.get_by_role("button", name="Export results as CSV"))
    assert saved.decode("utf-8-sig") == "a,b\r\n'=1+1,-2\r\n"

    page.get_by_label("Query library").select_option("orphans")
    expect(app.card("Results")).to_contain_text("gold.sales.order_snapshots")
    page.get_by_role("button", name="Open its SPARQL").click()
    page.get_by_role("button", name="Run").click()
    app.card("Results").get_by_role("link", name="gold.sales.order_snapshots").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("gold.sales.order_snapshots")


def test_a_term_that_was_begun_before_the_vocabulary_came_is_completed(app):
    with app.holding("**/api/v1/queries/vocabulary*"):
        page = app.open("/query?draft=")
        editor = page.get_by_role("textbox", name="SPARQL query")
        editor.press_sequentially("ASK { ?t lg:feedsI")
        expect(editor).to_have_text("ASK { ?t lg:feedsI")
        app.check("query-begun")
    expect(page.get_by_role("option", name="lg:feedsInto")).to_be_visible()


def test_what_changed_and_metadata_stays_text(browser, estate, workspace):
    markup = '=1+1<img src=x onerror="document.title=1">'
    stock(estate)
    workspace.scan(shallow=True)
    estate.table("shop.sales.refunds", [(markup, "int")], comment=markup)
    estate.tables[ORDERS]["owner"] = "new@example.com"
    workspace.scan(shallow=True)
    with running(service_for(workspace)) as url, App(browser, url) as app:
        page = app.open("/")
        page.get_by_role("link", name="Compare scans").click()
        expect(row(app.card("Changes"), ORDERS)).to_contain_text("new@example.com")
        app.check("history")
        tab(app, "Access")
        expect(row(app.card("Changes"), "owner@example.com")).to_contain_text("lost")
        app.check("history-access")
        tab(app, "Assets")
        oldest = row(app.card("Kept scans"), "000001-")
        oldest.get_by_role("button").click()
        expect(oldest.get_by_role("button")).to_have_text("Unpin")

        page.get_by_role("link", name="shop.sales.refunds").click()
        expect(app.card("Properties")).to_contain_text(markup)
        page.get_by_role("button", name="critical").click()
        page.get_by_label("Note").fill(markup)
        page.get_by_role("button", name="Save the annotation").click()
        expect(page.get_by_text("#critical")).to_be_visible()
        tab(app, "Columns")
        assert b"\"'=1+1<img" in app.downloaded(page.get_by_role("button", name="Export columns"))
        expect(page.locator("main img")).to_have_count(0)

        app.open("/asset?ref=shop.sales.ordrs")
        expect(page.get_by_role("alert")).to_contain_text("Did you mean shop.sales.orders")
        app.expect_refusal(404)
