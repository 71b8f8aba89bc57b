"""An estate with a failing and a passing case of every shipped rule."""

from lakegraph.simulator import Estate

MIB = 1024 * 1024
TEAM, ADA = "data-team", "ada@example.com"
ODD = "c.s.it's`odd"


def ruled_estate():
    estate = Estate()
    estate.group(TEAM, [ADA])
    _storage(estate)
    _histories(estate)
    _work(estate)
    _sensitive_data(estate)
    _production(estate)
    return estate


def _kept(estate, fqn, commits=(("WRITE", 3), ("OPTIMIZE", 4), ("VACUUM END", 2)), rows=10, **fields):
    """A table that passes every health and governance rule, but for what `fields` change."""
    defaults = {"comment": "Kept.", "tags": {"team": "data"}, "owner": TEAM, "size_bytes": 640 * MIB}
    properties = {"spark.sql.statistics.numRows": str(rows)} if rows is not None else {}
    properties |= fields.pop("properties", {})
    estate.table(fqn, **{**defaults, "files": 10, "properties": properties, **fields})
    estate.detail(fqn, minReaderVersion=3)
    for operation, days_ago in commits:
        estate.commit(fqn, operation, days_ago)
    estate.lineage(fqn, None, 1, ("JOB", 1))


def _storage(estate):
    _kept(estate, "c.s.good", rows=10**9, size_bytes=320 * MIB)
    estate.table(ODD, owner=None, size_bytes=10 * MIB, files=10)
    estate.commit(ODD, "WRITE", 91.5)
    _kept(estate, "c.s.one_file", [("WRITE", 1)], size_bytes=100, files=1)
    _kept(estate, "c.s.few_files", [("WRITE", 39), ("WRITE", 38)], files=7, created_at=estate.millis_ago(40))
    predictive = {"effective_predictive_optimization_flag": {"value": "ENABLE"}}
    _kept(estate, "c.s.predictive", [("WRITE", 1)], size_bytes=100, **predictive)
    _kept(estate, "c.s.empty", rows=0, files=1)
    _kept(estate, "c.s.refilled", rows=0)
    _kept(estate, "c.s.huge", rows=10**9 + 1)
    _kept(estate, "c.s.partitioned", columns=["year int", "month int", "day int"])
    for index, column in enumerate(estate.tables["c.s.partitioned"]["columns"]):
        column["partition_index"] = index
    estate.table("c.s.foreign", table_type="FOREIGN")
    estate.view("c.s.view", ["c.s.good"])
    estate.view("c.s.broken", ["c.s.gone"])
    estate.view("c.s.outdated", ["c.s.good"], view_definition="SELECT lost FROM c.s.good")
    estate.dashboard("d1", "Sound", ["SELECT * FROM c.s.good"])
    estate.dashboard("d2", "Broken", ["SELECT * FROM c.s.gone"])
    estate.table("c.s.browsed")
    estate.view("c.s.browsed_view", ["c.s.good"])
    for fqn in ("c.s.browsed", "c.s.browsed_view"):
        estate.browse_only(fqn)
    estate.dashboard("d3", "Unparsed", ["SELEC margin FORM ((("])


def _histories(estate):
    _kept(estate, "c.s.young", [("WRITE", 1)], created_at=estate.millis_ago(5))
    _kept(estate, "c.s.cut", [("STREAMING UPDATE", 1 + n / 1000) for n in range(120)])
    change_feed = {"delta.enableChangeDataFeed": "true"}
    _kept(
        estate,
        "c.s.streamed",
        [("STREAMING UPDATE", 3), ("OPTIMIZE", 2), ("VACUUM END", 2)],
        properties=change_feed,
    )
    _kept(
        estate, "c.s.short_log", [("WRITE", 1)], properties={"delta.logRetentionDuration": "interval 2 days"}
    )
    _kept(estate, "c.s.settled", [("WRITE", 90.5), ("OPTIMIZE", 89), ("VACUUM END", 89)])
    _kept(estate, "c.s.unsure", [("WRITE", 100), ("OPTIMIZE", 99), ("TELEPORT", 80)])


