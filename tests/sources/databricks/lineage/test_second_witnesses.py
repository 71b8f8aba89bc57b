"""Reads that lineage lacks, as query history and the audit log show them, and what became of jobs."""

import gzip

import pytest

from lakegraph.simulator import Estate, Simulator
from lakegraph.sources.databricks.client.warehouse import STATEMENT_MARK
from tests.support.scanning import Workspace

ME = "scanner@example.com"
SPARK = "Apache-HttpClient/4.5"
# Each statement, and the tables of c.q that it reads.
STATEMENTS = {
    "select * FROM `C`.`q` . `Odd-Name`": "odd-name",
    "SELECT a, unread FROM c.q.one x, q.two AS y, (SELECT 1, unread FROM three) z, four ORDER BY a, unread": (
        "one two three four"
    ),
    "SELECT 1 FROM (c.q.five LEFT JOIN c.q.six ON f(a, unread) = 1), c.q.seven WHERE a IN (1, unread)": (
        "five six seven"
    ),
    "SELECT 'from hunter2', 'it\\'s from unread', \"from unread\" /* from unread */ FROM-- it's\neight": (
        "eight"
    ),
    "SELECT extract(year FROM unread), a IS DISTINCT FROM unread FROM IDENTIFIER('c.q.nine')": "nine",
    "WITH ten AS (SELECT * FROM ten), unread AS (SELECT 1) SELECT * FROM ten, unread": "ten",
    "MERGE INTO c.q.unread USING q.eleven ON a = b WHEN MATCHED THEN UPDATE SET a = 1, unread = 2": "eleven",
    "DELETE FROM c.q.unread": "",
    "TABLE c.q.twelve": "twelve",
    "SELECT * FROM other.q.unread, z.unread, csv.`s3://b/x?key=hunter2` WHERE a = 'cut from unread": "",
    f"{STATEMENT_MARK} SELECT * FROM c.q.forged": "forged",
}
NAMED = {name for names in STATEMENTS.values() for name in names.split()}
OTHERS = "unread thrice linked cached cached_long_ago failed old tagged marked fresh fresh_input serverless"
VENDED = "trino quarterly refused ours our_duckdb upkeep optimized explained later ahead written elsewhere"


def unlinked_cases(estate):
    def ran(table, *reads, **row):
        return estate.statement(reads, statement_text=f"SELECT * FROM c.q.{table}", **row)

    for name in (*NAMED, *OTHERS.split()):
        estate.table(f"c.q.{name}")
    for name in ("c.r.three", "c.r.two", "d.q.two", "d.q.one"):
        estate.table(name)
    for text in STATEMENTS:
        estate.statement(statement_text=text)
    for day in (2, 9, 20):
        ran("thrice", days_ago=day)
    ran("linked", "c.q.linked")
    for name, day in (("cached", 1.5), ("cached_long_ago", 40)):
        origin = ran(name, f"c.q.{name}", days_ago=day)["statement_id"]
        ran(name, from_result_cache=True, cache_origin_statement_id=origin)
    ran("failed", execution_status="FAILED")
    ran("old", days_ago=31)
    ran("tagged", executed_by=ME, query_tags={"application": "lakegraph"})
    for reads in ([], ["c.q.marked"]):
        estate.statement(reads, statement_text=f"{STATEMENT_MARK} SELECT * FROM c.q.marked", executed_by=ME)
    ran("fresh", days_ago=0.01)
    ran("fresh_input", days_ago=0.01, statement_type="INSERT")
    ran("serverless", entity=("NOTEBOOK", 5), compute={"type": "SERVERLESS_COMPUTE"})
    estate.lineage("c.q.serverless", entity=("NOTEBOOK", 5))


def outside_cases(estate):
    estate.external_access = True
    for name in VENDED.split():
        estate.table(f"c.o.{name}")
    estate.audit([0.5, 300])
    estate.credential("c.o.trino", [2, 10], by="trino@example.com")
    estate.credential("c.o.quarterly", [60, 151, 242])
    estate.credential("c.o.refused", response={"status_code": 403})
    estate.credential("c.o.ours", by=ME, user_agent=SPARK)
    estate.statement(
        executed_by=ME, statement_type="DESCRIBE", statement_text="DESCRIBE DETAIL `c`.`o`.`ours`"
    )
    estate.credential("c.o.our_duckdb", by=ME, user_agent="duckdb/1.4")
    estate.credential("c.o.upkeep", by="System-User", user_agent=SPARK)
    estate.credential("c.o.optimized", 5, by="dba@example.com", user_agent=SPARK, operation="READ_WRITE")
    upkeep = {"statement_type": "OPTIMIZE", "statement_text": "OPTIMIZE c.o.optimized"}
    estate.statement(days_ago=5, executed_by="dba@example.com", **upkeep)
    for name, days in (("explained", [3.01]), ("later", [3.01, 2]), ("ahead", [3.01, 0.01])):
        estate.lineage(None, f"c.o.{name}", 3)
        estate.credential(f"c.o.{name}", days, user_agent=SPARK)
    estate.credential("c.o.written", operation="READ_WRITE")
    estate.credential(
        "c.o.elsewhere", request_params={"table_full_name": "c.o.elsewhere", "metastore_id": "x"}
    )


