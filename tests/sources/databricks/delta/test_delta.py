"""Delta depth: what the two DESCRIBE commands give, and how the source ends when they cannot all run."""

import gzip
import json
from collections import Counter
from datetime import UTC, datetime

import pytest

from lakegraph.simulator import SECRET_MARKER, Estate, Simulator
from lakegraph.sources.databricks.delta.history import summarise
from tests.support.paths import SHARED_DATA
from tests.support.scanning import Workspace

ODD = "c.s-1.a`b#"


def described(workspace):
    return [sql for sql in workspace.simulator.statements if sql.startswith("DESCRIBE")]


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    estate = Estate(now=datetime(2026, 3, 31, tzinfo=UTC))
    properties = {
        "delta.enableChangeDataFeed": "TRUE",
        "spark.sql.statistics.numRows": "5000",
        "delta.logRetentionDuration": SECRET_MARKER,
        "jdbc.password": SECRET_MARKER,
    }
    flag = {"value": "ENABLE"}
    estate.table("c.s.busy", properties=properties, effective_predictive_optimization_flag=flag)
    estate.detail("c.s.busy", 4096, 3, clusteringColumns=["b", "a"])
    merged = {"numTargetRowsInserted": 2, "numTargetRowsUpdated": 3, "numTargetRowsDeleted": 1}
    merged |= {"numOutputRows": 900, "numTargetBytesAdded": 77}
    secrets = {"userMetadata": SECRET_MARKER, "operationParameters": {"predicate": SECRET_MARKER}}
    estate.commit("c.s.busy", "WRITE", 10, {"numOutputRows": 10})
    estate.commit("c.s.busy", "MERGE", 9, merged, **secrets)
    for operation, day in [("OPTIMIZE", 8), ("VACUUM START", 7.5), ("VACUUM END", 7), ("TELEPORT", 6)]:
        estate.commit("c.s.busy", operation, day)
    estate.commit("c.s.busy", "SET TBLPROPERTIES", 5)
    estate.commit("c.s.busy", "VACUUM END", 4, operationParameters={"status": "FAILED"})
    estate.table("c.s.stream", table_type="STREAMING_TABLE")
    estate.commit("c.s.stream", "OPTIMIZE", 2)
    for minute in range(120):
        estate.commit("c.s.stream", "STREAMING UPDATE", 1 - minute / 1440)
    estate.table(ODD)
    estate.table("c.s.parquet", data_source_format="PARQUET", table_type="EXTERNAL")
    estate.view("c.s.view")
    estate.view("c.s.materialized", table_type="MATERIALIZED_VIEW")
    estate.table("c.s.foreign", table_type="FOREIGN")
    estate.table("c.s.received", data_source_format="DELTASHARING")
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("delta"))
        yield workspace, workspace.scan(concurrency=1)


def test_a_table_has_its_structure_and_history(scanned):
    _, graph = scanned
    [row] = graph.query("table-details", table="c.s.busy")

    assert row.pop("detail_read_at") == row.pop("history_read_at") == graph.query("scan")[0]["clock"]
    assert row.pop("location").startswith("s3://metastore/")
    assert row == {
        "table": "c.s.busy", "type": "Table", "table_type": "MANAGED", "format": "DELTA",
        "owner": "owner@example.com", "size_bytes": 4096, "files": 3, "rows": 5000,
        "partition_columns": None, "clustering_columns": "b, a",
        "reader_version": 1, "writer_version": 2,
        "change_data_feed": True, "auto_optimize": False, "predictive_optimization": True,
        "last_modified": "2026-03-27T00:00:00Z", "last_write": "2026-03-22T00:00:00Z",
        "last_write_operation": "MERGE", "last_write_rows": 6, "last_write_bytes": 77,
        "last_optimize": "2026-03-23T00:00:00Z", "last_vacuum": "2026-03-24T00:00:00Z",
        "writes": 2, "streaming_writes": 0, "merges": 1, "optimizes": 1, "vacuums": 1, "unknown_commits": 1,
        "history": "expired", "history_since": "2026-03-21T00:00:00Z", "history_days": 6,
    }  # fmt: skip
    assert graph.values("lg:tableProperty") == {"c.s.busy": "delta.enableChangeDataFeed=true"}


def test_what_was_not_seen_stays_unknown(scanned):
    _, graph = scanned

    assert graph.values("lg:historyExtent") == {"c.s.busy": "expired", "c.s.stream": "cut", ODD: "whole"}
    assert graph.values("lg:streamingCommitCount")["c.s.stream"] == 100
    assert graph.values("lg:sizeBytes").keys() == {"c.s.busy", ODD}
    assert graph.values("lg:lastWriteAt").keys() == {"c.s.busy", "c.s.stream"}
    for term in ("rowCount", "lastWriteRows", "lastOptimizeAt"):
        assert graph.values(f"lg:{term}").keys() == {"c.s.busy"}
    assert len(graph.query("table-details")) == 8


def test_nothing_is_sent_for_what_is_known_to_refuse(scanned):
    workspace, graph = scanned
    delta = ["`c`.`s`.`busy`", "`c`.`s`.`stream`", "`c`.`s-1`.`a``b#`"]

    assert sorted(described(workspace)) == sorted(
        [f"DESCRIBE DETAIL {name}" for name in [*delta, "`c`.`s`.`parquet`"]]
        + [f"DESCRIBE HISTORY {name} LIMIT 100" for name in delta]
    )
    assert workspace.simulator.statements[-7:] == described(workspace)
    assert (graph.coverage("delta")["state"], graph.gaps()) == ("complete", set())


