from dataclasses import replace
from datetime import timedelta
from io import BytesIO

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lakegraph.answers.estate.gathering import estate_of
from lakegraph.answers.selection import select_assets
from lakegraph.exports import workbook
from lakegraph.exports.sheets import Heading, Sheet
from lakegraph.exports.workbook_sheets import estate_sheets
from lakegraph.simulator import Estate, Simulator
from tests.predecessors.forge.shop import COPY, CUSTOMERS, FORMULA, NOTES, ORDERS, RECENT, stock
from tests.support.scanning import Workspace

FORGES = {
    "Executive Summary": "Metric, Value",
    "Table Inventory": "FQN, Domain, Subdomain, Tier, Type, Format, Owner, Size, Rows, Files, Managed, "
    "Description, Created, Last Modified, Discovered Via",
    "Data Domains": "Domain, Subdomain, Table Count, Total Size, Tables",
    "Data Products": "Product Name, Description, Domain, Maturity, Owner, Tables",
    "Sensitivity PII": "Table FQN, Column, Classification, Confidence, Reason, Regulation",
    "Implicit Relationships": "Source Table, Source Column, Target Table, Target Column, "
    "Confidence, Reasoning",
    "Redundancy Report": "Table A, Table B, Similarity %, Shared Columns, Reason, Recommendation",
    "Governance Scorecard": "Table FQN, Score, Gap Categories, Top Gaps, Recommendations",
    "Table Health": "FQN, Domain, Health Score, Issues, Recommendations, Last OPTIMIZE, Last VACUUM, "
    "Streaming, CDF",
    "Lineage": "Source FQN, Target FQN, Source Type, Target Type, Entity Type, Last Event, Event Count",
    "History Insights": "FQN, Total Writes, Streaming Ops, OPTIMIZE, VACUUM, MERGE, Last Write, "
    "Last Write Rows, Last Write Bytes, History Span",
    "Tags & Properties": "Table FQN, Source, Name, Value",
    "Feature Adoption": "Feature, Category, Severity, Current State, Recommendation, Tables Affected, "
    "Example Tables",
}


def read_back(sheets):
    workbook.write_workbook(sheets, stream := BytesIO())
    return openpyxl.load_workbook(stream)


def rows(page):
    """By their first cell."""
    headings, *others = page.values
    return {row[0]: dict(zip(headings, row, strict=True)) for row in others}


def cells(kind, *values):
    page = read_back([Sheet("S", [Heading("H", kind)], [(value,) for value in values])])["S"]
    return [row[0] for row in page.iter_rows(min_row=2)]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    stock(estate := Estate())
    estate.price("JOBS", "0.5")
    estate.usage(8, sku="JOBS", job_id=7)
    with Simulator(estate) as simulator:
        return estate, Workspace(simulator, tmp_path_factory.mktemp("workbook")).scan().store


@pytest.fixture(scope="module")
def book(shop):
    return read_back(estate_sheets(shop[1]))


def test_forges_sheets_and_columns_come_first(book):
    assert book.sheetnames == [*FORGES, "Cost", "Findings", "Coverage"]
    for title, headings in FORGES.items():
        assert ", ".join(next(book[title].values)).startswith(headings)
    assert all(page.freeze_panes == "A2" and page.auto_filter.ref == page.dimensions for page in book)


def test_numbers_and_dates_are_real_and_the_unknown_is_empty(shop, book):
    tables, health = rows(book["Table Inventory"]), rows(book["Table Health"])
    assert [tables[CUSTOMERS][name] for name in ("Size", "Rows", "Description")] == [1000, 50, FORMULA]
    assert [tables[RECENT][name] for name in ("Size", "Rows", "Files", "Managed")] == [None] * 4
    assert (health[CUSTOMERS]["CDF"], health[RECENT]["CDF"], health[RECENT]["Streaming"]) == (
        "No",
        None,
        None,
    )
    assert health[CUSTOMERS]["Last VACUUM"] == shop[0].now.replace(tzinfo=None) - timedelta(days=2)
    assert rows(book["Governance Scorecard"])[RECENT]["Score"] == 75
    assert rows(book["Feature Adoption"])["Compaction"]["Example Tables"] == COPY
    # 8 DBUs at 0.5, of the one job, which wrote one table.
    assert rows(book["Cost"])[ORDERS]["Allocated"] == 4


def test_a_selection_narrows_the_sheets(shop):
    book = read_back(estate_sheets(shop[1], select_assets(shop[1], ["shop.default"])))
    assert list(rows(book["Table Inventory"])) == [NOTES]
    assert rows(book["Executive Summary"])["Total Size (bytes)"]["Value"] == 7
    assert {row[2] for row in list(book["Findings"].values)[1:]} == {NOTES}
    assert book["Lineage"].max_row == book["Sensitivity PII"].max_row == 1 and ORDERS not in rows(
        book["Cost"]
    )


def test_without_a_warehouse_nothing_reads_as_zero(estate, workspace):
    stock(estate)
    book = read_back(estate_sheets(workspace.scan(warehouse=False).store))
    summary = rows(book["Executive Summary"])
    for metric in (
        "Total Size (bytes)",
        "Tables With CDF",
        "Tables With Streaming Writes",
        "Tables Needing VACUUM",
    ):
        assert summary[metric]["Value"] is None
    assert "delta" in summary["Sources Not Read Completely"]["Value"]
    assert "no_lineage" in rows(book["Governance Scorecard"])[ORDERS]["Not Evaluated"]


def test_a_models_labels_say_so(shop):
    estate = estate_of(shop[1])
    estate.tables[CUSTOMERS].domain["method"] = "model"
    estate = replace(estate, sensitive=[row | {"method": "model"} for row in estate.sensitive])
    book = read_back(estate_sheets(shop[1], estate=estate))
    assert rows(book["Sensitivity PII"])[CUSTOMERS]["Method"] == "model-labelled"
    assert "domain: model-labelled" in rows(book["Table Inventory"])[CUSTOMERS]["Method"]


@settings(max_examples=25)
@given(st.text("=+-@{}<>&\"'r/:h1 \né", min_size=1))
@example("https://example.com")
@example("{=1+1}")
@example("<r><t>a & b</t></r>")
def test_text_stays_text(text):
    [cell] = cells("text", text)
    assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)


def test_what_excel_cannot_hold_is_marked(monkeypatch):
    odd, long, wide = (cell.value for cell in cells("prose", "a\0\x1b\ud800", "x" * 40_000, "😀" * 20_000))
    assert odd == "a␀␛�" and len(long) == 32_767
    assert long.endswith("[cut]") and wide.endswith("[cut]") and len(wide.encode("utf-16-le")) <= 2 * 32_767
    monkeypatch.setattr(workbook, "MOST_ROWS", 5)
    *kept, note = (cell.value for cell in cells("count", *range(10)))
    assert kept == [0, 1, 2] and "7 more rows" in note


def test_scores_are_coloured():
    colours = [cell.fill.fgColor.rgb[2:] for cell in cells("score", 70, 69, 40, 39)]
    assert colours == ["C6EFCE", "FFEB9C", "FFEB9C", "FFC7CE"]
