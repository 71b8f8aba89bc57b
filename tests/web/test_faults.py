"""Each kind of fault that a page could have: lost text, a second click, a dead end and a wrong figure."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.sources.databricks.delta.descriptions import WORTH_DEFERRING
from tests.support.browsing import ONE_USE, App
from tests.support.scanning import Workspace
from tests.support.served_shop import CUSTOMERS, ORDERS, service_for, stock
from tests.support.serving import eventually, running

TOKENS = {f"{role}_token": f"the-secret-of-the-{role}" for role in ("viewer", "admin")}
RECENT = "shop.sales.recent"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Scanned twice: the second scan read only `shop`, in which a column that a view needs had gone."""
    stock(estate := Estate())
    estate.table("hr.pay.slips")
    estate.table("shop.sales.old")
    estate.view(RECENT, ["shop.sales.old"])
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("faults"))
        workspace.faults.deny("system.access")
        workspace.scan(shallow=True)
        estate.drop("shop.sales.old")
        workspace.scan("shop", shallow=True)
        with running(service_for(workspace, {"writeback": True}, **TOKENS)) as url:
            yield url


@pytest.fixture
def app(browser, shop):
    with App(browser, shop) as app:
        app.post("/api/v1/session", token=TOKENS["admin_token"])
        yield app


def button(app, name):
    return app.page.get_by_role("button", name=name, exact=True)


def test_an_annotation_outlasts_tabs_back_a_reload_and_ones_own_bookmark(app):
    page = app.open(f"/asset?ref={ORDERS}")
    page.get_by_label("Note").fill("half a thought")
    button(app, "critical").click()
    button(app, "Impact").click()
    page.go_back()
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("half a thought")

    app.post("/api/v1/annotations", assets=[ORDERS], tags=["bookmark"])
    expect(page.get_by_text("#bookmark")).to_be_visible()
    expect(app.card("Annotation")).not_to_contain_text("meanwhile")
    button(app, "Save the annotation").click()
    expect(page.get_by_label("Tags", exact=True)).to_have_value("bookmark, critical")
    [said] = [each for each in app.get("/api/v1/annotations") if each["asset"] == ORDERS]
    assert said["note"] == "half a thought"


def test_saved_is_said_only_of_what_was_saved(app):
    page = app.open(f"/canvas?asset={CUSTOMERS}&asset={RECENT}")
    panel = page.get_by_role("complementary", name="Chosen assets")
    expect(button(app, "Add to 2 assets")).to_be_disabled()
    panel.get_by_label("Note").fill("both")
    button(app, "Add to 2 assets").click()
    expect(panel).to_contain_text("Saved.")

    page.evaluate(
        "to => { history.pushState({}, '', to); dispatchEvent(new PopStateEvent('popstate')) }",
        f"/canvas?asset={CUSTOMERS}&asset=job:7",
    )
    expect(panel.get_by_role("link", name="Nightly")).to_be_visible()
    expect(panel).not_to_contain_text("Saved.")


def test_a_note_for_several_assets_follows_them_and_reaches_no_others(app):
    note = app.open(f"/canvas?asset={CUSTOMERS}&asset={RECENT}").get_by_label("Note")
    note.fill("for these")
    app.open(f"/canvas?asset={ORDERS}&asset=job:7")
    expect(note).to_have_value("")
    app.open(f"/canvas?asset={ORDERS}&asset={RECENT}")
    expect(note).to_have_value("for these")


def test_a_query_outlasts_the_library_and_its_graph_can_be_saved(app):
    text = 'CONSTRUCT { ?t a lg:Table } { ?t lg:name "orders" }'
    page = app.open("/query")
    editor = page.get_by_role("textbox", name="SPARQL query")
    editor.fill(text)
    page.get_by_label("Query library").select_option("owners")
    page.get_by_label("Query library").select_option("")
    page.reload()
    expect(editor).to_have_text(text)

    button(app, "Run").dblclick()
    assert b"a lg:Table" in app.downloaded(button(app, "Download as Turtle"))
    editor.fill("")
    editor.press_sequentially("ASK { ?table prov:wasD")
    expect(page.get_by_role("option", name="prov:wasDerivedFrom")).to_be_visible()


