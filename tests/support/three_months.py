"""A bill of three months that is worked by hand: 160.00, 210.00 and 474.00. It is scanned on 10 December."""

from datetime import UTC, date, datetime, timedelta

from lakegraph.simulator import Estate

NOW = datetime(2026, 12, 10, 12, tzinfo=UTC)
ORDERS, FEATURES, PEOPLE, LOGS = "shop.sales.orders", "shop.ml.features", "shop.hr.people", "ops.s.logs"
REPORT = "shop.sales.report"
ANN, BOB = "ann@example.com", "bob@example.com"
TEAMS_CSV = "owner,team\nfinance-analysts,finance\nBob@Example.com,marketing\n"


def at(moment):
    """Days before `NOW` of a time in 2026, such as `11-05 10:00`."""
    return (NOW - datetime.fromisoformat(f"2026-{moment}+00:00")) / timedelta(days=1)


def three_months():
    estate = Estate(NOW)
    estate.catalog("ops", {"TEAM": "ops"})
    estate.schema("shop.hr", {"team": "hr"})
    estate.table(FEATURES, tags={"team": "ml"})
    for table in (ORDERS, PEOPLE, LOGS, REPORT):
        estate.table(table)
    estate.group("finance-analysts", [ANN])
    estate.price("JOBS", 1, until_days_ago=at("11-01 00:00"))
    estate.price("JOBS", 2, from_days_ago=at("11-01 00:00"))
    estate.price("SQL", 2)
    estate.price("SHARED", 3)
    for sku, euros in (("JOBS", "0.9"), ("SQL", "1.8"), ("SHARED", "2.7")):
        estate.price(sku, euros, currency_code="EUR")
    _jobs(estate)
    _warehouse(estate)
    _cluster(estate)
    estate.usage(7, at("11-03 10:00"), "PREVIEW", endpoint_name="chat")
    estate.usage(500, at("11-10 10:00"), "JOBS", job_id=1, workspace_id="9")
    return estate


def _jobs(estate):
    def run(job, moment, dbus, *outputs, **row):
        for table in outputs:
            estate.lineage(None, table, at(moment), ("JOB", job))
        return estate.usage(dbus, at(moment), "JOBS", job_id=job, **row)

    # 110.00, 120.00 and 310.00. Usage across midnight is of the month in which it began.
    estate.job(1, "Orders", tags={"team": "sales"})
    old, new = {"custom_tags": {"Team": "Sales"}}, {"custom_tags": {"team": "sales", "env": "prod"}}
    run(1, "09-10 10:00", 100, ORDERS, **old)
    run(1, "09-30 23:00", 10, hours=2, **old)
    run(1, "10-10 10:00", 100, ORDERS, **new)
    run(1, "10-25 10:00", 20, **new)
    run(1, "11-01 00:00", 5, **old)
    estate.correct(run(1, "11-10 10:00", 200, ORDERS, **new), 150, on=date(2026, 12, 3))
    run(1, "12-09 08:00", 1, ORDERS, **new)
    # 40.00 and 60.00, with a tag that only the job has.
    estate.job(2, "Ledger", [{"existing_cluster_id": "k"}], tags={"team": "finance"})
    run(2, "10-05 10:00", 40)
    run(2, "11-05 10:00", 30)
    # 50.00 and 30.00, in thirds.
    estate.job(3, "Legacy")
    run(3, "09-07 10:00", 50, FEATURES, PEOPLE, LOGS)
    run(3, "10-07 10:00", 30, FEATURES, PEOPLE, LOGS)
    # 20.00 in November.
    estate.job(4, "Campaign", creator_user_name=BOB)
    run(4, "11-20 10:00", 10)


def _warehouse(estate):
    """20.00 in October. In November, 30.00 for Ann, 10.00 for Bob and 8.00 idle."""
    estate.warehouse("w", "BI", creator_name=BOB)
    for moment, dbus in (("10-12 10:00", 10), ("11-12 10:00", 20), ("11-12 20:00", 4)):
        estate.usage(dbus, at(moment), "SQL", warehouse_id="w")
    for moment, table, who, seconds in (
        ("10-12 10:05", ORDERS, ANN, 1),
        ("11-12 10:05", ORDERS, ANN, 3),
        ("11-12 10:10", FEATURES, BOB, 1),
        ("12-10 11:05", REPORT, ANN, 1),
    ):
        estate.statement([table], (), at(moment), "w", seconds * 1000, executed_by=who)


def _cluster(estate):
    """36.00 in November: 22.50 for job 2, 7.50 for job 1, and 6.00 for an hour without a run."""
    estate.cluster("k", "Shared", creator_user_name="admin@example.com", custom_tags={"kind": "shared"})
    estate.usage(10, at("11-15 10:00"), "SHARED", cluster_id="k")
    estate.usage(2, at("11-15 12:00"), "SHARED", cluster_id="k")
    estate.job_run(2, at("11-15 10:00"), minutes=30)
    estate.job_run(1, at("11-15 10:30"), minutes=10, compute_ids=["k"])
