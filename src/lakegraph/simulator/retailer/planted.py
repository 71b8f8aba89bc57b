"""Problems that every company has, under the same names at every size and seed."""

from datetime import timedelta

from lakegraph.simulator.retailer.domains import declared_columns
from lakegraph.simulator.retailer.platform import ALL_PURPOSE_SKU, BI_WAREHOUSE, JOBS_SKU, SQL_SKU, Platform
from lakegraph.simulator.retailer.services import CUSTOMERS, ORDERS, SALES
from lakegraph.simulator.wire import Json

OTHER_WORKSPACE = "6543210987654321"

_TOTALS = "order_id customer_id store_id channel gross_amount net_amount ordered_at"
_CARRIED = ("order_id", "net_amount")


def plant_problems(platform: Platform) -> None:
    _unused_tables(platform)
    _tables_that_only_look_unused(platform)
    _stale_references(platform)
    _troubled_jobs(platform)
    _governance(platform)
    _copies(platform)
    _odd_objects(platform)
    _bills(platform)
    _months_that_differ(platform)
    _teams_of_schemas(platform)


def _analyst(platform: Platform) -> str:
    return platform.teams["sales"].people[4]


def _notebook(name: str) -> list[Json]:
    return [{"job_cluster_key": "main", "notebook_task": {"notebook_path": f"/Repos/platform/{name}"}}]


def _nightly_job(platform: Platform, job_id: int, name: str, dbus: float, *flows: tuple[str, str]) -> None:
    platform.job(job_id, name, 5, _notebook(name))
    with platform.runs(job_id, 5, platform.nightly, dbus) as run:
        for source, target in flows:
            run.flow(source, target, _CARRIED)
    for target in dict.fromkeys(target for _, target in flows):
        platform.written(target, 5, platform.nightly)


def _unused_tables(platform: Platform) -> None:
    unread = "gold.sales.order_snapshots"
    platform.table(unread, _TOTALS, "Full copy of all orders.", size_bytes=4_000_000_000_000, files=31_000)
    _nightly_job(platform, 201, "order_snapshots", 240, (ORDERS, unread))

    chain = ["bronze.legacy.raw_till_sales", "silver.legacy.till_sales", "gold.legacy.till_sales_report"]
    for fqn in chain:
        platform.table(fqn, _TOTALS, "Sales from the tills that were replaced.")
    # The jobs still run every night, but nobody has read what they make for half a year.
    _nightly_job(platform, 202, "legacy_till_sales", 25, (chain[0], chain[1]))
    _nightly_job(platform, 203, "legacy_till_sales_report", 15, (chain[1], chain[2]))
    platform.read(chain[-1], platform.between(200, 365), _analyst(platform))


def _tables_that_only_look_unused(platform: Platform) -> None:
    estate = platform.estate
    quarterly = "gold.finance.quarterly_tax_basis"
    platform.table(
        quarterly, "period legal_entity net_amount tax_amount", "Basis of the quarterly VAT return."
    )
    cron = {"quartz_cron_expression": "0 5 6 1 1/3 ?", "timezone_id": "UTC", "pause_status": "UNPAUSED"}
    platform.job(204, "quarterly_vat_return", 6, _notebook("vat_return"), schedule=cron)
    with platform.runs(204, 6, (60, 151, 242, 333), 10) as run:
        run.flow(quarterly, None, ["tax_amount"])

    location = "s3://retail-lake/exports/clickstream"
    external = {"table_type": "EXTERNAL", "storage_location": location}
    platform.table(
        "bronze.marketing.clickstream_archive", "session_id url viewed_at", "Old clicks.", **external
    )
    with platform.history.on(platform.between(0, 60)):
        for path in (location, "s3://partner-drop/footfall"):
            estate.lineage(path, None, platform.at(11), ("NOTEBOOK", "2718281828459045"))

    shared = "gold.products.supplier_sell_through"
    platform.table(
        shared, "supplier_id product_id calendar_date quantity", "Weekly sales, sent to suppliers."
    )
    estate.share("supplier_insights", [shared], comment="Sell-through for our largest suppliers.")
    estate.recipient("northwind_traders", ["supplier_insights"])

    # Job 201 of this workspace is another job altogether.
    remote = "gold.finance.group_consolidation"
    platform.table(remote, "period legal_entity net_amount", "Read by the head office's workspace.")
    elsewhere: Json = {"workspace_id": OTHER_WORKSPACE}
    estate.row(
        "lakeflow.jobs", job_id="201", name="head_office_close", change_time=estate.ago(300), **elsewhere
    )
    with platform.history.on(platform.nightly):
        run_id = estate.job_run(201, platform.at(6), "FAILED", **elsewhere)["run_id"]
        estate.lineage(remote, None, platform.at(6), ("JOB", 201), entity_run_id=run_id, **elsewhere)
        estate.usage(500, platform.at(6), JOBS_SKU, job_id=201, job_run_id=run_id, **elsewhere)