@pytest.mark.parametrize("typed", ["ASK {}", ""])
def test_text_is_replaced_before_the_editor_has_heard_of_the_selection(app, typed):
    page = app.open("/query")
    editor = page.get_by_role("textbox", name="SPARQL query")
    editor.click()
    editor.evaluate("""(editor) => {
        addEventListener("selectionchange", (event) => event.stopImmediatePropagation(), true);
        getSelection().selectAllChildren(editor);
    }""")
    if typed:
        page.keyboard.insert_text(typed)
    else:
        # A touch keyboard deletes without a key press.
        editor.evaluate("""(editor) => editor.dispatchEvent(
            new InputEvent("beforeinput", { inputType: "deleteContentBackward" }))""")

    expect(editor).to_have_text(typed)


def test_the_scorecard_keeps_its_note_under_a_second_writer_and_its_dimensions(app):
    page = app.open("/scorecard")
    note = page.get_by_label("Notes on the scorecard")
    note.fill("mine")
    page.reload()
    app.context.request.put("/api/v1/scorecard/notes", data={"text": "theirs"}, headers=ONE_USE)
    button(app, "Keep both").click()
    button(app, "Save the note").click()
    eventually(lambda: app.get("/api/v1/scorecard")["notes"] == "theirs\nmine")

    for name in ("Freshness", "Cost Efficiency", "Orphan Rate", "Compute Utilization"):
        page.get_by_role("checkbox", name=name).uncheck()
    expect(page.get_by_role("checkbox", name="UC Tag Coverage")).to_be_disabled()
    button(app, "Save for everyone").click()
    expect(page).to_have_url(re.compile("/scorecard$"))
    expect(page.get_by_role("checkbox", name="Freshness")).not_to_be_checked()
    assert len(app.get("/api/v1/scorecard")["without"]) == 4


def test_others_drafts_appear_and_a_double_click_acts_once(app):
    page = app.open("/estate?tab=drafts")
    for table in (CUSTOMERS, ORDERS):
        app.post("/api/v1/drafts", asset=table, comment="Theirs")
    expect(button(app, "Discard")).to_have_count(2)
    button(app, "Discard").first.dblclick()
    expect(button(app, "Discard")).to_have_count(1)

    button(app, "Publish").click()
    with app.holding("**/api/v1/writeback/publish"):
        button(app, "Run 1 statement").dblclick()
        expect(page.get_by_role("dialog")).to_contain_text("0 of 1 written")
    expect(page.get_by_label("Outcomes")).to_contain_text("published")
    assert len(app.get("/api/v1/writeback/log")) == 1


def test_a_waived_finding_is_counted_hidden_and_named(app):
    app.post("/api/v1/waivers", rule="view_source_gone", asset=RECENT, reason="Soon.", expires="2999-01-01")
    app.post("/api/v1/waivers", rule="stale_jobs", asset="job:7", reason="Yearly.", expires="2999-01-01")
    page = app.open("/")
    expect(app.card("Worst findings")).to_contain_text("2 waived findings left out")
    expect(app.card("Worst findings")).not_to_contain_text(re.compile(r"view's definition|[a-z]_[a-z]"))

    app.open("/health?tab=findings&rule=view_source_gone")
    expect(page.get_by_role("link", name=RECENT)).to_have_count(0)
    page.get_by_label("Show 1 waived").check()
    expect(page.get_by_role("link", name=RECENT).first).to_be_visible()
    expect(page.get_by_role("link", name="shop.sales.old")).to_be_visible()
    button(app, "Waivers").click()
    expect(page.get_by_role("link", name="Nightly")).to_be_visible()
    button(app, "Withdraw").first.dblclick()
    expect(button(app, "Withdraw")).to_have_count(1)


