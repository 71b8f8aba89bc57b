"""Tables of which lineage shows no reader, and that are no orphans all the same."""

from lakegraph.simulator.retailer.platform import BI_WAREHOUSE, PLATFORM_TEAM, Platform
from lakegraph.simulator.retailer.services import ORDERS, SALES
from lakegraph.simulator.wire import stable_uuid


def plant_unseen_use(platform: Platform) -> None:
    _named_by_definitions(platform)
    _owned_by_others(platform)
    _swapped_in(platform)
    _not_to_be_judged(platform)


def _named_by_definitions(platform: Platform) -> None:
    estate, buyer = platform.estate, platform.teams["supply_chain"].people[3]
    gaps, limits = "gold.supply_chain.shelf_gaps", "gold.finance.credit_limits"
    platform.table(gaps, "store_id product_id checked_at", "Products that are missing from the shelves.")
    estate.alert(stable_uuid(gaps), "Empty shelves", f"SELECT count(*) FROM {gaps}", owner_user_name=buyer)

    platform.table(limits, "supplier_id limit_amount", "What we may owe each supplier.")
    query = stable_uuid(limits)
    estate.saved_query(query, "Highest credit limit", f"SELECT max(limit_amount) FROM {limits}")
    estate.alert(stable_uuid(query), "Credit limit raised", query_id=query)
    # Nobody runs this one, so it keeps nothing alive.
    report = "gold.legacy.till_sales_report"
    estate.saved_query(stable_uuid(report), "Old till check", f"SELECT * FROM {report}")

    board = "gold.finance.board_figures"
    platform.table(board, "period legal_entity net_amount", "Figures for the board's Power BI report.")
    estate.outside_asset("board_report", [board])

    hours = "gold.products.opening_hours"
    platform.table(hours, "store_id opens_at closes_at", "When each store is open.")
    estate.synced_table("store_operations.public.opening_hours", hours, owner=PLATFORM_TEAM)


def _owned_by_others(platform: Platform) -> None:
    estate, daily = platform.estate, "gold.sales.daily_revenue"
    estate.backing_table(daily, size_bytes=600_000_000, files=9)
    estate.table(f"gold.sales.event_log_{estate.tables[daily]['pipeline_id'].replace('-', '_')}")
    estate.monitor("ml.churn.customer_features")


def _swapped_in(platform: Platform) -> None:
    """dbt builds the table under another name each night, and then renames it."""
    mart, analyst = "gold.sales.channel_mix", platform.teams["sales"].people[5]
    built = platform.estate.millis_ago(platform.at(6))
    platform.table(mart, "channel net_amount", "Sales by channel, built by dbt.", created_at=built)
    platform.job(209, "dbt_marts", 6, [{"job_cluster_key": "main", "dbt_task": {"commands": ["dbt run"]}}])
    with platform.runs(209, 6, platform.nightly, 8) as run:
        run.flow(ORDERS, f"{mart}__dbt_tmp", ["channel", "net_amount"])
    platform.written(mart, 6, platform.nightly[:1])
    dashboard = platform.dashboard("Channel mix", [f"SELECT * FROM {mart}"], analyst)
    platform.read(mart, platform.nightly, analyst, dashboard)


def _not_to_be_judged(platform: Platform) -> None:
    estate, marketer = platform.estate, platform.teams["marketing"].people[5]
    uplift = "gold.marketing.promotion_uplift"
    platform.table(uplift, "channel net_amount", "Extra sales during promotions.")
    task = {"job_cluster_key": "main", "notebook_task": {"notebook_path": "/Repos/marketing/uplift"}}
    platform.job(210, "promotion_uplift", 6, [task])
    with platform.runs(210, 6, platform.nightly, 40) as run:
        run.flow(ORDERS, uplift, ["channel", "net_amount"])
    platform.written(uplift, 6, platform.nightly)
    with platform.history.on(platform.between(2, 28)[:3]):
        # With no `reads`, the statement leaves no lineage.
        estate.statement(
            days_ago=platform.at(10),
            warehouse_id=BI_WAREHOUSE,
            statement_text=f"SELECT channel, net_amount FROM {uplift}",
            executed_by=marketer,
        )

    margins, analyst = "gold.finance.margin_assumptions", platform.teams["sales"].people[4]
    platform.table(margins, "category_id margin_rate", "The margin that we plan with.")
    datasets = [f"SELEC margin_rate FORM {margins} (((", f"SELECT * FROM {SALES}"]
    platform.dashboard("Draft margins", datasets, analyst)

    young = estate.millis_ago(5)
    platform.table("sandbox.scratch.price_test", "product_id net_amount", "A trial.", created_at=young)