def _stale_references(platform: Platform) -> None:
    estate, analyst = platform.estate, _analyst(platform)
    dropped = "gold.sales.store_targets"
    platform.table(dropped, "store_id period target_amount", "Sales targets.")
    dashboard = platform.dashboard(
        "Store targets", [f"SELECT * FROM {dropped} JOIN {SALES} USING (store_id)"], analyst
    )
    platform.read(dropped, platform.between(10, 365), analyst, dashboard)
    with platform.history.on(platform.between(10, 365)):
        estate.lineage(ORDERS, dropped, platform.at(11), ("NOTEBOOK", "1618033988749894"))
    estate.drop(dropped)

    view, old_source, columns = "gold.sales.net_sales", "silver.sales.orders_v1", declared_columns(_TOTALS)
    platform.table(old_source, _TOTALS, "Orders in the format of the previous till system.")
    estate.view(view, [old_source], columns)
    with platform.history.on(platform.between(10, 365)):
        estate.lineage(old_source, view, platform.at(11))
    platform.read(view, platform.between(40, 365), analyst)
    estate.view(view, [ORDERS], columns, comment="Orders net of tax.", updated_at=estate.millis_ago(9))
    platform.read(view, platform.between(0, 7), analyst)

    platform.dashboard("Broken export", [], analyst, serialized_dashboard='{"datasets": [{"name": "cut off')


def _troubled_jobs(platform: Platform) -> None:
    estate = platform.estate
    stream = "silver.sales.order_stream"
    platform.table(stream, _TOTALS, "Orders, deduplicated against themselves as they arrive.")
    _nightly_job(platform, 205, "order_stream", 30, ("bronze.sales.raw_orders", stream), (stream, stream))

    estate.cluster("0301-120000-deleted1", "Old ETL")
    estate.drop("cluster:0301-120000-deleted1")
    task = {
        "existing_cluster_id": "0301-120000-deleted1",
        "notebook_task": {"notebook_path": "/Shared/export"},
    }
    platform.job(206, "weekly_export", 5, [task], schedule=None)
    estate.cluster("0101-000201-jobrun", "job-201-run-1-main", cluster_source="JOB")

    stale = "gold.supply_chain.replenishment_plan"
    platform.table(stale, "product_id depot_id reorder_quantity planned_date", "What to reorder, and when.")
    platform.job(207, "replenishment_plan", 5, _notebook("replenishment"))
    with platform.runs(207, 5, platform.between(10, 365), 20, minutes=150) as run:
        run.flow("silver.supply_chain.stock_levels", stale, ["product_id", "depot_id", "reorder_quantity"])
    with platform.runs(207, 5, platform.between(0, 9), 9, minutes=70, state="FAILED") as run:
        run.flow("silver.supply_chain.stock_levels", None)
    platform.written(stale, 5, platform.between(10, 365))
    buyer = platform.teams["supply_chain"].people[3]
    platform.read(
        stale, platform.nightly, buyer, platform.dashboard("Replenishment", [f"SELECT * FROM {stale}"], buyer)
    )


def _governance(platform: Platform) -> None:
    estate, copy = platform.estate, "sandbox.scratch.mailing_list"
    platform.table(copy, "customer_id first_name last_name contact", "For the spring mailing.")
    estate.grant("account users", "SELECT", copy)
    for holder, privilege in (("sandbox", "USE_CATALOG"), ("sandbox.scratch", "USE_SCHEMA")):
        estate.grant("account users", privilege, holder)
    platform.job(208, "mailing_list", 5, _notebook("mailing_list"))
    pairs = [(name, name) for name in ("customer_id", "first_name", "last_name")] + [("email", "contact")]
    with platform.runs(208, 5, platform.nightly, 3) as run:
        estate.lineage(CUSTOMERS, copy, run.days_ago, run.entity, pairs, **run.fields)
    platform.written(copy, 5, platform.nightly)
    platform.read(copy, platform.between(0, 28), platform.teams["marketing"].people[3])

    left_behind = "gold.marketing.attribution"
    columns = "campaign_id channel attributed_amount"
    platform.table(left_behind, columns, "Revenue by campaign.", owner="former.employee@example.com")
    platform.read(left_behind, platform.nightly, platform.teams["marketing"].people[4])