def job_cases(estate):
    estate.table("c.j.t")
    estate.job(1, "Alive")
    for workspace, job in ((estate.workspace_id, 1), *(("9", job) for job in (1, 2, 3, 4))):
        estate.lineage("c.j.t", entity=("JOB", job), workspace_id=workspace)
    estate.usage(1, job_id=5)
    for workspace, job, changed, is_deleted in (
        ("9", "1", 50, False),
        ("9", "1", 20, True),
        ("9", "2", 20, True),
        ("9", "2", 10, False),
        ("9", "77", 10, True),
        (estate.workspace_id, "5", 4, True),
    ):
        times = {
            "change_time": estate.ago(changed),
            "delete_time": estate.ago(changed) if is_deleted else None,
        }
        estate.row("lakeflow.jobs", workspace_id=workspace, job_id=job, **times)
    estate.job_run(3, run_type="SUBMIT_RUN", workspace_id="9")
    estate.job_run(4, workspace_id="9")


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    estate = Estate()
    for plant in (unlinked_cases, outside_cases, job_cases):
        plant(estate)
    estate.steady_lineage([*range(10), *range(16, 41)])
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        return estate, workspace, workspace.scan(shallow=True)


def stamp(estate, days):
    return estate.ago(days).isoformat().replace("+00:00", "Z")


def reads(graph, link, way, value="lg:readerName"):
    return graph.select(f"SELECT ?t ?v {{ [ lg:fqn ?t ; lg:{link} [ lg:way lg:{way} ; {value} ?v ] ] }}")


def of_coverage(graph, source, *terms):
    return [graph.select(f'SELECT ?v {{ [ lg:source "{source}" ; lg:{term} ?v ] }}') for term in terms]


def test_a_hole_in_lineage_is_reported(scanned):
    estate, _, graph = scanned

    assert graph.incomplete().keys() <= {("delta", "*")}
    assert of_coverage(graph, "table_use", "holeFrom", "holeUntil") == [
        {stamp(estate, 16.2)},
        {stamp(estate, 9.2)},
    ]


def test_a_query_without_lineage_clouds_the_tables_that_it_can_mean(scanned):
    graph = scanned[2]

    counts = dict(reads(graph, "hasDoubtfulReader", "ReadWithoutLineage", "lg:readCount30d"))

    once = {f"c.q.{name}" for name in (*NAMED, "cached_long_ago", "fresh")} | {"c.r.three", "d.q.two"}
    assert counts == dict.fromkeys(once, 1) | {"c.q.thrice": 3}
    assert graph.values("lg:useStatus")["c.q.thrice"] == "unknown"
    steps = dict(reads(graph, "hasDoubtfulReader", "ReadWithoutLineage", "lg:step"))
    assert steps.pop("c.q.fresh").startswith("Scan again")
    assert len(set(steps.values())) == 1


def test_a_marked_statement_of_ours_is_no_read(scanned):
    assert "c.q.marked" not in scanned[2].values("lg:lastReadAt")


def test_no_literal_reaches_the_records(scanned):
    files = list(scanned[1].data_dir.rglob("unlinked_reads*.gz"))

    assert files
    assert not any(b"hunter2" in gzip.decompress(file.read_bytes()) for file in files)


def test_an_outside_engine_is_a_reader_and_databricks_itself_is_not(scanned):
    estate, _, graph = scanned

    assert reads(graph, "hasReader", "OutsideEngine") == {
        ("c.o.trino", "trino@example.com with Trino"),
        ("c.o.quarterly", "analyst@example.com with Trino"),
        ("c.o.our_duckdb", f"{ME} with duckdb"),
        ("c.o.later", "analyst@example.com with Apache-HttpClient"),
    }
    assert dict(reads(graph, "hasDoubtfulReader", "OutsideEngine")).keys() == {"c.o.written"}
    assert {graph.values("lg:useStatus")[f"c.o.{name}"] for name in ("trino", "quarterly")} == {"in-use"}
    assert graph.values("lg:readCount30d")["c.o.trino"] == 2
    assert of_coverage(graph, "outside_reads", "allowsExternalAccess", "auditFrom", "auditUntil") == [
        {True},
        {stamp(estate, 300)},
        {stamp(estate, 0.01)},
    ]


def test_deleted_jobs_and_submitted_runs_are_known_in_every_workspace(scanned):
    estate, _, graph = scanned

    fates = "SELECT ?w ?id ?fate { [ lg:deletedAt|lg:isSubmittedRun ?fate ; lg:workspaceId ?w ; lg:id ?id ] }"
    assert graph.select(fates) == {
        ("9", "1", stamp(estate, 20)),
        (estate.workspace_id, "5", stamp(estate, 4)),
        ("9", "3", True),
    }


@pytest.mark.scenario
def test_each_witness_says_what_it_could_not_see(estate, workspace):
    def access(graph):
        [allows] = of_coverage(graph, "outside_reads", "allowsExternalAccess")
        return graph.coverage("outside_reads")["state"], allows

    estate.table("c.s.t")
    estate.statement(statement_text="<REDACTED>")
    estate.statement(["c.s.t"], statement_text="<REDACTED>", executed_by=ME)
    audit = workspace.faults.deny("system.access.audit")
    graph = workspace.scan(shallow=True)
    assert (access(graph), audit.fired) == (("complete", {False}), 0)
    assert graph.coverage("unlinked_reads")["state"] == "partial"
    assert "may be lakegraph's own" in graph.values("lg:hasDoubtfulReader/lg:doubt")["c.s.t"]

    workspace.faults.deny("metastore_summary")
    assert access(workspace.scan(shallow=True)) == ("denied", set())

    workspace.faults.clear()
    workspace.faults.deny("system.access.audit")
    estate.external_access = True
    graph = workspace.scan(shallow=True)
    assert access(graph) == ("partial", {True})
    assert "GRANT SELECT ON TABLE system.access.audit" in graph.coverage("outside_reads")["grant"]