def _work(estate):
    estate.price("DBU", 1)
    estate.warehouse("w1", "Busy")
    estate.usage(5, 1, "DBU", warehouse_id="w1")
    estate.cluster("k1", "Idle")
    for job, name, days in ((6, "Spiky", (31, 10, 10, 10)), (7, "Even", (30, 10, 10, 10))):
        estate.job(job, name)
        estate.job_run(job, 1, "SUCCEEDED")
        for day, quantity in enumerate(days, 2):
            estate.usage(quantity, day, "DBU", job_id=job)
    for job, name, results in ((1, "Steady", "SSSSF"), (2, "Flaky", "SSF"), (3, "Dormant", "")):
        estate.job(job, name)
        for day, result in enumerate(results, 1):
            estate.job_run(job, day, "SUCCEEDED" if result == "S" else "FAILED")
    for job, name, cluster in ((4, "Stranded", "deleted"), (5, "Private", "hidden")):
        estate.job(job, name, [{"existing_cluster_id": cluster}])
    estate.cluster("hidden", "Hidden")
    estate.hide("cluster:hidden")
    estate.table("c.s.costly")
    estate.usage(20, 1, "DBU", job_id=2)
    estate.lineage(None, "c.s.costly", 1, ("JOB", 2))
    estate.lineage("c.s.costly", None, 45.5)


def _sensitive_data(estate):
    columns, email = ["id bigint", "email string"], {"email": {"PII": "email"}}
    estate.table("c.p.people", columns, column_tags=email, tags={"pii": "false"})
    estate.table("c.p.marked", columns, column_tags=email, tags={"contains_pii": ""})
    estate.table("c.p.copy", columns)
    estate.table("c.p.tagged_copy", columns, tags={"data_class": "Confidential"})
    estate.table("c.p.ids", columns)
    estate.table("c.p.untraced", columns)
    for target, column in (("copy", "email"), ("tagged_copy", "email"), ("ids", "id")):
        estate.lineage("c.p.people", f"c.p.{target}", 1, columns=[(column, column)])
    estate.lineage("c.p.people", "c.p.untraced", 1)
    estate.share("leaky", ["c.p.copy"])
    estate.share("clean", ["c.p.ids"])
    estate.recipient("partner", ["leaky"])
    estate.vector_index("c.p.leaky_index", "c.p.tagged_copy")
    estate.vector_index("c.p.clean_index", "c.p.ids")
    estate.table("c.open.pay", tags={"sensitive": ""})
    estate.table("c.locked.pay", tags={"sensitive": ""})
    for privilege, securable in (
        *(("USE_CATALOG", "c"), ("USE_SCHEMA", "c.p"), ("USE_SCHEMA", "c.open")),
        *(("SELECT", "c.p.copy"), ("SELECT", "c.p.ids"), ("SELECT", "c.open"), ("SELECT", "c.locked.pay")),
    ):
        estate.grant("account users", privilege, securable)


def _production(estate):
    estate.schema("c.gold", owner=TEAM)
    estate.table("c.gold.shortcut", owner=ADA)
    estate.table("c.gold.proper", owner=TEAM)
    estate.table("c.gold.left_behind", owner="gone@example.com")
    estate.table("c.products.tagged", owner=ADA, tags={"env": "Prod", "layer": "gold"})
    estate.table("c.products.golden", owner=ADA)
    estate.table("c.prod_sandbox.mine", owner=ADA)
    estate.table("c.bronze.raw")
    estate.table("c.silver.gold_members")
    for target in ("c.gold.shortcut", "c.products.tagged", "c.products.golden", "c.silver.gold_members"):
        estate.lineage("c.bronze.raw", target, 1)
    estate.lineage("c.silver.gold_members", "c.gold.proper", 1)
    estate.lineage("c.bronze.raw", "c.gold.proper", 200)