def test_no_secret_is_kept(scanned):
    workspace, graph = scanned
    records = "".join(gzip.decompress(p.read_bytes()).decode() for p in workspace.data_dir.rglob("*.gz"))

    assert "MERGE" in records
    assert SECRET_MARKER.lower() not in (records + "".join(map(str, graph.store))).lower()


@pytest.mark.scenario
def test_facts_outlast_a_failure_and_a_shallow_scan_but_not_their_table(estate, workspace):
    for name in ("fine", "flaky", "reborn", "dropped"):
        estate.table(f"c.s.{name}", size_bytes=1)
    first = workspace.scan().values("lg:detailReadAt")["c.s.flaky"]
    for name in ("fine", "flaky"):
        estate.detail(f"c.s.{name}", 2)
    workspace.faults.fail("DETAIL c.s.flaky")

    graph = workspace.scan()

    assert graph.values("lg:sizeBytes") == {"c.s.fine": 2, "c.s.flaky": 1, "c.s.reborn": 1, "c.s.dropped": 1}
    assert (graph.gaps(), graph.coverage("delta")["state"]) == ({("c.s.flaky", "unread")}, "partial")

    estate.drop("c.s.dropped")
    estate.drop("c.s.reborn")
    estate.table("c.s.reborn")
    sent = len(described(workspace))

    graph = workspace.scan(shallow=True)

    assert (graph.coverage("delta")["state"], len(described(workspace))) == ("skipped", sent)
    assert graph.select("SELECT ?size { ?t lg:sizeBytes ?size FILTER NOT EXISTS { ?t lg:fqn ?f } }") == set()
    assert graph.values("lg:sizeBytes") == {"c.s.fine": 2, "c.s.flaky": 1}
    assert graph.values("lg:detailReadAt")["c.s.flaky"] == first


def test_a_denial_or_an_outage_is_not_tried_for_every_table(estate, workspace):
    workspace.simulator.page_size = 1000
    for n in range(40):
        estate.table(f"closed.s.t{n}")
    estate.table("open.s.t")
    estate.table("browsed.s.t")
    estate.browse_only("browsed")
    denial = workspace.faults.deny("DETAIL closed.")

    graph = workspace.scan(concurrency=2)

    coverage = graph.coverage("delta")
    assert (denial.fired, coverage["state"]) == (5, "partial")
    assert coverage["reason"].startswith("36 of 42 tables were not described: [INSUFFICIENT_PERMISSIONS]")
    assert coverage["grant"].splitlines() == [
        f"GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG `{name}` TO `scanner@example.com`;"
        for name in ("browsed", "closed")
    ]
    assert not [sql for sql in described(workspace) if "browsed" in sql]

    workspace.faults.clear()
    outage = workspace.faults.fail("DESCRIBE DETAIL")

    graph = workspace.scan(concurrency=2)

    assert (outage.fired, graph.coverage("delta")["state"]) == (20, "failed")
    assert graph.values("lg:sizeBytes").keys() == {"open.s.t"}


def test_scans_that_run_out_of_time_take_turns_until_all_is_described(estate, workspace, monkeypatch):
    for n in range(5):
        estate.table(f"c.s.t{n}")

    class Clock:
        """Each DESCRIBE takes 150 of the 900 seconds, so a scan has time for three tables."""

        @staticmethod
        def monotonic():
            return 150 * len(described(workspace))

    monkeypatch.setattr("lakegraph.sources.databricks.delta.descriptions.time", Clock)

    first, second = workspace.scan(concurrency=2), workspace.scan(concurrency=2)

    assert first.coverage("delta")["state"] == "partial"
    assert first.coverage("delta")["reason"].startswith("2 of 5 tables were not described: 900 s were not")
    assert "LAKEGRAPH_SOURCE_DEADLINE" in first.coverage("delta")["reason"]
    assert [len(graph.values("lg:historyExtent")) for graph in (first, second)] == [3, 5]


def test_public_commits_are_told_apart():
    paths = sorted((SHARED_DATA / "delta-history").glob("*.jsonl"))
    if not paths:
        pytest.skip("the public commits are not in ../shared/data/delta-history")
    kinds, sizes = Counter(), Counter()
    for line in (line for path in paths for line in path.read_text().splitlines()):
        commit = json.loads(line)
        when = datetime.fromtimestamp(commit["timestamp"] / 1000, UTC)
        summary = summarise([{**commit, "version": 0, "timestamp": when}])
        kinds["write" if "last_write" in summary else "unknown" if summary["unknown"] else "other"] += 1
        if commit["operation"] in ("MERGE", "DELETE"):
            sizes[commit["operation"], summary.get("last_write_rows")] += 1

    assert kinds == {"write": 37, "other": 19, "unknown": 4}
    assert sizes == {
        ("MERGE", 110): 1, ("MERGE", 3): 1, ("MERGE", None): 1,
        ("DELETE", 5): 1, ("DELETE", 2): 2, ("DELETE", 1): 2, ("DELETE", None): 3,
    }  # fmt: skip
