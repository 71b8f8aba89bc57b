"""The generated company: its size, its consistency and its planted problems."""

import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime

import psutil
import pytest

from lakegraph.model.errors import BadInput
from lakegraph.simulator import Simulator, company, simulator_process
from tests.simulator.clients import rows, sdk

LINEAGE = "system.access.table_lineage"
RECENT = "event_date > date_sub(current_date(), 30)"
NOW = datetime(2026, 3, 31, 2, 30, tzinfo=UTC)


@pytest.fixture(scope="module")
def served():
    with Simulator(company()) as simulator:
        yield simulator


def own_relations(estate):
    return [
        table
        for fqn, table in estate.tables.items()
        if not fqn.startswith("system.") and ".information_schema." not in fqn
    ]


@pytest.mark.parametrize("size", [200, 203, 1001])
def test_the_size_is_exact_and_a_tenth_are_views(size):
    kinds = Counter(table["table_type"] for table in own_relations(company(size)))

    assert kinds.total() == size
    assert kinds["VIEW"] == pytest.approx(size / 10, abs=2)


@pytest.mark.parametrize("hour", [2, 6, 23])
def test_a_thinned_history_has_no_silence_that_looks_like_an_outage(hour):
    lineage = company(1001, now=NOW.replace(hour=hour)).system["access.table_lineage"].read()
    days = {day.day for day in lineage["event_date"].to_pylist() if (day.year, day.month) == (2026, 3)}

    assert [day for day in range(1, 30) if not days & {day, day + 1}] == []


@pytest.mark.parametrize("size", [199, 100_001])
def test_other_sizes_are_refused(size):
    with pytest.raises(BadInput, match="200 to 100,000"):
        company(size)


def test_the_seed_decides_everything():
    first, again, other = (company(seed=seed, now=NOW) for seed in (1, 1, 2))

    assert (first.tables, first.assets) == (again.tables, again.assets)
    assert first.system["billing.usage"].read().equals(again.system["billing.usage"].read())
    assert first.tables != other.tables


def test_every_kind_of_asset_is_there(served):
    estate = served.estate
    kinds = {table["table_type"] for table in own_relations(estate)}

    assert kinds >= {"MANAGED", "EXTERNAL", "VIEW", "MATERIALIZED_VIEW", "STREAMING_TABLE", "FOREIGN"}
    # Its synced table is of the first of the three APIs for them.
    assert [kind for kind, held in estate.assets.items() if not held] == [
        "postgres_synced_table",
        "online_table",
    ]
    others = ("functions", "volumes", "models", "connections", "shares", "recipients")
    assert [name for name in others if not getattr(estate, name)] == []


@pytest.mark.parametrize(
    "contradiction",
    [
        f"SELECT 1 FROM {LINEAGE} WHERE event_time > now() OR event_date <> to_date(event_time)",
        f"SELECT 1 FROM {LINEAGE} GROUP BY record_id HAVING count(*) > 1",
        f"""SELECT 1 FROM {LINEAGE} l LEFT ANTI JOIN system.query.history h
            ON l.statement_id = h.statement_id AND l.event_time = h.start_time
            WHERE l.statement_id IS NOT NULL""",
        f"""SELECT 1 FROM {LINEAGE} l LEFT ANTI JOIN system.lakeflow.job_run_timeline r
            ON r.run_id = l.entity_metadata.job_info.job_run_id AND r.period_start_time = l.event_time
            WHERE entity_type = 'JOB'""",
        """SELECT 1 FROM system.billing.usage u LEFT ANTI JOIN system.lakeflow.job_run_timeline r
            ON r.run_id = u.usage_metadata.job_run_id
            AND date_trunc('HOUR', period_start_time) = usage_start_time
            WHERE u.usage_metadata.job_id IS NOT NULL""",
        """SELECT 1 FROM system.query.history h LEFT ANTI JOIN system.billing.usage u
            ON u.usage_metadata.warehouse_id = h.compute.warehouse_id
            AND date_trunc('HOUR', h.start_time) = usage_start_time
            WHERE executed_by <> current_user()""",
    ],
    ids=["times", "record ids", "statements", "job lineage", "job bills", "warehouse bills"],
)
def test_lineage_queries_runs_and_bills_agree(served, contradiction):
    assert rows(served, contradiction) == []


def test_lineage_names_only_the_planted_tables_that_are_gone(served):
    named = rows(served, f"SELECT source_table_full_name, target_table_full_name FROM {LINEAGE} GROUP BY ALL")

    assert {name.lower() for pair in named for name in pair if name} - set(served.estate.tables) == {
        "gold.sales.store_targets",
        "gold.sales.channel_mix__dbt_tmp",
    }


@pytest.mark.parametrize(
    ("table", "recent_targets"),
    [
        ("gold.sales.order_snapshots", []),
        ("silver.legacy.till_sales", ["gold.legacy.till_sales_report"]),
        ("gold.legacy.till_sales_report", []),
        ("gold.finance.quarterly_tax_basis", []),
        ("silver.sales.order_stream", ["silver.sales.order_stream"]),
        ("bronze.marketing.clickstream_archive", []),
        ("gold.finance.group_consolidation", [None]),
    ],
)
def test_planted_tables_are_read_as_documented(served, table, recent_targets):
    statement = f"""SELECT DISTINCT target_table_full_name FROM {LINEAGE}
                    WHERE source_table_full_name = :t AND {RECENT}"""

    assert [target for (target,) in rows(served, statement, {"t": table})] == recent_targets


def test_one_sku_has_no_price(served):
    statement = """SELECT DISTINCT sku_name FROM system.billing.usage
                   WHERE sku_name NOT IN (SELECT sku_name FROM system.billing.list_prices)"""

    assert rows(served, statement) == [("PREMIUM_AI_GATEWAY_PREVIEW",)]


def test_a_child_process_serves_the_company_and_ends_with_the_block():
    with simulator_process() as child:
        assert sdk(child).tables.get("gold.sales.order_snapshots").comment == "Full copy of all orders."
        assert child.request_count == 2  # The SDK asks for the host's metadata first.
        assert rows(child, "SELECT 1 AS one") == [(1,)]
        assert child.statement_count == 1
        assert child.environment()["DATABRICKS_HOST"] == child.host
    assert not psutil.pid_exists(child.pid)


def test_the_child_ends_when_its_parent_dies():
    script = (
        "import os; from lakegraph.simulator import simulator_process\n"
        "with simulator_process() as child: print(child.host, flush=True); os._exit(9)"
    )
    # The child inherits standard error, so this returns only once the child has ended too.
    parent = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)

    assert (parent.returncode, parent.stderr) == (9, "")
    assert parent.stdout.startswith("http://127.0.0.1:")
