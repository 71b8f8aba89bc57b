"""November of the bill that is worked by hand, as files."""

import csv
import io
import json
import re
from collections import Counter
from decimal import Decimal

import httpx
import openpyxl
import pytest
import time_machine

from lakegraph.exports.sheets import titles_for
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.simulator import Simulator
from tests.support.scanning import Workspace
from tests.support.serving import running
from tests.support.three_months import NOW, ORDERS, TEAMS_CSV, at, three_months

ODD = "=a/b"
OWED = {
    "sales": "317.5",
    "finance": "112.5",
    "marketing": "30",
    ODD: "0.67",
    "(idle)": "8",
    "(unplaced)": "6",
}
# FOCUS 1.2: the columns that every file has, less the three that may be null; and what usage adds to them.
NEVER_NULL = """BilledCost BillingAccountId BillingCurrency BillingPeriodEnd BillingPeriodStart ChargeCategory
    ChargePeriodEnd ChargePeriodStart ContractedCost EffectiveCost InvoiceIssuerName ListCost PricingQuantity
    PricingUnit ProviderName PublisherName ServiceCategory ServiceName ConsumedQuantity ConsumedUnit
    ContractedUnitPrice ListUnitPrice SkuId SkuPriceId SubAccountId SubAccountName ChargeFrequency
    ServiceSubcategory PricingCurrency PricingCurrencyContractedUnitPrice PricingCurrencyEffectiveCost
    PricingCurrencyListUnitPrice""".split()
NULLABLE = """BillingAccountName ChargeClass ChargeDescription ResourceId ResourceName ResourceType SkuMeter
    SkuPriceDetails Tags InvoiceId CommitmentDiscountStatus""".split()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, estate = tmp_path_factory.mktemp("bill"), three_months()
    # A third of a DBU, of no resource, at half of 4.00.
    estate.price("ODD", 4)
    estate.usage("0.333333", at("11-20 10:00"), "ODD", custom_tags={"team": ODD, "trial": ""})
    (folder / "teams.csv").write_text(TEAMS_CSV)
    discount = '[[cost.discounts]]\nsku = "ODD"\npercent = 50\n'
    (folder / "lakegraph.toml").write_text(f'format = 1\n[cost]\nowners = "teams.csv"\n{discount}')
    with time_machine.travel(NOW), Simulator(estate) as simulator:
        Workspace(simulator, folder).scan(shallow=True)
    return folder


@pytest.fixture(scope="module")
def export(folder):
    with running(Service(Settings(data_dir=folder))) as url:
        yield lambda name, **asked: httpx.get(f"{url}/api/v1/export/{name}", params=asked, timeout=60)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def totals(rows, team, amount):
    sums = Counter()
    for row in rows:
        sums[row[team].removeprefix("'")] += Decimal(row[amount] or 0)
    return sums


def test_focus_has_the_columns_types_and_nulls_of_the_specification(export):
    rows = rows_of(export("focus").text)

    assert {name for name in rows[0] if not name.startswith("x_")} == {*NEVER_NULL, *NULLABLE}
    for row in rows:
        assert [name for name in NEVER_NULL if not row[name]] == []
        assert bool(row["ResourceId"]) == bool(row["ResourceType"]) == bool(row["ResourceName"])
        for name in (name for name in NEVER_NULL if name.endswith(("Cost", "Price", "Quantity"))):
            assert re.fullmatch(r"-?\d+\.\d+", row[name])
        for kind in ("List", "Contracted"):
            assert Decimal(row[f"{kind}UnitPrice"]) * Decimal(row["PricingQuantity"]) == Decimal(
                row[f"{kind}Cost"]
            )
        assert (row["ChargePeriodStart"], row["BillingPeriodEnd"]) == (
            "2026-11-01T00:00:00Z",
            "2026-12-01T00:00:00Z",
        )
        assert (row["x_BillingPeriodState"], row["x_UnpricedSkus"]) == ("closed", '["PREVIEW"]')


def test_focus_adds_up_to_what_each_team_owes_before_rounding(export, folder, run):
    text = export("focus", month="2026-11").text
    [odd] = (row for row in rows_of(text) if row["SkuId"] == "ODD")

    assert totals(rows_of(text), "x_Team", "BilledCost") == {
        team: Decimal(amount) for team, amount in (OWED | {ODD: "0.666666"}).items()
    }
    assert (odd["ListCost"], odd["ContractedUnitPrice"], odd["ResourceId"]) == ("1.333332", "2.0", "")
    assert json.loads(odd["Tags"]) == {"team": ODD, "trial": True}
    assert rows_of(run("export", "focus", "-o", "-", "--data-dir", folder).stdout) == rows_of(text)


def test_statements_add_up_to_the_cent_and_show_no_zero_for_what_has_no_price(export):
    rows = rows_of(export("statement-csv").text)

    assert totals(rows, "Team", "Amount") == {team: Decimal(amount) for team, amount in OWED.items()}
    assert [row["Resource"] for row in rows if not row["Amount"]] == ["chat"]
    assert not [row for row in rows if row["Team"].startswith("=")]


def test_one_teams_statement_names_the_rule_and_the_estimate(export):
    reply = export("statement-csv", team="SALES")

    assert 'filename="statement-2026-11.csv"' in reply.headers["Content-Disposition"]
    assert [
        (r["Resource"], r["Table"], r["Placed by"], r["Estimate"], r["Amount"]) for r in rows_of(reply.text)
    ] == [
        ("Orders", ORDERS, "billing-tag", "false", "310.0"),
        ("Shared", "", "resource-tag", "true", "7.5"),
    ]


def test_the_workbook_has_a_sheet_for_each_team(export):
    book = openpyxl.load_workbook(io.BytesIO(export("statement-xlsx").content))

    assert book.sheetnames == [
        "Teams",
        "sales",
        "finance",
        "marketing",
        "=a_b",
        "(idle)",
        "(unplaced)",
        "About",
    ]
    assert {team: amount for team, amount, _ in list(book["Teams"].values)[1:]} == {
        team: float(amount) for team, amount in OWED.items()
    }
    assert sum(row[-2] for row in list(book["finance"].values)[1:]) == 112.5
    assert ("State", "closed") in book["About"].values


def test_titles_suit_excel():
    names = ["teams", "a" * 40, "A" * 41, "'x'", " ", "History"]

    assert titles_for(names, ["Teams"]) == ["teams 1", "a" * 25, "A" * 25 + " 3", "_x_", "  5", "History 6"]


@pytest.mark.parametrize(
    ("name", "asked", "problem"),
    [
        ("focus", {"month": "2020-01"}, "The months are 2026-09, 2026-10"),
        ("statement-csv", {"team": "nobody"}, "Its teams are sales, finance"),
        ("focus", {"team": "sales"}, "whole bill"),
        ("focus", {"scope": "shop"}, "takes no scope"),
        ("csv", {"month": "2026-11"}, "take a month"),
    ],
)
def test_what_does_not_fit_is_refused(export, name, asked, problem):
    reply = export(name, **asked)

    assert reply.is_client_error and problem in reply.json()["detail"]
