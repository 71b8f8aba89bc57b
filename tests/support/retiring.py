"""An estate with tables to retire. In 30 days, job 1 is billed 30.00 and job 2 is billed 20.00."""

import re
from contextlib import closing
from datetime import timedelta

from lakegraph.settings import Settings
from lakegraph.sources.databricks.client.connection import connect
from tests.support.lives import NIGHTLY

RAW, CLEAN, REPORT, SIDE = "old.s.raw", "old.s.clean", "old.s.report", "old.s.side"
FILES, LEGAL, CHILD, SPARE = "old.s.files", "old.s.legal", "old.s.child", "old.t.it's-spare"
ORDERS = "live.s.orders"
DEFINITION = f"SELECT id FROM {CLEAN} WHERE note <> 'hush; hush' -- the last line"


def stock(estate):
    for user in ("ann@example.com", "bo@example.com"):
        estate.user(user)
    ann, to_raw = {"owner": "ann@example.com"}, [(["id"], RAW, ["id"])]
    estate.table(RAW, primary_key=["id"], tags={"team": "red"}, **ann)
    estate.grant("bo@example.com", "SELECT", RAW)
    estate.table(CLEAN, ["id bigint", "note string"], foreign_keys=to_raw, **ann)
    estate.view(
        REPORT,
        [CLEAN],
        [("id", "bigint", "Bo's id")],
        view_definition=DEFINITION,
        comment="Old",
        tags={"team": "blue"},
        owner="bo@example.com",
    )
    estate.grant("ann@example.com", "SELECT", REPORT)
    estate.table(CHILD, foreign_keys=to_raw)
    estate.table(FILES, table_type="EXTERNAL", storage_location="s3://lake/files", **ann)
    for table in (SIDE, LEGAL, SPARE, ORDERS):
        estate.table(table, **ann)
    estate.price("JOBS", 1)
    estate.job(1, "Legacy load", schedule=NIGHTLY)
    estate.job(2, "Orders", schedule=NIGHTLY)
    estate.steady_lineage()
    work(estate, range(1, 11))


def work(estate, days_ago, *, with_old_tables=True):
    for day in days_ago:
        estate.usage(2, day, "JOBS", job_id=2)
        estate.lineage(None, ORDERS, day, ("JOB", 2))
        estate.lineage(ORDERS, days_ago=day)
        if with_old_tables:
            estate.usage(3, day, "JOBS", job_id=1)
            estate.lineage(None, RAW, day, ("JOB", 1))
            estate.lineage(RAW, CLEAN, day, ("JOB", 1))
            estate.lineage(None, SIDE, day, ("JOB", 2))


def pass_days(estate, clock, days, **jobs):
    """The estate's `days_ago` then counts from the new day."""
    clock.shift(timedelta(days=days))
    estate.now += timedelta(days=days)
    estate.steady_lineage(range(days))
    work(estate, range(1, min(days, 10) + 1), **jobs)


def statements(script):
    return re.sub(r"(?m)^--.*\n", "", script).strip().removesuffix(";").split(";\n")


def execute(simulator, script):
    credentials = {"host": simulator.host, "token": simulator.token, "warehouse_id": simulator.warehouse_id}
    with closing(connect(credentials, Settings()).warehouse) as warehouse:
        for statement in statements(script):
            warehouse.run(statement.strip())


def states(plan):
    return {table["fqn"]: table["state"] for table in plan["tables"]}


def reason(plan, fqn):
    return next(table["reason"] for table in plan["tables"] if table["fqn"] == fqn)


def refs(jobs):
    return [job["ref"] for job in jobs]