def test_what_was_not_seen_is_told_once_with_its_grant_and_its_age(app):
    page = app.open("/")
    expect(page.get_by_role("note").filter(has_text="Last read on").get_by_role("link")).to_have_text("hr")
    expect(app.card("What one grant would settle")).to_contain_text("system.access.table_lineage")
    expect(app.card("What can be retired")).to_contain_text("None is proven")
    expect(app.card("What broke")).to_contain_text("1 breaking change")

    for path in (
        "/health?tab=findings",
        "/health?tab=rules",
        "/health?tab=orphans",
        "/scorecard?without=none",
    ):
        app.open(path)
        expect(page.get_by_role("main")).to_contain_text("GRANT SELECT ON TABLE system.access.table_lineage")
        text = page.get_by_role("main").text_content()
        assert text.count("Insufficient privileges") == 1 and not re.search("`lakegraph | --[a-z]", text)


@contextmanager
def first_scan(browser, workspace, held_at):
    """The Overview, while the server's first scan waits for this statement."""
    stock(workspace.simulator.estate)
    workspace.faults.stall(held_at, 300)
    with running(service_for(workspace)) as url, App(browser, url) as app:
        app.post("/api/v1/settings/wizard-complete")
        app.post("/api/v1/scan-jobs")
        eventually(lambda: any(held_at in sql for sql in workspace.simulator.statements))
        app.open("/")
        expect(app.page.get_by_role("main")).to_contain_text("The first scan is still running")
        yield app


def test_the_first_scan_is_not_taken_for_a_denied_one(browser, workspace):
    with first_scan(browser, workspace, "system.billing.usage") as app:
        expect(app.card("Spend")).to_contain_text("still reading the bill")
        expect(app.card("Score")).to_contain_text("still reading what is scored")
        for card in (
            "What can be retired",
            "What one step would settle",
            "What broke",
            "What the month costs",
        ):
            expect(app.card(card)).to_contain_text("The first scan is still reading this.")
        expect(app.page.get_by_role("main")).not_to_contain_text("could not be read")


def test_a_denied_bill_is_not_awaited_while_the_first_scan_describes_tables(browser, estate, workspace):
    for number in range(WORTH_DEFERRING):
        estate.table(f"shop.spare.t{number}")
    workspace.faults.deny("system.billing")
    with first_scan(browser, workspace, "DESCRIBE DETAIL") as app:
        expect(app.card("Spend")).to_contain_text("The bill could not be read.")
        expect(app.card("Spend")).to_contain_text("GRANT SELECT ON TABLE system.billing.usage")


def test_an_impacts_path_links_its_steps_by_name_and_an_unknown_owner_says_so(browser, estate, workspace):
    stock(estate)
    estate.lineage(ORDERS, None, 1, ("JOB", "7"))
    estate.lineage(None, CUSTOMERS, 1, ("JOB", "7"))
    estate.genie_space("g1", "Ask sales", [ORDERS])
    workspace.scan(shallow=True)
    with running(service_for(workspace)) as url, App(browser, url) as app:
        main = app.open(f"/asset?ref={ORDERS}&tab=impact").get_by_role("main")
        app.card("Possibly affected").locator("summary").click()
        possible = app.card("Possibly affected").get_by_role("row").filter(has_text=CUSTOMERS)
        space = app.card("Certainly affected").get_by_role("row").filter(has_text="Ask sales")

        expect(possible.get_by_role("cell").last.get_by_role("link")).to_have_text("Nightly")
        expect(space.get_by_role("cell").nth(2)).to_have_text("unknown")
        expect(main).not_to_contain_text(re.compile("job:7|geniespace:"))


def test_history_says_what_a_change_affects(app):
    page = app.open("/history")
    breaking = page.get_by_role("table", name="breaking")

    expect(breaking).to_contain_text("It is certainly needed by 1 asset.")
    expect(breaking.get_by_role("link", name=RECENT)).to_be_visible()
    app.check("history-breaking")


