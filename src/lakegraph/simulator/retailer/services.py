"""What the retailer builds on its tables: models, search, apps, federation, sharing and notebooks."""

from lakegraph.simulator.retailer.domains import declared_columns
from lakegraph.simulator.retailer.platform import (
    APPS_SKU,
    BI_WAREHOUSE,
    DATABASE_SKU,
    ETL_WAREHOUSE,
    PLATFORM_TEAM,
    PRO_SQL_SKU,
    SERVING_SKU,
    SHARED_CLUSTER,
    Platform,
)
from lakegraph.simulator.wire import Json

CUSTOMERS = "silver.customers.customers"
ORDERS = "silver.sales.orders"
SALES = "gold.sales.fct_orders"

_GENIE_SPACE = "01f0a1b2c3d4e5f60718293a4b5c6d7e"
_TRAINING_JOB, _REPORTING_JOB, _ORCHESTRATION_JOB = 101, 102, 103


def add_services(platform: Platform) -> None:
    _machine_learning(platform)
    _reporting(platform)
    _federation(platform)
    _apps(platform)


def _machine_learning(platform: Platform) -> None:
    estate, scientist = platform.estate, platform.teams["customers"].people[2]
    features, model = "ml.churn.customer_features", "ml.churn.churn_model"
    estate.catalog("ml", owner=PLATFORM_TEAM, comment="Features, models and search indexes.")
    columns = "customer_id segment order_count net_amount recency_days return_rate churn_score computed_at"
    platform.table(
        features, columns, "Inputs of the churn model.", primary_key=["customer_id"], owner=scientist
    )
    champion = [{"alias_name": "champion", "version_num": 3}]
    estate.model(model, versions=3, owner=scientist, comment="Who will stop buying.", aliases=champion)
    estate.volume("ml.churn.artifacts", owner=scientist, comment="Training reports and checkpoints.")
    task = {
        "existing_cluster_id": SHARED_CLUSTER,
        "notebook_task": {"notebook_path": "/Repos/ml/train_churn"},
    }
    platform.job(_TRAINING_JOB, "churn_training", 11, [task], creator_user_name=scientist)
    # A job on a shared cluster has no bill of its own.
    with platform.runs(_TRAINING_JOB, 11, platform.nightly, dbus=0) as run:
        run.flow(CUSTOMERS, features, ["customer_id", "segment"])
        run.flow(ORDERS, features, ["net_amount"])
        run.flow(features, None)
    platform.written(features, 11, platform.nightly)
    with platform.history.on(platform.between(0, 60)[::3]):
        notebook, start = ("NOTEBOOK", "3141592653589793"), platform.at(11)
        estate.lineage(features, None, start, notebook, [("churn_score", None)], created_by=scientist)
        estate.lineage(ORDERS, "sandbox.scratch.order_sample", start, notebook, created_by=scientist)
    platform.table("sandbox.scratch.order_sample", "order_id customer_id net_amount", "", owner=scientist)
    platform.written("sandbox.scratch.order_sample", 11, platform.between(0, 60)[::3])

    estate.serving_endpoint("churn-scoring", [model], creator=scientist)
    embedder = {"name": "gte-large", "foundation_model": {"name": "system.ai.gte_large_en_v1_5"}}
    estate.serving_endpoint("text-embeddings", [embedder], task="llm/v1/embeddings")
    estate.serving_endpoint("support-assistant", ["openai/gpt-4o"], task="llm/v1/chat")
    estate.schema("ml.search", owner=PLATFORM_TEAM)
    estate.vector_index("ml.search.product_index", "silver.products.products", "text-embeddings")
    with platform.history.on(platform.nightly):
        estate.usage(40, platform.at(12), SERVING_SKU, endpoint_name="churn-scoring")
        search: Json = {"endpoint_name": "vector-search", "billing_origin_product": "VECTOR_SEARCH"}
        estate.usage(96, platform.at(12), SERVING_SKU, **search)