def _copies(platform: Platform) -> None:
    estate, analyst = platform.estate, _analyst(platform)
    for original, copy in (
        ("gold.sales.fct_returns", "gold.sales.fct_returns_bak"),
        ("gold.sales.fct_payments", "sandbox.scratch.fct_payments"),
    ):
        columns = [(column["name"], column["type_text"]) for column in estate.tables[original]["columns"]]
        estate.table(copy, columns, owner=analyst, size_bytes=9_000_000_000, files=70)
        with platform.history.on(platform.between(100, 365)[:1]):
            estate.lineage(original, copy, platform.at(11), ("NOTEBOOK", "1414213562373095"))
    for table in ("gold.sales.fct_returns", "gold.sales.fct_payments", "sandbox.scratch.fct_payments"):
        with platform.history.on(platform.between(0, 28)):
            estate.lineage(table, None, platform.at(11), ("NOTEBOOK", "1732050807568877"))


def _odd_objects(platform: Platform) -> None:
    estate, analyst = platform.estate, _analyst(platform)
    columns = [
        ("Order ID", "bigint"),
        ("net.amount", "decimal(18,2)"),
        ("Größe", "string"),
        ("it's `odd`", "int"),
    ]
    for name in ("q1#returns", "100%-organic", "a%23b", "a#b", "back`tick", "o'brien", "売上"):
        estate.table(f"sandbox.ad-hoc.{name}", columns, owner=analyst)
    platform.read("Sandbox.Ad-Hoc.Q1#Returns", platform.between(0, 28), analyst)
    estate.table("sandbox.scratch.next_generation", table_type="HOLOGRAPHIC", data_source_format="CRYSTAL")
    csv: Json = {"data_source_format": "CSV", "storage_location": "s3://retail-landing/uploads/postcodes"}
    estate.table(
        "bronze.products.postcodes", ["postal_code string", "region string"], table_type="EXTERNAL", **csv
    )


def _bills(platform: Platform) -> None:
    estate = platform.estate
    estate.cluster("0601-080000-idle0001", "Forgotten experiment", state="RUNNING", autotermination_minutes=0)
    with platform.history.on(platform.between(0, 120)):
        for hour in range(0, 24, 4):
            estate.usage(8, platform.at(hour), ALL_PURPOSE_SKU, cluster_id="0601-080000-idle0001")
        preview: Json = {"endpoint_name": "support-assistant", "usage_type": "TOKEN"}
        estate.usage(15, platform.at(12), "PREMIUM_AI_GATEWAY_PREVIEW", **preview)
    estate.correct(estate.usage(900, platform.at(21) + 5, SQL_SKU, warehouse_id=BI_WAREHOUSE), 9)


def _months_that_differ(platform: Platform) -> None:
    """A project that has ended, and a row that was corrected after its month had closed."""
    estate, cluster = platform.estate, "0901-080000-migrate1"
    estate.cluster(cluster, "ERP migration", custom_tags={"Team": "Finance"})
    estate.drop(f"cluster:{cluster}")
    billed: Json = {"cluster_id": cluster, "custom_tags": {"Team": "Finance"}}
    for day in range(40, 100):
        estate.usage(90, platform.at(14) + day, ALL_PURPOSE_SKU, **billed)
    wrong = estate.usage(400, platform.at(15) + 45, ALL_PURPOSE_SKU, **billed)
    next_month = (wrong["usage_date"].replace(day=28) + timedelta(days=4)).replace(day=6)
    estate.correct(wrong, 40, on=next_month)


def _teams_of_schemas(platform: Platform) -> None:
    for fqn, schema in platform.estate.schemas.items():
        if schema["catalog_name"] == "gold" and schema["name"] in platform.teams:
            platform.estate.tags[fqn] = {"team": schema["name"].replace("_", "-")}