def test_errors_are_in_the_words_of_the_page_and_go_when_it_is_edited(app):
    page = app.open("/settings")
    page.get_by_label("Scope").fill("a.b.c.d")
    button(app, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("^Scope: (?!Value error)"))
    app.expect_refusal(400)
    page.get_by_label("Scope").fill("a.b")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_viewer_is_offered_nothing_that_they_cannot_use(app):
    app.post("/api/v1/session", token=TOKENS["viewer_token"])
    for path in (f"/asset?ref={ORDERS}", "/settings", "/settings?tab=access", "/scorecard?without=none"):
        main = app.open(path).get_by_role("main")
        expect(main.locator(":disabled, form, textarea")).to_have_count(0)
        expect(main.get_by_role("button", name=re.compile("Save|Draft|domain|Check access"))).to_have_count(0)


def press(page, name, key="Enter"):
    """Tabs on until the control with this name has the focus."""
    named = "() => (e => e.ariaLabel ?? e.labels?.[0]?.innerText ?? e.innerText)(document.activeElement)"
    for _ in range(120):
        if page.evaluate(named).strip().startswith(name):
            return key and page.keyboard.press(key)
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {name}")


def test_the_keyboard_finds_a_column_annotates_it_and_sets_a_domain(app):
    page = app.open("/")
    page.keyboard.press("/")
    page.keyboard.type(f"{CUSTOMERS}.email")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{CUSTOMERS}.email")
    expect(app.card("Who can read it")).to_contain_text("OwnerreadsOWNER")
    expect(app.card("Where it comes from and goes")).to_be_visible()
    app.check("asset-column")
    press(page, "Note", None)
    page.keyboard.type("By keyboard")
    press(page, "Save the annotation")
    expect(app.card("Annotation")).to_contain_text("Saved.")

    press(page, CUSTOMERS)
    expect(page.get_by_role("heading", level=1)).to_have_text(CUSTOMERS)
    press(page, "Impact")
    expect(app.card("If it goes")).to_be_visible()
    press(page, "Set a domain")
    press(page, "Domain", None)
    page.keyboard.type("People\n")
    expect(page.get_by_role("dialog")).to_have_count(0)
    app.open("/estate?tab=insights&kind=domain")
    expect(app.card("Set by people")).to_contain_text(f"{CUSTOMERS}People")
    app.check("estate-domains")
    press(page, "Take it back")
    expect(app.card("Set by people")).to_contain_text("Nobody has set a domain")


def test_the_wizard_leads_back_from_a_wrong_token_and_a_workspace_can_leave(browser, workspace):
    simulator = workspace.simulator
    with running(Service(Settings(data_dir=workspace.data_dir), Options())) as url, App(browser, url) as app:
        page = app.open("/")
        token = page.get_by_label("Token", exact=True)
        page.get_by_label("Name").fill("prod")
        page.get_by_label("Host").fill(simulator.host)
        token.fill(simulator.token)
        button(app, "Test the connection").click()
        expect(page.get_by_text("Signed in as")).to_be_visible()
        token.fill("wrong")
        expect(page.get_by_text("Signed in as")).to_have_count(0)
        assert "wrong" not in page.evaluate("JSON.stringify(localStorage)")
        button(app, "Save and switch").click()
        expect(page.get_by_role("note")).to_contain_text("token")

        button(app, "Back").click()
        token.fill(simulator.token)
        button(app, "Save and switch").click()
        expect(page.get_by_role("note")).to_contain_text("The profile has no SQL warehouse")
        button(app, "Back").click()
        button(app, "Remove").click()
        button(app, "Remove it").click()
        expect(app.card("Workspaces")).to_have_count(0)


def test_imports_alone_are_not_called_a_scan(browser, tmp_path):
    service = Service(Settings(data_dir=tmp_path), Options())
    with running(service) as url, App(browser, url) as app:
        app.post("/api/v1/imports/edges", name="bi", files={"bi.csv": "source,target\na.b.c,Board pack\n"})
        page = app.open("/")

        expect(app.card("What changed")).to_contain_text("No workspace has been scanned")
        expect(page.get_by_role("main")).not_to_contain_text(re.compile("first scan|could not be read"))
