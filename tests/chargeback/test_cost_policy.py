"""The policy's `[cost]` and its file of owners, as people write them."""

from datetime import date

import pytest

from lakegraph.chargeback.owners_file import teams_of_owners
from lakegraph.model.errors import BadInput
from lakegraph.rules.policy_file import read_policy

DISCOUNT = "[[cost.discounts]]\n"


def policy(tmp_path, text):
    (path := tmp_path / "lakegraph.toml").write_text(f"format = 1\n[cost]\n{text}")
    return read_policy(path).cost


@pytest.mark.parametrize(
    "content",
    [
        b'owner,team\nann@example.com,"Data, EU"\nops,Ops\n',
        b"\xef\xbb\xbfQ4\r\n\r\nTeam name;;E-mail\r\nData, EU;;Ann@Example.com\r\n;;\r\nOps;x;OPS\r\n",
        "OWNER\tTEAM\nops\tOps\nOWNER\tTEAM\nann@example.com\tData,  EU\nops\tops".encode("utf-16"),
    ],
)
def test_a_file_of_owners_reads_the_same_however_it_was_saved(content):
    assert teams_of_owners(content, "f") == (("ann@example.com", "Data, EU"), ("ops", "Ops"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ann,sales\n", "no line of headings"),
        (b"owner,team\nann,\n", "line 2 has no team"),
        (b"owner,team\nann,sales\nANN,hr\n", "line 3 puts ANN in hr, and line 2 in sales"),
        (b"owner,team\nann,Data, EU\n", "line 2 has more cells"),
        (b"owner,email,team\nAnn,ann@example.com,hr\n", "two columns"),
    ],
)
def test_a_file_that_could_charge_the_wrong_team_is_refused(content, message):
    with pytest.raises(BadInput, match=message):
        teams_of_owners(content, "f")


def test_the_narrowest_discount_applies(tmp_path):
    entries = ["", 'product = "jobs"', 'sku = "A_*"', 'sku = "a_b"\nfrom = 2026-03-01\nto = "2026-03-31"']
    text = "".join(f"{DISCOUNT}percent = {number}\n{entry}\n" for number, entry in enumerate(entries))
    discounts = policy(tmp_path, text).discounts

    def percent(sku, product, day):
        return next(each.percent for each in discounts if each.covers(sku, product, date(2026, *day)))

    assert [percent("A_B", "JOBS", day) for day in ((2, 28), (3, 1), (3, 31), (4, 1))] == [2, 3, 3, 2]
    assert [percent("C", product, (3, 1)) for product in ("JOBS", "SQL")] == [1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('team_tag = "x"', "line 3: There is no key `team_tag`. Did you mean team_tags"),
        ('evidence = ["tag"]', "line 3: There is no evidence `tag`. There is billing-tag, "),
        ("evidence = []", "must list names"),
        ('idle = ["spread"]', 'must be "apart" or "spread"'),
        ('owners = "none.csv"', "none.csv does not exist"),
        (f'{DISCOUNT}percent = "15%"', "line 3: A discount needs a percent from 0 to 100"),
        (f"{DISCOUNT}percent = nan", "needs a percent"),
        (f'{DISCOUNT}percent = 1\nto = "31/12/2026"', "line 5: to must be a day"),
        (f"{DISCOUNT}percent = 1\nfrom = 2026-02-01\nto = 2026-01-01", "ends before it starts"),
        (
            f"{DISCOUNT}percent = 1\nto = 2026-02-01\n{DISCOUNT}percent = 2\nfrom = 2026-02-01",
            "line 6: This discount overlaps with 1% on all usage to 2026-02-01",
        ),
    ],
)
def test_a_wrong_line_is_named(tmp_path, text, message):
    with pytest.raises(BadInput, match=message):
        policy(tmp_path, text)