def _reporting(platform: Platform) -> None:
    estate, analyst = platform.estate, platform.teams["sales"].people[3]
    daily, weekly = "gold.sales.daily_revenue", "gold.sales.weekly_revenue"
    totals = "calendar_date store_id channel order_count gross_amount net_amount"
    pipeline_id = estate.new_id()
    estate.pipeline(pipeline_id, "revenue_rollup", catalog="gold", schema="sales", serverless=True)
    materialized = {"table_type": "MATERIALIZED_VIEW", "pipeline_id": pipeline_id, "owner": analyst}
    estate.view(
        daily, [SALES], declared_columns(totals, "day"), comment="Revenue by day and store.", **materialized
    )
    with platform.updates(pipeline_id, 7, dbus=5) as update:
        update.flow(SALES, daily, ["calendar_date", "store_id", "channel", "gross_amount", "net_amount"])
    metrics = declared_columns("channel net_amount")
    estate.view("gold.sales.revenue_metrics", [SALES], metrics, table_type="METRIC_VIEW", owner=analyst)

    platform.table(weekly, totals, "Revenue by week and store.", owner=analyst)
    datasets: list[str | Json] = [
        f"WITH recent AS (SELECT * FROM {daily} WHERE calendar_date > :since)\nSELECT * FROM recent",
        {"queryLines": ["SELECT * FROM weekly_revenue"], "catalog": "gold", "schema": "sales"},
        {"asset_name": "gold.sales.revenue_metrics"},
    ]
    dashboard = platform.dashboard("Executive revenue", datasets, analyst)
    for table in (daily, weekly):
        platform.read(table, platform.nightly, analyst, dashboard)
    tasks: list[Json] = [
        {"sql_task": {"warehouse_id": ETL_WAREHOUSE, "file": {"path": "/Repos/sales/weekly_revenue.sql"}}},
        {"dashboard_task": {"dashboard_id": dashboard[1]}, "depends_on": [{"task_key": "task_1"}]},
    ]
    platform.job(_REPORTING_JOB, "revenue_reporting", 8, tasks)
    with platform.runs(_REPORTING_JOB, 8, platform.nightly, dbus=0) as run:
        pairs = {daily: [("net_amount", "net_amount"), ("store_id", "store_id")]}
        estate.statement(
            [daily],
            [weekly],
            run.days_ago,
            ETL_WAREHOUSE,
            240_000,
            run.entity,
            pairs,
            run_id=run.fields["entity_run_id"],
            executed_by=platform.robot,
        )
        estate.usage(12, run.days_ago, PRO_SQL_SKU, warehouse_id=ETL_WAREHOUSE)
    platform.written(weekly, 8, platform.nightly)
    steps: list[Json] = [
        {"pipeline_task": {"pipeline_id": pipeline_id}},
        {"run_job_task": {"job_id": _REPORTING_JOB}},
    ]
    platform.job(_ORCHESTRATION_JOB, "morning_reports", 7, steps)
    with platform.history.on(platform.nightly):
        estate.job_run(_ORCHESTRATION_JOB, platform.at(7), minutes=85)

    asked = [SALES, "gold.products.dim_stores"]
    estate.genie_space(
        _GENIE_SPACE, "Ask sales", asked, warehouse_id=BI_WAREHOUSE, description="Sales by store."
    )
    platform.read(SALES, platform.nightly[::2], analyst, ("GENIE", _GENIE_SPACE))


def _federation(platform: Platform) -> None:
    estate = platform.estate
    estate.connection("erp_postgres", owner=PLATFORM_TEAM, comment="Read replica of the ERP database.")
    estate.catalog("erp", connection_name="erp_postgres", owner=PLATFORM_TEAM, options={"database": "erp"})
    foreign: Json = {
        "table_type": "FOREIGN",
        "data_source_format": "POSTGRESQL_FORMAT",
        "owner": PLATFORM_TEAM,
    }
    estate.table(
        "erp.public.tax_codes", declared_columns("tax_code country_code vat_rate start_date"), **foreign
    )
    platform.read("erp.public.tax_codes", platform.between(0, 28), platform.teams["finance"].people[3])
    landing = {"volume_type": "EXTERNAL", "storage_location": "s3://retail-landing/uploads"}
    estate.volume("bronze.products.supplier_uploads", None, comment="Price lists from suppliers.", **landing)


def _apps(platform: Platform) -> None:
    estate = platform.estate
    database = estate.database_instance("store-operations", catalogs=["store_operations"])
    estate.postgres_project("loyalty-service")
    securable = {"securable_full_name": "ml.churn.artifacts", "securable_type": "VOLUME"}
    resources = {
        "sql_warehouse": {"id": BI_WAREHOUSE, "permission": "CAN_USE"},
        "serving_endpoint": {"name": "churn-scoring", "permission": "CAN_QUERY"},
        "job": {"id": str(_REPORTING_JOB), "permission": "CAN_MANAGE_RUN"},
        "genie_space": {"name": "Ask sales", "space_id": _GENIE_SPACE, "permission": "CAN_RUN"},
        "database": {"instance_name": "store-operations", "database_name": "databricks_postgres"},
        "uc_securable": securable | {"permission": "READ_VOLUME"},
    }
    listed: list[Json] = [{"name": kind, kind: resource} for kind, resource in resources.items()]
    app = estate.app("store-cockpit", listed, description="Daily figures for store managers.")
    with platform.history.on(platform.nightly):
        estate.usage(12, platform.at(12), APPS_SKU, app_id=app["id"], app_name=app["name"])
        estate.usage(24, platform.at(12), DATABASE_SKU, database_instance_id=database["uid"])
