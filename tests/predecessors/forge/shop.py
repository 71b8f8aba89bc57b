"""An estate small enough to work by hand.

lake.raw.landing → lake.raw.events → shop.sales.orders → mart.out.report, and a view of orders.
"""

import json

from tests.support.served_shop import answer
from tests.support.serving import eventually

SCANS = "/api/environment-scan"
CUSTOMERS, ORDERS, COPY, LINES, RECENT = (
    f"shop.sales.{name}" for name in ("customers", "orders", "orders_bak", "lines", "recent")
)
NOTES, LANDING, EVENTS, REPORT = (
    "shop.default.notes",
    "lake.raw.landing",
    "lake.raw.events",
    "mart.out.report",
)
IN_SHOP = {CUSTOMERS, ORDERS, COPY, LINES, RECENT, NOTES}
FORMULA = '=HYPERLINK("https://example.com", "x")'
# A double cannot hold it.
HUGE = 2**53 + 1


def stock(estate):
    estate.table(
        CUSTOMERS,
        ["id bigint", "email string", "customer_ssn string", "protein double"],
        primary_key=["id"],
        comment=FORMULA,
        owner="ada@example.com",
        tags={"domain": "Customer"},
        column_tags={"email": {"pii": "email"}},
        size_bytes=1000,
        properties={"spark.sql.statistics.numRows": "50", "delta.enableChangeDataFeed": "false"},
    )
    estate.commit(CUSTOMERS, "CREATE TABLE AS SELECT", 9, {"numOutputRows": 40})
    estate.commit(CUSTOMERS, "COPY INTO", 5, {"numOutputRows": 10, "numOutputBytes": 200})
    estate.commit(CUSTOMERS, "VACUUM START", 2)
    estate.commit(CUSTOMERS, "VACUUM END", 2, operationParameters={"status": "COMPLETED"})
    columns = ["id bigint", "region string", "customer_id bigint", "amount double", "coupon string"]
    to_customers = (["customer_id"], CUSTOMERS, ["id"])
    estate.table(ORDERS, columns, ["id", "region"], [to_customers], size_bytes=HUGE)
    estate.table(COPY, columns, size_bytes=20, files=10)
    to_orders = (["order_id", "order_region"], ORDERS, ["id", "region"])
    estate.table(LINES, ["order_id bigint", "order_region string"], foreign_keys=[to_orders], size_bytes=300)
    estate.view(RECENT, [ORDERS], ["total double"], owner="bo@example.com")
    estate.table(NOTES, ["body string"], size_bytes=7)
    for fqn, column in ((LANDING, "blob"), (EVENTS, "kind"), (REPORT, "figure")):
        estate.table(fqn, [f"{column} string"], size_bytes=100)
    estate.job(7, "Nightly")
    estate.lineage(LANDING, EVENTS)
    estate.lineage(EVENTS, ORDERS, [1, 2, 3], ("JOB", 7))
    estate.lineage(ORDERS, REPORT)
    estate.dashboard("d1", "Figures", [f"SELECT * FROM {REPORT}"])


def finished(http, scan_id):
    def over():
        progress = answer(http.get(f"{SCANS}/{scan_id}/progress"))
        return progress if progress["phase"] in ("complete", "failed") else None

    return eventually(over)


def scanned(http, scope, **options):
    scan_id = answer(http.post(SCANS, json={"ucMetadata": scope, **options}))["scanId"]
    progress = finished(http, scan_id)
    assert progress["phase"] == "complete", progress
    return scan_id


def by_table(records):
    return {record["tableFqn"]: record for record in records}


def payloads(reply, kind):
    return [json.loads(each["payloadJson"]) for each in reply["insights"] if each["insightType"] == kind]
