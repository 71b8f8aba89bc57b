"""On random bills, every breakdown of every period sums to the bill, and the months to their span."""

import random
from collections import Counter
from datetime import timedelta
from decimal import Decimal

import pytest
import time_machine
from hypothesis import given, settings
from hypothesis import strategies as st

from lakegraph.answers.cost.breakdown import cost
from lakegraph.answers.cost.changes import CAUSES
from lakegraph.chargeback.policy import EVIDENCE, CostPolicy, TeamPolicy
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace
from tests.support.three_months import NOW

TABLES = [f"{catalog}.{schema}.t{number}" for catalog in "cd" for schema in "st" for number in range(2)]
PEOPLE = [f"{name}@example.com" for name in ("ann", "bob", "cy")]
MONTHS = ["2026-07", "2026-08", "2026-09", "2026-10", "2026-11", "2026-12"]
WAYS = ["asset", "schema", "catalog", "owner", "resource", "product", "team", "tag:team"]
DAYS, OLD_PRICE, NEW_PRICE = 155, Decimal("0.37"), Decimal("0.41")


def random_estate(seed):
    """With thirds, negative sums, corrections, and rows that span midnight."""
    estate, chance = Estate(NOW), random.Random(seed)

    def tags():
        return {key: chance.choice(["a", "A", "b", ""]) for key in ("team", "Team") if chance.random() < 0.25}

    estate.price("S", OLD_PRICE, until_days_ago=50)
    estate.price("S", NEW_PRICE, from_days_ago=50)
    estate.catalog("c", {"team": "c"})
    for table in TABLES[1:]:
        estate.table(table, tags=tags(), owner=chance.choice(PEOPLE))
    for number in "123":
        estate.job(number, f"job {number}", [{"existing_cluster_id": "k"}], tags=tags())
        estate.warehouse(f"w{number}", f"warehouse {number}", tags=tags())
    estate.cluster("k", "cluster", custom_tags={"team": "k"})
    for _ in range(250):
        ago, number = chance.uniform(0.1, DAYS - 1), chance.choice("1234")
        field, key = chance.choice([("job_id", number), ("warehouse_id", f"w{number}"), ("cluster_id", "k")])
        row = {
            field: key,
            "custom_tags": tags(),
            "workspace_id": chance.choice([estate.workspace_id] * 9 + ["9"]),
        }
        sku = "S" if chance.random() < 0.95 else "UNPRICED"
        usage = estate.usage(round(chance.uniform(-1, 9), 3), ago, sku, chance.choice([1, 1, 2, 30]), **row)
        if chance.random() < 0.1:
            estate.correct(usage, chance.randrange(4), on=estate.ago(chance.uniform(0, ago)).date())
        for _ in range(chance.randrange(3)):
            touched = chance.sample([*TABLES, "s3://lake/p"], chance.randrange(4))
            if field == "warehouse_id":
                length = chance.randrange(1, 5_000_000)
                estate.statement(touched, (), ago, key, length, executed_by=chance.choice(PEOPLE))
            elif field == "cluster_id":
                estate.job_run(chance.choice("123"), ago, minutes=chance.randrange(1, 100))
            for table in touched if field == "job_id" else ():
                estate.lineage(None, table, ago, ("JOB", key))
    return estate


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    """With each month's bill, summed from the rows without lakegraph. The window spans all the months."""
    estate, bills = random_estate(seed=15), Counter()
    for row in estate.system["billing.usage"].rows:
        if (row["workspace_id"], row["sku_name"]) == (estate.workspace_id, "S"):
            price = OLD_PRICE if row["usage_end_time"] < NOW - timedelta(days=50) else NEW_PRICE
            bills[f"{row['usage_start_time']:%Y-%m}"] += row["usage_quantity"] * price * Decimal("0.93")
    with time_machine.travel(NOW), Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("random"))
        return workspace.scan(shallow=True, window_days=DAYS, discount=0.07).store, bills


def cents(rows, column="amount"):
    return sum(round(row[column] * 100) for row in rows)


def test_the_months_are_those_of_the_rows_and_sum_to_their_span(scanned):
    store, bills = scanned

    def by_resource(month):
        return {group.iri: group.unrounded for group in cost(store, "resource", month=month).groups}

    of_months = Counter()
    for month in MONTHS:
        of_months.update(amounts := by_resource(month))
        assert sum(amounts.values()) == pytest.approx(float(bills[month]), abs=1e-4), month
    assert of_months == pytest.approx(by_resource(None), abs=1e-4)


policies = st.builds(
    TeamPolicy,
    evidence=st.lists(st.sampled_from(EVIDENCE), min_size=1, unique=True).map(tuple),
    owners=st.dictionaries(st.sampled_from(PEOPLE), st.sampled_from("aBx")).map(lambda d: tuple(d.items())),
    shared=st.sets(st.sampled_from(["w1", "w2", "k"])).map(tuple),
    spreads_idle=st.booleans(),
).map(CostPolicy)


@pytest.mark.parametrize("by", WAYS)
def test_each_breakdown_of_each_period_sums_to_the_bill(scanned, by):
    store, bills = scanned
    for month in (None, *MONTHS):
        answer, exact = cost(store, by, month=month), bills[month] if month else bills.total()

        assert cents(answer.groups) == round(answer.billed * 100) == round(exact * 100), month
        assert sum(group.unrounded for group in answer.groups) == pytest.approx(float(exact), abs=1e-4)
        assert all(abs(group.amount - group.unrounded) < 0.025 for group in answer.groups), month


@settings(max_examples=25, deadline=None)
@given(policies, st.sampled_from(MONTHS[1:]), st.sampled_from(WAYS), st.data())
def test_under_any_policy_changes_and_the_way_down_add_up(scanned, policy, month, by, data):
    store, bills = scanned
    teams = cost(store, "team", policy, month=month, compare="previous")
    team = data.draw(st.sampled_from(teams.groups))

    part = cost(store, by, policy, month=month, compare="previous", team=team.name)

    assert cents(teams.groups) == round(bills[month] * 100)
    assert cents(team.rules) == cents(part.groups) == round(team.amount * 100) == round(part.billed * 100)
    if month == "2026-09":  # The first that is divided among tables, so some changes are unknown.
        assert (part.comparison is None) == (team.change is None)
        return
    assert part.comparison.billed == team.previous
    for answer in (teams, part):
        whole = vars(answer.comparison)
        assert cents(answer.groups, "change") == cents([whole], "change")
        for row in (*answer.groups, *answer.comparison.movers, whole):
            assert sum(cents([row], cause) for cause in CAUSES) == cents([row], "change")
